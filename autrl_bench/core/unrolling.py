"""Any machine run over an experience in Python, with each distinct step worked out once."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np

from autrl_bench.core.rows import Event, Rows
from autrl_bench.utils.arrays import Ints

EXAMPLES = 4
"""Of the states that show one number, this many stand for all in planning."""


class Unrolling:
    """It keeps up with an experience as that grows. ``number`` gives what a state shows."""

    def __init__(
        self,
        start: Callable[[Event], Any],
        step: Callable[[Any, Event], Any],
        number: Callable[[Any], int],
    ) -> None:
        self._start, self._step, self._number = start, step, number
        self._ids: dict[Hashable, int] = {}
        self._states: list[Any] = []
        self._numbers: list[int] = []
        self._examples: dict[int, list[Any]] = defaultdict(list)
        self._next: dict[tuple[int, int, bool], int] = {}
        self._starts: list[int] = []
        self._after: list[int] = []
        self._shown = np.zeros(0, np.int32)
        self._tabulated: Hashable = None
        self._columns: dict[tuple[int, bool], Ints] = {}

    def run(self, rows: Rows) -> tuple[Ints, Ints]:
        """The number after each observation as a start, and before each step."""
        traces, new = rows.traces, slice(len(self._after), None)
        for observation in range(len(self._starts), rows.n_starts):
            self._starts.append(self._id(self._start(rows.start_event(observation))))
        moves, shown = traces.move[new], []
        columns = moves, traces.source[moves], traces.previous[new], traces.reward[new] > 0
        for move, source, previous, paid in zip(*(c.tolist() for c in columns), strict=True):
            before = self._starts[source] if previous < 0 else self._after[previous]
            if (key := (before, move, paid)) not in self._next:
                after = self._step(self._states[before], rows.move_event(move, paid))
                self._next[key] = self._id(after)
            self._after.append(self._next[key])
            shown.append(self._numbers[before])
        self._shown = np.append(self._shown, np.array(shown, np.int32))
        return np.array([self._numbers[each] for each in self._starts], np.int32), self._shown

    def tables(self, rows: Rows, size: int, states: Sequence[Any] | None) -> Ints:
        """The next number by [example, unpaid and then paid move, number].

        ``states`` has the one that shows each number. Without it, those that were met are used.
        """
        self.run(rows)
        examples = self._examples if states is None else dict(enumerate([s] for s in states))
        if (count := sum(map(len, examples.values()))) != self._tabulated:
            self._tabulated, self._columns = count, {}
        depth = max(map(len, examples.values()), default=1)
        ever_paid = np.bincount(rows.traces.move, rows.traces.reward > 0, rows.n_moves) > 0
        keys = [*enumerate([False] * rows.n_moves), *enumerate(ever_paid.tolist())]
        for key in keys:
            if key not in self._columns:
                event, column = (
                    rows.move_event(*key),
                    np.tile(np.arange(size, dtype=np.int32), (depth, 1)),
                )
                for number, some in examples.items():
                    after = [self._number(self._step(state, event)) for state in some]
                    column[:, number] = (after * depth)[:depth]
                self._columns[key] = column
        columns = np.array([self._columns[key] for key in keys], np.int32)
        return columns.reshape(-1, depth, size).swapaxes(0, 1)

    def _id(self, state: Any) -> int:
        if state not in self._ids:
            self._ids[state] = len(self._states)
            self._states.append(state)
            self._numbers.append(self._number(state))
            if len(examples := self._examples[self._numbers[-1]]) < EXAMPLES:
                examples.append(state)
        return self._ids[state]
