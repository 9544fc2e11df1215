"""The traces laid end to end, for a search that runs over them many times."""

from typing import Annotated, NamedTuple

import numpy as np
from numba import i4, i8

from autrl_bench import Floats, Ints, Rows

from .coding import Coding
from .letters import Letters, invert

ROW, STEP_TYPE, WEIGHT = 0, 1, 2
"""The columns of a place. An episode's start has the weight 0."""


class Places(NamedTuple):
    """The places; those that hold each letter; and the rows that do. Both are from ``invert``."""

    table: Annotated[Ints, i4[:, ::1]]
    letter_starts: Annotated[Ints, i8[::1]]
    by_letter: Annotated[Ints, i4[::1]]
    row_starts: Annotated[Ints, i8[::1]]
    rows: Annotated[Ints, i4[::1]]
    n_rows: Annotated[int, i8]


class Timeline:
    """A *place* is an episode's start, or a step that comes before something to predict.

    Episodes that are alike in all that matters lie here once, with their number as the weight.
    """

    def __init__(self, rows: Rows, letters: Letters, coding: Coding) -> None:
        traces = rows.traces
        last = np.full(len(traces.move), -1)
        asked = np.flatnonzero(coding.type_of >= 0)
        last[traces.episode[asked]] = asked
        steps = np.flatnonzero(np.arange(len(last)) <= last[traces.episode])
        steps = steps[np.argsort(traces.episode[steps], kind="stable")]

        begins = np.flatnonzero(traces.previous[steps] < 0)
        lengths = np.diff(begins, append=len(steps))
        time = np.arange(len(steps)) - np.repeat(begins, lengths)
        draw = np.random.default_rng(0).integers(2**63, size=lengths.max()).astype(np.uint64)
        kind = rows.of_step[steps] * (coding.n_types + 1) + coding.type_of[steps] + 2
        signature = np.add.reduceat(draw[time] * kind.astype(np.uint64), begins)
        _, first, alike = np.unique(signature, return_index=True, return_counts=True)
        weight = np.repeat(np.bincount(first, alike, len(begins)), lengths)
        steps, weight = steps[weight > 0], weight[weight > 0]

        begins = np.flatnonzero(traces.previous[steps] < 0)
        starts = np.zeros((len(begins), 3))
        starts[:, ROW], starts[:, STEP_TYPE] = traces.source[traces.move[steps[begins]]], -1
        places = np.column_stack([rows.of_step[steps], coding.type_of[steps], weight])
        table = np.insert(places, begins, starts, axis=0).astype(np.int32)
        n_rows = len(rows.symbols)
        by_place = invert(letters.of_row, table[:, ROW].astype(np.int64), len(letters))
        by_row = invert(letters.of_row, np.arange(n_rows), len(letters))
        self.places = Places(table, *by_place, *by_row, n_rows)
        self._positive = np.insert(coding.positive[steps], begins, False)
        self._begins = np.append(begins + np.arange(len(begins)), len(table))

    def recall(self) -> Floats:
        """For each letter, the share of the positive steps that it precedes in their episode."""
        table, letter_starts, by_letter = self.places[:3]
        letter = np.repeat(np.arange(len(letter_starts) - 1), np.diff(letter_starts))
        episode = (np.cumsum(table[:, WEIGHT] == 0) - 1)[by_letter]
        first = np.diff(letter * len(self._begins) + episode, prepend=-1) != 0
        before = np.append(0, np.cumsum(self._positive))
        later = before[self._begins[episode[first] + 1]] - before[by_letter[first] + 1]
        return np.bincount(letter[first], later, len(letter_starts) - 1) / max(1, before[-1])
