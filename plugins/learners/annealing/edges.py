"""Simulated annealing over edge lists, compiled. ``local_search`` is its face.

The prefix tree is laid out in preorder. An automaton with few edges reacts to few of its nodes, so
a candidate is run on those *events* alone: the labelled nodes, and the nodes whose letter is on
an edge. A move brings in at most one new letter, whose nodes are merged in on the way.
"""

from typing import Annotated, NamedTuple

import numpy as np
from numba import i4, i8
from numba.extending import register_jitable

from autrl_bench import Floats, Ints, const, kernel

from ..numba_types import tuple_type
from .driver import Moves

SOURCE, LETTER, TARGET = 0, 1, 2
SYMBOL, END, COST_ROW, COLUMN = 0, 1, 2, 3
"""Of a node: its letter, the end of its subtree, its row of costs or -1, the output it reads."""


class Tree(NamedTuple):
    nodes: Annotated[Ints, i4[:, ::1]]
    costs: Annotated[Ints, i8[:, ::1]]
    """What each label costs at each labelled node."""
    by_letter: Annotated[Ints, i4[::1]]
    letter_starts: Annotated[Ints, i8[::1]]
    """Where each letter's nodes begin in ``by_letter``."""
    n_columns: Annotated[int, i8]


class SizeCosts(NamedTuple):
    edge: Annotated[int, i8]
    state: Annotated[int, i8]
    answer: Annotated[int, i8]
    max_states: Annotated[int, i8]


@kernel(const(i4[:]))
def preorder(parent: Ints) -> tuple[Ints, Ints]:
    """Each node's position in preorder, and the size of its subtree."""
    sizes = np.ones(len(parent), np.int32)
    for node in range(len(parent) - 1, 0, -1):
        sizes[parent[node]] += sizes[node]
    position, taken = np.zeros(len(parent), np.int32), np.ones(len(parent), np.int32)
    for node in range(1, len(parent)):
        position[node] = position[parent[node]] + taken[parent[node]]
        taken[parent[node]] += sizes[node]
    return position, sizes


@register_jitable
def put(edges: Ints, m: int, source: int, letter: int, target: int) -> int:
    edges[m, SOURCE], edges[m, LETTER], edges[m, TARGET] = source, letter, target
    return m + 1


@register_jitable
def copy(edges: Ints, m: int, into: Ints) -> None:
    for i in range(m):
        put(into, i, edges[i, SOURCE], edges[i, LETTER], edges[i, TARGET])


@register_jitable
def mutate(edges: Ints, m: int, n: int, letter: int, u: Floats) -> int:
    """Change ``m`` edges over ``n`` states in place, and return their new number. ``n`` is free."""
    kind = int(u[0] * 16) if m else 4 + int(u[0] * 4)
    e, state = int(u[1] * m), int(u[2] * n)
    source, read, target = edges[e, SOURCE], edges[e, LETTER], edges[e, TARGET]
    if kind <= 3:  # Another letter.
        edges[e, LETTER] = letter
    elif kind <= 5:  # A state waits for a letter before it does what it did, or some of it.
        for i in range(m):
            if edges[i, SOURCE] == state and (kind == 4 or i != e):
                edges[i, SOURCE] = n
        m = put(edges, m, state, letter, n)
    elif kind == 6:  # One more edge, maybe to a new state.
        m = put(edges, m, state, letter, int(u[3] * (n + 1)))
    elif kind == 7:  # A detour and back: a parity, or a switch.
        m = put(edges, m, state, letter, n)
        m = put(edges, m, n, read if m > 1 and u[3] < 0.5 else letter, state)
    elif kind == 8:  # An alternative to an edge.
        m = put(edges, m, source, letter, target)
    elif kind == 9:  # A new step before or after an edge.
        put(edges, e, source, letter if u[3] < 0.5 else read, n)
        m = put(edges, m, n, read if u[3] < 0.5 else letter, target)
    elif kind == 10:  # Another end, or no edge at all.
        edges[e, SOURCE if u[3] < 0.4 else TARGET] = state if u[3] < 0.7 else source
    elif kind <= 12:  # Contract an edge.
        low, high = min(source, target), max(source, target)
        for i in range(m):
            for end in (SOURCE, TARGET):
                if edges[i, end] == high:
                    edges[i, end] = low
    elif kind == 13:  # An edge's letter does the same, or the reverse, elsewhere too.
        if u[3] < 0.3:
            m = put(edges, m, target, read if u[2] < 0.5 else letter, source)
        else:
            m = put(edges, m, state, read, target if u[3] < 0.7 else int((u[3] - 0.7) / 0.3 * n))
    else:  # Two edges in the other order: instead, or as well.
        for i in range(m):
            if edges[i, SOURCE] == target:
                if kind == 14:
                    edges[e, LETTER], edges[i, LETTER] = edges[i, LETTER], read
                else:
                    m = put(edges, m, source, edges[i, LETTER], n)
                    m = put(edges, m, n, read, edges[i, TARGET])
                break
    return m


@register_jitable
def trim(
    edges: Ints, m: int, trimmed: Ints, table: Ints, number: Ints, order: Ints
) -> tuple[int, int]:
    """Renumber the reachable edges into ``trimmed`` and ``table``. Count them and the states.

    Of two edges with the same source and letter, the later holds. ``table`` holds each
    transition's change of state, so all zeros are self-loops.
    """
    number[0], order[0], n, kept, state = 0, 0, 1, 0, 0
    while state < n:
        for i in range(m - 1, -1, -1):
            letter, target = edges[i, LETTER], edges[i, TARGET]
            if edges[i, SOURCE] == order[state] != target and table[state, letter] == 0:
                if number[target] < 0:
                    number[target], order[n] = n, target
                    n += 1
                table[state, letter] = number[target] - state
                kept = put(trimmed, kept, state, letter, number[target])
        state += 1
    for i in range(n):
        number[order[i]] = -1
    return kept, n


