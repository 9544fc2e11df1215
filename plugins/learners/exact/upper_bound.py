"""The smallest fitting automaton that the heuristics find, asked from the cheapest up."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from autrl_bench import UNKNOWN, Automaton, Fit, Sample

from ..edsm import edsm
from ..rpni import rpni
from ..work import Work

QUICK_SECONDS = 0.05
"""EDSM's first try. It ends sooner on most samples, and on wide alphabets it could take hours."""
ANNEALING_NODE_SECONDS = 1e-6
COMPRESSION = 4
"""An automaton this many times shorter than the labels does not fit them by chance."""
PROOF_SECONDS = 1.0
"""Little but the proof is then left. It gets the work over that ratio, and no less than this."""


class UpperBound:
    """``automaton`` fits every label, whatever the limits. ``keep`` gets each better one."""

    def __init__(self, sample: Sample, work: Work, keep: Callable[[Automaton], None]) -> None:
        self._sample, self._work, self._keep = sample, work, keep
        self._compresses = self._tightened = False
        self._take(self._turn(partial(rpni, sample, None), math.inf).automaton)
        self._merged = self._try(self._edsm, QUICK_SECONDS).limit != "work_limit"

    def tighten(self) -> None:
        """The dearer heuristics, for when the exact search turns out slow. They run once."""
        if not self._tightened and not self._compresses:
            self._try(self._anneal, ANNEALING_NODE_SECONDS * self._sample.n_nodes)
            if not self._merged and not self._compresses:
                self._try(self._edsm, math.inf)
        self._tightened = True

    def _edsm(self, work: Work) -> Fit:
        return edsm(self._sample, self.automaton.n_states, work)

    def _anneal(self, work: Work) -> Fit:
        from ..local_search import LocalSearchLearner  # Most fits end before they need it.

        limit, work.left = work.left, 0
        return LocalSearchLearner(
            max_states=self.automaton.n_states, work_limit=limit, objective="edges", error_cost=None
        ).learn(self._sample)

    def _turn(self, heuristic: Callable[[Work], Fit], seconds: float) -> Fit:
        """No heuristic gets more than half of the work that is left."""
        with self._work.turn(min(seconds, max(0, self._work.left) / 2)) as turn:
            return heuristic(turn)

    def _try(self, heuristic: Callable[[Work], Fit], seconds: float) -> Fit:
        fit, labels = self._turn(heuristic, seconds), self._sample.labels
        if fit.automaton.n_states < self.automaton.n_states:
            right = (self._sample.predict(fit.automaton) == labels) | (labels == UNKNOWN)
            if right.all():
                self._take(fit.automaton)
        return fit

    def _take(self, automaton: Automaton) -> None:
        self.automaton = automaton
        self._keep(automaton)
        ratio = _label_bits(self._sample) / _bits(automaton)
        if ratio >= COMPRESSION:
            self._compresses = True
            self._work.left = min(self._work.left, max(PROOF_SECONDS, self._work.left / ratio))


def _bits(automaton: Automaton) -> float:
    """The length of its whole table, or of its list of edges."""
    n, cells = automaton.n_states, automaton.transitions.size
    return n + min(cells * math.log2(n), automaton.n_edges * math.log2(max(1, cells * n)))


def _label_bits(sample: Sample) -> float:
    counts = np.bincount(sample.labels[sample.labels != UNKNOWN])
    counts = counts[counts > 0]
    return float(-(counts * np.log2(counts / counts.sum())).sum())
