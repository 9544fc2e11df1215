"""Figures of one estimate for each row, method by method."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from autrl_bench.pictures.draw import GREY
from autrl_bench.report.factor_tables import EFFECT, measure_notes
from autrl_bench.report.look import Look
from autrl_bench.report.names import spelled
from autrl_bench.report.panels import (
    Pen,
    Plot,
    caption,
    extent,
    grid,
    mark,
    memoryless_line,
    series,
    span,
)
from autrl_bench.report.rows import Row, Sample
from autrl_bench.report.rules import solved_means
from autrl_bench.report.stats import Estimate
from autrl_bench.report.study import Study

STEPS, _SECONDS = "steps to solve", "learner's CPU seconds"
_PLAIN = {"color": GREY, "marker": "o"}
"""For the second factor, since colours stand for the first."""
MOST_PANELS = 30


@dataclass
class _Panel:
    measure: str = ""
    estimates: dict[str, Estimate] = field(default_factory=dict)
    seeds: dict[str, Sequence[float]] = field(default_factory=dict)
    reference: Estimate | None = None

    def add(self, method: str, sample: Sample) -> None:
        """The first sample decides the measure."""
        self.measure = self.measure or sample.measure
        if sample.measure == self.measure:
            self.estimates[method], self.seeds[method] = sample.estimate, sample.values.tolist()


def comparison_plots(study: Study, look: Look) -> Iterator[Plot]:
    steps, finals, held_out, times = (defaultdict[str, _Panel](_Panel) for _ in range(4))
    for row in study.rows:
        name = study.marked(row.method)
        if row.steps:
            panel = steps[row.task]
            panel.measure, panel.estimates[name] = STEPS, row.steps
            panel.seeds[name] = list(filter(None, row.lasting))
        if row.finals:
            finals[row.task].add(name, row.finals)
            finals[row.task].reference = study.best_memoryless_scores.get(row.task)
        for held, sample in row.held_out.items():
            held_out[f"{row.task}: {held}"].add(name, sample)
        if row.learner_seconds and row.learner_seconds.low > 0 and not row.timed_by_clock:
            panel = times[row.task]
            panel.measure, panel.estimates[name] = _SECONDS, row.learner_seconds
            panel.seeds[name] = [result.learner_seconds for result in row.results]
    for each in study.overall:
        panel = finals[each.title]
        panel.measure, panel.estimates[study.marked(each.method)] = "score", each.final
    names, palette = series(study)
    methods = study.methods
    if factors := study.factors:
        methods = sorted(methods, key=lambda m: factors.levels(1).index(factors.cells[m][1]))
    lines = {study.marked(method): palette[names[method]] for method in methods}
    if steps:
        rule = solved_means(row.rule for row in study.rows if row.solvable and row.rule)
        words = f"Median steps to solve. {rule} Small dots are the seeds that solved."
        yield _by_line(look, lines, "steps", "Steps to solve", steps, words)
    dots = f"the interquartile mean. Small dots are the seeds.{stopped_words(study.rows)}"
    if finals:
        yield _by_line(look, lines, "score", "Final policy", finals, f"The final policy: {dots}")
    if held_out:
        words = f"The final policy on tasks that it was not trained on: {dots}"
        yield _by_line(look, lines, "held_out", "Held-out tasks", held_out, words)
    learners = {spelled(row.method_settings.get("learner")) for row in study.rows} - {"none"}
    if times and len(learners) > 1:
        words = "CPU seconds in the learner over a whole run: the median. Small dots are the seeds."
        words += f" A learner that took no time is left out.{stopped_words(study.rows)}"
        yield _by_line(look, lines, "cpu", "Learners' CPU time", times, words)


def effect_plots(study: Study, look: Look) -> Iterator[Plot]:
    if not (study.factors and study.factors.effects):
        return
    panels, lines, (_, palette) = defaultdict[str, _Panel](_Panel), {}, series(study)
    for task, measure, factor, level, estimate in study.factors.effects:
        label = level if "=" in level else f"{factor}={level}"
        panels[task].measure, panels[task].estimates[label] = f"effect on the {measure}", estimate
        lines[label] = palette[level] if factor == study.factors.keys[0] else _PLAIN
    words = " ".join([EFFECT, *measure_notes(study.factors)])
    plot = _by_line(look, lines, "effects", "Main effects, drawn", panels, words)
    for axes, panel in zip(plot.figure.axes, panels.values(), strict=False):
        alike = [each for each in panels.values() if each.measure == panel.measure]
        span(axes, "x", [v for each in alike for e in each.estimates.values() for v in extent(e)])
        axes.axvline(0, color=GREY, lw=0.8, zorder=1)
    yield plot


def _by_line(
    look: Look, lines: dict[str, Pen], name: str, title: str, panels: dict[str, _Panel], words: str
) -> Plot:
    titles = list(panels)[:MOST_PANELS]
    labels = [label for label in lines if any(label in panels[each].estimates for each in titles)]
    figure, all_axes = grid(look, titles, labels=labels)
    references = []
    for panel, axes in zip(map(panels.__getitem__, titles), all_axes, strict=True):
        values = [v for estimate in panel.estimates.values() for v in extent(estimate)]
        values += [v for seeds in panel.seeds.values() for v in seeds]
        values += [0, 1] * (panel.measure == "score")
        span(axes, "x", values, log=panel.measure in (STEPS, _SECONDS))
        axes.set_xlabel(panel.measure)
        if panel.reference is not None:
            references.append(memoryless_line(axes, panel.reference, "x"))
        for label, estimate in panel.estimates.items():
            y, pen = labels.index(label), lines[label]
            dots = panel.seeds.get(label, ())
            jitter = y + np.linspace(0.22, 0.42, len(dots))
            axes.plot(dots, jitter, ".", color=pen["color"], ms=4, alpha=0.5, mew=0)
            mark(axes, y, estimate, pen, "x")
    text = caption(
        words,
        *mark_words([each for title in titles for each in panels[title].estimates.values()]),
        *dict.fromkeys(references),
        len(titles) < len(panels) and "Further panels are in the tables.",
        methods=labels,
    )
    return Plot(name, title, text, figure)


def stopped_words(rows: Sequence[Row]) -> str:
    stopped = any(row.stopped_early for row in rows)
    return " Runs that stopped on being solved count as they were then." * stopped


def mark_words(estimates: Sequence[Estimate]) -> list[str]:
    """What the marks of these estimates mean."""
    kinds = {
        "Thin bars are 95% intervals.": any(each.interval for each in estimates),
        "One that reaches the edge is unbounded.": any(
            each.interval and each.high < each.interval[1] == np.inf for each in estimates
        ),
        "An arrow starts at a lower bound.": any(np.isinf(each.high) for each in estimates),
        "A thick bar is the range that unsolved or lost runs leave open.": any(
            each.low < each.high < np.inf for each in estimates
        ),
    }
    return [words for words, applies in kinds.items() if applies]