@register_jitable
def _errors(
    tree: Ints, costs: Ints, table: Ints, events: Ints, extra: Ints, merged: Ints,
    stack: Ints, totals: Ints, limit: int,
) -> tuple[int, int]:  # fmt: skip
    """The cost of the best outputs, unless it passes ``limit``, and the number of events run.

    ``totals[state, column]`` arrives with each label's own cost, then the least of those.
    """
    labels = costs.shape[1]
    state, until, depth, error = 0, len(tree), 0, 0
    i, j, count = 0, 0, 0
    while i < len(events) or j < len(extra):
        if j == len(extra) or (i < len(events) and events[i] <= extra[j]):
            node = events[i]
            i += 1
            if j < len(extra) and extra[j] == node:
                j += 1
        else:
            node = extra[j]
            j += 1
        merged[count] = node
        count += 1
        while node >= until:
            depth -= 1
            state, until = stack[depth, 0], stack[depth, 1]
        change = table[state, tree[node, SYMBOL]]
        if change != 0:
            if tree[node, END] < until:
                stack[depth, 0], stack[depth, 1] = state, until
                depth += 1
                until = tree[node, END]
            state += change
        row = tree[node, COST_ROW]
        if row >= 0:
            column, least = tree[node, COLUMN], 1 << 62
            for label in range(labels):
                totals[state, column, label] += costs[row, label]
                least = min(least, totals[state, column, label])
            error += least - totals[state, column, labels]
            totals[state, column, labels] = least
            if error > limit:
                break
    return error, count


@kernel(tuple_type(Tree), tuple_type(SizeCosts), i8[::1], tuple_type(Moves))
def anneal(
    sample: Tree, prices: SizeCosts, proposals: Ints, moves: Moves
) -> tuple[Ints, int, Ints, int, int]:
    """Try the moves, on letters drawn from ``proposals``. It returns as ``driver.Progress``."""
    tree, costs, by_letter, letter_starts, n_columns = sample
    edge_cost, state_cost, answer_cost, max_states = prices
    start, draws, slack, max_events = moves
    n_letters, labels = len(letter_starts) - 1, costs.shape[1]
    room = min(max_states * n_letters, len(start) + 2 * len(slack)) + 4
    current, best = np.zeros((room, 3), np.int32), np.zeros((room, 3), np.int32)
    trial, trimmed = np.zeros((room, 3), np.int32), np.zeros((room, 3), np.int32)
    table = np.zeros((max_states + 1, n_letters + 1), np.int32)
    totals = np.zeros((max_states + 1, n_columns, labels + 1), np.int64)
    number, order = np.full(max_states + 1, -1, np.int32), np.zeros(max_states + 1, np.int32)
    events, merged = np.empty(len(tree), np.int32), np.empty(len(tree), np.int32)
    stack, in_use = np.empty((len(tree), 2), np.int32), np.zeros(n_letters + 1, np.bool_)

    m, n, best_m, n_events, work = len(start), 1, 0, 0, 0
    copy(start, m, current)
    for i in range(m):
        in_use[start[i, LETTER]] = True
    for node in range(len(tree)):
        if tree[node, COST_ROW] >= 0 or in_use[tree[node, SYMBOL]]:
            events[n_events] = node
            n_events += 1
    cost = best_cost = 1 << 60
    move = -1
    while move < len(slack) and (work < max_events or move < 0):
        u = draws[move]
        letter = proposals[int(u[4] * len(proposals))]
        if m and u[5] < 0.2:
            letter = current[int(u[6] * m), LETTER]
        copy(current, m, trial)
        # The first pass only prices the start.
        changed = mutate(trial, m, n, letter, u) if move >= 0 else m
        kept, states = trim(trial, changed, trimmed, table, number, order)
        size = edge_cost * kept + state_cost * states
        limit = cost + int(slack[move]) - size
        work += kept * states
        if limit >= 0 and states <= max_states:
            for state in range(states):
                for column in range(n_columns):
                    for label in range(labels + 1):
                        totals[state, column, label] = answer_cost * (0 < label < labels)
            new = False
            for i in range(kept):
                new |= not in_use[trimmed[i, LETTER]]
            extra = by_letter[letter_starts[letter] : letter_starts[letter + new]]
            error, count = _errors(
                tree, costs, table, events[:n_events], extra, merged, stack, totals, limit
            )
            work += count + states * n_columns
            if error <= limit:
                for i in range(m):
                    in_use[current[i, LETTER]] = False
                current, trimmed = trimmed, current
                m, n, cost, n_events = kept, states, size + error, 0
                for i in range(m):
                    in_use[current[i, LETTER]] = True
                copy(current, m, trimmed)  # They are erased from the table below.
                for node in merged[:count]:
                    events[n_events] = node
                    n_events += tree[node, COST_ROW] >= 0 or in_use[tree[node, SYMBOL]]
                if cost < best_cost:
                    best_m, best_cost = m, cost
                    copy(current, m, best)
        for i in range(kept):
            table[trimmed[i, SOURCE], trimmed[i, LETTER]] = 0
        move += 1
    return best[:best_m], best_cost, current[:m], move, work
