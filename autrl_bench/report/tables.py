"""What the report's tables say, as plain text."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from autrl_bench.report import cells
from autrl_bench.report.cells import BLANKS, NOTHING
from autrl_bench.report.columns import (
    COLUMNS,
    CONTINUED,
    STOPPED,
    counters,
    default_columns,
    learner_seconds,
)
from autrl_bench.report.names import assignments, printable, spans, spelled, varied
from autrl_bench.report.rows import RANDOM, Row
from autrl_bench.report.runs import LOST
from autrl_bench.report.stats import FEWEST_SEEDS, Estimate
from autrl_bench.report.study import Study, mark_notes

_MEMORYLESS, _RANDOM = "best without memory", "random policy"
_SECTIONS = ("Task", "Factor", "Instances")
"""First columns whose cells are the headings of sections."""
_WORDS = {"Task", "Method", "Variant", "Settings", "Why runs fell short", "Than", "Above"}


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    cells: list[list[str]]
    notes: list[str]
    name: str = ""
    """Of its LaTeX file, if it has one."""
    variants: list[str] = field(default_factory=list)
    """What each method ran, for a table that is shown without the table of methods."""

    @classmethod
    def of(
        cls, title: str, lines: Sequence[dict[str, str]], notes: list[str], name: str = ""
    ) -> "Table":
        """Without the columns that say nothing."""
        keys = dict.fromkeys(key for line in lines for key in line)
        header = [key for key in keys if key in (*_SECTIONS, "Method") or _says(lines, key)]
        rows = [[line.get(key, NOTHING) for key in header] for line in lines]
        return cls(title, header, rows, notes + mark_notes(line["Method"] for line in lines), name)

    @property
    def numeric(self) -> list[bool]:
        names = 1 + (self.header[0] in _SECTIONS)
        return [number >= names and key not in _WORDS for number, key in enumerate(self.header)]

    def sections(self) -> tuple[list[str], list[bool], list[tuple[str, list[list[str]]]]]:
        """The header, the alignments and each task's lines, with the task as their heading."""
        if self.header[0] not in _SECTIONS:
            return self.header, self.numeric, [("", self.cells)]
        tasks = groupby(self.cells, key=lambda line: line[0])
        sections = [(task, [line[1:] for line in lines]) for task, lines in tasks]
        return self.header[1:], self.numeric[1:], sections


def tables(study: Study, columns: Sequence[str] = ()) -> list[Table]:
    """The results first, and then the details."""
    compared = [
        row
        for row in study.rows
        if row.chance_higher or cells.chance(row.chance_faster) not in BLANKS
    ]
    found = [results(study, columns or default_columns(study))]
    found += [_improvement(study, compared)] if compared else []
    found += [_overall(study)] if study.overall else []
    return [*found, _automata(study), _methods(study)]


def results(study: Study, names: Sequence[str]) -> Table:
    rows = study.rows
    lines = [{"Task": row.task, "Method": study.marked(row.method)} for row in rows]
    notes = setup_notes(study)
    if len({row.budget for row in rows}) > 1 and "budget" not in names:
        names = ["budget", *names]
    for column in (COLUMNS[name] for name in names):
        parts = [column.cells(row) for row in rows]
        if keys := dict.fromkeys(key for part in parts for key in part if _says(parts, key)):
            notes += column.notes(study)
            for line, part in zip(lines, parts, strict=True):
                line |= {key: part.get(key, NOTHING) for key in keys}
    texts = [text for line in lines for key, text in line.items() if key not in _WORDS]
    notes += general_notes(study, texts)
    if any(len(row.results) < len(row.runs) for row in rows):
        notes.append("Scores, returns, sizes and times are of the finished runs.")
    if best := _best_without_memory(study) * ("Final score" in lines[0]):
        notes.append(f"“{_MEMORYLESS}” is computed from the task, and not learned.")
    if random := _random_policy(study, list(lines[0])):
        notes.append(f"“{_RANDOM}” takes every action with equal chance.")
    ranks = {task: rank for rank, task in enumerate(study.tasks)}
    lines = sorted([*lines, *best, *random], key=lambda line: ranks[line["Task"]])
    table = Table.of("Results", lines, [*dict.fromkeys(notes)], "table")
    return replace(table, variants=variants(study))


def variants(study: Study) -> list[str]:
    """What each method ran, or each level where the factors are the learner and the agent."""
    rows = [row for row in study.rows if row.results]
    if study.factors and study.factors.keys == ("learner", "rl") and rows:
        return [
            f"{kind}: {'; '.join(dict.fromkeys(row.plugins[number] for row in rows))}."
            for number, kind in enumerate(("Learners", "Agents"))
        ]
    methods: dict[str, dict[str, None]] = {}
    for row in rows:
        methods.setdefault(row.variant, {})[row.method] = None
    return [f"{' and '.join(each)}: {variant}." for variant, each in methods.items()]


def setup_notes(study: Study) -> list[str]:
    runs = [run for row in study.rows for run in row.runs]
    seeds = {run.draw for run in runs if not run.family}
    instances = {run.draw for run in runs if run.family}
    budgets = {row.budget for row in study.rows}
    notes = {
        f"Seed{'s' * (len(seeds) > 1)} {spans(seeds)}.": bool(seeds),
        f"Instances of the suite act as seeds: {spans(instances)}.": bool(instances),
        f"The budget is {min(budgets):,} steps.": len(budgets) == 1,
    }
    return [note for note, applies in notes.items() if applies]


