"""Tables with a trace or an event on each row: CSV, TSV and JSON Lines."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import repeat
from operator import itemgetter
from typing import Any

from autrl_bench.fit.columns import Column, Columns
from autrl_bench.fit.events import Log
from autrl_bench.fit.labels import TRUTH, canonical
from autrl_bench.fit.letters import Cutting
from autrl_bench.fit.words import Fault, Parsed, shown, some

Record = tuple[int, list[Any]]
"""A line's number and its cells: texts, or in JSON lists of texts too."""


@dataclass(frozen=True)
class Table:
    line: int
    header: list[str]
    records: Iterable[Record]
    notes: tuple[str, ...] = ()


def delimiter_of(line: str) -> str:
    """A line with none is one column, whose cells may then hold commas."""
    unquoted = re.sub(r'"[^"]*"', "", line)
    return next((mark for mark in ";\t,|" if mark in unquoted), "\x1f")


def cells_of(line: str, delimiter: str | None = None) -> list[str]:
    """Of a line that may be no row at all, and so may hold any quotes."""
    reader = csv.reader([line], delimiter=delimiter or delimiter_of(line), skipinitialspace=True)
    return [*map(str.strip, next(reader))]


def records(lines: Iterable[str], delimiter: str, first: int = 1) -> Iterator[Record]:
    """The rows that are not blank. ``first`` is the first line's number."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    number = first
    try:
        for row in reader:
            following = first + reader.line_num
            if following > number + 1 and _swallows_rows(row, delimiter):
                raise Fault(number, f"a quote runs on to line {following - 1}: is it left open?")
            cells = [*map(str.strip, row)]
            if any(cells):
                yield number, cells
            number = following
    except csv.Error:
        advice = 'Close it at the end of its cell, and write a quote within a cell as ""'
        raise Fault(number, f"a quote is left open or closed too early. {advice}") from None


def _swallows_rows(row: list[str], delimiter: str) -> bool:
    """Two stray quotes make one cell of all between them. Then each lies on a whole row."""
    first, *_, last = delimiter.join(row).split("\n")
    return min(first.count(delimiter), last.count(delimiter)) >= len(row) - 1


def header_line(top: Sequence[tuple[int, str]], columns: Columns) -> tuple[int, str] | None:
    """The first of these lines that names columns. Under a title, one name is too few."""
    for place, (number, line) in enumerate(top):
        cells = cells_of(line)
        roles = {columns.role_of(cell) for cell in cells} - {None}
        values = [canonical(cell) for cell in cells if not columns.role_of(cell)]
        if len(roles) > 1 or (roles and not place and TRUTH.keys().isdisjoint(values)):
            return number, line
    return None


def csv_table(lines: Iterator[str], number: int, header: str) -> Table:
    delimiter = delimiter_of(header)
    above = [next(lines) for _ in range(number - 1)]
    rows = records(lines, delimiter, number)
    _, names = next(rows, (0, [""]))
    for at, cells in enumerate((cells_of(line, delimiter) for line in above), 1):
        if sum(map(bool, cells)) > 1 and not TRUTH.keys().isdisjoint(map(canonical, cells)):
            raise Fault(at, f"this could be a title or a trace, as the header is on line {number}")
    notes = (f"lines 1-{number - 1} are above the header",) if "".join(above).strip() else ()
    # Files that were joined repeat their header.
    return Table(number, names, (row for row in rows if row[1] != names), notes)


def json_table(lines: Iterable[tuple[int, str]]) -> Table:
    objects = []
    decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str).decode
    for number, line in lines:
        try:
            value = decode(line)
        except (ValueError, RecursionError):
            value = None
        if not isinstance(value, dict):
            expected = 'one whole object, such as {"trace": ["a", "b"], "label": 1}'
            raise Fault(number, f"expected {expected}, not {shown(line)}")
        objects.append((number, value))
    header = list({key: None for _, value in objects for key in value})
    rows = ((number, [_cell(value, key) for key in header]) for number, value in objects)
    return Table(objects[0][0], header, rows)


def _cell(record: dict[str, Any], key: str) -> str | list[str] | None:
    value = record.get(key)
    if isinstance(value, list):
        return value if set(map(type, value)) == {str} else [*map(_text, value)]
    return None if value is None else _text(value).strip()


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def read_table(table: Table, columns: Columns, cutting: Cutting) -> Parsed:
    header, places = table.header, columns.find(table.line, table.header)
    taken = [place for found in places.values() for place in found]
    others = [place for place, name in enumerate(header) if name and place not in taken]
    # Any column of a log may bear on which events make a trace, and in what order.
    lines, cells = _by_place(table, taken, others if "event" in places else [])
    used = {
        role: [Column(header[p], _checked(role, header[p], lines, cells[p])) for p in found]
        for role, found in places.items()
    }
    if "event" in places:
        unused = [Column(header[place], _texts(cells[place])) for place in others]
        parsed = Log(lines, used, unused).joined(columns)
        if columns.event == "auto" and len(parsed.ids or ()) == len(lines) > 1:
            raise Fault(table.line, _trace_or_event(used["event"][0].name))
    else:
        labels = used["label"][0].cells if "label" in used else repeat("")
        parsed = cutting.split(list(zip(lines, labels, used["trace"][0].cells, strict=False)))
        parsed.rows = traces = list(parsed.rows)
        if "id" in places:
            parsed.ids = [*map("/".join, zip(*(each.cells for each in used["id"]), strict=True))]
            repeated = len(set(parsed.ids)) < len(lines) and any(parsed.ids)
            if repeated and columns.trace == "auto" and all(len(row[2]) < 2 for row in traces):
                raise Fault(table.line, _trace_or_event(used["trace"][0].name))
    roles = (f"{role} in '{column.name}'" for role in used for column in used[role])
    left = [f"not used: {some([shown(header[place]) for place in others])}"] if others else []
    return replace(parsed, notes=[*table.notes, ", ".join(roles), *left, *parsed.notes])


def _trace_or_event(name: str) -> str:
    return (
        f"each row's '{name}' could be a whole trace (say columns.trace={name}) or one event of"
        f" its id's trace (say columns.event={name})"
    )


def _by_place(
    table: Table, needed: list[int], others: list[int]
) -> tuple[list[int], dict[int, list[Any]]]:
    """Each row's line, and the cells at each of these places. A row may end before the others."""
    width = max((place + 1 for place, name in enumerate(table.header) if name), default=0)
    places, lines, cells, last = needed + others, [], [], max(needed)
    pick = itemgetter(*places, last)  # With one place it would give no tuple.
    for number, row in table.records:
        if len(row) != width:
            if any(row[width:]) or len(row) <= last:
                advice = ": put a cell that holds the delimiter in quotes" * (len(row) > width)
                counts = f"the header has {width} columns, and this row {len(row)}"
                raise Fault(number, counts + advice)
            row.extend([""] * (width - len(row)))
        lines.append(number)
        cells += pick(row)
    return lines, {place: cells[i :: len(places) + 1] for i, place in enumerate(places)}


def _texts(column: list[Any]) -> list[str]:
    return [cell if isinstance(cell, str) else "" for cell in column]


def _checked(role: str, name: str, lines: list[int], column: list[Any]) -> list[Any]:
    with suppress(TypeError):  # JSON has cells that are no text.
        if "\n" not in "".join(column):
            return column
    for number, cell in zip(lines, column, strict=True):
        if cell is None and role != "label":
            raise Fault(number, f"'{name}' is missing")
        if isinstance(cell, list) and role != "trace":
            raise Fault(number, f"'{name}' must be one value, not a list")
        if isinstance(cell, str) and "\n" in cell:
            raise Fault(number, f"'{name}' runs over several lines: is a quote left open?")
    return ["" if cell is None else cell for cell in column]
