"""The kinds of plugin. Composing, building, listing, checking and storing all go by this table."""

from collections.abc import Collection, Container

from autrl_bench.utils.errors import UserError, did_you_mean

KINDS = {
    "task": "Task",
    "learner": "Learner",
    "rl": "Agent",
    "alphabet": "Alphabet",
    "exploration": "Exploration",
}
"""Each config group, and the public class that its plugins derive from."""

OPTIONAL = {"exploration": "rl"}
"""The groups that a run may lack, each with the group whose plugin's file chooses its default."""

_MOVED = {
    "rl.exploration": "exploration=experiments (the default) or exploration=epsilon, and for dqn's"
    " falling ε exploration=epsilon_decay",
    "rl.detour_share": "exploration.detour_share",
    "rl.shortcuts": "exploration.shortcuts",
    "rl.without": "exploration.without",
    "rl.epsilon": "exploration.epsilon, with exploration=epsilon",
    "rl.epsilon_steps": "exploration.decay_steps, with exploration=epsilon_decay",
}


def groups_of(config: Container[str]) -> list[str]:
    """The groups from which a run with this config has a plugin."""
    return [group for group in KINDS if group in config or group not in OPTIONAL]


def refuse_other_kinds(groups: Collection[str]) -> None:
    for group in groups:
        if group not in KINDS:
            hint = did_you_mean(group, KINDS) or f" The kinds are: {', '.join(KINDS)}."
            raise UserError(f"'{group}' is no kind of plugin.{hint}")


def key_hint(key: str, known: Collection[str]) -> str:
    """As ``did_you_mean``, but an option that has moved gets its new spelling."""
    return f" It is now {_MOVED[key]}." if key in _MOVED else did_you_mean(key, known)
