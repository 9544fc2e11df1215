"""The factor interface: one machine that follows an episode, and shows a number or a vector."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property
from math import prod
from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces

from autrl_bench.core.rows import Event, Rows
from autrl_bench.core.unrolling import Unrolling
from autrl_bench.utils.arrays import Ints
from autrl_bench.utils.errors import UserError, brief

MOST_UNROLLED = 512
"""Factors whose runs are kept for each experience, so that they need only catch up."""

Branches = list[tuple[Ints, float]]
"""Tables of what can come next, each with its chance."""


class Factor(ABC):
    """Subclass this as a frozen dataclass. A state is any hashable value, and is never changed."""

    name: ClassVar[str]
    """What results call it. By default, its class's name in lower case."""

    def __init_subclass__(cls) -> None:
        cls.name = vars(cls).get("name", cls.__name__.lower())

    @property
    @abstractmethod
    def space(self) -> spaces.Space[Any]:
        """Of what it shows: ``Discrete`` or ``MultiDiscrete``, counting from 0, or a ``Box``."""

    @abstractmethod
    def start(self, event: Event) -> Any:
        """The state after an episode's first observation."""

    @abstractmethod
    def step(self, state: Any, event: Event) -> Any:
        """The state after a step."""

    def show(self, state: Any) -> Any:
        """What an agent sees of a state. Define it if the state holds more than that."""
        return state

    def describe(self) -> str:
        """What it remembers, in a line."""
        return repr(self)

    # The rest is for factors that show whole numbers, and seldom needs to be defined again.

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        """How many values each of its numbers has. Empty if it shows anything else."""
        if isinstance(space := self.space, spaces.Discrete):
            return (int(space.n),)
        return tuple(space.nvec.tolist()) if isinstance(space, spaces.MultiDiscrete) else ()

    @cached_property
    def size(self) -> int:
        return prod(self.sizes)

    @property
    def hides_state(self) -> bool:
        return type(self).show is not Factor.show

    @property
    def letters(self) -> list[str]:
        """Each of its uses of a letter."""
        return []

    @property
    def needs(self) -> tuple["Factor", ...]:
        """Other factors that a memory must have beside it."""
        return ()

    def number(self, state: Any) -> int:
        """What it shows, as one number whose lowest digit is the first."""
        shown, number = self.show(state), 0
        digits = shown if hasattr(shown, "__len__") else (shown,)
        sound = len(digits) == len(self.sizes)
        for digit, size in zip(digits[::-1], self.sizes[::-1], strict=False):
            sound = sound and digit in range(size)
            number = number * size + int(digit) if sound else 0
        if not sound:
            raise UserError(f"the {self.name} shows {brief(shown)}, which is not in {self.space}")
        return number

    def state_showing(self, number: int, beside: Mapping["Factor", int]) -> Any:
        """A state that shows this number, while the other factors show theirs."""
        if self.hides_state:
            raise UserError(f"the {self.name} holds more than it shows, so it needs an episode")
        return self._value(number)

    def name_number(self, number: int) -> str:
        return f"{self.name}={self._value(number)}".replace(" ", "")

    def name_state(self, state: Any) -> str:
        return self.name_number(self.number(state))

    def run(self, rows: Rows) -> tuple[Ints, Ints]:
        """Its number after each observation as a start, and before each step."""
        return self._unrolling(rows).run(rows)

    def transitions(self, rows: Rows, numbers: Mapping["Factor", Ints]) -> Branches:
        """Its next number, by [unpaid and then paid move, state of the memory].

        ``numbers`` has what each factor shows in each of those states.
        """
        tables = self._unrolling(rows).tables(rows, self.size, self._every_state)
        distinct, counts = (tables, [1]) if len(tables) == 1 else _distinct(tables)
        return [
            (t[:, numbers[self]], n / len(tables)) for t, n in zip(distinct, counts, strict=True)
        ]

    @cached_property
    def _every_state(self) -> list[Any] | None:
        return None if self.hides_state else [self._value(number) for number in range(self.size)]

    def _value(self, number: int) -> Any:
        if isinstance(self.space, spaces.Discrete):
            return number
        return tuple(map(int, np.unravel_index(number, self.sizes, order="F")))

    def _unrolling(self, rows: Rows) -> Unrolling:
        kept = rows.encoder.unrollings
        unrolling = kept.pop(self, None) or Unrolling(self.start, self.step, self.number)
        kept[self] = unrolling
        if len(kept) > MOST_UNROLLED:
            del kept[next(iter(kept))]
        return unrolling


def _distinct(tables: Ints) -> tuple[list[Ints], list[int]]:
    keys = [table.tobytes() for table in tables]
    unique = list(dict.fromkeys(keys))
    return [tables[keys.index(key)] for key in unique], [keys.count(key) for key in unique]
