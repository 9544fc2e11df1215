"""The memory that gives the shortest description of itself and of what happened."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Annotated

from annotated_types import Ge, Gt

from autrl_bench import Alphabet, Columns, EdgeList, FactorLearner, Factors, Limit, Rows

from .factored.automata import AutomatonSearch, Found
from .factored.coding import Coding
from .factored.events import Events
from .factored.letters import Letters
from .factored.rewards import RewardSearch
from .factored.screening import screened
from .local_search import LocalSearchLearner
from .work import Work

FIRST_WORK = 2.0
"""The nominal seconds that a run's searches may take before any step has added to that."""
STEPS_PER_LIMIT = 1000
"""One search may take ``work_limit`` for this many steps so far, and at least once."""
REWARD_PATIENCE = 24
"""Restarts in search of deterministic rewards. It falls with each search in a row that fails."""


@dataclass(kw_only=True)
class MdlLearner(FactorLearner, LocalSearchLearner):
    """Files and continuous observations give it labelled words, on which it is local search."""

    max_product: Annotated[int, Ge(1)]
    counters: bool
    work_per_step: Annotated[float, Gt(0)]

    _events: Alphabet = field(init=False, repr=False)
    _spent: float = field(default=0.0, init=False, repr=False)
    _bound: Limit = field(default="work_limit", init=False, repr=False)
    _failures: int = field(default=0, init=False, repr=False)

    @property
    def most_memory_states(self) -> int | None:
        return self.max_states and max(self.max_states, self.max_product)

    def events(self, alphabets: Sequence[Alphabet]) -> Alphabet:
        self._events = Events() if len(alphabets) > 1 else alphabets[0]
        return self._events

    def fit_rewards(
        self, rows: Rows, columns: Columns, old: Factors
    ) -> tuple[Factors, Limit | None]:
        room, letters = self._room(1), Letters(rows, self._events)
        search = RewardSearch(rows, letters, screened(rows.traces, columns), room)
        counters = self.counters and self._room(3) == room
        patience = REWARD_PATIENCE // (1 + self._failures)
        with self._work(rows) as work:
            found, counter = search.best(old, work, patience, counters)
        self._failures = self._failures + 1 if found.noise else 0
        new = Factors(found.automaton, counter=counter)
        if old.outcomes.n_states <= self._room(new.n_states):
            new = replace(new, outcomes=old.outcomes)
        return new, self._limit(found, room, work)

    def fit_outcomes(
        self, rows: Rows, columns: Columns, old: Factors
    ) -> tuple[Factors, Limit | None]:
        others = replace(old, outcomes=EdgeList())
        coding = Coding(rows.traces, screened(rows.traces, columns), others.run(rows).step_state)
        room = self._room(others.n_states)
        search = AutomatonSearch(rows, Letters(rows, self._events), coding, room)
        with self._work(rows) as work:
            found = search.best(old.outcomes, work)
        return replace(old, outcomes=found.automaton), self._limit(found, room, work)

    def _room(self, other_states: int) -> int:
        assert self.max_states and self.most_memory_states
        return min(self.max_states, self.most_memory_states // other_states)

    @contextmanager
    def _work(self, rows: Rows) -> Iterator[Work]:
        """Half of what the run's steps have earned and earlier searches have left."""
        steps = len(rows.of_step)
        allowed = (FIRST_WORK + self.work_per_step * steps - self._spent) / 2
        own = (self.work_limit or math.inf) * max(1, steps / STEPS_PER_LIMIT)
        allowed, self._bound = (own, "work_limit") if own < allowed else (allowed, "work_per_step")
        work = Work(allowed)
        yield work
        self._spent += allowed - work.left

    def _limit(self, found: Found, room: int, work: Work) -> Limit | None:
        if found.noise and found.automaton.n_states == room:
            return "max_states" if room == self.max_states else "max_product"
        return self._bound if work.left <= 0 else None
