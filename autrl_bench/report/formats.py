"""A table as terminal text, Markdown, HTML or CSV. Users' text stays text in each."""

import csv
import io
import re
from collections.abc import Iterator
from html import escape
from textwrap import fill
from typing import Any

from tabulate import SEPARATING_LINE, tabulate

from autrl_bench.report.tables import Table


def text(table: Table) -> str:
    header, numeric, sections = table.sections()
    lines: list[Any] = []
    for task, cells in sections:
        lines += [SEPARATING_LINE] if lines else []
        lines += [[task if number == 0 else "", *line] for number, line in enumerate(cells)]
    if len(sections) == 1:
        # As a heading, it leaves more room for the columns.
        laid_out = f"{sections[0][0]}\n{_laid_out(header, numeric, sections[0][1], 'simple')}"
    else:
        laid_out = _laid_out(table.header, table.numeric, lines, "simple")
    return "\n".join([laid_out, "", fill(" ".join(table.notes), 100), *table.variants])


def markdown(table: Table) -> str:
    def safe(cell: str) -> str:
        # An underscore within a word, a bracket that opens no link and a lone < are text as is.
        return re.sub(r"([\\`*|&~$]|<(?! )|\](?=[(\[:])|(?<![^\W_])_|_(?![^\W_]))", r"\\\1", cell)

    header, *lines = ([*map(safe, line)] for line in [table.header, *table.cells])
    notes = fill(safe(" ".join(table.notes)), 100, break_long_words=False, break_on_hyphens=False)
    parts = f"## {table.title}", _laid_out(header, table.numeric, lines, "pipe"), notes
    return "\n\n".join(parts).rstrip() + "\n"


def _laid_out(header: list[str], numeric: list[bool], lines: list[Any], layout: str) -> str:
    sides = ["right" if right else "left" for right in numeric]
    return tabulate(lines, header, layout, colalign=sides, disable_numparse=True)


def html(table: Table) -> str:
    header, numeric, sections = table.sections()

    def line(cells: list[str], tag: str) -> Iterator[str]:
        yield "<tr>"
        for key, cell, right in zip(header, cells, numeric, strict=True):
            kind = "number" if right else "name" if key == header[0] else "words"
            value = escape(cell)
            if right:
                value = re.sub(r"\[.*\]", r"<small>\g<0></small>", value)
            yield f'<{tag} class="{kind}">{value}</{tag}>'
        yield "</tr>\n"

    out = ['<div class="wide"><table><thead>', *line(header, "th"), "</thead><tbody>"]
    for task, cells in sections:
        if task:
            out.append(f'<tr><th class="task" colspan="{len(header)}">{escape(task)}</th></tr>')
        out += [part for each in cells for part in line(each, "td")]
    out.append(f'</tbody></table></div><p class="note">{escape(" ".join(table.notes))}</p>')
    return "".join(out)


def as_csv(records: list[dict[str, Any]]) -> str:
    def safe(value: Any) -> Any:
        # A spreadsheet would run text that starts like a formula.
        return f"'{value}" if isinstance(value, str) and re.match(r"\s*[-=+@]", value) else value

    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerows([*map(safe, line)] for line in [records[0], *(r.values() for r in records)])
    return buffer.getvalue()
