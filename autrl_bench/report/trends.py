"""Figures against a numeric setting, such as the count that a task asks for."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice, product
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from autrl_bench.report.comparisons import STEPS, mark_words, stopped_words
from autrl_bench.report.look import Look
from autrl_bench.report.names import method_names, task_names, varied
from autrl_bench.report.panels import (
    MOST_LINES,
    Pen,
    Plot,
    caption,
    even_share,
    extent,
    grid,
    mark,
    most_columns,
    pens,
    shifted,
    span,
)
from autrl_bench.report.rows import Row
from autrl_bench.report.rules import RULE_KEYS, solved_means
from autrl_bench.report.stats import Estimate
from autrl_bench.report.study import Study, named_by
from autrl_bench.runs.folder import identity

Line = list[tuple[float, Row]]
MOST_SETTINGS, MOST_TASKS, MOST_HELD_OUT = 4, 12, 3
_HELD_OUT = "held_out."
_DODGE = 3.5
"""Points between the marks of methods at one value."""


def setting_plots(study: Study, look: Look) -> Iterator[Plot]:
    """A figure for each numeric setting that is the only difference between some rows."""
    rows = [row for row in study.rows if row.results]
    changes = varied([row.task_settings | row.method_settings for row in rows])
    numeric = [key for each in changes for key in each if type(each[key]) in (int, float)]
    drawn = 0
    for key in dict.fromkeys(numeric):
        series = defaultdict(list)
        for row in rows:
            settings = row.task_settings | row.method_settings | {"budget": row.budget}
            if type(value := settings.pop(key, None)) in (int, float):
                series[identity(settings)].append((value, row))
        lines = [sorted(s, key=lambda point: point[0]) for s in series.values() if len(s) > 1]
        if lines and key not in ("label", *RULE_KEYS) and drawn < MOST_SETTINGS:
            drawn += 1
            yield from _against(study, look, key, lines)


def _against(study: Study, look: Look, key: str, lines: list[Line]) -> Iterator[Plot]:
    """A column for each task. Those that do not fit the width go on further figures."""
    firsts = [line[0][1] for line in lines]
    rests = [
        [{k: v for k, v in settings.items() if k != key} for settings in side]
        for side in ([r.task_settings for r in firsts], [r.method_settings for r in firsts])
    ]
    tasks, methods = named_by(task_names, rests[0]), named_by(method_names, rests[1])
    if all(key in row.task_settings for row in firsts):
        methods = [row.method for row in firsts]
    columns, names = list(dict.fromkeys(tasks))[:MOST_TASKS], list(dict.fromkeys(methods))
    shown = names[:MOST_LINES]
    palette = pens(shown, [method for method in study.baselines[:2] if method in shown])
    rows = [row for line in lines for _, row in line]
    held_out = dict.fromkeys(_HELD_OUT + name for row in rows for name in row.held_out)
    fields = ["final", *islice(held_out, MOST_HELD_OUT), "states", "steps"]
    fields = [f for f in fields if any(_estimate(row, f) for row in rows)]
    marks = {m: study.marks(row.method) for m, row in zip(methods, firsts, strict=True)}
    # Against the budget, the axis says what its mark would.
    legend = {name + marks[name].rstrip("‡" * (key == "budget")): palette[name] for name in shown}
    text = caption(
        f"Each line joins rows that differ in {key} alone. Scores and returns are the final"
        f" policy's interquartile means, and the rest medians.{stopped_words(rows)}",
        "steps" in fields and solved_means(row.rule for row in rows if row.solvable and row.rule),
        *mark_words([each for row in rows for f in fields if (each := _estimate(row, f))]),
        any(row.counters for row in rows)
        and "A ring marks rows in which some memories also have a counter, which has no bound.",
        len(shown) > 1 and "Methods are set slightly apart at each value.",
        (len(columns) < len(set(tasks)) or shown != names)
        and "Further tasks or methods are in the tables.",
        methods=list(legend),
    )
    size = even_share(len(columns), most_columns(look))
    for part, start in enumerate(range(0, len(columns), size)):
        group = columns[start : start + size]
        # A lone task's panels stand side by side.
        titles = group + [""] * len(group) * (len(fields) - 1) if size > 1 else group * len(fields)
        across = len(group) if size > 1 else 2 if len(fields) == 4 else None
        figure, panels = grid(look, titles, columns=across, legend=legend)
        for (field, column), axes in zip(product(fields, group), panels, strict=True):
            here = [
                (palette[method], line)
                for task, method, line in zip(tasks, methods, lines, strict=True)
                if task == column and method in palette
            ]
            _draw(axes, look, field, here)
            if field == fields[-1] or size == 1:
                axes.set_xlabel(look.label(key, 28, 2))
        name = "against_" + re.sub(r"\W+", "_", key) + f"_{part + 1}" * bool(part)
        yield Plot(name, f"Against {key}", text, figure)


def _estimate(row: Row, field: str) -> Estimate | None:
    if not field.startswith(_HELD_OUT):
        estimate: Estimate | None = getattr(row, field)
        return estimate
    sample = row.held_out.get(field.removeprefix(_HELD_OUT))
    return sample.estimate if sample else None


def _draw(axes: Axes, look: Look, field: str, lines: list[tuple[Pen, Line]]) -> None:
    xs = sorted({x for _, line in lines for x, _ in line}) or [0]
    span(axes, "x", xs, log=xs[0] > 0 and xs[-1] >= 20 * xs[0])
    if len(xs) <= 8:
        axes.set_xticks(xs)
    rows = [row for _, line in lines for _, row in line]
    name = field.removeprefix(_HELD_OUT)
    samples = [row.finals if name == field else row.held_out.get(name) for row in rows]
    finals = " or ".join(dict.fromkeys(sample.measure for sample in samples if sample))
    measure = {"states": "states", "steps": STEPS}.get(field, finals)
    values = [value for row in rows for value in extent(_estimate(row, field))]
    anchors = {"score": [0, 1], "states": [0]}.get(measure, [])
    span(axes, "y", values + anchors, log=measure == STEPS)
    axes.set_ylabel(measure if name == field else look.label(f"{measure} on {name}", 16, 2))
    for number, (pen, line) in enumerate(lines):
        shift = _DODGE * (number - (len(lines) - 1) / 2)
        points = [(x, each) for x, row in line if (each := _estimate(row, field))]
        for x, estimate in points:
            mark(axes, x, estimate, pen, "y", shift)
        counting = [(x, row.states.low) for x, row in line if row.states and row.counters]
        if field == "states" and counting:
            ring: dict[str, Any] = {"ms": 11, "mfc": "none", "color": pen["color"]}
            axes.plot(*zip(*counting, strict=True), "o", transform=shifted(axes, shift), **ring)
            axes.set_ylabel("states\n(ring: and a counter)")
        # A line through a bound would pass it off as a value.
        heights = [each.low if each.low == each.high else np.nan for _, each in points]
        axes.plot(
            [x for x, _ in points], heights, color=pen["color"], transform=shifted(axes, shift)
        )
