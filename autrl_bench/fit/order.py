"""The order of the events in each trace of a log. A trace is a list of row numbers."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal
from functools import lru_cache
from itertools import pairwise

from autrl_bench.fit.columns import Column, names_a_time, setting
from autrl_bench.fit.words import Fault, shown

_AS_THEY_STAND = "take the rows as they stand with columns.order=null"
_FORMS = "numbers or dates such as 2024-01-31 09:30:00"
_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")
_DATE_OR_CLOCK = re.compile(
    r"""\b( \d\d?:\d\d                       # 9:30
          | \d{4}[-/]\d\d?[-/]\d            # 2024-01-31
          | \d\d?/\d\d?/\d\d                # 1/31/24
          | \d\d?[-. ]\w+[-. ]\d{4}\b       # 31 Jan 2024
          | ^1\d{9}                         # seconds since 1970, or parts of them
        )""",
    re.VERBOSE,
)


class Order:
    """The traces sorted by ``columns``, whose cells are read as one, as a date and its time are.

    With no column, the rows stay as they stand.
    """

    def __init__(self, lines: list[int], traces: list[list[int]], columns: list[Column]) -> None:
        self._lines, self._names = lines, [column.name for column in columns]
        self._texts = [*map(" ".join, zip(*(column.cells for column in columns), strict=True))]
        self._tie: tuple[int, int] | None = None
        self.traces = [*map(self._sorted, traces)] if columns else traces
        self.moved = sum(new != old for new, old in zip(self.traces, traces, strict=True))
        # Events of one moment keep their places only in a file that is known to be in order.
        if self._tie and self.moved:
            raise self._tied(*self._tie, "in a file that is out of order. Sort the file")

    def refuse_rivals(self, unused: list[Column]) -> None:
        """Unless a column and the file agree on every event, no other column may dissent."""
        if self._names and not (self.moved or self._tie):
            return
        taken = f"say {setting('order', *self._names)}" if self._names else _AS_THEY_STAND
        for name, cells in filter(self._could_order, unused):
            for rows in self.traces:
                for early, late in pairwise(row for row in rows if cells[row]):
                    if doubt := _doubt(name, cells[early], cells[late]):
                        raise Fault(self._lines[late], f"{doubt}, or {taken}")

    def _could_order(self, column: Column) -> bool:
        """It is named as a time, holds times, or numbers the events of a log that has no order."""
        name, cells = column
        if names_a_time(name) or all(map(_DATE_OR_CLOCK.search, filter(None, cells))):
            return True
        return (
            not self._names
            and all(map(str.isdecimal, cells))
            and all(len({cells[row] for row in rows}) == len(rows) for rows in self.traces)
        )

    def _sorted(self, rows: list[int]) -> list[int]:
        if len(rows) == 1:
            return rows
        moments, kind = {}, _moment(self._texts[rows[0]])[0]
        for row in rows:
            own, moments[row] = _moment(self._texts[row])
            if own is None:
                advice = "a date and a time in two columns are 'columns.order=[DATE,TIME]'"
                raise self._fault(row, f"is no step or time. Use {_FORMS} ({advice})")
            if own != kind:
                first = f"line {self._lines[rows[0]]} has {kind}"
                raise self._fault(row, f"is {own}, but {first}. Write them alike")
        ordered = sorted(rows, key=moments.__getitem__)
        for early, late in pairwise(ordered):
            if moments[early] == moments[late]:
                if kind == "a number":
                    advice = "Tell two traces apart with 'columns.id=[NAME,NAME]'"
                    raise self._tied(early, late, f"under the same id. {advice}")
                self._tie = early, late
        dotted = [row for row in rows if "." in self._texts[row]]
        if dotted and all(_THOUSANDS.fullmatch(self._texts[row]) for row in dotted):
            moments |= {row: moments[row] * 1000 for row in dotted}
            if ordered != sorted(rows, key=moments.__getitem__):
                text = self._texts[dotted[0]]
                readings = f"{text}0 or {text.replace('.', '')}"
                raise self._fault(dotted[0], f"could be {readings}. Write it so")
        return ordered

    def _tied(self, early: int, late: int, rest: str) -> Fault:
        return self._fault(late, f"stands on line {self._lines[early]} too, {rest}")

    def _fault(self, row: int, problem: str) -> Fault:
        cell = f"the {' and '.join(self._names)} {shown(self._texts[row])}"
        return Fault(self._lines[row], f"{cell} {problem}, or {_AS_THEY_STAND}")


def _doubt(name: str, early: str, late: str) -> str | None:
    """Why these cells of a column do not bear out the order that they stand in."""
    if early == late:
        return None
    (kind, first), (other, second) = _moment(early), _moment(late)
    if kind is None or kind != other:
        return f"cannot tell whether the {name} {shown(late)} follows {shown(early)}. Use {_FORMS}"
    if second < first:
        backwards = f"the {name} goes back from {shown(early)} to {shown(late)}"
        return f"{backwards}. Order events by it with {setting('order', name)}"
    return None


@lru_cache(4096)
def _moment(text: str) -> tuple[str | None, Decimal]:
    """Its kind, if it has one, and its value. Nanoseconds since 1970 are too long for a float."""
    with suppress(ArithmeticError):
        if ":" not in text and (value := Decimal(text)).is_finite():
            return "a number", value
    try:
        moment = datetime.fromisoformat(text.replace("/", "-").replace(" UTC", "Z"))
    except ValueError:
        return None, Decimal()
    kind = "a time with a zone" if moment.tzinfo else "a time with no zone"
    return kind, Decimal(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
