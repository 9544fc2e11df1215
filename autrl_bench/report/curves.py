"""Figures against environment steps: the score, the return, and the share of seeds solved."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes

from autrl_bench.report import stats
from autrl_bench.report.look import Look
from autrl_bench.report.panels import MARKERS, Pen, Plot, caption, grid, memoryless_line, pens, span
from autrl_bench.report.rows import MEASURES, Row
from autrl_bench.report.rules import solved_means
from autrl_bench.report.study import Study
from autrl_bench.utils.arrays import Floats

MOST_POINTS = 200
MARKS = 14
"""Markers in a panel, shared among its lines."""


@dataclass(frozen=True)
class Course:
    """The seeds' mean, from when all have been evaluated until the last one ends."""

    steps: Floats
    values: Floats
    measured: int
    """How many points come before any run ends. The rest hold ended runs at their last value."""
    band: Floats | None


def course(row: Row, measure: str) -> Course:
    start = max(curve.env_steps[0] for curve in row.curves)
    ends = [curve.env_steps[-1] for curve in row.curves]
    steps = np.unique(np.concatenate([curve.env_steps for curve in row.curves]).clip(start))
    if len(steps) > MOST_POINTS:
        spaced = np.geomspace(start, max(ends), MOST_POINTS).round()
        steps = np.unique([*spaced, max(start, min(ends))])
    seeds = np.column_stack(
        [
            np.array(getattr(curve, MEASURES[measure].curve), float)[
                np.searchsorted(curve.env_steps, steps, "right") - 1
            ]
            for curve in row.curves
        ]
    )
    measured = int((steps <= min(ends)).sum())
    return Course(steps, seeds.mean(axis=1), measured, stats.mean_band(seeds))


def curve_plots(study: Study, look: Look) -> Iterator[Plot]:
    """More methods than a panel holds go on further figures, each with the baselines."""
    leading = study.baselines[:2]
    palette = pens(study.methods, leading)
    others, size = [m for m in study.methods if m not in leading], len(MARKERS) - len(leading)
    groups = [[*leading, *others[i : i + size]] for i in range(0, len(others) or 1, size)]
    for name in ("curves", "returns", "solved"):
        for number, group in enumerate(groups):
            tasks = {
                task: (measure, here)
                for task, rows in study.tasks.items()
                if (here := [row for row in rows if row.method in group and row.curves])
                and (measure := _measure(name, here))
            }
            if tasks:
                rows = {row: palette[row.method] for _, here in tasks.values() for row in here}
                legend = {study.marked(row.method): pen for row, pen in rows.items()}
                figure, panels = grid(look, list(tasks), legend=legend)
                draw = _solved if name == "solved" else _learning
                words: list[str] = []
                for axes, (measure, here) in zip(panels, tasks.values(), strict=True):
                    words += draw(axes, {row: rows[row] for row in here}, measure, study)
                    axes.set(xlabel="environment steps", ylabel=measure)
                if name == "solved":
                    words.append(solved_means(row.rule for row in rows if row.rule))
                text = caption(*dict.fromkeys(words), methods=list(legend))
                yield Plot(name + f"_{number + 1}" * bool(number), _TITLES[name], text, figure)


_TITLES = {"curves": "Learning curves", "returns": "Returns", "solved": "Seeds solved"}


def _measure(figure: str, rows: Sequence[Row]) -> str | None:
    """What that figure shows of a task, if anything."""
    curves = [curve for row in rows for curve in row.curves]
    known = [
        measure
        for measure, at in MEASURES.items()
        if all((getattr(curve, at.curve) or [None])[0] is not None for curve in curves)
    ]
    if figure == "curves":
        return known[0]
    if figure == "returns":
        return "undiscounted return" if "undiscounted return" in known[1:] else None
    return "share of seeds solved" if known[0] == "score" else None


