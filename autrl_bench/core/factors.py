"""A list of factors as one machine, whose state an agent sees as one number."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from itertools import product
from math import prod
from typing import Any, NamedTuple

import numpy as np
from pydantic import TypeAdapter

from autrl_bench.core.factor import Branches, Factor
from autrl_bench.core.machines import Counter, EdgeList, WordAutomaton
from autrl_bench.core.rows import Event, Rows
from autrl_bench.utils.arrays import Ints

_LEARNED = ("rewards", "outcomes")


class State(NamedTuple):
    shown: int
    """What agents see."""
    of_factors: tuple[Any, ...]


@dataclass(frozen=True)
class Factors:
    """Those that were learned to predict rewards, those for the other outcomes, and given ones.

    The number that agents see has a digit for each, from the lowest in the order of ``all``.
    """

    rewards: tuple[Factor, ...] = ()
    outcomes: tuple[Factor, ...] = ()
    given: tuple[Factor, ...] = ()

    @cached_property
    def automata(self) -> tuple[Any, ...]:
        learned = (*self.rewards, *self.outcomes)
        return tuple(each for each in learned if isinstance(each, EdgeList | WordAutomaton))

    @cached_property
    def others(self) -> tuple[Factor, ...]:
        learned = (*self.rewards, *self.outcomes)
        return (*(each for each in learned if each not in self.automata), *self.given)

    @cached_property
    def all(self) -> tuple[Factor, ...]:
        return (*self.automata, *self.others)

    @cached_property
    def n_states(self) -> int:
        return prod(each.size for each in self.all)

    @cached_property
    def numbers(self) -> dict[Factor, Ints]:
        """What each factor shows in each state that agents see."""
        return dict(zip(self.all, _digits([each.size for each in self.all]), strict=True))

    @cached_property
    def digits(self) -> list[Ints]:
        """The same for each of the factors' own digits. There is always at least one."""
        return _digits([size for each in self.all for size in each.sizes] or [1])

    def start(self, event: Event) -> State:
        return self._state([each.start(event) for each in self.all])

    def step(self, state: State, event: Event) -> State:
        pairs = zip(self.all, state.of_factors, strict=True)
        return self._state([each.step(own, event) for each, own in pairs])

    def showing(self, shown: int) -> State:
        """A state that agents see as this number."""
        numbers = {each: int(own[shown]) for each, own in self.numbers.items()}
        return State(shown, tuple(each.state_showing(numbers[each], numbers) for each in self.all))

    def within(self, larger: "Factors") -> Ints:
        """Its own state within each state of a list that has its factors and more."""
        return self._joined([larger.numbers[each] for each in self.all], larger.n_states)

    def run(self, rows: Rows) -> tuple[Ints, Ints]:
        """The state after each observation as a start, and before each step."""
        runs = [each.run(rows) for each in self.all]
        starts = self._joined([start for start, _ in runs], rows.n_starts)
        return starts, self._joined([before for _, before in runs], len(rows.of_step))

    def transitions(self, rows: Rows) -> Branches:
        """The next state, by [unpaid and then paid move, state]."""
        shape = 2 * rows.n_moves, self.n_states
        return [
            (self._joined([table for table, _ in ways], shape), prod(p for _, p in ways))
            for ways in product(*(each.transitions(rows, self.numbers) for each in self.all))
        ]

    def to_dict(self) -> dict[str, Any]:
        """The learned ones. A run's config gives the others again."""
        return {
            role: [{"kind": each.name, "fields": asdict(each)} for each in getattr(self, role)]
            for role in _LEARNED
        }

    def restored(self, saved: Mapping[str, Any], kinds: Iterable[type[Factor]]) -> "Factors":
        """Its given factors, with those of ``to_dict``."""
        classes: list[type[Factor]] = [EdgeList, Counter, *kinds]
        known = {each.name: TypeAdapter(each) for each in classes}
        rewards, outcomes = (
            tuple(known[each["kind"]].validate_python(each["fields"]) for each in saved[role])
            for role in _LEARNED
        )
        return Factors(rewards, outcomes, self.given)

    def _state(self, states: list[Any]) -> State:
        shown = 0
        for each, state in zip(self.all[::-1], states[::-1], strict=True):
            shown = shown * each.size + each.number(state)
        return State(shown, tuple(states))

    def _joined(self, numbers: list[Ints], shape: Any) -> Ints:
        joined = np.zeros(shape, np.int32)
        for each, own in zip(self.all[::-1], numbers[::-1], strict=True):
            joined *= each.size
            joined += own
        return joined


def _digits(sizes: list[int]) -> list[Ints]:
    return list(np.unravel_index(np.arange(prod(sizes)), sizes, order="F")) if sizes else []
