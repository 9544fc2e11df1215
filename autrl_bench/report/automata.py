"""Pictures of the automata that the runs ended with."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from matplotlib.figure import Figure

from autrl_bench.pictures.memory import MemoryPicture
from autrl_bench.pictures.reading import Reading
from autrl_bench.pictures.text import OTHERWISE
from autrl_bench.report.look import Look
from autrl_bench.report.panels import Plot, caption
from autrl_bench.report.study import Study

MOST_AUTOMATA = 48


def automaton_plots(study: Study, look: Look, problems: list[str]) -> Iterator[Plot]:
    """One picture serves all of a task's rows whose memories have the same edges and notes."""
    alike: dict[Any, list[Any]] = {}
    for row in study.rows:
        # No one memory stands for a row of different instances.
        if row.in_suite and len({run.draw for run in row.runs}) > 1:
            continue
        if not ((run := row.typical) and run.result and run.automaton):
            continue
        reading = run.result.memory or Reading.of(run.automaton)
        if run.automaton.n_edges or reading.described:
            shapes = [
                (each.initial, *each.outputs.tolist(), *sorted(each.edges()))
                for each in (machine.automaton for machine in reading.automata)
            ]
            name = f"{study.marked(row.method)} (seed {run.result.config.seed})"
            alike.setdefault((row.task, repr(reading.notes()), *shapes), [reading]).append(name)
    if len(alike) > MOST_AUTOMATA:
        problems.append(f"Only the first {MOST_AUTOMATA} of {len(alike)} automata are drawn.")
    for number, (key, (reading, *names)) in enumerate(islice(alike.items(), MOST_AUTOMATA)):
        name = f"automaton_{number + 1}_" + re.sub(r"\W+", "_", key[0], flags=re.ASCII)[:60]
        text = caption(
            f"{key[0]}: {'; '.join(names)}.",
            bool(reading.automata) and OTHERWISE,
            methods=[each.rpartition(" (")[0] for each in names],
        )
        yield Plot(name, "Learned automaton", text, _figure(reading, look))


def _figure(reading: Reading, look: Look) -> Figure:
    figure = MemoryPicture(reading, footer="", most_width=look.width).figure
    for text in (*figure.texts, *(text for axes in figure.axes for text in axes.texts)):
        text.set_text(text.get_text().translate(look.escapes))
    return figure
