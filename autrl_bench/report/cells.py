"""Estimates as the text of a table's cell."""

import math
from collections.abc import Callable, Mapping
from decimal import ROUND_CEILING, ROUND_FLOOR, ROUND_HALF_EVEN, Decimal

from autrl_bench.report.stats import Estimate

NOTHING, UNKNOWN, UNTESTED, BASELINE = "–", "unknown", "untested", "baseline"
BLANKS = (NOTHING, UNKNOWN, UNTESTED, BASELINE)
"""A column of these alone is left out."""


def shown(
    estimate: Estimate | None,
    digits: Callable[[float], int],
    unit: str = "",
    most: float = math.inf,
    sign: str = "",
) -> str:
    """A value, a bound or a range, and then its interval. No rounding strengthens a bound."""
    if estimate is None:
        return NOTHING

    def number(value: float, rounding: str = ROUND_HALF_EVEN) -> str:
        if math.isinf(value):
            return "∞"
        scaled = Decimal(f"{value:.12g}").scaleb(digits(value)).to_integral_value(rounding)
        return f"{scaled.scaleb(-digits(value)):{sign}z,.{digits(value)}f}"

    low, high = number(estimate.low, ROUND_FLOOR), number(estimate.high, ROUND_CEILING)
    if estimate.low == estimate.high:
        text = number(estimate.low)
    elif estimate.low == 0 and estimate.high == most:
        return UNKNOWN
    elif estimate.high == most:
        text = f"{'>' if math.isinf(most) else '≥'} {low}"
    elif estimate.low == 0:
        text = f"{'<' if math.isinf(most) else '≤'} {high}"
    else:
        text = f"{low} to {high}"
    if estimate.interval is None or estimate.interval == (estimate.low, estimate.high):
        return text + unit
    return f"{text}{unit} [{', '.join(map(number, estimate.interval))}]"


def steps(estimate: Estimate | None) -> str:
    return shown(estimate, lambda _: 0)


def difference(estimate: Estimate) -> str:
    return shown(estimate, lambda _: _decimals(max(1, abs(estimate.low)), 4), most=1, sign="+")


def ratio(estimate: Estimate | None) -> str:
    """To two significant digits."""
    return shown(estimate, lambda value: _decimals(value, 2), "×")


def chance(estimate: Estimate | None) -> str:
    return shown(estimate, lambda _: 2, most=1)


def amount(estimate: Estimate | None) -> str:
    """A score or a return: to three decimals, or four significant digits if that is fewer."""
    size = max(1, abs(estimate.low)) if estimate else 1
    return shown(estimate, lambda _: _decimals(size, 4))


def at_least(estimate: Estimate) -> str:
    """A score that was reached, and may not be the most."""
    return amount(estimate).replace(">", "≥")


def count(estimate: Estimate | None) -> str:
    return NOTHING if estimate is None else f"{estimate.low:,.12g}"


def tally(text: str, counts: Mapping[str, int]) -> str:
    """The text, and then each count that is not 0, as in ``4/5, 1 failed``."""
    return ", ".join([text, *(f"{number} {kind}" for kind, number in counts.items() if number)])


def seconds(estimate: Estimate | None) -> str:
    return NOTHING if estimate is None else f"{estimate.low:,.{2 if estimate.low < 10 else 0}f}"


def _decimals(value: float, significant: int) -> int:
    return max(0, significant - 1 - math.floor(math.log10(abs(value)))) if value else 0
