"""Writing a study's files."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from html import escape
from io import BytesIO
from itertools import chain
from pathlib import Path
from typing import Any

from autrl_bench.pictures.draw import png
from autrl_bench.report import formats, latex
from autrl_bench.report.automata import automaton_plots
from autrl_bench.report.columns import default_columns
from autrl_bench.report.comparisons import comparison_plots, effect_plots
from autrl_bench.report.curves import curve_plots
from autrl_bench.report.factor_tables import effect_records, factor_records, factor_tables
from autrl_bench.report.factors import Factors
from autrl_bench.report.look import styled
from autrl_bench.report.names import printable
from autrl_bench.report.page import Picture, page
from autrl_bench.report.panels import Plot
from autrl_bench.report.records import row_records, run_records
from autrl_bench.report.saving import save
from autrl_bench.report.study import Study
from autrl_bench.report.suite import comparisons
from autrl_bench.report.suite_figures import suite_plots
from autrl_bench.report.suite_runs import published_runs, suite_runs
from autrl_bench.report.suite_tables import (
    family_records,
    family_table,
    suite_records,
    suite_table,
    suite_text,
)
from autrl_bench.report.tables import results, tables
from autrl_bench.report.trends import setting_plots

MOST_TASKS, MOST_METHODS = 24, 19
"""Figures of more would be neither legible nor quick. The tables have no limit."""


@dataclass(frozen=True)
class Report:
    """Prints as the table, and shows as the page in a notebook."""

    folder: Path
    rows: list[dict[str, Any]] = field(repr=False)
    """The content of ``results.csv``."""
    runs: list[dict[str, Any]] = field(repr=False)
    """The content of ``runs.csv``."""
    suite: list[dict[str, Any]] = field(repr=False)
    """The content of ``suite.csv``."""
    problems: list[str]
    table: str = field(repr=False)

    def __str__(self) -> str:
        problems = [f"  {problem}" for problem in self.problems[:20]]
        if len(self.problems) > 20:
            problems.append(f"  and {len(self.problems) - 20:,} more, on the page")
        parts = [self.table, "\n".join(["Problems:", *problems]) if problems else ""]
        return "\n\n".join([*filter(None, parts), f"Page: {self.folder / 'report.html'}"])

    def _repr_html_(self) -> str:
        whole = escape((self.folder / "report.html").read_text("utf-8"))
        return f'<iframe srcdoc="{whole}" width="100%" height="700" style="border:0"></iframe>'


def write_report(
    study: Study,
    out: Path,
    columns: Sequence[str],
    style: str | Path | None,
    width: float,
    published: bool,
) -> Report:
    problems, files = [printable(problem) for problem in study.problems], dict[str, bytes]()
    on_suite = suite_runs(study.rows)
    suite = comparisons(on_suite, published_runs() if published and on_suite else ())
    with styled(style, width, _drawn_text(study)) as look:
        if look.escapes:
            lacking = "".join(map(chr, sorted(look.escapes)[:20]))
            problems.append(f"No installed font has {lacking}, so figures give their code points.")
        part = _drawable(study, problems)
        plots = chain(
            suite_plots(suite, study.baselines, look),
            effect_plots(study, look),
            setting_plots(study, look),
            curve_plots(part, look),
            comparison_plots(part, look),
        )
        figures = [_picture(plot, files) for plot in plots]
        automata = [_picture(plot, files) for plot in automaton_plots(study, look, problems)]

    main, *details = tables(study, columns)
    of_suite = [suite_table(suite), family_table(suite)] if suite else []
    of_factors = factor_tables(study)
    leading = [*of_suite, *of_factors, main]
    for_paper = results(study, columns or default_columns(study, paper=True))
    records = {"results": row_records(study), "runs": run_records(study)}
    if suite:
        records["suite"], records["suite_families"] = suite_records(suite), family_records(suite)
        records["suite_runs"] = [run.model_dump() for run in on_suite]
    if study.factors:
        records["factors"] = factor_records(study.factors)
        records["effects"] = effect_records(study.factors)
    texts = {f"{name}.csv": formats.as_csv(lines) for name, lines in records.items() if lines}
    for table in (*of_suite, *of_factors, for_paper):
        texts[f"{table.name}.tex"] = latex.tabular(table)
        texts[f"{table.name}_notes.tex"] = latex.notes(table)
    texts["table.md"] = "\n".join(map(formats.markdown, [*leading, *details]))
    texts["report.html"] = page(leading, details, problems, figures, automata)
    save(out, files | {name: text.encode(errors="replace") for name, text in texts.items()})
    printed = [suite_text(suite)] if suite else []
    printed += (formats.text(replace(table, variants=[])) for table in of_factors)
    printed.append(formats.text(main))
    return Report(
        out,
        records["results"],
        records["runs"],
        records.get("suite", []),
        problems,
        "\n\n".join(printed),
    )


def _drawn_text(study: Study) -> str:
    """All of users' text that figures show."""
    words = ["†‡′…"]
    for row in study.rows:
        words += [row.task, row.method, *row.held_out]
        if row.typical and row.typical.automaton:
            words += [letter for _, letter, _, _ in row.typical.automaton.edges()]
    return printable(" ".join(words))


def _drawable(study: Study, problems: list[str]) -> Study:
    tasks = list(study.tasks)[:MOST_TASKS]
    first = sorted(study.methods, key=lambda method: method not in study.baselines)[:MOST_METHODS]
    rows = [row for row in study.rows if row.task in tasks and row.method in first]
    if len(rows) == len(study.rows):
        return study
    problems.append(f"Figures show only the first {len(tasks)} tasks and {len(first)} methods.")
    return replace(
        study, rows=rows, methods=[m for m in study.methods if m in first], factors=Factors.of(rows)
    )


def _picture(plot: Plot, files: dict[str, bytes]) -> Picture:
    """Render it as a PNG and a PDF, with its caption beside them."""
    figure, stem = plot.figure, f"figures/{plot.name}"
    if engine := figure.get_layout_engine():
        # Once, and not again for each file.
        engine.execute(figure)
        figure.set_layout_engine(None)
    files[f"{stem}.png"] = png(figure)
    figure.savefig(buffer := BytesIO(), format="pdf", metadata={"CreationDate": None})
    files[f"{stem}.pdf"] = buffer.getvalue()
    files[f"{stem}_caption.tex"] = f"{latex.escaped(plot.caption)}\n".encode(errors="replace")
    return Picture(plot.title, plot.caption, files[f"{stem}.png"], figure.get_figwidth())
