"""How figures look: the style, the width, and fonts for users' text."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from textwrap import fill
from typing import Any

from matplotlib import rc_context, rcParams, style
from matplotlib.ft2font import FT2Font
from matplotlib.rcsetup import cycler

from autrl_bench.pictures.draw import INK
from autrl_bench.pictures.fonts import fonts_for
from autrl_bench.utils.errors import UserError, did_you_mean

NARROWEST, WIDEST = 2.5, 40.0
"""Inches."""
_COLOURS = [
    *(INK, "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"),
    *("#882255", "#999933", "#999999", "#332288", "#ee3377"),
]
"""Black, then Okabe and Ito's and some of Paul Tol's, which are made for colour-blind readers."""
_STYLE: dict[Any, Any] = {
    "font.size": 8,
    "axes.titlesize": "medium",
    # Left to itself, matplotlib measures every label to place a title.
    "axes.titley": 1.0,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.grid": True,
    "axes.prop_cycle": cycler(color=_COLOURS),
    "grid.color": "#ebebeb",
    "legend.frameon": False,
    "lines.linewidth": 1.2,
    "lines.markersize": 4,
    # Publishers refuse Type 3 fonts.
    "pdf.fonttype": 42,
}
_FIXED: dict[Any, Any] = {
    "text.parse_math": False,
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "savefig.bbox": "standard",
}
"""Whatever the style, names stay text and a figure keeps its width."""


@dataclass(frozen=True)
class Look:
    width: float
    """Of every figure, in inches."""
    escapes: dict[int, str] = field(default_factory=dict)
    """For the characters that no installed font has."""

    def label(self, text: str, width: int, lines: int) -> str:
        """Wrapped. Names differ at their ends, so one that is too long loses its middle."""
        text, room = text.translate(self.escapes), (width - 6) * lines
        if len(text) > room + 6:
            text = f"{text[: room // 3]} … {text[-(2 * room // 3) :]}"
        return fill(text, width)


@contextmanager
def styled(name: str | Path | None, width: float, text: str) -> Iterator[Look]:
    """Our style under the named one, with fonts for ``text``. A matplotlibrc has no effect."""
    if not NARROWEST <= width <= WIDEST:
        raise UserError(f"the width is in inches, from {NARROWEST:g} to {WIDEST:g}, not {width:g}")
    with ExitStack() as stack:
        stack.enter_context(style.context(["default", _STYLE]))
        try:
            stack.enter_context(style.context([name] if name else []))
        except (OSError, ValueError) as error:
            hint = did_you_mean(str(name), style.available)
            raise UserError(f"'{name}' is no matplotlib style or style file.{hint}") from error
        fonts, escapes = fonts_for(text)
        families = [*rcParams["font.family"], *(font.family_name for font in fonts)]
        settings: dict[Any, Any] = _FIXED | {"font.family": families}
        if not all(map(_is_truetype, fonts)):
            # Matplotlib would embed PostScript outlines as if they were TrueType.
            settings["pdf.fonttype"] = 3
        stack.enter_context(rc_context(settings))
        yield Look(width, escapes)


def _is_truetype(font: FT2Font) -> bool:
    profile = font.get_sfnt_table("maxp")
    return profile is not None and profile["version"][0] == 1
