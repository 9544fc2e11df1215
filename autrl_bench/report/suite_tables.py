"""The suite's tables: in words, and in numbers for ``suite.csv`` and ``suite_families.csv``."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from autrl_bench.report import cells, formats
from autrl_bench.report.cells import NOTHING
from autrl_bench.report.columns import CONTINUED
from autrl_bench.report.names import spans
from autrl_bench.report.records import fields
from autrl_bench.report.rules import AREA_MEANS
from autrl_bench.report.runs import LOST
from autrl_bench.report.shipped import FAMILIES
from autrl_bench.report.stats import FEWEST_SEEDS, Estimate
from autrl_bench.report.study import mark_notes
from autrl_bench.report.suite import Comparison, Entry
from autrl_bench.report.tables import Table

_UNUSUAL = ("refused", *LOST, "nonstandard")
SCORE = f"A run's suite score is {AREA_MEANS}."


def suite_table(comparisons: Sequence[Comparison]) -> Table:
    def line(title: str, entry: Entry) -> dict[str, str]:
        counts = {status: entry.count(status) for status in _UNUSUAL}
        covered = f"{len(entry.families)}/{len(FAMILIES)}"
        return {
            "Instances": title,
            "Method": entry.name,
            "Suite score": cells.amount(entry.overall) if entry.overall else "none",
            "Families": covered if partial else NOTHING,
            "Solved": f"{entry.solved}/{len(entry.runs)}",
            "Runs": cells.tally(str(len(entry.runs)), counts | {"continued": entry.continued}),
            "CPU min": f"{entry.cpu_seconds / 60:,.1f}",
        }

    entries = [entry for each in comparisons for entry in each.entries]
    partial = any(list(entry.families) != FAMILIES for entry in entries)
    notes = [
        SCORE,
        f"A method's is the mean over all {len(FAMILIES)} families"
        + ", so a method that ran on fewer has none" * partial
        + ".",
        *_notes(entries),
        "CPU min is the training time of all runs"
        + ", for published methods on another machine" * any(e.published for e in entries)
        + ".",
    ]
    lines = [line(each.title, entry) for each in comparisons for entry in each.entries]
    return Table.of("Suite", lines, notes, "suite")


def family_table(comparisons: Sequence[Comparison]) -> Table:
    """An interval stands under its score, so that twelve families fit side by side."""
    entries = [entry for each in comparisons for entry in each.entries]
    names = sorted({name for entry in entries for name in entry.families})
    lines = []
    for each in comparisons:
        for entry in each.entries:
            scores, _, below = zip(*(_cell(entry.families.get(n)) for n in names), strict=True)
            lines.append([each.title, entry.name, *scores])
            if any(below):
                lines.append([each.title, "", *(text and f"[{text}" for text in below)])
    notes = [SCORE, "A family's is the mean over its instances.", *_notes(entries)]
    notes += ["* Includes refused runs."] * any(entry.count("refused") for entry in entries)
    notes += mark_notes(entry.name for entry in entries)
    return Table("Suite by family", ["Instances", "Method", *names], lines, notes, "suite_families")


def suite_text(comparisons: Sequence[Comparison]) -> str:
    """For a terminal, which has no room for the families' intervals."""
    overall, families = suite_table(comparisons), family_table(comparisons)
    scores = [line for line in families.cells if line[1]]
    notes = [note for note in families.notes if note not in overall.notes]
    shown = overall, replace(families, cells=scores, notes=notes)
    return "\n\n".join(map(formats.text, shown))


def _cell(family: Entry | None) -> tuple[str, str, str]:
    if family is None:
        return NOTHING, "", ""
    score, bracket, interval = cells.chance(family.mean).partition(" [")
    return score + "*" * bool(family.count("refused")), bracket, interval


def _notes(entries: Sequence[Entry]) -> list[str]:
    runs = [run for entry in entries for run in entry.runs]
    statuses = {run.status for run in runs}
    reasons = list(dict.fromkeys(run.reason for run in runs if run.status == "nonstandard"))
    notes = {
        "Brackets are 95% bootstrap intervals over the instances of each family. There is none from"
        f" fewer than {FEWEST_SEEDS} instances, or from instances that all agree.": True,
        "A task that a method refuses scores 0.": "refused" in statuses,
        "A failed, damaged or missing run may have scored anything, which leaves a range.": bool(
            statuses & {*LOST}
        ),
        "A nonstandard run has no suite score, and so neither has its family:"
        f" {'; '.join(reasons[:5])}{'; and others' * (len(reasons) > 5)}.": bool(reasons),
        CONTINUED: any(run.continued for run in runs),
        "Published methods come with the package, and are scored on the same instances.": any(
            entry.published for entry in entries
        ),
    }
    return [note for note, applies in notes.items() if applies]


def suite_records(comparisons: Sequence[Comparison]) -> list[dict[str, Any]]:
    return [
        {"method": entry.method, **_numbers(each, entry, entry.overall)}
        for each in comparisons
        for entry in each.entries
    ]


def family_records(comparisons: Sequence[Comparison]) -> list[dict[str, Any]]:
    return [
        {"method": entry.method, "family": name, **_numbers(each, family, family.mean)}
        for each in comparisons
        for entry in each.entries
        for name, family in entry.families.items()
    ]


def _numbers(comparison: Comparison, entry: Entry, score: Estimate | None) -> dict[str, Any]:
    return {
        **fields("suite_score", score, bounded=True),
        "split": comparison.split,
        "version": comparison.version,
        "instances": spans(run.instance for run in entry.runs),
        "families": len(entry.families),
        "runs": len(entry.runs),
        **{status: entry.count(status) for status in ("finished", *_UNUSUAL)},
        "continued": entry.continued,
        "solved": entry.solved,
        "cpu_seconds": round(entry.cpu_seconds, 2),
        "privileged": any(run.privileged for run in entry.runs),
        "published": entry.published,
    }
