"""Runs sorted into rows, by task and method, so that nothing unlike is pooled."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from autrl_bench.report import stats
from autrl_bench.report.baselines import set_baselines
from autrl_bench.report.factors import Factors
from autrl_bench.report.names import Settings, flatten, method_names, printable, spelled, task_names
from autrl_bench.report.rows import Row
from autrl_bench.report.rules import RULE_KEYS
from autrl_bench.report.runs import Run
from autrl_bench.report.shipped import split, standard
from autrl_bench.report.stats import Estimate
from autrl_bench.runs.folder import NO_BEARING, identity

MARKS = {
    "†": "† Was given knowledge of the task.",
    "‡": "‡ Had a smaller budget than another method on the same task.",
}
_NO_BEARING = {*NO_BEARING, "seed", "animation", "held_out", "allow_refusals"}


@dataclass(frozen=True)
class Overall:
    """One method across all scored tasks under one rule, each weighing the same."""

    title: str
    method: str
    rows: list[Row]
    final: Estimate
    chance_faster: Estimate | None
    chance_higher: Estimate | None


@dataclass
class Study:
    rows: list[Row]
    methods: list[str]
    problems: list[str]
    factors: Factors | None = None

    @classmethod
    def of(cls, runs: list[Run], problems: list[str], baselines: Sequence[str] = ()) -> "Study":
        problems = list(problems)
        rows = _rows(runs, problems)
        methods = list(dict.fromkeys(row.method for row in rows))
        set_baselines(rows, baselines)
        kinds = _ranks(spelled(row.task_settings.get("task")) for row in rows)
        order = _ranks(methods)
        rows.sort(
            key=lambda row: (
                kinds[spelled(row.task_settings.get("task"))],
                _naturally(row.task),
                row.task,
                order[row.method],
            )
        )
        study = cls(rows, methods, problems + _cautions(rows), Factors.of(rows))
        for group in study.tasks.values():
            _gather_held_out(group)
        return study

    @cached_property
    def baselines(self) -> list[str]:
        """The methods that are the best baseline of some task."""
        best = (base for row in self.rows for base in (row.fastest_baseline, row.highest_baseline))
        names = {base.method for base in best if base}
        return [method for method in self.methods if method in names]

    @property
    def baseline_words(self) -> str:
        names = " or ".join(f"“{name}”" for name in self.baselines)
        return f"the task's best baseline ({names})" if len(self.baselines) > 1 else names

    @cached_property
    def best_memoryless_scores(self) -> dict[str, Estimate]:
        """For each task on which some run computed it."""
        return {
            row.task: row.best_memoryless_score for row in self.rows if row.best_memoryless_score
        }

    def marked(self, method: str) -> str:
        """The name to show."""
        return method + self.marks(method)

    def marks(self, method: str) -> str:
        return "†" * (method in self._privileged) + "‡" * (method in self._cut_short)

    @cached_property
    def _cut_short(self) -> set[str]:
        most = {task: max(row.budget for row in rows) for task, rows in self.tasks.items()}
        return {row.method for row in self.rows if row.budget < most[row.task]}

    @cached_property
    def _privileged(self) -> set[str]:
        return {row.method for row in self.rows if row.privileges}

    @cached_property
    def tasks(self) -> dict[str, list[Row]]:
        tasks = defaultdict(list)
        for row in self.rows:
            tasks[row.task].append(row)
        return dict(tasks)

    @cached_property
    def overall(self) -> list[Overall]:
        """Only of the methods with results on every such task, if there are several.

        The suite has a figure of its own.
        """
        scored = [row for row in self.rows if row.scored and not row.in_suite]
        rules = dict.fromkeys(row.rule for row in scored)
        groups = [[row for row in scored if row.rule == rule] for rule in rules]
        return [
            Overall(
                f"all {len(rows)} tasks" + _rule_words(rows[0]) * (len(rules) > 1),
                method,
                rows,
                stats.interquartile_mean(*(row.samples["score"].values for row in rows)),
                _mean_chance([row.step_pair for row in rows]),
                _mean_chance([row.final_pair for row in rows]),
            )
            for group in groups
            for method in self.methods
            if len(rows := [row for row in group if row.method == method])
            == len({row.task for row in group})
            > 1
        ]


def mark_notes(names: Iterable[str]) -> list[str]:
    """What the marks on these methods' names mean."""
    marks = {mark for name in names for mark in name[len(name.rstrip("".join(MARKS))) :]}
    return [note for mark, note in MARKS.items() if mark in marks]


def _rule_words(row: Row) -> str:
    values = {key: row.task_settings[key] for key in RULE_KEYS}
    return "".join(
        f", {key}={spelled(value)}" for key, value in values.items() if value is not None
    )


def _gather_held_out(rows: list[Row]) -> None:
    """Of one task. A name that stands for several held-out tasks gets a digest for each."""
    found, meanings = [], defaultdict(set)
    for row in rows:
        for run in row.runs:
            defined = getattr(run.config, "held_out", None) or {}
            for name, outcome in run.held_out.items():
                meaning = identity({"": defined.get(name)})[:6]
                meanings[name].add(meaning)
                found.append((row, name, meaning, outcome))
    for row, name, meaning, outcome in found:
        label = f"{name} #{meaning}" if len(meanings[name]) > 1 else name
        row.held_out_runs.setdefault(printable(label), []).append(outcome)


def _mean_chance(pairs: list[Any]) -> Estimate | None:
    return stats.chance_above(*pairs) if all(pairs) else None


