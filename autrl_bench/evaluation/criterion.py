"""When a run counts as solved. Reports need this too, so it imports nothing heavy."""

from dataclasses import dataclass
from typing import Literal

RULE = "held"
"""This rule's name in ``result.json``."""
HOLD_FACTOR = 1.5
HOLD_EPISODES = 5
"""A score must hold until training has gone that many times as far, and this many more episodes."""
ROUNDING = 1e-4
"""Scores this close are equal: a policy may score the threshold itself, and optima are typed."""


def reaches(score: float | None, solved_score: float) -> bool:
    return score is not None and score >= solved_score - ROUNDING


@dataclass(frozen=True)
class Target:
    """What a passing evaluation shows of the policy: a mean of at least ``value``."""

    measure: Literal["score", "success_rate", "undiscounted_return"]
    value: float


@dataclass
class Stretch:
    """Evaluations in a row that pass, from this many steps and episodes of training."""

    steps: int
    episodes: int
    confirmed: bool = False

    def long_enough(self, steps: int, episodes: int) -> bool:
        return steps >= HOLD_FACTOR * self.steps and episodes >= self.episodes + HOLD_EPISODES
