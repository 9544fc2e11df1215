"""The kinds of plugin. Composing, building, listing, checking and storing all go by this table."""

from collections.abc import Collection, Container

from autrl_bench.utils.errors import UserError, did_you_mean

KINDS = {
    "task": "Task",
    "learner": "Learner",
    "rl": "Agent",
    "alphabet": "Alphabet",
    "exploration": "Exploration",
    "memory": "MemoryKind",
}
"""Each config group, and the public class that its plugins derive from."""

OPTIONAL = {"exploration": "rl", "memory": ""}
"""The groups that a run may lack, each with any group whose plugin's file chooses its default."""


def groups_of(config: Container[str]) -> list[str]:
    """The groups from which a run with this config has a plugin."""
    return [group for group in KINDS if group in config or group not in OPTIONAL]


def refuse_other_kinds(groups: Collection[str]) -> None:
    for group in groups:
        if group not in KINDS:
            hint = did_you_mean(group, KINDS) or f" The kinds are: {', '.join(KINDS)}."
            raise UserError(f"'{group}' is no kind of plugin.{hint}")
