"""Annealing over full transition tables, for files: a start for ``local_search`` to refine.

Counting wrong labels gives no slope while every state has the same majority, as happens with a
rare class or a dense target. The entropy of the labels in each state does give one.
"""

from contextlib import suppress
from itertools import count

import numpy as np
from numba import f8, i4, i8

from autrl_bench import Floats, Ints, const, kernel

from ..problem import Candidate, Problem
from ..work import OutOfWork, Work

NODE_SECONDS = 1e-9
SLICE_NODES = 5 * 10**7
PATIENCE = 3
"""Rounds over all sizes without a gain before the search ends."""
EDGE_PENALTY = 2.0
"""The entropy that an edge must remove, in nats."""


def best_table(problem: Problem, best: Candidate, work: Work) -> Candidate:
    """``best``, or a cheaper candidate, for at most half of the work that is left."""
    work.left /= 2
    share = Work(work.left)
    best = _rounds(problem, best, share)
    work.left += share.left
    return best


def _rounds(problem: Problem, best: Candidate, work: Work) -> Candidate:
    """Each round cools a table of each size, for longer than the last."""
    sample, rng, last_gain = problem.sample, np.random.default_rng(0), 0
    with suppress(OutOfWork):
        for number in count():
            size = 2
            while size <= min(problem.max_states, 2 * len(best.transitions) + 6):
                table = np.repeat(np.arange(size, dtype=np.int32)[:, None], len(sample.alphabet), 1)
                if not problem.by_edges:
                    table[:] = rng.integers(size, size=table.shape)
                try:
                    _cool(problem, table, (20 + 20 * number) * size * table.size, rng, work)
                finally:
                    if (found := problem.candidate(table)).beats(best):
                        best, last_gain = found, number
                size += 1 + size // 8
            if number - last_gain >= PATIENCE:
                break
    return best


def _cool(problem: Problem, table: Ints, moves: int, rng: np.random.Generator, work: Work) -> None:
    sample = problem.sample
    weights = sample.weights[problem.nodes].astype(float)
    hottest = 1 + weights.sum() ** 0.5 * rng.uniform(0.02, 0.3)
    done = 0
    while done < moves:
        affordable = min(SLICE_NODES, work.left / NODE_SECONDS) / sample.n_nodes
        batch = min(moves - done, max(1, int(affordable)), 10**5)
        temperatures = hottest * (0.5 / hottest) ** ((done + np.arange(batch)) / moves)
        changes = rng.integers((len(table), table.shape[1], len(table)), size=(batch, 3))
        _anneal_table(
            sample.parent, sample.symbol, problem.nodes, weights, table, changes,
            temperatures * rng.standard_exponential(batch), EDGE_PENALTY * problem.by_edges,
        )  # fmt: skip
        done += batch
        work.spend(batch * (sample.n_nodes + 50 * len(table)) * NODE_SECONDS)


@kernel(const(i4[:]), const(i4[:]), i8[::1], f8[:, ::1], i4[:, ::1], i8[:, ::1], f8[::1], f8)
def _anneal_table(
    parent: Ints, symbol: Ints, nodes: Ints, weights: Floats,
    table: Ints, changes: Ints, slack: Floats, edge_penalty: float,
) -> None:  # fmt: skip
    """Make each change (source, symbol, target) that adds no more entropy than its slack."""
    states = np.zeros(len(parent), np.uint32)
    totals = np.empty((len(table), weights.shape[1]))
    entropy = np.inf
    # The first pass only prices the start.
    for move in range(-1, len(slack)):
        source, read = changes[move, 0], changes[move, 1]
        old = table[source, read]
        new = changes[move, 2] if move >= 0 else old
        if new == old and move >= 0:
            continue
        table[source, read] = new
        for node in range(1, len(parent)):
            states[node] = table[states[np.uint32(parent[node])], np.uint32(symbol[node])]
        totals.fill(0)
        for label in range(weights.shape[1]):
            for row in range(len(nodes)):
                totals[states[np.uint64(nodes[row])], label] += weights[row, label]
        trial = 0.0
        for state in range(len(table)):
            whole = 0.0
            for part in totals[state]:
                whole += part
                trial -= part * np.log(part + 1e-12)
            trial += whole * np.log(whole + 1e-12)
        edges = int(new != source) - int(old != source)
        if trial + edge_penalty * edges <= entropy + slack[move]:
            entropy = trial
        else:
            table[source, read] = old
