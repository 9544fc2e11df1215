"""The automaton that makes a coding shortest, by restarts of simulated annealing."""

from contextlib import suppress

import numpy as np

from autrl_bench import EdgeList, Ints, Rows

from ..annealing.driver import Annealer, Moves, Progress, Schedule
from ..work import OutOfWork, Work
from .coding import Coding
from .letters import BACK_NATS, KNOWN_LETTER_NATS, Letters
from .moves import SearchSpace, anneal
from .timeline import ROW, Timeline

MOVE_EVENTS = 200
"""What a move costs besides its events."""
TEMPERATURES = (2.0, 3.0, 6.0, 12.0, 4.0, 2.0, 24.0, 8.0)
"""The nats at which successive restarts begin to cool. All end at 1."""
SIGNAL_NATS = 60.0
"""Outcomes that take fewer nats give no slope, and some restarts scale a larger gain down to it."""
PATIENCE_DETERMINISTIC, PATIENCE_NEAR_MISS, PATIENCE_NOISY = 3, 8, 2
"""Restarts without a gain before the search ends: if no noise is left, and as many again for each
new edge; if some automaton would have won with edges at half the price; and otherwise."""
PATIENCE_STEPS = 5000
"""After a near miss, the search gets those restarts once more for each this many steps."""
MOVES, MOVES_PER_LETTER = 60, 2
"""In the first restart, for each edge and two more. Later restarts are longer."""


class AutomatonSearch(Annealer):
    """The terms of its cost are the nats of size, outcomes and noise."""

    draws_per_move, move_seconds, event_seconds = 9, 0.0, 3e-9

    def __init__(
        self, rows: Rows, letters: Letters, coding: Coding, max_states: int, edge_scale: float = 1.0
    ) -> None:
        timeline = Timeline(rows, letters, coding)
        self._letters, self._coding, self._places = letters, coding, timeline.places
        self._steps, self.recall = len(rows.of_step), timeline.recall()
        self.rng = np.random.default_rng(self._steps)
        # Letters are proposed by their nats and their work, and mostly those with a high recall.
        uses = np.diff(self._places.letter_starts)
        prior = np.exp(-letters.nats) * (uses > 0) / (1 + uses / (len(coding.steps) + MOVE_EVENTS))
        informed = prior * (self.recall**3 + 1e-9)
        chances = 0.25 * prior / prior.sum() + 0.75 * informed / informed.sum()
        self._effective_letters = 1 / float((chances**2).sum())
        proposals = self.rng.choice(len(letters), 4 * len(letters) + 200, p=chances)
        nats = edge_scale * letters.nats, edge_scale * KNOWN_LETTER_NATS, edge_scale * BACK_NATS
        self._space = SearchSpace(int(max_states), proposals, letters.same_kind, *nats)

    def best(self, hint: EdgeList, work: Work, patience: int = 0) -> EdgeList:
        """``patience`` is the least while few outcomes are left to chance, which give no slope."""
        self.edges, self.cost = np.zeros((0, 3), np.int32), np.array([0.0, *self._coding.null_nats])
        self._at_half_price = np.inf
        with suppress(OutOfWork):
            if 1 < hint.n_states <= self._space.max_states:
                edges = [(q, self._letters.number.get(w, 0), to) for q, w, to in hint.edges]
                self._offer(np.array(edges, np.int32), work)
            for since_gain in self.restarts(work):
                if since_gain >= self._patience(hint, patience):
                    break
            self._generalise(work)
        names = self._letters.names
        named = [(q, names[letter], to) for q, letter, to in self.edges.tolist()]
        return EdgeList(tuple(named))

    def prepare(self, restart: int) -> Schedule:
        _, outcomes, noise = self.cost
        gain = self._coding.null_nats[0] - outcomes
        # Small gains would fill the automaton before the large ones had been found.
        weight = (SIGNAL_NATS / max(gain, SIGNAL_NATS)) ** (0.5, 1.0, 0.0)[restart % 3]
        by_surrogate = not noise or (outcomes < SIGNAL_NATS and restart % 4 < 3)
        self._outcome_weight = 0.0 if by_surrogate else weight
        moves = MOVES + MOVES_PER_LETTER * self._effective_letters
        return Schedule(TEMPERATURES[restart % len(TEMPERATURES)], 1.0, moves, 3 if noise else 8)

    def try_moves(self, moves: Moves) -> Progress:
        best, nats, last, tried, events = anneal(
            self._places, self._space, self._coding.code, self._outcome_weight, moves
        )
        self._at_half_price = min(self._at_half_price, nats[3])
        return best, nats[:3], last, tried, events

    def _offer(self, edges: Ints, work: Work) -> None:
        """Keep these edges, or one move from them, if that is the best so far."""
        self._outcome_weight = 1.0
        self.cool(edges, np.zeros(1), work)

    def _generalise(self, work: Work) -> None:
        """In each letter's place, try the cheaper ones that come whenever it does."""
        of_row, nats = self._letters.of_row, self._letters.nats
        seen = np.bincount(self._places.table[:, ROW], minlength=len(of_row)) > 0
        for letter in np.unique(self.edges[:, 1]).tolist():
            holders = of_row[seen & (of_row == letter).any(axis=1)]
            together = np.bincount(holders[holders >= 0], minlength=len(nats)) == len(holders)
            for other in np.flatnonzero(together & (nats < nats[letter])).tolist():
                edges = self.edges.copy()
                edges[edges[:, 1] == letter, 1] = other
                self._offer(edges, work)

    def _patience(self, hint: EdgeList, least: int) -> int:
        size, outcomes, noise = self.cost
        if not noise:
            new_edges = max(0, len(self.edges) - max(2, len(hint.edges)))
            return PATIENCE_DETERMINISTIC * (1 + new_edges)
        restarts = PATIENCE_NOISY
        if self._at_half_price < size / 2 + outcomes + noise - 1e-6:
            restarts = round(PATIENCE_NEAR_MISS * (1 + self._steps / PATIENCE_STEPS))
        return max(restarts, least * (outcomes < SIGNAL_NATS))
