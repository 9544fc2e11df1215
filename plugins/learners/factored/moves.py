"""Simulated annealing over edge lists, by code length, compiled.

A candidate is run on its *events* alone: the episodes' starts, the steps that have something to
predict, and those with a letter that is on an edge. A move brings in at most one new letter.
"""

from typing import Annotated, NamedTuple

import numpy as np
from numba import f8, i8, njit

from autrl_bench import Floats, Ints, kernel

from ..annealing.driver import Moves, Progress
from ..annealing.edges import LETTER, SOURCE, TARGET, copy, mutate, put, trim
from ..numba_types import tuple_type
from .coding import FIRST_SLOT, Code, outcome_nats
from .timeline import ROW, STEP_TYPE, WEIGHT, Places


class SearchSpace(NamedTuple):
    max_states: Annotated[int, i8]
    proposals: Annotated[Ints, i8[::1]]
    """The letters that moves draw from."""
    same_kind: Annotated[Ints, i8[:, ::1]]
    letter_nats: Annotated[Floats, f8[::1]]
    known_nats: Annotated[float, f8]
    back_nats: Annotated[float, f8]


@njit(cache=True, inline="always")
def _propose(edges: Ints, m: int, n: int, letter: int, u: Floats) -> int:
    """One of the moves of ``local_search``, or one that hidden state calls for."""
    if u[7] < 0.75:
        return mutate(edges, m, n, letter, u)
    state = int(u[2] * n)
    if u[7] < 0.85:  # A new state beside an edge's target.
        return put(edges, m, edges[int(u[6] * m), SOURCE] if m else 0, letter, n)
    if u[7] < 0.92:  # A letter leads to one state, maybe a new one, from everywhere.
        target = int(u[3] * (n + 1))
        for source in range(n + 1):
            m = put(edges, m, source, letter, target)
        return m
    # A copy of a state, entered by the letter or by one of the edges into it.
    for i in range(m):
        if edges[i, SOURCE] == state:
            m = put(edges, m, n, edges[i, LETTER], edges[i, TARGET])
    e = int(u[1] * m)
    if u[3] < 0.5 and m and edges[e, TARGET] == state:
        edges[e, TARGET] = n
        return m
    return put(edges, m, state, letter, n)


@njit(cache=True, inline="always")
def _inherit(old: Ints, m: int, n: int, edges: Ints, size: int) -> int:
    """Give the new state each reset of the ``old`` edges: a letter that most states have to one."""
    first = 0
    for i in range(1, m + 1):
        if i == m or old[i, LETTER] != old[first, LETTER]:
            same = 0
            for j in range(first, i):
                same += old[j, TARGET] == old[first, TARGET]
            if 2 * same >= n:
                size = put(edges, size, n, old[first, LETTER], old[first, TARGET])
            first = i
    return size


@njit(cache=True, inline="always")
def _size(edges: Ints, m: int, letter_nats: Floats, known: float, back: float) -> float:
    """The edges' nats. It sorts them by letter, so that the most specific comes last."""
    nats = 0.0
    for i in range(m):
        source, letter, target, j = edges[i, SOURCE], edges[i, LETTER], edges[i, TARGET], i
        while j and edges[j - 1, LETTER] > letter:
            put(edges, j, edges[j - 1, SOURCE], edges[j - 1, LETTER], edges[j - 1, TARGET])
            j -= 1
        put(edges, j, source, letter, target)
        nats += known if j and edges[j - 1, LETTER] == letter else letter_nats[letter]
        nats += back * (target < source)
    return nats


@njit(cache=True, inline="always")
def _mark(edges: Ints, m: int, starts: Ints, rows: Ints, changes: Ints, sign: int) -> int:
    """Write each edge's change of state into ``changes[row, source]``, or with sign 0 erase it."""
    work = 0
    for i in range(m):
        source, letter = edges[i, SOURCE], edges[i, LETTER]
        for k in range(starts[letter], starts[letter + 1]):
            changes[rows[k], source] = sign * (edges[i, TARGET] - source)
        work += starts[letter + 1] - starts[letter]
    return work


@njit(cache=True, inline="always")
def _count(
    places: Ints, events: Ints, extra: Ints, merged: Ints, changes: Ints, counts: Ints
) -> int:
    """Run over two sorted lists of places, merging them, and count each type by state."""
    state, i, j, size = 0, 0, 0, 0
    while i < len(events) or j < len(extra):
        if j == len(extra) or (i < len(events) and events[i] <= extra[j]):
            place = events[i]
            j += j < len(extra) and extra[j] == place
            i += 1
        else:
            place = extra[j]
            j += 1
        merged[size] = place
        size += 1
        if places[place, WEIGHT] == 0:
            state = 0
        elif places[place, STEP_TYPE] >= 0:
            counts[places[place, STEP_TYPE], state] += places[place, WEIGHT]
        state += changes[places[place, ROW], state]
    return size


