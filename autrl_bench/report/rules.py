"""The rule that a run was judged by. A report never judges a run by another."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import takewhile

from autrl_bench.evaluation.criterion import HOLD_EPISODES, HOLD_FACTOR, RULE, reaches
from autrl_bench.runs.schema import Curve, Result

RULE_KEYS = ("gamma", "solved_score", "solved_rule")
_IN_A_ROW = 3
"""Of the rule ``three_in_a_row``."""


@dataclass(frozen=True)
class Rule:
    gamma: float
    solved_score: float
    solved_rule: str

    @classmethod
    def of(cls, result: Result) -> "Rule":
        return cls(result.gamma, result.solved_score, result.solved_rule)

    def __str__(self) -> str:
        lasts = (
            f"until training has gone {HOLD_FACTOR:g}× as far and {HOLD_EPISODES} more episodes"
            " have ended"
            if self.solved_rule == RULE
            else f"in {_IN_A_ROW} evaluations in a row"
        )
        return f"a score of {self.solved_score:g} or more, at discount {self.gamma:g}, {lasts}"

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
    stretch = rule.closing_stretch(curve) if curve else [result.steps_to_solve]
    return min([rule.horizon(result.config.budget), *filter(None, stretch)])


def solved_means(rules: Iterable[Rule]) -> str:
    distinct = [str(rule) for rule in dict.fromkeys(rules)]
    each = "Solved means, as each task's name says, " if len(distinct) > 1 else "Solved means "
    return f"{each}{'; or '.join(distinct)}. A solve counts only if it lasts to the run's end."
