"""The factors that read letters: two forms of automaton, and the counter."""

from collections.abc import Container, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from autrl_bench.automata.automaton import Automaton
from autrl_bench.automata.walk import accumulate
from autrl_bench.core.factor import Branches, Factor
from autrl_bench.core.relabelling import states_before
from autrl_bench.core.rows import Event, Rows
from autrl_bench.utils.arrays import Ints

SIGNS = (0, 1, -1)
"""What agents see of a count, by its number."""


@dataclass(frozen=True, eq=False)
class WordAutomaton(Factor):
    """A word learner's automaton, which reads each step's letters in turn."""

    automaton: Automaton

    @property
    def space(self) -> spaces.Space[Any]:
        return spaces.Discrete(self.automaton.n_states)

    def start(self, event: Event) -> int:
        return self.automaton.run(event.letters)

    def step(self, state: int, event: Event) -> int:
        return self.automaton.run(event.letters, state)

    def number(self, state: int) -> int:
        return state


@dataclass(frozen=True)
class EdgeList(Factor):
    """An automaton as (source, letter, target). Where a step matches several, the last holds."""

    edges: tuple[tuple[int, str, int], ...] = ()

    name = "automaton"

    @cached_property
    def n_states(self) -> int:
        return 1 + max((target for _, _, target in self.edges), default=0)

    @property
    def space(self) -> spaces.Space[Any]:
        return spaces.Discrete(self.n_states)

    @property
    def letters(self) -> list[str]:
        return [letter for _, letter, _ in self.edges]

    def start(self, event: Event) -> int:
        return self.after(0, event.letters)

    def step(self, state: int, event: Event) -> int:
        return self.after(state, event.letters)

    def after(self, state: int, letters: Container[str]) -> int:
        for source, letter, target in self.edges[::-1]:
            if source == state and letter in letters:
                return target
        return state

    def number(self, state: int) -> int:
        return state

    def run(self, rows: Rows) -> tuple[Ints, Ints]:
        table = self._table(rows)
        start = table[: rows.n_starts, 0]
        return start, states_before(rows.traces, start, rows.of_step, table)

    def transitions(self, rows: Rows, numbers: Mapping[Factor, Ints]) -> Branches:
        return [(self._table(rows)[rows.n_starts :, numbers[self]], 1.0)]

    def _table(self, rows: Rows) -> Ints:
        """The next state, by [row, state]."""
        table = np.tile(np.arange(self.n_states, dtype=np.int32), (len(rows.symbols), 1))
        for source, letter, target in self.edges:
            table[rows.holding(letter), source] = target
        return table


class Term(NamedTuple):
    letter: str
    weight: int
    state: int | None = None
    """The only state of the counter's ``phases`` in which it counts."""


@dataclass(frozen=True)
class Counter(Factor):
    """A count that begins at ``offset``, and to which each term's letter adds its weight.

    Its state is that of ``phases`` and the count. It shows the count's sign.
    """

    terms: tuple[Term, ...]
    offset: int = 0
    phases: EdgeList = EdgeList()

    @property
    def space(self) -> spaces.Space[Any]:
        return spaces.Discrete(len(SIGNS))

    @property
    def letters(self) -> list[str]:
        return [term.letter for term in self.terms]

    @property
    def needs(self) -> tuple[Factor, ...]:
        return (self.phases,) if self.phases.edges else ()

    def start(self, event: Event) -> tuple[int, int]:
        return self.step((0, self.offset), event)

    def step(self, state: tuple[int, int], event: Event) -> tuple[int, int]:
        (phase, count), letters = state, event.letters
        count += sum(w for letter, w, q in self.terms if letter in letters and q in (None, phase))
        return self.phases.after(phase, letters), count

    def show(self, state: tuple[int, int]) -> int:
        return (state[1] > 0) + 2 * (state[1] < 0)

    def describe(self) -> str:
        terms = [
            f"{weight:+d} on {letter}" + ("" if state is None else f" in q{state}")
            for letter, weight, state in self.terms
        ]
        return f"starts at {self.offset}; " * bool(self.offset) + ", ".join(terms)

    def state_showing(self, number: int, beside: Mapping[Factor, int]) -> tuple[int, int]:
        return beside.get(self.phases, 0), SIGNS[number]

    def name_number(self, number: int) -> str:
        return f"count{'=><'[number]}0"

    def name_state(self, state: tuple[int, int]) -> str:
        return f"count={state[1]}"

    def run(self, rows: Rows) -> tuple[Ints, Ints]:
        begun, before, _ = self._counts(rows, self._changes(rows))
        return _sign_numbers(begun), _sign_numbers(before)

    def transitions(self, rows: Rows, numbers: Mapping[Factor, Ints]) -> Branches:
        """A step towards 0 gets there as often as such steps have so far."""
        table, signs = self._changes(rows), np.array(SIGNS)[numbers[self]]
        _, before, change = self._counts(rows, table)
        nearing = before * change < 0
        chance = float((((before + change)[nearing] == 0).sum() + 1) / (nearing.sum() + 2))
        changes = table[rows.n_starts :, numbers.get(self.phases, 0 * signs)]
        onward = np.where(signs == 0, changes, signs)
        at_zero = onward * (signs * changes >= 0)
        return [(_sign_numbers(onward), 1 - chance), (_sign_numbers(at_zero), chance)]

    def _changes(self, rows: Rows) -> Ints:
        """By [row, phase]."""
        table = np.zeros((len(rows.symbols), self.phases.n_states), np.int64)
        for letter, weight, state in self.terms:
            table[rows.holding(letter), slice(None) if state is None else state] += weight
        return table

    def _counts(self, rows: Rows, changes: Ints) -> tuple[Ints, Ints, Ints]:
        """The count after each start, the count before each step, and what each step adds."""
        traces, begun = rows.traces, self.offset + changes[: rows.n_starts, 0]
        change = changes[rows.of_step, self.phases.run(rows)[1] if self.phases.edges else 0]
        initial = begun[traces.source[traces.move]] * (traces.previous < 0)
        return begun, accumulate(traces.previous, initial + change) - change, change


def _sign_numbers(counts: Ints) -> Ints:
    return ((counts > 0) + 2 * (counts < 0)).astype(np.int32)
