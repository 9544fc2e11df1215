"""The suite's figures: the share of tasks solved against steps, and the scores by family."""

from collections.abc import Iterator, Sequence

import numpy as np

from autrl_bench.evaluation.criterion import HOLD_FACTOR
from autrl_bench.report.comparisons import mark_words
from autrl_bench.report.curves import draw_solved
from autrl_bench.report.look import Look
from autrl_bench.report.panels import MARKERS, Pen, Plot, caption, grid, mark, pens, span
from autrl_bench.report.rules import AREA_FROM
from autrl_bench.report.runs import LOST
from autrl_bench.report.shipped import standard
from autrl_bench.report.suite import Comparison, Entry
from autrl_bench.report.suite_tables import SCORE

_HEIGHT = 24
"""Of the panel, in font sizes."""


def suite_plots(
    comparisons: Sequence[Comparison], baselines: Sequence[str], look: Look
) -> Iterator[Plot]:
    """Of the methods that have a score in every family that is compared."""
    for number, comparison in enumerate(comparisons):
        whole = [
            entry
            for entry in comparison.entries
            if entry.mean and entry.families.keys() == comparison.families
        ][: len(MARKERS)]
        if not whole:
            continue
        methods = [entry.method for entry in whole]
        palette = pens(methods, [method for method in baselines[:2] if method in methods])
        legend = {entry.name: palette[entry.method] for entry in whole}
        which = f"The suite's {comparison.title}."
        if len(whole) < len(comparison.entries):
            which += " Further methods are in the tables."
        suffix = f"_{number + 1}" * bool(number)
        yield _solved(f"suite_solved{suffix}", whole, legend, which, look)
        yield _by_family(f"suite_families{suffix}", whole, legend, which, look)


def _solved(
    name: str, entries: list[Entry], legend: dict[str, Pen], which: str, look: Look
) -> Plot:
    figure, (axes,) = grid(look, [""], legend=legend, height=_HEIGHT)
    families = list(entries[0].families)
    ends = [standard(family)["budget"] / HOLD_FACTOR for family in families]
    span(axes, "x", [AREA_FROM, *ends], log=True)
    span(axes, "y", [0, 1])
    axes.set(xlabel="environment steps", ylabel="share of tasks solved")
    words = []
    for number, entry in enumerate(entries):
        weighed = [
            (run, 1 / (len(families) * len(family.instances) * len(seeds)))
            for family in entry.families.values()
            for seeds in family.instances
            for run in seeds
        ]
        solves = [(steps, w) for run, w in weighed if (steps := run.lasting_steps_to_solve)]
        lost = sum(weight for run, weight in weighed if run.status in LOST)
        place = number, len(entries)
        words += draw_solved(axes, solves, lost, max(ends), legend[entry.name], place)
    text = caption(
        which,
        "The share of tasks that are solved from that step to the end of their budgets, with each"
        f" of the {len(families)} families weighing the same."
        if len(families) > 1
        else f"The share of tasks in {families[0]} that are solved from that step to the budget.",
        min(ends) < max(ends)
        and f"Budgets differ by family, so from {min(ends):,.0f} steps on only some can add to it.",
        any(entry.count("refused") for entry in entries) and "A refused task is unsolved.",
        *dict.fromkeys(words),
        methods=list(legend),
    )
    return Plot(name, "Suite: tasks solved", text, figure)


def _by_family(
    name: str, entries: list[Entry], legend: dict[str, Pen], which: str, look: Look
) -> Plot:
    figure, (axes,) = grid(look, [""], legend=legend, height=_HEIGHT)
    families = list(entries[0].families)
    span(axes, "y", [0, 1])
    axes.set(xlim=(-0.5, len(families) - 0.5), ylabel="suite score")
    axes.set_xticks(range(len(families)), families, rotation=90 * (look.width < len(families) / 2))
    axes.tick_params(axis="x", length=0, grid_alpha=0)
    for place in range(0, len(families), 2):
        axes.axvspan(place - 0.5, place + 0.5, color="grey", alpha=0.08, lw=0)
    offsets = 0.85 * ((np.arange(len(entries)) + 0.5) / len(entries) - 0.5)
    means = []
    for entry, offset in zip(entries, offsets, strict=True):
        for place, family in enumerate(entry.families.values()):
            assert family.mean
            mark(axes, place + offset, family.mean, legend[entry.name], "y")
            means.append(family.mean)
    text = caption(
        which,
        f"The mean suite score in each family. {SCORE}",
        any(entry.count("refused") for entry in entries) and "A refused task scores 0.",
        *mark_words(means),
        methods=list(legend),
    )
    return Plot(name, "Suite: scores by family", text, figure)
