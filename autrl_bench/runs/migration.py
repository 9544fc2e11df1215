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
_PLUGINS = "autrl_bench.plugins"
_EXPLORED = (f"{_PLUGINS}.rl.q_learning.QLearning", f"{_PLUGINS}.rl.dqn.DQN")
"""The agents that had exploration among their own options."""
_SINCE_FORMAT_2 = (
    *("stayed_solved", "lasting_steps_to_solve", "best_memoryless_score", "found_memoryless_score"),
    *("final_undiscounted_return", "undiscounted_standard_error", "evaluation_episodes"),
)


def upgraded_config(config: dict[str, Any]) -> dict[str, Any]:
    """A run's stored config, with the top-level settings that it ran under but does not name."""
    config = _FORMAT_1 | _ADDED | deepcopy(config)
    if isinstance(config.get("relearn"), dict):
        config["relearn"].setdefault("predict", "rewards")
    agent = config.get("rl")
    if isinstance(agent, dict) and agent.get("_target_") in _EXPLORED and "exploration" in agent:
        config["exploration"] = _take_exploration(agent)
    return config


def _take_exploration(agent: dict[str, Any]) -> dict[str, Any]:
    """Remove the agent's options of exploration, and return the plugin that does as they did."""
    directed = {key: agent.pop(key, None) for key in ("detour_share", "shortcuts")}
    directed["without"] = [name for name in agent.pop("without", ()) if name not in _RETIRED]
    chance, decay = agent.pop("epsilon", None), agent.pop("epsilon_steps", None)
    if agent.pop("exploration") == "directed":
        name, target, options = "experiments", "directed.WithExperiments", directed
    else:
        name, target = "epsilon_decay" if decay else "epsilon", "epsilon.EpsilonGreedy"
        options = {"epsilon": chance, "decay_steps": decay}
    return {"_target_": f"{_PLUGINS}.exploration.{target}", **options, "_name_": name}


def upgraded_result(result: dict[str, Any]) -> dict[str, Any]:
    """A run's ``result.json``. What its release did not measure is None."""
    if "steps_to_solve" not in result:
        return result
    later = {"continued_at": [], "automaton_counters": 0, "memory": None, "evaluation_stream": 0}
    result = {"memory_kind": None, "other_factors": [], **result}
    result = {**later, **_ADDED, **dict.fromkeys(_RANDOM), **result}
    if "config" in result or result["format"] == 1:
        result["config"] = upgraded_config(result.get("config", {}))
    result.setdefault("exploration", result.get("config", {}).get("exploration", {}).get("_name_"))
    if result["format"] > 1:
        return result
    methods = {"solved_rule": "three_in_a_row", "evaluation_allowance": 1_000_000}
    added = _FORMAT_1 | methods | dict.fromkeys(_SINCE_FORMAT_2)
    return added | result


def upgraded_memory(saved: dict[str, Any]) -> dict[str, Any]:
    """A run's ``memory.json``, or the same in a checkpoint."""
    saved = {"classes": {}, "dropped_fields": [], "needed_fields": [], "payments": {}, **saved}
    if "counter" not in (old := saved.get("factors", {})):
        return saved
    rewards, outcomes = (
        [{"kind": "automaton", "fields": old[role]}] if old[role]["edges"] else []
        for role in ("rewards", "outcomes")
    )
    if counter := old["counter"]:
        by_state = any(state is not None for _, _, state in counter["terms"])
        phases = old["rewards"] if by_state else {"edges": []}
        rewards.append({"kind": "counter", "fields": {**counter, "phases": phases}})
    return saved | {"factors": {"rewards": rewards, "outcomes": outcomes}}
