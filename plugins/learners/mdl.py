"""The memory that gives the shortest description of itself and of what happened."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Annotated, Literal

from annotated_types import Ge, Gt

from autrl_bench import Alphabet, Columns, FactorLearner, Factors, Limit, MemoryKind, Rows

from .factored.events import Events
from .factored.kinds import Automata, AutomataBeside, Counters, automaton_of
from .factored.letters import Letters
from .factored.screening import screened
from .factored.selection import Choice, Selection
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
        counts = self.counters and self._room(3) == self._room(1)
        patience = REWARD_PATIENCE // (1 + self._failures)
        kinds = [Automata(patience), *[Counters()] * counts]
        choice, limit = self._select(rows, columns, old, "rewards", kinds)
        self._failures = self._failures + 1 if choice.noise else 0
        new = replace(old, rewards=choice.factors)
        outcomes = Factors(outcomes=old.outcomes).n_states
        fits = outcomes * Factors(choice.factors).n_states <= (self.most_memory_states or 0)
        return new if fits else replace(new, outcomes=()), limit

    def fit_outcomes(
        self, rows: Rows, columns: Columns, old: Factors
    ) -> tuple[Factors, Limit | None]:
        choice, limit = self._select(rows, columns, old, "outcomes", [Automata(0)])
        return replace(old, outcomes=choice.factors), limit

    def _select(
        self,
        rows: Rows,
        columns: Columns,
        old: Factors,
        predicts: Literal["rewards", "outcomes"],
        own: list[MemoryKind],
    ) -> tuple[Choice, Limit | None]:
        """The offered kinds go first: they are cheap, and may spare the long search."""
        assert self.max_states and self.most_memory_states
        learned = old.rewards if predicts == "outcomes" else ()
        experience = rows.encoder.experience
        with self._work(rows) as work:
            selection = Selection(
                experience.vocabulary,
                experience.observations,
                predicts,
                rows=rows,
                columns=screened(rows.traces, columns),
                letters=Letters(rows, self._events),
                fixed=Factors(learned, given=old.given),
                old=getattr(old, predicts),
                most_states=self.most_memory_states // Factors(learned).n_states,
                max_states=self.max_states,
                work=work,
            )
            choice = selection.shortest([*self.kinds, *own, AutomataBeside(0)])
        if selection.largest > self.most_memory_states:
            return choice, "max_product"
        room = selection.room(())
        if choice.noise and automaton_of(choice.factors).n_states == room:
            return choice, "max_states" if room == self.max_states else "max_product"
        return choice, self._bound if work.left <= 0 else None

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