def general_notes(study: Study, texts: Sequence[str]) -> list[str]:
    """For a table whose cells have these texts."""
    notes = {
        "Brackets are 95% intervals over seeds.": any("[" in text for text in texts),
        f"There is no interval from fewer than {FEWEST_SEEDS} seeds, or from seeds that all"
        " agree.": True,
        "A failed, damaged or missing run may have had any outcome, which can leave a range.": any(
            row.count(*LOST) for row in study.rows
        ),
        STOPPED: any("*" in text for text in texts),
        CONTINUED: any(row.continued for row in study.rows),
    }
    return [note for note, applies in notes.items() if applies]


def _random_policy(study: Study, header: Sequence[str]) -> list[dict[str, str]]:
    lines = []
    for task, rows in study.tasks.items():
        known = max(rows, key=lambda row: len(row.results) * bool(row.random)).random
        texts = {
            RANDOM[name]: cells.amount(Estimate(value, value)) for name, value in known.items()
        }
        if shown := {key: text for key, text in texts.items() if key in header}:
            lines.append({"Task": task, "Method": _RANDOM, **shown})
    return lines


def _best_without_memory(study: Study) -> list[dict[str, str]]:
    return [
        {"Task": task, "Method": _MEMORYLESS, "Final score": cells.at_least(score)}
        for task, score in study.best_memoryless_scores.items()
    ]


def _says(lines: Sequence[dict[str, str]], key: str) -> bool:
    return any(line.get(key, NOTHING) not in BLANKS for line in lines)


def _improvement(study: Study, rows: list[Row]) -> Table:
    def rival(base: Row | None, compared: object) -> str:
        return base.method if base and compared and len(study.baselines) > 1 else NOTHING

    lines = [
        {
            "Task": row.task,
            "Method": study.marked(row.method),
            "Solves sooner": cells.chance(row.chance_faster),
            "Than": rival(row.fastest_baseline, row.chance_faster),
            "Ends higher": cells.chance(row.chance_higher),
            "Above": rival(row.highest_baseline, row.chance_higher),
        }
        for row in rows
    ]
    notes = [
        f"The chance that a run beats a run of {study.baseline_words}, with a tie as half.",
        "Two unsolved runs could fall either way, which leaves a bound or a range.",
        "Final scores are compared only where both methods ran to the end of one budget.",
    ]
    return Table.of("Probability of improvement", lines, notes)


def _overall(study: Study) -> Table:
    lines = [
        {
            "Task": each.title,
            "Method": study.marked(each.method),
            "Solved": f"{sum(r.solved for r in each.rows)}/{sum(len(r.runs) for r in each.rows)}",
            "Final score": cells.amount(each.final) + "*" * any(r.stopped_early for r in each.rows),
            "Solves sooner": cells.chance(each.chance_faster),
            "Ends higher": cells.chance(each.chance_higher),
        }
        for each in study.overall
    ]
    note = (
        "The methods with results on all scored tasks. Each task weighs the same, and seeds are"
        " resampled within each task."
    )
    stopped = any(row.stopped_early for each in study.overall for row in each.rows)
    return Table.of("Across tasks", lines, [note, STOPPED] if stopped else [note])


def _automata(study: Study) -> Table:
    def line(row: Row) -> dict[str, str]:
        sizes = [result.automaton_states for result in row.results]
        exact = [e for result in row.results if (e := result.quality.get("exact")) is not None]
        refits = sum(result.refits for result in row.results)
        limited = sum(result.refits_at_limit for result in row.results)
        causes = Counter(result.failure for result in row.results if result.failure)
        causes.update(f"refused: {run.refusal}" for run in row.runs if run.refusal)
        spread = f" ({min(sizes)} to {max(sizes)})" if len(set(sizes)) > 1 else ""
        why = "; ".join(f"{count}: {printable(cause)}" for cause, count in causes.most_common())
        return {
            "Task": row.task,
            "Method": study.marked(row.method),
            "States": cells.count(row.states) + spread + counters(row),
            "Exact": f"{exact.count(True)}/{len(exact)}" if exact else NOTHING,
            "Refits at a limit": f"{limited:,}/{refits:,}" if refits else NOTHING,
            "Learner s": learner_seconds(row),
            "Training CPU s": cells.seconds(row.cpu_seconds),
            "Why runs fell short": why or NOTHING,
        }

    notes = [
        "Exact: the last automaton predicts every reward of every possible history, as well as"
        " any observer can.",
        *COLUMNS["learner_seconds"].notes(study),
    ]
    return Table.of("Automata and time", [line(row) for row in study.rows], notes)


def _methods(study: Study) -> Table:
    rows = {row.method: row for row in sorted(study.rows, key=lambda row: bool(row.results))}
    changes = varied([rows[method].method_settings for method in study.methods])
    usual = Counter((key, spelled(value)) for each in changes for key, value in each.items())
    # What most methods share is said once.
    common = {
        key: value
        for (key, value), count in usual.items()
        if 2 * count > len(changes) and key != "label"
    }
    lines = []
    for method, each in zip(study.methods, changes, strict=True):
        own = {k: v for k, v in each.items() if k != "label" and common.get(k) != spelled(v)}
        settings = " ".join(assignments(own)) or NOTHING
        lines.append({"Method": method, "Settings": settings, "Variant": rows[method].variant})
    notes = [f"Unless it says otherwise: {' '.join(assignments(common))}."] if common else []
    return Table.of("Methods", lines, notes)
