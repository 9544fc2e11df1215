"""Simulated annealing over edge lists, with restarts. A subclass brings the cost and its kernel."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import count
from typing import Annotated, ClassVar, NamedTuple

import numpy as np
from numba import f8, i4, i8

from autrl_bench import Floats, Ints

from ..work import Work

SLICE_EVENTS = 5 * 10**7
"""Compiled code returns this often, so that Ctrl-C gets through."""


class Schedule(NamedTuple):
    """Geometric cooling between two temperatures."""

    hottest: float
    coldest: float
    moves_per_edge: float
    doubling: int
    """Restarts get longer by the same amount each time, and this one is twice the first."""


class Moves(NamedTuple):
    """What a kernel tries, until they or ``max_events`` run out."""

    start: Annotated[Ints, i4[:, ::1]]
    draws: Annotated[Floats, f8[:, ::1]]
    """The uniform random numbers that make up each move."""
    slack: Annotated[Floats, f8[::1]]
    """The most that each may add to the cost. Temperature * Exp(1) gives Metropolis's rule."""
    max_events: Annotated[int, i8]


Progress = tuple[Ints, Floats, Ints, int, int]
"""The best edges and the terms of their cost, the last edges, the moves tried, the events run."""


class Annealer(ABC):
    """``edges`` are the best so far, as (source, letter, target). ``cost`` has its cost's terms."""

    draws_per_move: ClassVar[int]
    move_seconds: ClassVar[float]
    event_seconds: ClassVar[float]

    rng: np.random.Generator
    edges: Ints
    cost: Floats

    @abstractmethod
    def prepare(self, restart: int) -> Schedule: ...

    @abstractmethod
    def try_moves(self, moves: Moves) -> Progress: ...

    def restarts(self, work: Work) -> Iterator[int]:
        """Cool by turns from the best edges and from none. Yields the restarts since a gain."""
        last_gain = 0
        for restart in count():
            before, start = self.cost.sum(), self.edges[:0] if restart % 2 else self.edges
            hottest, coldest, moves_per_edge, doubling = self.prepare(restart)
            length = int(moves_per_edge * (2 + len(self.edges)) * (1 + restart / doubling))
            temperatures = np.geomspace(hottest, coldest, length)
            self.cool(start, temperatures * self.rng.standard_exponential(length), work)
            if self.cost.sum() < before - 1e-6:
                last_gain = restart
            yield restart - last_gain

    def cool(self, edges: Ints, slack: Floats, work: Work) -> None:
        """Try a move for each slack, in slices, and keep the best edges on the way."""
        draws = self.rng.random((len(slack), self.draws_per_move))
        while len(slack):
            allowed = int(min(SLICE_EVENTS, max(0.0, work.left) / self.event_seconds + 1))
            best, cost, edges, tried, events = self.try_moves(Moves(edges, draws, slack, allowed))
            if cost.sum() < self.cost.sum() - 1e-9:
                self.edges, self.cost = best, cost
            draws, slack = draws[tried:], slack[tried:]
            work.spend(self.move_seconds * tried + self.event_seconds * events)
