"""The rule that a run was judged by. A report never judges a run by another."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import takewhile

import numpy as np

from autrl_bench.evaluation.criterion import HOLD_EPISODES, HOLD_FACTOR, RULE, reaches
from autrl_bench.runs.schema import Curve, Result

RULE_KEYS = ("gamma", "solved_score", "solved_success", "solved_return", "solved_rule")
AREA_FROM = 100
AREA_MEANS = (
    "the area under its score, clipped to 0 and 1, against the log of the steps from"
    f" {AREA_FROM} to the budget, as a share of that range"
)
_IN_A_ROW = 3
"""Of the rule ``three_in_a_row``."""


@dataclass(frozen=True)
class Rule:
    gamma: float
    solved_score: float
    solved_success: float | None
    solved_return: float | None
    solved_rule: str

    @classmethod
    def of(cls, result: Result) -> "Rule":
        return cls(*(getattr(result, key) for key in RULE_KEYS))

    @property
    def stated(self) -> str | None:
        """What the user gave in place of a score, for a task without an optimum."""
        if self.solved_success is not None:
            return f"a success rate of {self.solved_success:g} or more"
        if self.solved_return is not None:
            return f"an undiscounted return of {self.solved_return:g} or more"
        return None

    def __str__(self) -> str:
        lasts = (
            f"until training has gone {HOLD_FACTOR:g}× as far and {HOLD_EPISODES} more episodes"
            " have ended"
            if self.solved_rule == RULE
            else f"in {_IN_A_ROW} evaluations in a row"
        )
        score = f"a score of {self.solved_score:g} or more, at discount {self.gamma:g}"
        return f"{self.stated or score}, {lasts}"

    def horizon(self, budget: int) -> float:
        """The last step from which a run can be seen to be solved within the budget."""
        return budget / HOLD_FACTOR if self.solved_rule == RULE else budget

    def closing_stretch(self, curve: Curve) -> list[int]:
        """The steps of the last evaluations in a row that reach the score."""

        def passes(score: float | None) -> bool:
            if self.solved_rule == RULE:
                return reaches(score, self.solved_score)
            return score is not None and score >= self.solved_score

        count = len(list(takewhile(passes, reversed(curve.score))))
        return curve.env_steps[len(curve.env_steps) - count :]


def lasting_steps(result: Result, curve: Curve | None) -> int | None:
    """From when the run was solved to its end. Under the first rule, only its curve says."""
    if result.solved_rule == RULE:
        return result.lasting_steps_to_solve
    if result.stopped_early or result.steps_to_solve is None:
        return result.steps_to_solve
    stretch = Rule.of(result).closing_stretch(curve) if curve else []
    return stretch[0] if len(stretch) >= _IN_A_ROW else None


def least_steps(result: Result, curve: Curve | None) -> float:
    """What is known of an unsolved run: that it needs more steps than these.

    With more budget, it might have counted as solved from any passing evaluations that it ended on.
    """
    rule = Rule.of(result)
    if "passing_since" in result.model_fields_set:
        since = result.passing_since
    else:
        since = min(rule.closing_stretch(curve), default=None) if curve else result.steps_to_solve
    return min(rule.horizon(result.config.budget), since or np.inf)


def area_under(curve: Curve, budget: int) -> float | None:
    """See ``AREA_MEANS``. The score is 0 until the first evaluation, and each holds to the next."""
    if curve.score[0] is None or budget <= AREA_FROM:
        return None
    edges = np.log(np.clip([*curve.env_steps, budget], AREA_FROM, budget))
    scores = np.array(curve.score, float).clip(0, 1)
    return min(1.0, float(scores @ np.diff(edges) / np.log(budget / AREA_FROM)))


def solved_means(rules: Iterable[Rule]) -> str:
    distinct = [str(rule) for rule in dict.fromkeys(rules)]
    each = "Solved means, as each task's name says, " if len(distinct) > 1 else "Solved means "
    return f"{each}{'; or '.join(distinct)}. A solve counts only if it lasts to the run's end."
