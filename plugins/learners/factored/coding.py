"""The code length of some columns, for any machine that is put beside the other factors.

Each column takes the shortest of its *views*: by the move or not, by the other factors' state or
not, and by the new machine's state or not. Each kind of column pays once if it leaves any chance.
"""

from typing import Annotated, NamedTuple

import numpy as np
from numba import b1, f8, i4, i8, njit

from autrl_bench import CodeLength, Columns, Floats, Ints, Traces, kernel

from ..numba_types import tuple_type

N_KINDS, PER_COUNT = Columns.N_KINDS, CodeLength.PER_COUNT
TYPE, SLOT = 0, 1
FIRST_SLOT, VIEW = 0, 1
COLUMN, KIND = 0, 1
BEST, DETERMINISTIC, SURROGATE = 0, 1, 2

ENDING = 1
WITH_ENDINGS = 0.02, 1.98, 1.0
"""Where an ending shows that a goal is complete, only the ending must be deterministic: a reward
may be withheld by chance. This scales the nats of noise in rewards, endings and observations."""

MIXED_NATS = 4.0
"""The *surrogate* for the outcomes' nats: this much for each outcome that shares its state with
another. A single payment changes the code length too little to guide a search."""


class Code(NamedTuple):
    """A ``Coding`` as the kernels read it. ``_views`` describes the first four."""

    entries: Annotated[Ints, i4[:, ::1]]
    groups: Annotated[Ints, i4[:, ::1]]
    views: Annotated[Ints, i4[:, ::1]]
    prices: Annotated[Floats, f8[:, ::1]]
    log_gammas: Annotated[Floats, f8[::1]]
    noise_nats: Annotated[Floats, f8[::1]]
    support: Annotated[bool, b1]
    n_types: Annotated[int, i8]
    null_least: Annotated[Floats, f8[:, ::1]]
    """The ``least`` of ``outcome_nats`` with no new machine."""


class Coding:
    """Steps of one *type* have the same move, outcomes and state of the ``others`` (factors).

    With ``support``, an outcome takes ln(the outcomes ever seen in its column and state) nats.
    """

    def __init__(
        self, traces: Traces, columns: Columns, others: Ints, support: bool = False
    ) -> None:
        self.steps, of_entry = np.unique(columns.step, return_inverse=True)
        observed = columns.column * (columns.outcome.max() + 1) + columns.outcome
        key = _hashed(traces.move[self.steps] * np.int64(others.max() + 1) + others[self.steps])
        np.add.at(key, of_entry, _hashed(-1 - observed))
        _, first, self._types = np.unique(key, return_index=True, return_inverse=True)
        self.n_types = len(first)
        self.type_of = np.full(len(traces.move), -1, np.int32)
        """For each step; -1 where nothing is predicted."""
        self.type_of[self.steps] = self._types
        self.positive = np.bincount(columns.step, columns.outcome, len(traces.move)) > 0
        """Whether each step has an outcome above 0, such as a payment."""

        typical = columns[first[self._types[of_entry]] == of_entry]
        move = traces.move[typical.step] * (typical.kind != typical.NEXT)
        entries, groups, views, prices = _views(typical, move, others[typical.step])
        entries[:, TYPE] = self.type_of[typical.step[entries[:, TYPE]]]
        table = CodeLength.log_gammas(PER_COUNT * len(self.steps) + groups[-1, FIRST_SLOT])
        least = np.full((views[:, COLUMN].max() + 1, 3), np.inf)
        noise_nats = np.full(N_KINDS, 1e-9 if support else CodeLength.NOISE_NATS)
        if (typical.kind == ENDING).any():
            noise_nats *= WITH_ENDINGS
        prices *= not support
        self.code = Code(
            entries, groups, views, prices, table, noise_nats, support, self.n_types, least
        )
        self.null_nats = _nats(np.bincount(self._types)[:, None], self.code, least)
        """With no new machine: the nats of the outcomes, and those of leaving some to chance."""

    def nats(self, states: Ints) -> tuple[float, float]:
        """The same, if the new machine is in these states before ``steps``."""
        n = int(states.max()) + 1
        counts = np.bincount(self._types * n + states, minlength=n * self.n_types)
        return _nats(counts.reshape(-1, n), self.code, self.code.null_least.copy())


def _hashed(numbers: Ints) -> Ints:
    """A hash of each, such that sums of different ones differ."""
    mixed = numbers.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    return np.asarray((mixed ^ mixed >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9))


