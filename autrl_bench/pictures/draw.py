"""Pictures by matplotlib's Figure API: no system package, no window and no global state."""

from collections.abc import Mapping, Sequence
from io import BytesIO
from pathlib import Path
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Polygon
from matplotlib.ticker import EngFormatter, MaxNLocator

from autrl_bench.automata.automaton import Automaton
from autrl_bench.pictures.fonts import make_legible
from autrl_bench.pictures.layout import FONT_SIZE, RADIUS, Layout, Points, lay_out, too_large
from autrl_bench.pictures.text import accepts, state_name
from autrl_bench.utils.files import atomic

INK, GREY, BLUE, ORANGE = "#222222", "#777777", "#0072b2", "#e69f00"
FILL, ACCEPTING, CURRENT = "#eaf2f8", "#d5efe3", "#ffd166"
DPI = 130


def draw_automaton(axes: Axes, automaton: Automaton, prefix: str = "q") -> list[Circle]:
    """Fit the automaton into the axes, or say there that it is too large.

    Returns each state's circle: for an animation, call ``highlight`` on them in each frame.
    """
    if reason := too_large(automaton):
        axes.set_axis_off()
        axes.text(0.5, 0.5, f"{automaton.n_states} states: {reason}", ha="center", color=GREY)
        return []
    return _draw(axes, automaton, lay_out(automaton), prefix)


def highlight(circles: Sequence[Circle], current: int | None) -> None:
    for state, circle in enumerate(circles):
        resting = ACCEPTING if circle.get_gid() == f"accepting-{state}" else FILL
        circle.set_facecolor(CURRENT if state == current else resting)


def _draw(axes: Axes, automaton: Automaton, layout: Layout, prefix: str) -> list[Circle]:
    # Text is sized in points, so it must shrink with the drawing.
    room = np.array(axes.bbox.size) / axes.figure.dpi
    scale = min(1.3, float((room / (layout.high - layout.low)).min()))
    middle, half = (layout.low + layout.high) / 2, room / scale / 2
    (left, bottom), (right, top) = middle - half, middle + half
    axes.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
    axes.set_axis_off()
    line: dict[str, Any] = {"linewidth": 1.2 * scale, "edgecolor": INK}
    font: dict[str, Any] = {"size": FONT_SIZE * scale, "ha": "center", "va": "center"}

    def arrow(points: Points) -> None:
        tip = points[-1]
        neck = np.flatnonzero(np.linalg.norm(points - tip, axis=1) >= 0.1)[-1]
        back = (points[neck] - tip) * 0.12 / np.linalg.norm(points[neck] - tip)
        side = 0.38 * np.array([-back[1], back[0]])
        axes.plot(*points[: neck + 2].T, color=GREY, linewidth=1.1 * scale, zorder=1)
        axes.add_artist(Polygon([tip, tip + back + side, tip + back - side], color=INK, lw=0))

    circles = []
    for state, (x, y) in enumerate(layout.centres):
        kind = "accepting" if accepts(automaton, state) else "state"
        circles.append(Circle((x, y), RADIUS, gid=f"{kind}-{state}", zorder=2, **line))
        axes.add_artist(circles[-1])
        if kind == "accepting":
            axes.add_artist(Circle((x, y), RADIUS - 0.045, fill=False, zorder=2, **line))
        axes.text(x, y, state_name(automaton, state, prefix), color=INK, **font)
    highlight(circles, None)
    arrow(layout.centres[automaton.initial] - np.outer(np.linspace(0.35, 0, 20) + RADIUS, [1, 0]))
    for edge in layout.edges:
        arrow(edge.points)
        x, y = edge.label_at
        paper = {"facecolor": "white", "edgecolor": "none", "pad": 1.5 * scale}
        axes.text(x, y, edge.label, color=BLUE, bbox=paper, parse_math=False, **font)
    return circles


def curve_figure(
    curve: Mapping[str, Sequence[Any]],
    title: str = "",
    steps_to_solve: int | None = None,
    others: Sequence[str] = (),
) -> Figure:
    """Score, return and the automaton's size against steps, from the columns of ``curve.json``.

    Without a score, the discounted return takes its place. ``others`` names the last memory's
    factors that are no automata.
    """
    figure = Figure(figsize=(6.4, 5))
    upper, middle, lower = (
        figure.add_axes((0.14, bottom, 0.79, height))
        for bottom, height in ((0.52, 0.37), (0.26, 0.22), (0.1, 0.12))
    )
    steps = curve["env_steps"]
    scored = None not in curve["score"]
    if scored:
        upper.plot(steps, curve["score"], ".-", color=BLUE, label="score")
        upper.set_ylim(min([0, *curve["score"]]) - 0.05, max([1, *curve["score"]]) + 0.05)
    else:
        upper.plot(steps, curve["mean_return"], ".-", color=BLUE, label="discounted return")
    lines = list(upper.lines)
    if any(rate is not None for rate in curve["success_rate"]):
        rates = upper if scored else upper.twinx()
        style: dict[str, Any] = {"color": ORANGE, "lw": 4, "alpha": 0.5, "zorder": 1}
        known = np.array(curve["success_rate"], float)
        lines += rates.plot(steps, known, label="success rate", **style)
        if not scored:
            rates.set_ylim(-0.05, 1.05)
            rates.tick_params(colors=ORANGE)
            rates.spines["top"].set_visible(False)
    if steps_to_solve is not None:
        label = f"solved at {steps_to_solve:,}"
        lines.append(upper.axvline(steps_to_solve, color=GREY, ls=":", label=label))
    upper.legend(handles=lines, frameon=False, fontsize=9)
    # Matplotlib's own wrapping reads dollar signs as mathematics, whatever ``parse_math`` is.
    figure.text(0.5, 0.945, fill(title, 85), ha="center", va="center", size=9, parse_math=False)
    middle.plot(steps, curve["undiscounted_return"], ".-", color=BLUE)
    middle.set_ylabel("undiscounted\nreturn")
    lower.plot(steps, curve["automaton_states"], color=INK, drawstyle="steps-post")
    lower.set(xlabel="environment steps", ylabel="states")
    if others:
        note = f"and a {' and a '.join(others)} at the end"
        lower.text(
            0.99, 0.08, note, transform=lower.transAxes, ha="right", size=9, parse_math=False
        )
    lower.set_ylim(0, max(curve["automaton_states"], default=1) * 1.2)
    lower.yaxis.set_major_locator(MaxNLocator(3, integer=True))
    for axes in (upper, middle, lower):
        axes.tick_params(labelbottom=axes is lower)
        axes.set_xlim(0, max(steps, default=1) * 1.03)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.spines[["top", "right"]].set_visible(False)
    return figure


def png(figure: Figure) -> bytes:
    buffer = BytesIO()
    make_legible(figure)
    figure.savefig(buffer, format="png", dpi=DPI, facecolor="white")
    return buffer.getvalue()


def save_png(path: Path, figure: Figure) -> None:
    with atomic(path) as scratch:
        scratch.write_bytes(png(figure))
