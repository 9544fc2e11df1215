"""Figures against environment steps: the score, the return, and the share of seeds solved."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from matplotlib.axes import Axes

from autrl_bench.report import stats
from autrl_bench.report.look import Look
from autrl_bench.report.panels import (
    MOST_LINES,
    Pen,
    Plot,
    caption,
    even_share,
    grid,
    memoryless_line,
    most_columns,
    series,
    span,
)
from autrl_bench.report.rows import MEASURES, Row
from autrl_bench.report.rules import solved_means
from autrl_bench.report.runs import LOST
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


Panels = dict[Axes, dict[Row, Pen]]
"""Those of one task, which share their limits."""
_TITLES = {"curves": "Learning curves", "returns": "Returns", "solved": "Seeds solved"}


def curve_plots(study: Study, look: Look) -> Iterator[Plot]:
    """More lines than a panel holds go on further figures, each with the baselines."""
    names, palette = series(study)
    leading = [] if study.factors else [names[method] for method in study.baselines[:2]]
    others, size = [name for name in palette if name not in leading], MOST_LINES - len(leading)
    groups = [[*leading, *others[i : i + size]] for i in range(0, len(others) or 1, size)]
    for figure in _TITLES:
        for number, group in enumerate(groups):
            lines = {
                r: names[r.method] for r in study.rows if names[r.method] in group and r.curves
            }
            if plot := _plot(study, look, figure, lines, palette):
                yield replace(plot, name=figure + f"_{number + 1}" * bool(number))


def _plot(
    study: Study, look: Look, name: str, lines: dict[Row, str], palette: dict[str, Pen]
) -> Plot | None:
    """A panel for each task, or with factors for each task and level of the second."""
    tasks = {
        task: (measure, here)
        for task, rows in study.tasks.items()
        if (here := [row for row in rows if row in lines]) and (measure := _measure(name, here))
    }
    if not tasks:
        return None
    factors, shown = study.factors, [row for _, here in tasks.values() for row in here]
    levels = factors.levels(1) if factors else [""]
    titles = [f"{t}: {factors.marked(1, n)}" if factors else t for t in tasks for n in levels]
    legend = {lines[row]: palette[lines[row]] for row in shown}
    columns = even_share(len(levels), most_columns(look)) if factors else None
    figure, all_axes = grid(look, titles, columns=columns, legend=legend)
    words: list[str] = []
    for number, (measure, here) in enumerate(tasks.values()):
        panels = {
            axes: {
                row: legend[lines[row]]
                for row in here
                if not factors or factors.cells[row.method][1] == level
            }
            for axes, level in zip(all_axes[number * len(levels) :], levels, strict=False)
        }
        words += _solved(panels) if name == "solved" else _learning(panels, measure, study)
        for axes in panels:
            axes.set_xlabel("environment steps")
        next(iter(panels)).set_ylabel(measure)
    if name == "solved":
        words.append(solved_means(row.rule for row in shown if row.rule))
    text = caption(*dict.fromkeys(words), methods=[*legend, *titles * bool(factors)])
    return Plot(name, _TITLES[name], text, figure)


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
        # The suite's instances pay on different scales.
        wanted = "undiscounted return" in known[1:] and not rows[0].in_suite
        return "undiscounted return" if wanted else None
    return "share of seeds solved" if all(row.solvable for row in rows) else None


def _learning(panels: Panels, measure: str, study: Study) -> list[str]:
    """Draws them, and returns the sentences that explain them."""
    courses = {row: course(row, measure) for rows in panels.values() for row in rows}
    words = ["The greedy policy at its latest evaluation: the mean of the finished runs."]
    reach = [_begin(list(courses.values())), *(each.steps[-1] for each in courses.values())]
    best = study.best_memoryless_scores.get(next(iter(courses)).task)
    heights = [0.0, 1.0] if measure == "score" else []
    for axes, rows in panels.items():
        left, _ = span(axes, "x", reach, log=True)
        for number, (row, pen) in enumerate(rows.items()):
            each, colour = courses[row], pen["color"]
            cut, held = each.measured, max(each.measured - 1, 0)
            axes.step(each.steps[:cut], each.values[:cut], c=colour, where="post")
            if cut < len(each.steps):
                axes.step(each.steps[held:], each.values[held:], ":", c=colour, where="post")
                words.append("Dotted: some runs have stopped, and are held at their last value.")
            _markers(axes, each.steps, each.values, pen, number, len(rows))
            shown = slice(max(int(np.searchsorted(each.steps, left)) - 1, 0), None)
            heights += each.values[shown].tolist()
            if each.band is not None:
                _shade(axes, each.steps, each.band[0], each.band[1], colour)
                heights += each.band[:, shown].ravel().tolist()
                words.append("Shaded: 95% interval over seeds.")
        if best is not None and measure == "score":
            words.append(memoryless_line(axes, best, "y"))
    for axes in panels:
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


def _solved(panels: Panels) -> list[str]:
    words = [
        "The share of seeds that are solved from that step on. Each line ends at the last step from"
        " which a solve could hold within its budget."
    ]
    times = {row: list(filter(None, row.lasting)) for rows in panels.values() for row in rows}
    ends = {row: row.rule.horizon(row.budget) for row in times if row.rule}
    for axes, rows in panels.items():
        span(axes, "x", [step for row in times for step in (*times[row], ends[row])], log=True)
        span(axes, "y", [0, 1])
        for number, (row, pen) in enumerate(rows.items()):
            solves = [(step, 1 / len(row.runs)) for step in times[row]]
            lost = row.count(*LOST) / len(row.runs)
            words += draw_solved(axes, solves, lost, ends[row], pen, (number, len(rows)))
    return words


def draw_solved(
    axes: Axes,
    solves: Sequence[tuple[int, float]],
    lost: float,
    end: float,
    pen: Pen,
    place: tuple[int, int],
) -> list[str]:
    """A line that rises by each solve's share at its step. It is line ``place[0]`` of so many."""
    steps, rises = np.array(sorted([(1, 0), *solves, (end, 0)])).T
    shares = rises.cumsum()
    axes.step(steps, shares, c=pen["color"], where="post")
    _markers(axes, steps, shares, pen, *place)
    if not lost:
        return []
    _shade(axes, steps, shares, shares + lost, pen["color"])
    return ["Shaded: runs without a result, which could have gone either way."]


def _markers(axes: Axes, steps: Floats, values: Floats, pen: Pen, number: int, lines: int) -> None:
    """Each method has places of its own along the axis, so that a hidden line still shows."""
    left, right = axes.get_xlim()
    count = max(MARKS, 4 * lines * (lines > MOST_LINES))
    places = left * (right / left) ** ((np.arange(number, count, max(lines, 3)) + 0.5) / count)
    places = places[(steps[0] <= places) & (places <= steps[-1])]
    at = places if places.size else steps[-1:]
    axes.plot(at, values[np.searchsorted(steps, at, "right") - 1], ls="", zorder=3, **pen)


def _shade(axes: Axes, steps: Floats, low: Floats, high: Floats, colour: str) -> None:
    axes.fill_between(steps, low, high, step="post", color=colour, alpha=0.15, lw=0)
