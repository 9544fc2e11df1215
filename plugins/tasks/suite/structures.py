"""The six structures of the family ``recall``: what each shows, and what must be recalled."""

from abc import ABC, abstractmethod
from collections import deque
from math import comb

import numpy as np

from autrl_bench import Floats, Ints

NOT_ASKED = -1
MARKED = 0
"""The value of the field ``mark`` on the steps that are stored."""

Fields = dict[str, Ints]
"""Each field's values over an episode: one for each step, and one for the last observation."""


class Structure(ABC):
    """What is recalled lies in ``range(n_values)``. The step's own observation counts as seen."""

    sizes: dict[str, int]
    """How many values each of its fields has."""
    first_question = 0

    def __init__(self, draw: np.random.RandomState, n_values: int, horizon: int) -> None:
        self.n_values, self.horizon = n_values, horizon
        self._choose(draw)

    @abstractmethod
    def _choose(self, draw: np.random.RandomState) -> None:
        """Draw the instance's sizes and settings."""

    def arrange(self, fields: Fields, rng: np.random.Generator) -> None:  # noqa: B027
        """Change fields that were drawn uniformly, so that each question has an answer."""

    @abstractmethod
    def recalled(self, fields: Fields) -> list[int]:
        """For each step, what it asks for, or NOT_ASKED."""

    def question_chances(self) -> Floats:
        """For each step, the chance that it asks."""
        return (np.arange(self.horizon) >= self.first_question).astype(float)

    def value_chances(self) -> Floats:
        """For each step, the chance of each value, if it asks."""
        return np.full((self.horizon, self.n_values), 1 / self.n_values)


class Delay(Structure):
    """The value some steps ago."""

    def _choose(self, draw: np.random.RandomState) -> None:
        self.sizes = {"value": self.n_values}
        self.first_question = self.delay = draw.randint(3, 9)

    def recalled(self, fields: Fields) -> list[int]:
        return [NOT_ASKED] * self.delay + fields["value"][: self.horizon - self.delay].tolist()


class Register(Structure):
    """The value at the first marked step, or at the last."""

    first_question = 4

    def _choose(self, draw: np.random.RandomState) -> None:
        self.sizes = {"value": self.n_values, "mark": draw.randint(4, 7)}
        self.keeps_first = bool(draw.randint(2))

    def arrange(self, fields: Fields, rng: np.random.Generator) -> None:
        fields["mark"][rng.integers(self.first_question)] = MARKED

    def recalled(self, fields: Fields) -> list[int]:
        held, recalled = NOT_ASKED, []
        for value, mark in _steps(fields, "value", "mark"):
            if mark == MARKED and (held == NOT_ASKED or not self.keeps_first):
                held = value
            recalled.append(held)
        return [NOT_ASKED] * self.first_question + recalled[self.first_question :]


class Tally(Structure):
    """How many marked steps had the key that is now the query.

    Each key is marked ``n_values - 1`` times in an episode, at random steps.
    """

    def _choose(self, draw: np.random.RandomState) -> None:
        n_keys = draw.randint(3, 5)
        self.sizes = {"key": n_keys, "query": n_keys, "mark": 2}
        self._keys = np.repeat(np.arange(n_keys), self.n_values - 1)

    def arrange(self, fields: Fields, rng: np.random.Generator) -> None:
        steps = rng.permutation(self.horizon)[: len(self._keys)]
        fields["mark"][:] = 1 - MARKED
        fields["mark"][steps], fields["key"][steps] = MARKED, self._keys

    def recalled(self, fields: Fields) -> list[int]:
        counts, recalled = [0] * self.sizes["key"], []
        for key, query, mark in _steps(fields, "key", "query", "mark"):
            counts[key] += mark == MARKED
            recalled.append(counts[query])
        return recalled

    def value_chances(self) -> Floats:
        """Hypergeometric: of a key's marked steps, how many are among those seen."""
        steps, marked = self.horizon, self.n_values - 1
        ways = [
            [comb(seen, count) * comb(steps - seen, marked - count) for count in range(marked + 1)]
            for seen in range(1, steps + 1)
        ]
        return np.array(ways) / comb(steps, marked)


class Table(Structure):
    """The value at the last marked step whose key is now the query."""

    def _choose(self, draw: np.random.RandomState) -> None:
        self.first_question = n_keys = draw.randint(3, 6)
        self.sizes = {"value": self.n_values, "key": n_keys, "query": n_keys}
        self.sizes["mark"] = draw.randint(2, 4)

    def arrange(self, fields: Fields, rng: np.random.Generator) -> None:
        n_keys = self.sizes["key"]
        fields["mark"][:n_keys], fields["key"][:n_keys] = MARKED, rng.permutation(n_keys)

    def recalled(self, fields: Fields) -> list[int]:
        table, recalled = [NOT_ASKED] * self.sizes["key"], []
        for value, key, query, mark in _steps(fields, "value", "key", "query", "mark"):
            if mark == MARKED:
                table[key] = value
            recalled.append(table[query])
        return [NOT_ASKED] * self.first_question + recalled[self.first_question :]


class Stack(Structure):
    """A marked step pushes its value. Any other pops one, and asks for it.

    A coin decides which, within the capacity, and so that all that is pushed is popped in time.
    """

    _pop = staticmethod(deque[int].pop)

    def _choose(self, draw: np.random.RandomState) -> None:
        self.sizes = {"value": self.n_values, "mark": 2}
        self.capacity = draw.randint(3, 6)

    def arrange(self, fields: Fields, rng: np.random.Generator) -> None:
        depth, marks = 0, fields["mark"]
        for step, coin in enumerate(rng.random(self.horizon).tolist()):
            pushes = coin < self._push_chance(step, depth)
            marks[step] = MARKED if pushes else 1 - MARKED
            depth += 1 if pushes else -1

    def recalled(self, fields: Fields) -> list[int]:
        held, recalled = deque[int](), []
        for value, mark in _steps(fields, "value", "mark"):
            if mark == MARKED:
                held.append(value)
            recalled.append(NOT_ASKED if mark == MARKED else self._pop(held))
        return recalled

    def question_chances(self) -> Floats:
        depths, chances = np.eye(self.capacity + 1)[0], np.zeros(self.horizon)
        for step in range(self.horizon):
            pushes = depths * [self._push_chance(step, depth) for depth in range(len(depths))]
            pops = depths - pushes
            depths, chances[step] = np.roll(pushes, 1) + np.roll(pops, -1), pops.sum()
        return chances

    def _push_chance(self, step: int, depth: int) -> float:
        if depth == 0:
            return 1.0
        return 0.5 if depth < min(self.capacity, self.horizon - step) else 0.0


class Queue(Stack):
    """As the stack, but the oldest value comes off."""

    _pop = staticmethod(deque[int].popleft)


STRUCTURES: tuple[type[Structure], ...] = (Delay, Register, Tally, Table, Stack, Queue)


def _steps(fields: Fields, *names: str) -> "zip[tuple[int, ...]]":
    return zip(*(fields[name][:-1].tolist() for name in names), strict=True)
