"""Numba's compiler, with a cache that cannot keep a run from starting."""

import atexit
import shutil
import time
from collections.abc import Callable
from pathlib import Path
from pickle import STOP, UnpicklingError
from tempfile import mkdtemp
from typing import Any

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from autrl_bench.utils.errors import UserError

_spent = np.zeros(2)
"""By the clock and by the CPU, on compiling kernels and loading them."""


def clocks() -> tuple[float, float]:
    """Seconds by the clock and by the CPU. Both stand still while a kernel is compiled."""
    wall, cpu = (_now() - _spent).tolist()
    return wall, cpu


def _now() -> Any:
    return np.array([time.perf_counter(), time.process_time()])


class _LightCache(FunctionCache):
    """Numba sets up its whole compiler before it reads its cache, which takes 0.15 s.

    Our own kernels need only its runtime. Others' may use features that need the rest, such as
    the hashing of strings. These names are private to Numba: check them when its pin moves.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def compiled(function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    if vars(numba.config)["DISABLE_JIT"]:
        return function
    dispatcher = _cached(function)
    folder = Path(dispatcher.stats.cache_path)
    try:
        started = _now()
        dispatcher.compile(arguments)
        _spent[:] += _now() - started
        dispatcher.disable_compile()
        return dispatcher
    except Exception as error:
        # A crash or a full disk leaves files cut short, which Numba takes for whole ones.
        if cut := [path for path in folder.glob("*.nb[ic]") if path.read_bytes()[-1:] != STOP]:
            for path in cut:
                path.unlink(missing_ok=True)
            return compiled(function, arguments)
        if isinstance(error, OSError | EOFError | UnpicklingError):
            raise UserError(
                f"Numba's cache in {folder} cannot be used: {error}. Delete it, or name another"
                " folder in NUMBA_CACHE_DIR"
            ) from error
        raise


def _cached(function: Callable[..., Any]) -> Any:
    ours = function.__module__.startswith("autrl_bench.")
    # None of ours is called from C, and a wrapper for that would add a tenth to the compiling.
    options: dict[str, Any] = {"cache": True, "no_cfunc_wrapper": ours}
    try:
        dispatcher: Any = numba.njit(**options)(function)
    except RuntimeError:
        # Neither the install nor the home can be written. Numba runs what it finds in its cache,
        # so the folder is private, and not one under a name that others could guess.
        scratch = mkdtemp(prefix="autrl_bench-")
        atexit.register(shutil.rmtree, scratch, ignore_errors=True)
        vars(numba.config)["CACHE_DIR"] = scratch
        dispatcher = numba.njit(**options)(function)
    if ours:
        dispatcher._cache = _LightCache(function)
    return dispatcher
