"""The factors that predict rewards: an automaton, and a counter where that shortens the code."""

from collections.abc import Iterator

import numpy as np

from autrl_bench import Columns, Counter, EdgeList, Factors, Ints, Rows

from ..work import Work
from .automata import AutomatonSearch, Found
from .coding import Coding
from .counters import COUNTER_NATS, counter_nats, propose_counters
from .letters import Letters

PHASES = 6
"""The letters that are tried as the one that ends a first phase of counting."""


class RewardSearch:
    def __init__(self, rows: Rows, letters: Letters, columns: Columns, max_states: int) -> None:
        self._rows, self._letters, self._columns = rows, letters, columns
        self._max_states = max_states
        self._plain = Coding(rows.traces, columns, np.zeros(len(rows.of_step), int))
        self._search = AutomatonSearch(rows, letters, self._plain, max_states)
        paid = columns[(columns.kind == columns.REWARD) & (columns.outcome > 0)]
        self._paid = np.bincount(paid.step, minlength=len(rows.of_step)) > 0

    def best(
        self, old: Factors, work: Work, patience: int, counters: bool
    ) -> tuple[Found, Counter | None]:
        """The automaton's size includes the counter's."""
        options: list[tuple[Found, Counter | None]] = []
        if old.counter:
            options.append(self._with_counter(old.rewards, old.counter))
        # While a counter leaves nothing to chance, an automaton gets only a short try.
        counted = bool(options) and not options[0][0].noise
        alone = self._search.best(old.rewards, work, patience * (not counted))
        options.append((alone, None))
        if counters and alone.size + alone.noise > COUNTER_NATS + 2 * self._letters.nats.min():
            for automaton in self._phases(alone):
                options += [
                    self._with_counter(automaton, c) for c in self._counters(automaton, work)
                ]
                if work.left <= 0 or any(c and not found.noise for found, c in options):
                    break
        found, counter = min(options, key=lambda option: option[0].nats)
        if counter and found.noise and all(term.state is None for term in counter.terms):
            return self._beside(counter, found, work), counter
        return found, counter

    def _phases(self, alone: Found) -> Iterator[EdgeList]:
        """Automata by whose states a counter's letters might count."""
        yield EdgeList()
        if alone.noise and self._paid.sum() >= PHASES:
            if alone.automaton.edges:
                yield alone.automaton
            rows, names = self._rows, self._letters.names
            likely = np.flatnonzero(self._search.recall > 0.5)
            uses = [rows.holding(names[letter])[rows.of_step].sum() or np.inf for letter in likely]
            for letter in likely[np.argsort(uses, kind="stable")[:PHASES]]:
                yield EdgeList(((0, names[letter], 1),))

    def _counters(self, automaton: EdgeList, work: Work) -> list[Counter]:
        recall = self._search.recall
        likely = np.lexsort((self._letters.nats, -recall))[: (recall > 0.25).sum()]
        if len(likely) < 2 or self._paid.sum() < 2:
            return []
        states = self._states(Factors(automaton))
        return propose_counters(
            self._rows, self._letters, likely, self._plain, self._paid, states, work
        )

    def _with_counter(self, automaton: EdgeList, counter: Counter) -> tuple[Found, Counter]:
        signs, states = np.divmod(
            self._states(Factors(automaton, counter=counter)), automaton.n_states
        )
        coding = (
            Coding(self._rows.traces, self._columns, states) if automaton.edges else self._plain
        )
        size = self._letters.size(automaton) + counter_nats(counter, self._letters)
        return Found(automaton, size, *coding.nats(signs[coding.steps])), counter

    def _beside(self, counter: Counter, found: Found, work: Work) -> Found:
        """The automaton that predicts what the counter does not."""
        coding = Coding(self._rows.traces, self._columns, self._states(Factors(counter=counter)))
        search = AutomatonSearch(self._rows, self._letters, coding, self._max_states)
        best = search.best(found.automaton, work)
        return best._replace(size=best.size + counter_nats(counter, self._letters))

    def _states(self, factors: Factors) -> Ints:
        return factors.run(self._rows).step_state
