"""Grids of panels, and the marks that the report's figures share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import ceil
from typing import Any, Literal

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator, NullLocator
from matplotlib.transforms import ScaledTranslation, Transform

from autrl_bench.pictures.draw import GREY
from autrl_bench.report.look import Look
from autrl_bench.report.stats import Estimate
from autrl_bench.report.study import Study, mark_notes
from autrl_bench.utils.arrays import Floats

Along = Literal["x", "y"]
Pen = dict[str, Any]
"""A method's colour and marker."""
MARKERS = "osD^vPX<>p*h"
MOST_LINES = 7
"""In one of a grid's panels."""
_LEAST_PANEL = 15
"""Its width, in font sizes."""


@dataclass(frozen=True)
class Plot:
    name: str
    title: str
    caption: str
    figure: Figure


def caption(*sentences: str | bool, methods: Sequence[str] = ()) -> str:
    """The sentences that apply, and what the marks on the methods' names mean."""
    return " ".join(each for each in (*sentences, *mark_notes(methods)) if isinstance(each, str))


def grid(
    look: Look,
    titles: Sequence[str],
    *,
    columns: int | None = None,
    labels: Sequence[str] = (),
    legend: Mapping[str, Pen] | None = None,
    height: float = 14,
) -> tuple[Figure, list[Axes]]:
    """A panel for each title, under a legend. ``labels`` name each whole y of every panel.

    Without them, a panel is at least ``height`` font sizes tall.
    """
    em = rcParams["font.size"] / 72
    room = int(look.width / em / 0.6)
    labels = [look.label(label, max(14, room // 3), 2) for label in labels]
    if columns is None:
        columns = even_share(len(titles), most_columns(look, labels))
    rows = ceil(len(titles) / columns)
    titles = [look.label(t, max(12, (room - _longest(labels)) // columns - 6), 4) for t in titles]
    names = [look.label(name, max(14, room - 10), 3) for name in legend or ()]
    across = max(1, room // (_longest(names) + 9))
    if labels:
        panel = em * (len(labels) * (0.8 + 1.2 * _tallest(labels)) + 4.5)
    else:
        panel = max(height * em, min(0.62 * look.width / columns, 17 * em))
    above = 1.7 * em * _tallest(names) * ceil(len(names) / across)
    total = rows * (panel + 1.3 * em * _tallest(titles)) + above
    figure = Figure(figsize=(look.width, total), layout="constrained")
    cells = figure.add_gridspec(rows, columns)
    panels = [figure.add_subplot(cells[number], title=title) for number, title in enumerate(titles)]
    for number, axes in enumerate(panels if labels else ()):
        axes.set_ylim(len(labels) - 0.4, -0.6)
        axes.set_yticks(range(len(labels)), labels)
        axes.tick_params(axis="y", length=0, labelleft=number % columns == 0)
        axes.spines["left"].set_visible(False)
    if legend:
        handles = [Line2D([], [], **pen) for pen in legend.values()]
        figure.legend(handles, names, loc="outside upper center", ncols=across)
    return figure, panels


def most_columns(look: Look, labels: Sequence[str] = ()) -> int:
    """How many panels fit side by side, beside the labels."""
    return max(
        1, int((look.width * 72 / rcParams["font.size"] - 0.6 * _longest(labels)) / _LEAST_PANEL)
    )


def even_share(count: int, most: int) -> int:
    """How many go into each of the fewest groups of at most so many."""
    return ceil(count / ceil(count / most))


def pens(methods: Sequence[str], leading: Sequence[str] = ()) -> dict[str, Pen]:
    """The leading methods keep their pens, and the others go round those that are left."""
    colours = rcParams["axes.prop_cycle"].by_key().get("color", ["black"])
    others = [method for method in methods if method not in leading]
    spare = len(MARKERS) - len(leading)
    numbers = {m: len(leading) + n % spare for n, m in enumerate(others)}
    numbers |= {method: number for number, method in enumerate(leading)}
    return {
        method: {"color": colours[number % len(colours)], "marker": MARKERS[number]}
        for method, number in numbers.items()
    }


def series(study: Study) -> tuple[dict[str, str], dict[str, Pen]]:
    """Each method's name in a legend, and the names' pens. With factors, the first gives both."""
    if factors := study.factors:
        names = {method: factors.marked(0, cell[0]) for method, cell in factors.cells.items()}
        return names, pens(list(dict.fromkeys(names.values())))
    names = {method: study.marked(method) for method in study.methods}
    return names, pens(list(names.values()), [names[method] for method in study.baselines[:2]])


def span(axes: Axes, along: Along, values: Sequence[float], log: bool = False) -> Floats:
    """Fit the axis to the values, with room for arrows, and give it a few plain ticks."""
    known = np.array(values, float)
    known = known[np.isfinite(known) & ((known > 0) | (not log))]
    ends = np.array([known.min(), known.max()]) if known.size else np.ones(2)
    ends = np.log10(ends) if log else ends
    ends = ends + np.array([-1, 1]) * (max(0.08 * np.ptp(ends), 0.2 * log) or 0.5)
    limits = 10**ends if log else ends
    axes.set(**{f"{along}scale": "log" if log else "linear", f"{along}lim": limits})
    axis = axes.xaxis if along == "x" else axes.yaxis
    if log:
        subs = (1, 2, 5) if np.ptp(ends) < 1.3 else (1, 3) if np.ptp(ends) < 2.2 else (1,)
        # Small numbers have long labels.
        axis.set_major_locator(LogLocator(subs=subs, numticks=4 if limits[0] < 0.01 else 7))
        axis.set_minor_locator(NullLocator())
        axis.set_major_formatter(EngFormatter(sep="") if limits[0] > 0.5 else "{x:g}")
    else:
        axis.set_major_locator(
            MaxNLocator("auto", steps=[1, 2, 5, 10], integer=np.ptp(ends) > 3, min_n_ticks=3)
        )
    return np.asarray(limits)


def extent(estimate: Estimate | None) -> list[float]:
    return [estimate.low, estimate.high, *(estimate.interval or ())] if estimate else []


def mark(
    axes: Axes, at: float, estimate: Estimate, pen: Pen, along: Along, shift: float = 0
) -> None:
    """A value is a marker, a range a thick bar, and a bound an arrow from it, on the interval.

    ``shift`` moves it that many points to the right, clear of other methods' marks.
    """
    ends = axes.get_xlim() if along == "x" else axes.get_ylim()
    place = shifted(axes, shift)

    def points(values: Sequence[float]) -> Floats:
        both = np.array([np.clip(values, *ends), np.full(len(values), at)])
        return both if along == "x" else both[::-1]

    def draw(values: Sequence[float], **style: Any) -> None:
        x, y = points(values)
        axes.add_line(Line2D(x, y, transform=place, color=pen["color"], **style))

    low, high = estimate.low, estimate.high
    if estimate.interval:
        draw(estimate.interval, lw=0.8, alpha=0.6)
    if low == high:
        draw([low], marker=pen["marker"], zorder=3)
    elif np.isfinite(high):
        draw([low, high], lw=3.5, solid_capstyle="butt")
    else:
        draw([low], marker="|" if along == "x" else "_", ms=6, mew=1.3)
        arrow = {"arrowstyle": "<|-", "color": pen["color"], "shrinkA": 0, "shrinkB": 0}
        axes.annotate(
            "",
            points([low])[:, 0].tolist(),
            (11, 0) if along == "x" else (0, 11),
            xycoords=place,
            textcoords="offset points",
            arrowprops=arrow,
            annotation_clip=False,
        )


def memoryless_line(axes: Axes, score: Estimate, along: Along) -> str:
    """Draw the best score without memory, and say what the line is."""
    proved = score.low == score.high
    draw = axes.axvline if along == "x" else axes.axhline
    draw(score.low, color=GREY, ls="--" if proved else "-.", lw=0.8, zorder=1)
    if proved:
        return "Dashed: the best policy without memory."
    return "Dash-dotted: the best policy without memory that was found."


def shifted(axes: Axes, points: float) -> Transform:
    """Data coordinates, moved to the right."""
    return axes.transData + ScaledTranslation(points / 72, 0, axes.figure.dpi_scale_trans)


def _longest(texts: Sequence[str]) -> int:
    return max((len(line) for text in texts for line in text.split("\n")), default=0)


def _tallest(texts: Sequence[str]) -> int:
    return max((text.count("\n") + 1 for text in texts), default=0)
