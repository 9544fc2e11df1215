"""The solver's search of one class of automata: sizes from the smallest up, and words lazily.

Solve on a few words, check the answer against all, add the wrong ones that cost most for their
length, repeat. When no automaton of a size is cheap enough on the few, none is on them all.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..problem import TIE, Candidate, Problem
from ..work import OutOfWork, Work
from .encoding import Backend, Encoding, Term
from .projection import Projection

SCALE = 1000
"""Solvers take whole numbers: an edge is this many. Costs are rounded down, so proofs hold."""
STEP_SECONDS = 3e-4
CHECK_SECONDS = 2e-8
"""The work of checking a solution at one node."""


@dataclass
class Subproblem:
    """The automata of one shape that read only the letters of ``words``.

    With ``strict``, only those that make no error worth an edge or more.
    """

    problem: Problem
    words: Projection
    shape: type[Encoding]
    strict: bool
    new_backend: Callable[[], Backend]
    batch: int

    def __post_init__(self) -> None:
        self.spent = 0.0
        self._rows: list[int] = []
        self._start(2)

    def exhausted(self, best: Candidate) -> bool:
        """Whether it is proved that none of these automata beats ``best``."""
        least = self._n_states - self.problem.by_edges + self.words.floor
        return self._n_states > self.problem.max_states or best.cost - least <= TIE

    def step(self, best: Candidate, seconds: float, work: Work) -> Candidate:
        """Call the solver once, for at most ``seconds``. Returns ``best`` or a better one."""
        budget = best.cost - self._size - self.words.offset - TIE
        encoding = self._encoded(budget, work)
        bound = math.ceil(SCALE * budget) - 1
        try:
            with work.turn(seconds) as turn:
                true = encoding.backend.within(self._terms, bound, turn)
        except OutOfWork:
            return best
        if true is None:
            self._start(self._n_states + 1)
            return best

        transitions, outputs = encoding.decode(true)
        found = self.problem.candidate(transitions)
        work.left -= STEP_SECONDS + CHECK_SECONDS * self.problem.sample.n_nodes
        errors = self.words.errors(transitions, outputs)
        errors[self._rows] = 0
        wrong = np.flatnonzero(errors)
        worth = errors[wrong] / (1 + self.words.lengths[wrong])
        wrong = wrong[np.argsort(-worth, kind="stable")]
        self._rows += wrong[: max(self.batch, len(self._rows) // 8)].tolist()
        if found.beats(best):
            return found
        if len(wrong) == 0:
            # Only rounding let it under the bound. Whatever pays for all the same is no cheaper.
            encoding.backend.add([[-literal for literal in self._paid if true(literal)]])
        return best

    def _start(self, n_states: int) -> None:
        """Go on to the automata with ``n_states - 1`` edges, or with that many states.

        All smaller ones are ruled out. At the cap on states, edges are priced instead of counted.
        """
        self._n_states, self._size = n_states, n_states - self.problem.by_edges
        if self.problem.by_edges and n_states == self.problem.max_states:
            self._size = 0
        self._encoding: Encoding | None = None
        self._terms: list[Term] = []
        self._paid: list[int] = []
        self._n_encoded = 0

    def _encoded(self, budget: float, work: Work) -> Encoding:
        """The encoding, with the rows that have been added since the last call."""
        problem, words = self.problem, self.words
        if self._encoding is None:
            self._encoding = self.shape(self.new_backend(), self._n_states, problem)
        encoding, backend = self._encoding, self._encoding.backend
        n_moves, n_answers = len(encoding.moves), len(encoding.answers)
        priced = []
        for row in self._rows[self._n_encoded :]:
            says = encoding.says(words.word(row), int(words.columns[row]), work)
            for literal, cost in zip(says, words.costs[row].tolist(), strict=True):
                if cost >= (min(1, budget) if self.strict else budget):
                    backend.add([[-literal]])
                elif cost:
                    priced.append((literal, cost))
        self._n_encoded = len(self._rows)
        if problem.answer_cost:
            priced += [(literal, 1) for literal in encoding.answers[n_answers:]]
        if self._size == 0:
            priced += [(literal, 1) for literal in encoding.moves[n_moves:]]
        elif problem.by_edges and len(encoding.moves) > n_moves:
            backend.at_most(encoding.moves, self._size, work)
        self._paid += [literal for literal, _ in priced]
        # The factor keeps a product such as 1000 * 0.57 from falling just short of a whole number.
        terms = [(literal, int(SCALE * cost * (1 + 1e-14))) for literal, cost in priced]
        self._terms += [term for term in terms if term[1]]
        return encoding