@njit(cache=True, inline="always")
def _select(index: Places, among: Ints, edges: Ints, m: int, read: Ints, events: Ints) -> int:
    """Write the events of these edges, from among some places, and count them."""
    places, starts, rows = index.table, index.row_starts, index.rows
    read[:] = 0
    for i in range(m):
        for k in range(starts[edges[i, LETTER]], starts[edges[i, LETTER] + 1]):
            read[rows[k]] = 1
    size = 0
    for place in among:
        events[size] = place
        always = places[place, STEP_TYPE] >= 0 or places[place, WEIGHT] == 0
        size += always or read[places[place, ROW]] > 0
    return size


@kernel(tuple_type(Places), tuple_type(SearchSpace), tuple_type(Code), f8, tuple_type(Moves))
def anneal(
    index: Places, space: SearchSpace, code: Code, outcome_weight: float, moves: Moves
) -> Progress:
    """Moves are judged with this weight on the outcomes' nats, and at 0 by the surrogate.

    The best edges are chosen by code length alone. The terms are their size, outcome and noise
    nats, and then the fewest nats of any edges that were tried, if edges cost half.
    """
    places, place_starts, by_letter, row_starts, rows, n_rows = index
    max_states, proposals, same_kind, letter_nats, known_nats, back_nats = space
    start, draws, slack, max_work = moves
    n_types, n_entries, null_least = code.n_types, len(code.entries), code.null_least
    room = len(start) + (max_states + 4) * 32
    current, best = np.zeros((room, 3), np.int32), np.zeros((room, 3), np.int32)
    trial, trimmed = np.zeros((4 * room, 3), np.int32), np.zeros((4 * room, 3), np.int32)
    letters = np.zeros((max_states + 1, len(letter_nats)), np.int32)
    number, order = np.full(max_states + 1, -1, np.int32), np.zeros(max_states + 1, np.int32)
    changes, read = np.zeros((n_rows, max_states), np.int32), np.zeros(n_rows, np.int32)
    counts = np.zeros((n_types, max_states), np.int64)
    slots, least = np.zeros((code.groups[-1, FIRST_SLOT], max_states), np.int64), null_least.copy()
    events, merged = np.empty(len(places) + 1, np.int32), np.arange(len(places), dtype=np.int32)

    m, n, best_m, work = len(start), 1, 0, len(places)
    copy(start, m, current)
    n_events = _select(index, merged, current, m, read, events)
    cost, found, move = np.inf, np.full(4, np.inf), -1
    while move < len(slack) and (work < max_work or move < 0):
        u = draws[move]
        letter = proposals[int(u[4] * len(proposals))]
        if m and u[5] < 0.3:
            letter = current[int(u[6] * m), LETTER]
            if u[5] < 0.1:
                first, end = same_kind[letter, 0], same_kind[letter, 1]
                letter = first + int(u[4] * (end - first))
        new = move >= 0
        for i in range(m):
            put(trial, i, current[i, SOURCE], current[i, LETTER], current[i, TARGET])
            new &= current[i, LETTER] != letter
        # The first pass only prices the start.
        changed = _propose(trial, m, n, letter, u) if move >= 0 else m
        if move >= 0 and u[8] < 0.5:
            changed = _inherit(current, m, n, trial, changed)
        kept, states = trim(trial, changed, trimmed, letters, number, order)
        used = False
        for i in range(kept):
            letters[trimmed[i, SOURCE], trimmed[i, LETTER]] = 0
            used |= trimmed[i, LETTER] == letter
        size, allowed = _size(trimmed, kept, letter_nats, known_nats, back_nats), cost + slack[move]
        work += 60 + kept * states
        move += 1
        shortest = found[0] + found[1] + found[2]
        if size > min(allowed, shortest) or states > max_states or kept > room:
            continue
        work += _mark(trimmed, kept, row_starts, rows, changes, 1)
        for kind in range(n_types):
            for state in range(states):
                counts[kind, state] = 0
        extra = by_letter[place_starts[letter] : place_starts[letter + (new and used)]]
        run = _count(places, events[:n_events], extra, merged, changes, counts)
        _mark(trimmed, kept, row_starts, rows, changes, 0)
        for column in range(len(least)):
            for k in range(3):
                least[column, k] = null_least[column, k]
        outcomes, noise, surrogate = outcome_nats(counts, states, code, least, slots)
        work += run + (n_entries + len(slots)) * (states + 1)
        if kept:
            found[3] = min(found[3], outcomes + noise + size / 2)
        if size + outcomes + noise < shortest - 1e-9:
            best_m, found[0], found[1], found[2] = kept, size, outcomes, noise
            copy(trimmed, kept, best)
        objective = size + noise + (outcome_weight * outcomes if outcome_weight else surrogate)
        if objective <= allowed:
            m, n, cost = kept, states, objective
            copy(trimmed, m, current)
            n_events = _select(index, merged[:run], current, m, read, events)
            work += run
    return best[:best_m], found, current[:m], move, work
