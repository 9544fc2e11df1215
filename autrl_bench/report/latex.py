"""A table, its notes and captions as LaTeX. Users' text stays text."""

import re
from collections.abc import Sequence

from pylatexenc.latexencode import (
    RULE_DICT,
    UnicodeToLatexConversionRule,
    UnicodeToLatexEncoder,
)

from autrl_bench.report.tables import Table

# After \\, LaTeX reads [ and * as options, and its default font has no bar or straight quote.
_OWN = {"[": "{[}", "]": "{]}", "*": "{*}", "|": r"\textbar", '"': r'\texttt{"}'}
_OWN |= {"†": r"\ensuremath{^\dagger}", "‡": r"\ensuremath{^\ddagger}"}
_OWN |= {"′": "$'$", "–": "--", "“": "``", "”": "''"}
# The library's commands for Cyrillic exist in one font encoding alone.
_OWN |= {chr(code): chr(code) for code in range(0x400, 0x530)}
_ENCODER = UnicodeToLatexEncoder(
    conversion_rules=[
        UnicodeToLatexConversionRule(RULE_DICT, {ord(key): _OWN[key] for key in _OWN}),
        "defaults",
    ],
    unknown_char_warning=False,
)


def escaped(text: str) -> str:
    """Scripts that LaTeX has no commands for, such as Chinese, stay as they are."""
    # Two hyphens would be set as a dash.
    return "-{}".join(map(_ENCODER.unicode_to_latex, re.split(r"-(?=-)", text)))


def tabular(table: Table) -> str:
    """To be input in a ``table``. It shrinks only if it is wider than the line."""
    header, numeric, sections = table.sections()

    def cell(text: str, right: bool) -> str:
        if not right:
            return escaped(text)
        parts = map(escaped, re.split(r"(\[.*\])", text))
        whole = "".join(rf"{{\scriptsize {p}}}" if n % 2 else p for n, p in enumerate(parts))
        return re.sub(r"(?<![\w}])-(?=\d)|(?<={\[})-(?=\d)", "$-$", whole)

    def line(cells: Sequence[str]) -> str:
        return " & ".join(map(cell, cells, numeric)) + r" \\"

    out = [
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{{''.join('r' if right else 'l' for right in numeric)}}}",
        r"\toprule",
        line(header),
    ]
    for task, lines in sections:
        heading = rf"\multicolumn{{{len(header)}}}{{l}}{{\itshape {escaped(task)}}} \\"
        out += [r"\midrule", heading, *map(line, lines)]
    body = "\n".join([*out, r"\bottomrule", r"\end{tabular}}", ""])
    needs = r"% Needs \usepackage{booktabs,graphicx}"
    return f"{needs}{'' if body.isascii() else ', and a package for its script'}.\n{body}"


def notes(table: Table) -> str:
    """One paragraph, so that it can go into a caption."""
    return "".join(f"{escaped(note)}\n" for note in [*table.notes, *table.variants])
