"""The goals of the families ``layouts`` and ``drift``: things to visit in order, and to avoid.

Things are known by their roles: a, b and c are visited, d may be deadly, and the rest do nothing.
Nothing that is seen shows the progress. Still, a policy without memory can follow a route that
never crosses itself, and go round again if it joined that too late. Each goal defeats that.
"""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np

from autrl_bench import Automaton, Ints, Task

from ..labels import DONE, NO_EVENT, Labels, reward_automaton
from .episodes import EpisodeEnv
from .seeding import Instance, generator

ROLES = "abcd"
A, B, C, D = range(len(ROLES))
PROPOSITIONS = [
    tuple(name for role, name in enumerate(ROLES) if touched >> role & 1)
    for touched in range(2 ** len(ROLES))
]
"""For each set of roles that is touched, given as bits, their names."""
LETTERS = ["&".join(names) or NO_EVENT for names in PROPOSITIONS]
LOST = -1
PILOT_EPISODES = 6000


@dataclass(frozen=True)
class Goal:
    """Visit a, b, a and c; or else a, b and c, where c ends the episode whenever it is touched."""

    returns: bool
    deadly: bool

    @property
    def order(self) -> tuple[int, ...]:
        return (A, B, A, C) if self.returns else (A, B, C)

    @cached_property
    def transitions(self) -> Ints:
        """From the visits made and the roles touched, to the visits made after the step or LOST."""
        stages, sets = range(len(self.order)), range(len(LETTERS))
        return np.array([[self._after(stage, touched) for touched in sets] for stage in stages])

    def _after(self, stage: int, touched: int) -> int:
        leaves_early = not self.returns and touched >> C & 1 and self.order[stage] != C
        if leaves_early or (self.deadly and touched >> D & 1):
            return LOST
        return stage + (touched >> self.order[stage] & 1)


@dataclass(kw_only=True)
class Visits(Task):
    """The last visit pays 1, and ends the episode."""

    instance: Instance
    version: Literal[1]

    family: ClassVar[str]
    follows_gamma = True
    optimum_is_pilot = True

    def __post_init__(self) -> None:
        self.goal = Goal(returns=bool(self.instance // 2 % 2), deadly=bool(self.instance // 4 % 2))
        self._choose(generator(self.family, self.version, self.instance))

    @abstractmethod
    def _choose(self, draw: np.random.RandomState) -> None:
        """Draw the rest of the instance."""

    @abstractmethod
    def touched(self, observation: Any) -> int:
        """The roles that the agent touches, as bits."""

    @abstractmethod
    def _fly_pilot(self, draw: np.random.RandomState) -> Ints:
        """The steps that the pilot takes to the goal in PILOT_EPISODES episodes: 0 if it fails."""

    @cached_property
    def pilot_steps(self) -> Ints:
        return self._fly_pilot(generator(f"{self.family} pilot", self.version, self.instance))

    def optimal_return(self) -> float:
        steps = self.pilot_steps
        return float((self.gamma ** (steps[steps > 0] - 1)).sum() / len(steps))

    def labelling(self) -> Labels:
        return Labels(lambda _, __, following: LETTERS[self.touched(following)])

    def true_automaton(self) -> Automaton:
        def step(stage: int, letter: str) -> tuple[int | str, float]:
            if stage != LOST:
                stage = int(self.goal.transitions[stage, LETTERS.index(letter)])
            return (DONE, 1.0) if stage == len(self.goal.order) else (stage, 0.0)

        return reward_automaton(LETTERS, 0, step)


class VisitsEnv(EpisodeEnv):
    def __init__(self, task: Visits) -> None:
        super().__init__(task.horizon)
        self._transitions = task.goal.transitions.tolist()

    @abstractmethod
    def _lay_out(self) -> None:
        """Draw the places of the agent and the things from ``np_random``."""

    @abstractmethod
    def _move(self, action: Any) -> int:
        """Move, and return the roles that the agent then touches, as bits."""

    def _begin(self) -> None:
        self._stage = 0
        self._lay_out()

    def _act(self, action: Any) -> tuple[float, bool, dict[str, Any]]:
        touched = self._move(action)
        self._stage = self._transitions[self._stage][touched]
        won = self._stage == len(self._transitions)
        info = {"is_success": won, "propositions": PROPOSITIONS[touched]}
        return float(won), won or self._stage == LOST, info
