"""A table with one event on each row, as process logs have them, joined into traces."""

import re
from dataclasses import dataclass
from itertools import chain, groupby, pairwise

from autrl_bench.fit.columns import Column, Columns, names_a_group, setting
from autrl_bench.fit.labels import MISSING, canonical
from autrl_bench.fit.order import Order
from autrl_bench.fit.words import Fault, Parsed, Row, shown

_SPOILED = re.compile(r"#\D.*[!?]|#{2,}|\d[.,]\d+E\+\d+")
"""What a spreadsheet leaves of an id: an error, or a long number's first digits."""


@dataclass(frozen=True)
class Log:
    """Each row's line, the columns that have a role, and the others."""

    lines: list[int]
    used: dict[str, list[Column]]
    unused: list[Column]

    def joined(self, columns: Columns) -> Parsed:
        """Rows with one id make a trace, wherever they stand."""
        by_id, blocks = self._by_id()
        traces = list(by_id.values())
        if not isinstance(columns.id, list):
            self._refuse_alike_ids(by_id)
            self._refuse_shared_ids(traces, blocks)
        order = Order(self.lines, traces, self.used.get("order", []))
        if columns.order == "auto":
            order.refuse_rivals(self.unused)
        notes = [f"{len(self.lines):,} events"]
        if order.moved:
            notes.append(f"the rows of {order.moved:,} of the traces were out of order")
        ids = ["/".join(key) for key in by_id]
        return Parsed(map(self._trace, order.traces), notes, ids, split=False)

    def _by_id(self) -> tuple[dict[tuple[str, ...], list[int]], int]:
        """Each id's rows, and the number of blocks of neighbouring rows with one id."""
        keys = zip(*(column.cells for column in self.used["id"]), strict=True)
        traces: dict[tuple[str, ...], list[int]] = {}
        blocks = 0
        for key, block in groupby(enumerate(keys), lambda pair: pair[1]):
            traces.setdefault(key, []).extend(row for row, _ in block)
            blocks += 1
        for name, rows in traces.items():
            for part in name:
                if canonical(part) in MISSING or _SPOILED.fullmatch(part):
                    raise Fault(self.lines[rows[0]], f"the id is missing: it reads {shown(part)}")
        return traces, blocks

    def _refuse_alike_ids(self, by_id: dict[tuple[str, ...], list[int]]) -> None:
        first: dict[str, str] = {}
        for (name,), rows in by_id.items():
            if (other := first.setdefault(canonical(name), name)) != name:
                raise Fault(
                    self.lines[rows[0]],
                    f"the ids {shown(name)} and {shown(other)} could be one (write them alike) or"
                    f" two (say {setting('id', [self.used['id'][0].name])})",
                )

    def _refuse_shared_ids(self, traces: list[list[int]], blocks: int) -> None:
        """Episodes are often numbered anew for each seed, worker or file."""
        name = self.used["id"][0].name
        one = f"one trace (say {setting('id', [name])})"
        # Traces that ran side by side take turns row by row, and not block by block.
        recurs = len(traces) < blocks <= len(self.lines) / 2
        for other, cells in self.unused:
            changes = (
                (early, late)
                for rows in traces
                for early, late in pairwise(row for row in rows if cells[row])
                if cells[early] != cells[late]
            )
            if not (names_a_group(other) or recurs) or not (change := next(changes, None)):
                continue
            if names_a_group(other) or all(b > a + 1 for a, b in chain([change], changes)):
                raise Fault(
                    self.lines[change[1]],
                    f"this row and line {self.lines[change[0]]} share their '{name}' but not"
                    f" their '{other}'. They could belong to {one} or to two (say"
                    f" {setting('id', [other, name])})",
                )
        if recurs and "order" not in self.used:
            early, late = next((a, b) for rows in traces for a, b in pairwise(rows) if b > a + 1)
            raise Fault(
                self.lines[late],
                f"the '{name}' of line {self.lines[early]} comes back. The rows could belong to"
                f" {one} or to two (tell them apart with {setting('id', ['NAME', name])})",
            )

    def _trace(self, rows: list[int]) -> Row:
        events = self.used["event"][0].cells
        word = [events[row] for row in rows]
        if word == [""]:
            word = []
        elif "" in word:
            raise Fault(self.lines[rows[word.index("")]], "the event is missing")
        return self.lines[min(rows)], self._class(rows), word

    def _class(self, rows: list[int]) -> str:
        """Any of the rows may carry it."""
        if "label" not in self.used:
            return ""
        labels = self.used["label"][0].cells
        lines = {labels[row]: self.lines[row] for row in rows}
        given = [name for name in lines if canonical(name) not in MISSING] or list(lines)[:1]
        for other in given[1:]:
            if canonical(other) != canonical(given[0]):
                earlier = f"line {lines[given[0]]} gives the same id {shown(given[0])}"
                raise Fault(lines[other], f"the label is {shown(other)}, but {earlier}")
        return given[0]
