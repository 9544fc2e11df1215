"""The family ``counting``: watch events go by, then act as often as each kind came."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Literal, NamedTuple

from autrl_bench import Automaton, FiniteTask, Outcome

from ..labels import DONE, NO_EVENT, Labels, reward_automaton
from .drawn import Shuffled
from .seeding import Instance, generator

LARGEST_COUNTS = {1: (10, 12, 14), 2: (5, 6)}
"""For one count and for two, what the largest may be."""
OFFSETS = (-1, 1, 2)
IDLE_CHANCES = (0.25, 0.375, 0.5)
MOST_IDLE = 2
"""Idle steps in a row."""

Due = tuple[int, ...] | None
"""The presses that each count still needs, or None after one too many."""


class State(NamedTuple):
    shown: str
    due: Due
    to_come: tuple[int, ...] = ()
    """Each count's ticks that are still to be shown. Empty from ``go`` on."""
    idled: int = 0


@dataclass(kw_only=True)
class Counting(FiniteTask):
    """After ``ready`` come ticks and idle steps in random order, and then ``go``.

    Until then, actions do nothing. The agent presses once for each tick of a count, and its offset
    more, in any order. Stopping ends the episode, and pays 1 if all counts were met.
    """

    largest: int
    idle_chance: float
    offsets: tuple[int, ...]
    """One for each count."""

    def __post_init__(self) -> None:
        self._ticks = [f"tick{count}" for count in range(len(self.offsets))]
        self._presses = [f"press{count}" for count in range(len(self.offsets))]
        ticks = len(self.offsets) * self.largest
        # The longest showing with its ``go``, the longest answer, and two presses too many.
        self.horizon = (ticks + 1) * (MOST_IDLE + 1) + (ticks + sum(self.offsets) + 1) + 2

    @property
    def observation_names(self) -> list[str]:
        return ["ready", "idle", "go", *self._events]

    @property
    def action_names(self) -> list[str]:
        return [*self._presses, "stop"]

    def starts(self) -> dict[State, float]:
        counts = product(range(1, self.largest + 1), repeat=len(self.offsets))
        return {State("ready", self.offsets, to_come): 1.0 for to_come in counts}

    def case(self, start: State) -> tuple[int, ...]:
        """The discount would otherwise make light of the large counts."""
        return start.to_come

    def observe(self, state: State) -> int:
        return self.observation_names.index(state.shown)

    def outcomes(self, state: State, action: int) -> Iterator[Outcome]:
        if state.to_come:
            yield from self._showing(state)
        elif (event := self.action_names[action]) == "stop":
            met = _is_met(state.due)
            yield Outcome(1.0, State(event, None), float(met), True, met)
        else:
            yield Outcome(1.0, State(event, self._after(state.due, event)))

    def floor_return(self) -> float:
        """What makes a guess score about 0, though it is right in one case."""
        return float(1 / (1 / self.start_optima).sum())

    def labelling(self) -> Labels:
        events = self._events
        letters = [shown if shown in events else NO_EVENT for shown in self.observation_names]
        return Labels(lambda _, __, following: letters[following])

    def true_automaton(self) -> Automaton:
        def step(due: Due, event: str) -> tuple[Due | str, float]:
            if event == "stop" and _is_met(due):
                return DONE, 1.0
            return self._after(due, event), 0.0

        return reward_automaton([NO_EVENT, *self._events], self.offsets, step)

    @property
    def _events(self) -> list[str]:
        return [*self._ticks, *self.action_names]

    def _showing(self, state: State) -> Iterator[Outcome]:
        _, due, to_come, idled = state
        idle = self.idle_chance if idled < MOST_IDLE else 0.0
        yield Outcome(idle, State("idle", due, to_come, idled + 1))
        if not any(to_come):
            yield Outcome(1 - idle, State("go", due))
        for count, tick in enumerate(self._ticks):
            if to_come[count]:
                following = State(tick, self._after(due, tick), _add(to_come, count, -1))
                yield Outcome((1 - idle) * to_come[count] / sum(to_come), following)

    def _after(self, due: Due, event: str) -> Due:
        if due is not None and event in self._ticks:
            count = self._ticks.index(event)
            return _add(due, count, 1) if due[count] < self.largest + self.offsets[count] else None
        if due is not None and event in self._presses:
            count = self._presses.index(event)
            return _add(due, count, -1) if due[count] > 0 else None
        return due


def counting(instance: Instance, version: Literal[1]) -> FiniteTask:
    draw = generator("counting", version, instance)
    n_counts, has_offset = 1 + instance % 2, instance // 2 % 2
    rules = Counting(
        largest=int(draw.choice(LARGEST_COUNTS[n_counts])),
        idle_chance=float(draw.choice(IDLE_CHANCES)),
        offsets=(has_offset * int(draw.choice(OFFSETS)), 0)[:n_counts],
    )
    return Shuffled(rules, draw)


def _add(counts: tuple[int, ...], which: int, change: int) -> tuple[int, ...]:
    return (*counts[:which], counts[which] + change, *counts[which + 1 :])


def _is_met(due: Due) -> bool:
    return due is not None and not any(due)
