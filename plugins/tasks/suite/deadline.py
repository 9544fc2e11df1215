"""A path with no step to spare, and at its end a choice that the first observation named."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from numpy.random import RandomState

from autrl_bench import Automaton, FiniteTask, Outcome

from ..labels import DONE, NO_EVENT, Labels, reward_automaton
from .drawn import first_fair
from .mazes import pick, shuffled
from .seeding import Instance, generator

ACTIONS = range(4)
LATE = "late"


class State(NamedTuple):
    place: int
    clock: int
    sign: int


@dataclass(kw_only=True)
class Deadline(FiniteTask):
    """The observations are the stretches of the path, then its end, and then the signs."""

    stretches: list[int]
    """For each place before the end, the stretch that it lies in and looks like."""
    ways: list[tuple[int, int]]
    """For each stretch, the action that goes forward and the one that goes back."""
    choices: list[int]
    """For each sign, the action that it names."""
    cost: float

    action_names = tuple(f"action{action}" for action in ACTIONS)

    def __post_init__(self) -> None:
        self._length, self._end = len(self.stretches), len(self.ways)
        self.horizon = self._length + 1
        self._signs = {f"sign{i}": self.action_names[a] for i, a in enumerate(self.choices)}

    @property
    def observation_names(self) -> list[str]:
        return [*(f"stretch{number}" for number in range(self._end)), "end", *self._signs]

    def starts(self) -> dict[State, float]:
        return {State(0, 0, sign): 1.0 for sign in range(len(self.choices))}

    def outcomes(self, state: State, action: int) -> Iterator[Outcome]:
        place, clock, sign = state.place, state.clock + 1, state.sign
        if place == self._length:
            won = action == self.choices[sign]
            yield Outcome(1.0, state, float(won), True, won)
            return
        forward, back = self.ways[self.stretches[place]]
        place = max(0, place + (action == forward) - (action == back))
        reward = -self.cost if place < clock else 0.0
        yield Outcome(1.0, State(place, clock, sign), reward, clock == self.horizon)

    def observe(self, state: State) -> int:
        if not state.clock:
            return self._end + 1 + state.sign
        return self._end if state.place == self._length else self.stretches[state.place]

    def floor_return(self) -> float:
        """Arriving in time, and guessing."""
        return self.gamma**self._length / len(self.choices)

    def as_text(self, state: State) -> str:
        path = [*map(str, self.stretches), "E"]
        path[state.place] = "@"
        return f"{''.join(path)} sign{state.sign}"

    def labelling(self) -> Labels:
        def event(seen: int, action: int, _: int) -> str:
            if seen == self._end:
                return self.action_names[action]
            first = seen > self._end
            if action != self.ways[0 if first else seen][0]:
                return LATE
            return self.observation_names[seen] if first else NO_EVENT

        return Labels(event)

    def true_automaton(self) -> Automaton:
        """A state is the action that was named, until the agent is late."""

        def step(named: str | None, event: str) -> tuple[str | None, float]:
            if LATE in (named, event):
                return LATE, -self.cost
            return (DONE, 1.0) if event == named else (self._signs.get(event, named), 0.0)

        return reward_automaton([NO_EVENT, LATE, *self._signs, *self.action_names], None, step)


def deadline(instance: Instance, version: Literal[1]) -> FiniteTask:
    random = generator("deadline", version, instance)
    return first_fair(random, lambda: _draw(random, n_signs=2 + instance % 2))


def _draw(random: RandomState, n_signs: int) -> FiniteTask:
    length, n_stretches = random.randint(6, 16), random.randint(1, 4)
    bends = shuffled(random, range(2, length))[: n_stretches - 1]
    orders = [shuffled(random, ACTIONS) for _ in range(n_stretches)]
    return Deadline(
        stretches=[sum(bend <= place for bend in bends) for place in range(length)],
        ways=[(forward, back) for forward, back, *_ in orders],
        choices=shuffled(random, ACTIONS)[:n_signs],
        cost=pick(random, (0.5, 1.0, 2.0)) / length,
    )
