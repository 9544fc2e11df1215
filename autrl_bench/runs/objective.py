"""One number for a finished run, for tuners. Lower is better."""

from collections.abc import Mapping
from typing import Any

UNSOLVED = 1e10
"""More steps than any budget allows."""


def objective(result: Mapping[str, Any], kind: str) -> float:
    """Steps to solve, or else the negated return. An unsolved run is worse than any solved one."""
    score, earned, config = result["final_score"], result["final_return"], result["config"]
    has_target = any(config.get(key) is not None for key in ("solved_success", "solved_return"))
    if kind == "return" or (score is None and not has_target):
        return -float(earned)
    if result["steps_to_solve"] is not None:
        return float(result["steps_to_solve"])
    progress = earned / (1 + abs(earned)) if score is None else min(score, 1.0)
    return float(UNSOLVED * (2 - progress))
