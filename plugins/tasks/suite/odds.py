"""A bandit whose good arm goes by a random automaton on the pulls and their results."""

from dataclasses import dataclass
from itertools import product
from typing import Literal

from numpy.random import RandomState

from autrl_bench import FiniteTask

from ..shifting_odds import LOSS, WIN, ShiftingBandit
from .drawn import first_fair
from .seeding import Instance, generator

HORIZON = 20
GOOD_ODDS, BAD_ODDS = 0.9, 0.2


@dataclass(kw_only=True)
class Odds(ShiftingBandit):
    arms: int
    good_arms: list[int]
    """For each phase."""
    edges: dict[tuple[int, int, int], int]
    """The next phase for a phase, an arm and a result. Without an edge, the phase stays."""

    @property
    def action_names(self) -> list[str]:
        return [f"arm{arm}" for arm in range(self.arms)]

    def _odds(self, phase: int, arm: int) -> float:
        return GOOD_ODDS if arm == self.good_arms[phase] else BAD_ODDS

    def _next_phase(self, phase: int, arm: int, result: int) -> int:
        return self.edges.get((phase, arm, result), phase)


def odds(instance: Instance, version: Literal[1]) -> FiniteTask:
    random = generator("odds", version, instance)
    n_phases, arms = 3 + instance % 2, 2 + instance // 2 % 2
    return first_fair(random, lambda: _draw(random, n_phases, arms))


def _draw(random: RandomState, n_phases: int, arms: int) -> FiniteTask | None:
    edges = {
        (phase, arm, result): (phase + random.randint(1, n_phases)) % n_phases
        for phase, arm, result in product(range(n_phases), range(arms), (WIN, LOSS))
        if random.rand() < 0.5
    }
    good_arms = [random.randint(arms) for _ in range(n_phases)]
    task = Odds(horizon=HORIZON, arms=arms, good_arms=good_arms, edges=edges)
    return task if len({state.phase for state in task.dynamics.states}) == n_phases else None