def _views(columns: Columns, move: Ints, other: Ints) -> tuple[Ints, Ints, Ints, Floats]:
    """Each view of a column has groups, and each group a slot for each of the column's outcomes.

    Returns which slots each entry counts in; each group's first slot and its view; each view's
    column and kind; and its price without and with the new machine. The plain views come first.
    """
    names, column = np.unique(columns.column, return_inverse=True)
    sizes = np.zeros(len(names), int)
    np.maximum.at(sizes, column, columns.outcome + 1)
    kind = names % N_KINDS
    split = np.array([CodeLength.split_nats(n) for n in np.bincount(kind)])[kind]
    entries, groups, views, prices, n_slots, n_views = [], [], [], [], 0, 0
    for by_move, by_other in (False, False), (True, False), (False, True), (True, True):
        worth = np.ones(len(names), bool)
        for values in [move] * by_move + [other] * by_other:
            worth &= _varies(column, values)
        kept = np.flatnonzero(worth[column])
        if not len(kept):
            continue
        key = (column * (move.max() + 1) + move * by_move) * (other.max() + 1) + other * by_other
        _, example, group = np.unique(key[kept], return_index=True, return_inverse=True)
        of_group = column[kept[example]]
        begins = n_slots + np.cumsum(sizes[of_group]) - sizes[of_group]
        entries.append([kept, begins[group] + columns.outcome[kept]])
        groups.append([begins, n_views + np.cumsum(worth)[of_group] - 1])
        views.append([np.flatnonzero(worth), kind[worth]])
        price = CodeLength.MOVE_NATS * by_move + split[worth] * by_other
        prices.append(np.column_stack([price, price + split[worth] * (not by_other)]))
        n_slots, n_views = n_slots + int(sizes[of_group].sum()), n_views + int(worth.sum())
    groups.append([np.array([n_slots]), np.array([0])])
    tables = [
        np.ascontiguousarray(np.hstack(part).T, np.int32) for part in (entries, groups, views)
    ]
    return tables[0], tables[1], tables[2], np.vstack(prices)


def _varies(column: Ints, values: Ints) -> Ints:
    some = np.zeros(column.max() + 1, values.dtype)
    some[column] = values
    return np.asarray(np.bincount(column, values != some[column]) > 0)


@njit(cache=True, inline="always")
def outcome_nats(
    counts: Ints, n: int, code: Code, least: Floats, slots: Ints
) -> tuple[float, float, float]:
    """From ``counts[type, state]`` over ``n`` states: the nats of outcomes, noise and surrogate.

    ``least`` arrives with each column's least nats so far: of any view, of a deterministic one,
    and by the surrogate.
    """
    entries, groups, views, prices, table, noise_nats, support, _, _ = code
    for slot in range(len(slots)):
        for state in range(n):
            slots[slot, state] = 0
    for e in range(len(entries)):
        for state in range(n):
            slots[entries[e, SLOT], state] += counts[entries[e, TYPE], state]
    nats, mixed = 0.0, 0
    for g in range(len(groups) - 1):
        begin, end, view = groups[g, FIRST_SLOT], groups[g + 1, FIRST_SLOT], groups[g, VIEW]
        for state in range(n):
            total, seen, parts = 0, 0, 0.0
            for slot in range(begin, end):
                count = slots[slot, state]
                total, seen = total + count, seen + (count > 0)
                parts += table[PER_COUNT * count + 1] - table[1]
            if support:
                nats += total * np.log(max(1, seen))
            else:
                nats += table[PER_COUNT * total + end - begin] - table[end - begin] - parts
            mixed += total * (seen > 1)
        if g + 2 == len(groups) or groups[g + 1, VIEW] != view:
            column, price = views[view, COLUMN], prices[view, int(n > 1)]
            nats += price
            least[column, SURROGATE] = min(least[column, SURROGATE], price + MIXED_NATS * mixed)
            least[column, BEST] = min(least[column, BEST], nats)
            if not mixed:
                least[column, DETERMINISTIC] = min(least[column, DETERMINISTIC], nats)
            nats, mixed = 0.0, 0
    outcomes = noise = surrogate = 0.0
    for kind in range(N_KINDS):
        best = deterministic = 0.0
        for column in range(len(least)):
            if views[column, KIND] == kind:
                best += least[column, BEST]
                deterministic += least[column, DETERMINISTIC]
                surrogate += least[column, SURROGATE]
        outcomes += best
        noise += min(noise_nats[kind], deterministic - best)
    return outcomes, noise, surrogate


@kernel(i8[:, ::1], tuple_type(Code), f8[:, ::1])
def _nats(counts: Ints, code: Code, least: Floats) -> tuple[float, float]:
    """The nats of the outcomes and of noise, over all the states of ``counts``."""
    slots = np.empty((code.groups[-1, FIRST_SLOT], counts.shape[1]), np.int64)
    outcomes, noise, _ = outcome_nats(counts, counts.shape[1], code, least, slots)
    return outcomes, noise
