"""Observations of any space as features for a network, or for a memory that shows a vector."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from gymnasium import spaces

from autrl_bench import Floats, UserError, as_vector

FEW_VALUES = 16
"""An integer in a Box is a category if it has at most this many values."""
UNBOUNDED = 1e4
"""A range wider than this says nothing of the usual values."""


class Encoder:
    """Categories become one-hot, and bounded reals span -1 to 1.

    Other numbers become sign(x) log(1 + |x|), which keeps small ones apart and large ones in reach.
    """

    def __init__(self, space: spaces.Space[Any]) -> None:
        low, high, kind = map(np.concatenate, zip(*ranges(space), strict=True))
        self._categories = np.flatnonzero(kind == "category")
        self._numbers = np.flatnonzero(kind != "category")
        sizes = (high - low + 1)[self._categories]
        self.size = len(self._numbers) + int(sizes.sum())
        self._offsets = len(self._numbers) + np.cumsum(sizes) - sizes - low[self._categories]
        self._low, self._high = low[self._categories], high[self._categories]
        self._bounded = kind[self._numbers] == "bounded"
        low = np.where(self._bounded, low[self._numbers], -1)
        high = np.where(self._bounded, high[self._numbers], 1)
        self._centre, self._radius = (low + high) / 2, np.where(high > low, (high - low) / 2, 1)

    def __call__(self, vectors: Floats) -> Floats:
        """The features of a batch of ``as_vector`` observations."""
        features = np.zeros((len(vectors), self.size), np.float32)
        if len(self._numbers):
            numbers = vectors[:, self._numbers]
            if not self._bounded.all():
                squashed = np.sign(numbers) * np.log1p(np.abs(numbers))
                numbers = np.where(self._bounded, numbers, squashed)
            if not np.isfinite(numbers).all():
                raise UserError("the task showed an observation that is NaN or infinite")
            features[:, : len(self._numbers)] = (numbers - self._centre) / self._radius
        if len(self._categories):
            values = vectors[:, self._categories]
            if ((values < self._low) | (values > self._high)).any():
                raise UserError("the task showed an observation outside its observation_space")
            features[np.arange(len(vectors))[:, None], (values + self._offsets).astype(int)] = 1
        return features


def ranges(space: spaces.Space[Any]) -> Iterator[tuple[Floats, Floats, Any]]:
    """The least value, greatest value and kind of each number, in the order of ``as_vector``."""
    if isinstance(space, spaces.Dict):
        space = spaces.Tuple(space[key] for key in sorted(space.spaces))
    if isinstance(space, spaces.Tuple):
        for part in space.spaces:
            yield from ranges(part)
    elif isinstance(space, spaces.Discrete | spaces.MultiDiscrete):
        sizes = as_vector(space.n if isinstance(space, spaces.Discrete) else space.nvec)
        low = as_vector(space.start)
        yield low, low + sizes - 1, np.full(len(low), "category")
    elif isinstance(space, spaces.MultiBinary):
        yield from ranges(spaces.Box(0, 1, space.shape))
    elif isinstance(space, spaces.Box):
        low, high = as_vector(space.low), as_vector(space.high)
        span = high / 2 - low / 2
        if np.issubdtype(space.low.dtype, np.floating):
            yield low, high, np.where(span <= UNBOUNDED / 2, "bounded", "wide")
        else:
            yield low, high, np.where(span < FEW_VALUES / 2, "category", "wide")
    else:
        raise UserError(f"observations of the kind {type(space).__name__} have no features")
