"""The results of earlier releases, as this one would have written them."""

from copy import deepcopy
from typing import Any

_FORMAT_1 = {"gamma": 0.95, "solved_score": 0.95}
"""Settings that were constants."""
_ADDED = dict.fromkeys(("solved_success", "solved_return"))
"""Settings that came later, at the values that change nothing."""
_RANDOM = ("random_score", "random_return", "random_undiscounted_return", "random_success_rate")
_RETIRED = ("asking", "repeating", "partway", "novelty_detour", "detour_asking")
"""Behaviours of exploration that ``rl.without`` could name."""
_SINCE_FORMAT_2 = (
    *("stayed_solved", "lasting_steps_to_solve", "best_memoryless_score", "found_memoryless_score"),
    *("final_undiscounted_return", "undiscounted_standard_error", "evaluation_episodes"),
)


def upgraded_config(config: dict[str, Any]) -> dict[str, Any]:
    """A run's stored config, with the top-level settings that it ran under but does not name."""
    config = _FORMAT_1 | _ADDED | deepcopy(config)
    if isinstance(config.get("relearn"), dict):
        config["relearn"].setdefault("predict", "rewards")
    if isinstance(agent := config.get("rl"), dict) and isinstance(agent.get("without"), list):
        agent["without"] = [name for name in agent["without"] if name not in _RETIRED]
    return config


def upgraded_result(result: dict[str, Any]) -> dict[str, Any]:
    """A run's ``result.json``. What its release did not measure is None."""
    if "steps_to_solve" not in result:
        return result
    later = {"continued_at": [], "automaton_counters": 0, "memory": None, "evaluation_stream": 0}
    result = {**later, **_ADDED, **dict.fromkeys(_RANDOM), **result}
    if "config" in result or result["format"] == 1:
        result["config"] = upgraded_config(result.get("config", {}))
    if result["format"] > 1:
        return result
    methods = {"solved_rule": "three_in_a_row", "evaluation_allowance": 1_000_000}
    added = _FORMAT_1 | methods | dict.fromkeys(_SINCE_FORMAT_2)
    return added | result
