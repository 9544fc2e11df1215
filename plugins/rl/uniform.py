"""The baseline that learns nothing: every action is drawn uniformly."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autrl_bench import Agent, Ints, World


class Uniform(Agent):
    recurrent = acts_at_random = True

    def setup(self, world: World) -> None:
        self._world, self._env = world, world.make_env()

    def train(self) -> None:
        """One episode."""
        self._env.reset()
        while not any(self._env.step(int(self._world.rng.integers(self._world.n_actions)))[2:4]):
            pass

    def automaton_changed(self) -> None:
        """It reads no state."""

    def act(self, observations: Sequence[Any], states: Ints, hidden: Any) -> tuple[Ints, Any]:
        """Only ``play`` shows these. One draw serves the batch, so its size changes nothing."""
        rng = hidden or np.random.default_rng(0)
        return np.full(len(observations), rng.integers(self._world.n_actions)), rng

    def save(self) -> dict[str, NDArray[Any]]:
        return {}

    def load(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        """There is nothing to restore."""
