"""The HTML page. It holds its pictures, runs no script and asks the network for nothing."""

from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from itertools import groupby

from autrl_bench.report import formats
from autrl_bench.report.tables import Table

_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; color: #222; background: #fff; margin: 2rem auto;
  padding: 0 1rem; max-width: 84rem }
h1 { font-size: 1.6rem; margin-bottom: .3rem } h2 { font-size: 1.15rem; margin: 2.2rem 0 .5rem }
nav a { margin-right: 1rem; color: #0072b2; display: inline-block }
.wide { overflow-x: auto } table { border-collapse: collapse; font-size: 14px }
th, td { padding: .25rem .55rem; text-align: left; border-bottom: 1px solid #e6e6e6 }
thead th { border-bottom: 2px solid #222; white-space: nowrap } .task { background: #eaf2f8 }
.number { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }
.name { min-width: 9rem } td.words { font-size: 12px; color: #555; min-width: 14rem }
small, .note, figcaption { color: #555 } .note, figcaption { font-size: 13px; max-width: 60rem }
.problems { background: #fff4e0; padding: .6rem 1rem .6rem 2rem; max-height: 16rem;
  overflow: auto; overflow-wrap: anywhere; font-size: 13px }
figure { margin: .5rem 0 } img { max-width: 100% }
.gallery { display: flex; flex-wrap: wrap; gap: .8rem; align-items: flex-start }
.gallery figure { border: 1px solid #e6e6e6; padding: .5rem; margin: 0; max-width: min(38rem, 90%) }
"""


@dataclass(frozen=True)
class Picture:
    section: str
    caption: str
    png: bytes
    inches: float


def page(
    leading: Sequence[Table],
    details: Sequence[Table],
    problems: Sequence[str],
    figures: Sequence[Picture],
    automata: Sequence[Picture],
) -> str:
    sections = {}
    if problems:
        items = "".join(f"<li>{escape(problem)}</li>" for problem in problems)
        sections["Problems"] = f'<ul class="problems">{items}</ul>'
    sections |= {table.title: formats.html(table) for table in leading}
    for title, group in groupby(figures, key=lambda picture: picture.section):
        sections[title] = "".join(_figure(picture, 130) for picture in group)
    sections |= {table.title: formats.html(table) for table in details}
    if automata:
        gallery = "".join(_figure(picture, 75) for picture in automata)
        sections["Learned automata"] = (
            '<p class="note">Of each row, the run whose last automaton is of median size.</p>'
            f'<div class="gallery">{gallery}</div>'
        )
    links = "".join(f'<a href="#s{n}">{escape(title)}</a>' for n, title in enumerate(sections))
    body = "\n".join(
        f'<h2 id="s{n}">{escape(title)}</h2>\n{content}'
        for n, (title, content) in enumerate(sections.items())
    )
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>autrl_bench report</title><style>{_STYLE}</style></head>\n"
        f"<body><h1>autrl_bench report</h1><nav>{links}</nav>\n{body}\n</body></html>\n"
    )


def _figure(picture: Picture, pixels_per_inch: int) -> str:
    source = f"data:image/png;base64,{b64encode(picture.png).decode()}"
    width = round(picture.inches * pixels_per_inch)
    return (
        f'<figure><img src="{source}" width="{width}" alt="{escape(picture.section)}">'
        f"<figcaption>{escape(picture.caption)}</figcaption></figure>"
    )