def _rows(runs: list[Run], problems: list[str]) -> list[Row]:
    tasks, methods = zip(*map(_settings, runs), strict=True)
    budgets = [method.pop("budget") for method in methods]
    _lend_code(tasks, runs)
    _lend_code(methods, runs)
    rows: dict[tuple[str, str, int], Row] = {}
    for run, task, method, budget in zip(runs, tasks, methods, budgets, strict=True):
        key = identity(task), identity(method), budget
        rows.setdefault(key, Row("", "", task, method, budget, [])).runs.append(run)
    # A method may have a budget for each task. Two budgets on one task make it two methods.
    if len({key[:2] for key in rows}) < len(rows):
        for row in rows.values():
            # A trial with another budget must not split up a method's runs of the whole suite.
            if not ((family := row.runs[0].family) and row.budget == standard(family)["budget"]):
                row.method_settings["budget"] = row.budget
    family = next((run.family for run in runs if run.family), None)
    namer = partial(_beside_defaults, flatten(standard(family))) if family else method_names
    named = zip(
        named_by(task_names, [row.task_settings for row in rows.values()]),
        named_by(namer, [row.method_settings for row in rows.values()]),
        strict=True,
    )
    for row, names in zip(rows.values(), named, strict=True):
        row.task, row.method = names
        row.runs = _one_for_each_seed(row.runs, problems)
    return list(rows.values())


def _beside_defaults(config: Settings, methods: Sequence[Settings]) -> list[str]:
    """On the suite, a method without a label is named by how it differs from ``defaults``."""

    def proper(settings: Settings) -> Settings:
        aside = {*_NO_BEARING, *RULE_KEYS, "task", "code", "budget", "stop_when_solved"}
        return {key: settings[key] for key in settings if key.partition(".")[0] not in aside}

    defaults = proper(config)
    labelled = [s | {"label": "defaults"} if proper(s) == defaults else s for s in methods]
    return method_names([*labelled, defaults])[:-1]


def named_by(
    namer: Callable[[Sequence[Settings]], list[str]], members: Sequence[Settings]
) -> list[str]:
    """Each member's name, where equal members share one."""
    keys = [identity(member) for member in members]
    distinct = dict(zip(keys, members, strict=True))
    names = dict(zip(distinct, namer(list(distinct.values())), strict=True))
    return [names[key] for key in keys]


def _settings(run: Run) -> tuple[Settings, Settings]:
    """What decides the task and its scoring, and what decides the method. Code is a setting."""
    assert run.config
    settings = flatten(run.config.model_dump(exclude=_NO_BEARING))
    for part, digest in run.result.code.items() if run.result else ():
        # An object's code is unknown, so only the user's label can say that two are alike.
        if not (settings.get(f"{part}._object_") and settings.get("label") is not None):
            settings[f"code.{part}"] = digest
    settings |= {key: getattr(run.result, key) for key in RULE_KEYS if run.result}
    if run.family:
        # A family is one task, and its instances act as seeds.
        settings["task.instances"] = split(settings.pop("task.instance"))
    task = {
        key: value
        for key, value in settings.items()
        if key.partition(".")[0] == "task" or key in ("code.task", *RULE_KEYS)
    }
    return task, {key: value for key, value in settings.items() if key not in task}


def _lend_code(members: Sequence[Settings], runs: list[Run]) -> None:
    """A run without a result names no code or rule. It joins finished runs with its settings."""
    if all(run.result for run in runs):
        return
    finished = {
        identity(
            {k: v for k, v in member.items() if not k.startswith(("code.", "solved_rule"))}
        ): member
        for member, run in zip(members, runs, strict=True)
        if run.result
    }
    for member, run in zip(members, runs, strict=True):
        if not run.result:
            member |= finished.get(identity(member), {})


def _one_for_each_seed(runs: list[Run], problems: list[str]) -> list[Run]:
    """A seed that was run twice is no more evidence than one run once."""
    kept: dict[tuple[int, int], Run] = {}
    for run in sorted(
        runs, key=lambda run: (run.result is None, not run.refusal, -len(run.held_out))
    ):
        assert run.config
        if (first := kept.setdefault((run.draw, run.config.seed), run)) is not run:
            problems.append(f"{run.folder}: left out: the same settings and seed as {first.folder}")
    return [kept[seed] for seed in sorted(kept)]


def _cautions(rows: list[Row]) -> list[str]:
    lines = []
    results = [result for row in rows for result in row.results]
    if len(cores := {result.code.get("core") for result in results}) > 1:
        lines.append(f"The runs come from {len(cores)} versions of the core. No row mixes them.")
    if len(rules := {row.rule for row in rows if row.rule}) > 1:
        lines.append(
            f"The runs were scored by {len(rules)} rules. No row or comparison mixes them."
        )
    versions = defaultdict(set)
    for result in results:
        for library, version in result.versions.items():
            versions[library].add(version)
    for library, found in versions.items():
        if len(found) > 1:
            lines.append(
                f"The runs used several versions of {library}: {', '.join(sorted(found))}."
            )
    everything = [row.task_settings | row.method_settings for row in rows]
    if any(s.get("label") is None and key.endswith("._object_") for s in everything for key in s):
        lines.append("Runs that were given plugins as objects share a row only if given a label.")
    return lines


def _ranks(names: Iterable[str]) -> dict[str, int]:
    return {name: rank for rank, name in enumerate(dict.fromkeys(names))}


def _naturally(name: str) -> list[Any]:
    """Sorts max_count=8 before max_count=12."""
    parts = re.split(r"(\d+(?:\.\d+)?)", name)
    return [float(part) if number % 2 else part for number, part in enumerate(parts)]
