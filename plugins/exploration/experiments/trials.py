"""An experiment's tests, one to an episode, and the routes that they take."""

from collections.abc import Collection, Generator, Iterator
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from autrl_bench import Bools, Explorer, Floats, Ints, Walk

FORBIDDEN, AVOIDED, UNKNOWN = 1e-6, 0.3, 0.9
"""The weight of an observation that would spoil a test, of one that may, and of an untested one."""
FAILURES = 3
"""Tries that gain nothing, after which a stage is given up."""


@dataclass
class Trial:
    """The explorer fills in how it went."""

    actions: Iterator[int]
    fallback: Iterator[int]
    """What should pay if the test does not: that may be the only way to end the episode soon."""
    seeks: Literal["landmark", "control", "class", "order"]
    paid: bool = False
    finished: bool = False
    """Whether the episode lasted to the test's end."""
    moves: Ints = field(default_factory=lambda: np.zeros(0, int))


Programme = Generator[Trial, None, None]


class Router:
    """Builds the routes of tests, for one explorer."""

    def __init__(self, explorer: Explorer) -> None:
        self._best, self.navigator = explorer.best, explorer.navigator
        self.world = self.navigator.world

    @property
    def best(self) -> Ints:
        """The moves of the best episode so far."""
        return self._best.moves

    def targets(self, moves: Ints) -> list[int]:
        return list(self.world.experience.moves["target"][moves].tolist())

    def tour(self, classes: list[list[int]], weights: Floats) -> Walk:
        """To the nearest member of each class in turn."""
        for members in classes:
            if not (yield from self.navigator.to_any(self.mask(members), weights)):
                return False
        return True

    def mask(self, observations: Collection[int]) -> Bools:
        """With room for all that the episode may yet discover."""
        mask = np.zeros(len(self.world.experience.observations) + self.world.horizon + 1, bool)
        mask[list(observations)] = True
        return mask

    def weights(
        self,
        forbidden: Collection[int] = (),
        avoided: Collection[int] = (),
        known: Collection[int] | None = None,
    ) -> Floats:
        rest = 1.0 if known is None else np.where(self.mask(known), 1.0, UNKNOWN)
        return np.select([self.mask(forbidden), self.mask(avoided)], [FORBIDDEN, AVOIDED], rest)
