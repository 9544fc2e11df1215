"""Which settings varied, and names for tasks and methods that tell them apart."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from autrl_bench.config.kinds import OPTIONAL
from autrl_bench.report.shipped import shipped
from autrl_bench.runs.folder import identity

Settings = dict[str, Any]
"""Flat, under the keys that the command line uses: ``learner``, ``learner.max_states``."""


def flatten(node: Mapping[str, Any], prefix: str = "") -> Settings:
    flat: Settings = {}
    for key, value in sorted(node.items(), key=lambda item: item[0] != "_name_"):
        if isinstance(value, Mapping) and value:
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[prefix[:-1] if key == "_name_" else f"{prefix}{key}"] = value
    return flat


def spelled(value: Any) -> str:
    """As an override would give it."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def varied(group: Sequence[Settings]) -> list[Settings]:
    """For each member, its settings that differ from those of a member that it can be held to.

    Two tasks or agents of different kinds differ in all their options, which their names say
    better. Learners share their options, so those are compared across kinds. An optional
    plugin, such as an exploration, counts as an option of the plugin that it serves.
    """

    def kind(settings: Settings, key: str) -> str:
        part, _, option = key.partition(".")
        if part == "code":
            return spelled(settings.get(option))
        if part in OPTIONAL:
            return spelled([settings.get(OPTIONAL[part]), option and settings.get(part)])
        own = option == "_target_" or (option and part != "learner")
        return spelled(settings.get(part)) if own else ""

    values, holders = defaultdict(set), Counter[tuple[str, str]]()
    for settings in group:
        for part in OPTIONAL.keys() - settings.keys():
            values[part, kind(settings, part)].add(spelled(None))
        for key, value in settings.items():
            values[key, kind(settings, key)].add(spelled(value))
            holders[key, _plugin(settings, key)] += 1
    sizes = Counter((part, spelled(s[part])) for s in group for part in s if "." not in part)

    def differs(settings: Settings, key: str) -> bool:
        plugin = _plugin(settings, key)
        peers = sizes[key.partition(".")[0], plugin] if "." in key else 0
        # A method has a budget of its own only where the task's does not apply.
        lacking = holders[key, plugin] < (len(group) if key == "budget" else peers)
        return lacking or len(values[key, kind(settings, key)]) > 1

    return [{key: s[key] for key in s if differs(s, key)} for s in group]


def chosen(methods: Sequence[Settings]) -> list[Settings]:
    """As ``varied``, less the options that merely follow from the choice of learner.

    Those are the same wherever that learner runs, and are its defaults if we know them.
    """
    learners, changes = defaultdict(list), varied(methods)
    for number, settings in enumerate(methods):
        learners[spelled(settings.get("learner"))].append(number)
    for learner, numbers in learners.items():
        for number, own in zip(numbers, varied([methods[n] for n in numbers]), strict=True):
            for key in [k for k in changes[number] if k.startswith("learner.") and k not in own]:
                config = shipped("learner", learner)
                if config is None or flatten(config).get(key) == changes[number][key]:
                    del changes[number][key]
    return changes


def task_names(tasks: Sequence[Settings]) -> list[str]:
    """A Gymnasium environment goes by its id."""
    names, tasks = [], [dict(settings) for settings in tasks]
    for settings in tasks:
        if settings.get("task") == "gym" and settings.get("task.id"):
            settings["task"] = settings.pop("task.id")
    for settings, changes in zip(tasks, varied(tasks), strict=True):
        options = {key.removeprefix("task."): changes[key] for key in changes if key != "task"}
        names.append(", ".join([spelled(settings.get("task", "task")), *assignments(options)]))
    return _distinct(names)


def method_names(methods: Sequence[Settings]) -> list[str]:
    """A label, or else the plugins, and then what varies among those that share the label."""
    names, labelled = [""] * len(methods), defaultdict(list)
    for number, settings in enumerate(methods):
        labelled[settings.get("label")].append(number)
    for label, numbers in labelled.items():
        for number, changes in zip(numbers, chosen([methods[n] for n in numbers]), strict=True):
            plugins = [spelled(changes.pop(part)) for part in ("learner", "rl") if part in changes]
            if label is None and not plugins and not changes:
                plugins = [spelled(methods[number].get(part)) for part in ("learner", "rl")]
                changes = {key: value for key, value in methods[number].items() if key == "memory"}
            words = ["" if label is None else spelled(label), " + ".join(plugins)]
            names[number] = ", ".join([*filter(None, words), *assignments(changes)])
    return _distinct(names)


def assignments(settings: Settings) -> list[str]:
    """``key=value`` for each. A long value, such as a map, shows as a digest."""

    def short(text: str) -> str:
        return text if len(text) <= 32 and text.isprintable() else f"#{identity({'': text})[:6]}"

    return [f"{key}={short(spelled(value))}" for key, value in settings.items()]


def spans(numbers: Iterable[int]) -> str:
    """As in ``0 to 7, 20``."""
    held = set(numbers)
    firsts, lasts = (sorted(n for n in held if n + step not in held) for step in (-1, 1))
    return ", ".join(f"{a}" + f" to {b}" * (a < b) for a, b in zip(firsts, lasts, strict=True))


def printable(text: str) -> str:
    """On one line, and with nothing that a terminal would obey."""
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def _plugin(settings: Settings, key: str) -> str:
    return spelled(settings.get(key.partition(".")[0])) if "." in key else ""


def _distinct(names: list[str]) -> list[str]:
    taken: dict[str, None] = {}
    for name in map(printable, names):
        name = name or "unnamed"
        while name in taken:
            name += "′"
        taken[name] = None
    return list(taken)
