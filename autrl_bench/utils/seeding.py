"""The process's own random generators, from which many older environments draw."""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np


@contextmanager
def seeded_globals(*seeds: int) -> Iterator[Callable[[], bool]]:
    """Seed NumPy's and Python's, and put them back after. It yields whether they were used."""
    outer = np.random.get_state(), random.getstate()
    seed = int(np.random.SeedSequence(seeds).generate_state(1)[0])
    np.random.seed(seed)
    random.seed(seed)
    first = _positions()
    try:
        yield lambda: _positions() != first
    finally:
        np.random.set_state(outer[0])
        random.setstate(outer[1])


def _positions() -> tuple[Any, ...]:
    state: Any = np.random.get_state()
    return state[1].tobytes(), state[2:], random.getstate()