def _learning(axes: Axes, rows: dict[Row, Pen], measure: str, study: Study) -> list[str]:
    """Draws one panel, and returns the sentences that explain it."""
    courses = {row: course(row, measure) for row in rows}
    words = ["The greedy policy at its latest evaluation: the mean of the finished runs."]
    begin = _begin(list(courses.values()))
    left, _ = span(axes, "x", [begin, *(each.steps[-1] for each in courses.values())], log=True)
    heights = [0.0, 1.0] if measure == "score" else []
    for number, (row, each) in enumerate(courses.items()):
        colour, cut, held = rows[row]["color"], each.measured, max(each.measured - 1, 0)
        axes.step(each.steps[:cut], each.values[:cut], c=colour, where="post")
        if cut < len(each.steps):
            axes.step(each.steps[held:], each.values[held:], ":", c=colour, where="post")
            words.append("Dotted: some runs have stopped, and are held at their last value.")
        _markers(axes, each.steps, each.values, rows[row], number, len(rows))
        shown = slice(max(int(np.searchsorted(each.steps, left)) - 1, 0), None)
        heights += each.values[shown].tolist()
        if each.band is not None:
            _shade(axes, each.steps, each.band[0], each.band[1], colour)
            heights += each.band[:, shown].ravel().tolist()
            words.append("Shaded: 95% interval over seeds.")
    best = study.best_memoryless_scores.get(next(iter(rows)).task)
    if best is not None and measure == "score":
        words.append(memoryless_line(axes, best, "y"))
    span(axes, "y", heights)
    return words


def _begin(courses: Sequence[Course]) -> float:
    """The step at which some curve first moves visibly, or the first of all if none does."""
    visible = 0.02 * np.ptp(np.concatenate([each.values for each in courses]))
    moves = [each.steps[abs(each.values - each.values[0]) > visible] for each in courses]
    # A method that is already ahead at its first evaluation has moved by then.
    lowest = min(each.values[0] for each in courses)
    moves += [each.steps[:1] for each in courses if each.values[0] > lowest + visible]
    found = np.concatenate(moves)
    return float(found.min() if found.size else min(each.steps[0] for each in courses))


def _solved(axes: Axes, rows: dict[Row, Pen], measure: str, study: Study) -> list[str]:
    words = [
        "The share of seeds that are solved from that step on. Each line ends at the last step from"
        " which a solve could hold within its budget."
    ]
    times = {row: sorted(filter(None, row.lasting)) for row in rows}
    ends = {row: max([row.rule.horizon(row.budget), *times[row]]) for row in rows if row.rule}
    left, _ = span(axes, "x", [step for row in rows for step in (*times[row], ends[row])], log=True)
    span(axes, "y", [0, 1])
    for number, (row, pen) in enumerate(rows.items()):
        steps = np.array([left, *times[row], ends[row]])
        shares = np.array([*range(row.solved + 1), row.solved]) / len(row.runs)
        axes.step(steps, shares, c=pen["color"], where="post")
        _markers(axes, steps, shares, pen, number, len(rows))
        if lost := len(row.runs) - len(row.results):
            _shade(axes, steps, shares, shares + lost / len(row.runs), pen["color"])
            words.append("Shaded: runs without a result, which could have gone either way.")
    return words


def _markers(axes: Axes, steps: Floats, values: Floats, pen: Pen, number: int, lines: int) -> None:
    """Each method has places of its own along the axis, so that a hidden line still shows."""
    left, right = axes.get_xlim()
    places = left * (right / left) ** ((np.arange(number, MARKS, max(lines, 3)) + 0.5) / MARKS)
    places = places[(steps[0] <= places) & (places <= steps[-1])]
    at = places if places.size else steps[-1:]
    axes.plot(at, values[np.searchsorted(steps, at, "right") - 1], ls="", zorder=3, **pen)


def _shade(axes: Axes, steps: Floats, low: Floats, high: Floats, colour: str) -> None:
    axes.fill_between(steps, low, high, step="post", color=colour, alpha=0.15, lw=0)
