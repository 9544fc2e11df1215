"""An anytime, noise-tolerant learner: restarts of simulated annealing."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from autrl_bench import Fit, Floats, Ints, Learner, Sample

from .annealing.driver import Annealer, Moves, Progress, Schedule
from .annealing.edges import COLUMN, COST_ROW, END, SYMBOL, SizeCosts, Tree, anneal, preorder
from .annealing.tables import best_table
from .problem import FORBIDDEN, Candidate, Problem
from .work import OutOfWork, Work

UNIT = 20
"""Annealing counts in whole units, of which an edge or a state costs this many."""
MAX_STATES = 256
TEMPERATURES = (0.3, 0.5, 1.0, 2.0, 0.6, 0.3, 4.0, 8.0)
"""Where successive restarts begin to cool, in errors."""
PATIENCE = 8
"""Restarts without a gain before the search ends; many more while errors remain."""


@dataclass(kw_only=True)
class LocalSearchLearner(Learner):
    tolerant = True

    def learn(self, sample: Sample) -> Fit:
        problem, work = Problem(sample, self), Work(self.work_limit)
        best = search(problem, work)
        return problem.fit(best, proved=False, out_of_work=work.left <= 0)


def search(problem: Problem, work: Work) -> Candidate:
    """The best candidate found, starting from the sample's hint."""
    best = problem.adopt(problem.sample.hint)
    if len(problem.letters) == 0 or len(best.transitions) > MAX_STATES:
        return best
    if not problem.asks:
        best = best_table(problem, best, work)
    annealer = _SampleAnnealer(problem, best)
    with suppress(OutOfWork):
        for since_gain in annealer.restarts(work):
            if not since_gain and (found := annealer.candidate()).beats(best):
                best = found
            if since_gain >= PATIENCE * (1 if best.cost == best.size else 8):
                break
    found = annealer.candidate()
    return found if found.beats(best) else best


class _SampleAnnealer(Annealer):
    draws_per_move, move_seconds, event_seconds = 7, 3e-7, 4e-9

    def __init__(self, problem: Problem, start: Candidate) -> None:
        sample, self._problem = problem.sample, problem
        position, sizes = preorder(sample.parent)
        n_letters = len(sample.alphabet)
        nodes = np.full((sample.n_nodes, 4), -1, np.int32)
        nodes[position, SYMBOL] = np.where(sample.symbol < 0, n_letters, sample.symbol)
        nodes[position, END] = position + sizes
        nodes[position[problem.nodes], COST_ROW] = np.arange(len(problem.nodes))
        nodes[position[problem.nodes], COLUMN] = problem.columns
        # Forbidden errors get a price that outweighs size, yet lets the search climb.
        self._error = UNIT * 4 if problem.hard else UNIT
        units = UNIT * np.where(problem.costs >= FORBIDDEN, 64, problem.costs)
        costs = np.maximum(units > 0, np.rint(units)).astype(np.int64)
        by_letter = np.argsort(nodes[:, SYMBOL], kind="stable").astype(np.int32)
        letter_starts = np.searchsorted(nodes[by_letter, SYMBOL], np.arange(n_letters + 1))
        self._tree = Tree(nodes, costs, by_letter, letter_starts, problem.n_columns)
        prices = (UNIT, 0, UNIT * problem.answer_cost) if problem.by_edges else (0, UNIT, 0)
        self._prices = SizeCosts(*prices, int(min(problem.max_states, MAX_STATES)))

        # Moves propose all letters, but mostly those that many positive words hold.
        self.rng, letters = np.random.default_rng(sample.n_nodes), problem.letters
        positive = np.sort(position[problem.nodes[problem.costs[:, 0] > 0]])
        weights = _recall(self._tree, positive)[letters] ** 3 + 1e-9
        self._effective_letters = float(weights.sum() / weights.max())
        drawn = self.rng.choice(letters, 3 * len(letters), p=weights / weights.sum())
        self._proposals = np.append(letters, drawn)

        leaving = start.transitions != np.arange(len(start.transitions))[:, None]
        edges = np.column_stack([np.argwhere(leaving), start.transitions[leaving]])
        self.edges, self.cost = edges.astype(np.int32, order="C"), np.array([2.0**60])

    def prepare(self, restart: int) -> Schedule:
        hottest = self._error * TEMPERATURES[restart % len(TEMPERATURES)]
        return Schedule(hottest, UNIT * 0.2, 40 + 4 * self._effective_letters, 8)

    def try_moves(self, moves: Moves) -> Progress:
        best, cost, last, tried, events = anneal(self._tree, self._prices, self._proposals, moves)
        return best, np.array([cost]), last, tried, events

    def candidate(self) -> Candidate:
        sources, letters, targets = self.edges.T
        states = np.arange(targets.max(initial=0) + 1)
        transitions = np.repeat(states[:, None], len(self._problem.sample.alphabet), axis=1)
        transitions[sources, letters] = targets
        return self._problem.candidate(transitions)


def _recall(tree: Tree, positive: Ints) -> Floats:
    """For each letter, the share of the words of these nodes, which are sorted, that hold it."""
    nodes = tree.by_letter
    symbols, ends = tree.nodes[nodes, SYMBOL], tree.nodes[nodes, END]
    offset = symbols.astype(np.int64) * len(nodes)
    first = offset + nodes >= np.append(0, np.maximum.accumulate(offset + ends)[:-1])
    below = np.searchsorted(positive, ends) - np.searchsorted(positive, nodes)
    return np.bincount(symbols, below * first, len(tree.letter_starts)) / max(1, len(positive))
