"""The kinds of memory that ``mdl`` always has: automata and counters."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from autrl_bench import Counter, EdgeList, Factors, MemoryKind

from .counters import COUNTER_NATS, counter_nats, propose_counters
from .selection import Candidate, Selection

PHASES = 6
"""The letters that are tried as the one that ends a first phase of counting."""


def automaton_of(factors: Candidate) -> EdgeList:
    return next(iter(Factors(factors).automata), EdgeList())


def _listed(automaton: EdgeList) -> Candidate:
    return (automaton,) if automaton.edges else ()


@dataclass
class Automata(MemoryKind):
    """An automaton alone, by annealing from the old one."""

    patience: int = 0

    factor = EdgeList

    def propose(self, search: Selection) -> Iterator[Candidate]:
        # While other factors leave nothing to chance, an automaton gets only a short try.
        patience = self.patience * all(choice.noise for choice in search.choices.values())
        found = search.annealer(()).best(automaton_of(search.old), search.work, patience)
        yield _listed(found)

    def nats(self, factor: EdgeList, search: Selection) -> float:
        return search.letters.size(factor)


class AutomataBeside(Automata):
    """The automaton that predicts what the best list's other factors do not."""

    def propose(self, search: Selection) -> Iterator[Candidate]:
        best = search.best
        others = Factors(best.factors).others
        if others and best.noise and not any(each.needs for each in others):
            found = search.annealer(others).best(automaton_of(best.factors), search.work)
            yield *others, *_listed(found)


class Counters(MemoryKind):
    """A counter that is 0 at every payment. It comes after the search for an automaton alone."""

    factor = Counter

    def propose(self, search: Selection) -> Iterator[Candidate]:
        rows, letters, columns, choices = (
            search.rows,
            search.letters,
            search.columns,
            search.choices,
        )
        alone = next(c for c in choices.values() if not Factors(c.factors).others)
        payments = columns[(columns.kind == columns.REWARD) & (columns.outcome > 0)]
        paid = np.bincount(payments.step, minlength=len(rows.of_step)) > 0
        recall = search.annealer(()).recall
        likely = np.lexsort((letters.nats, -recall))[: (recall > 0.25).sum()]
        too_dear = alone.size + alone.noise <= COUNTER_NATS + 2 * letters.nats.min()
        if too_dear or len(likely) < 2 or paid.sum() < 2:
            return
        options = [EdgeList()]
        if alone.noise and paid.sum() >= PHASES:
            options += [*Factors(alone.factors).automata, *self._two_phases(search)]
        for phases in options:
            states, coding = phases.run(rows)[1], search.coding(())
            for counter in propose_counters(
                rows, letters, likely, coding, paid, states, search.work
            ):
                by_phase = any(term.state is not None for term in counter.terms)
                yield *_listed(phases), replace(counter, phases=phases) if by_phase else counter
            explained = any(Factors(c.factors).others and not c.noise for c in choices.values())
            if explained or search.work.left <= 0:
                return

    def nats(self, factor: Counter, search: Selection) -> float:
        return counter_nats(factor, search.letters)

    @staticmethod
    def _two_phases(search: Selection) -> list[EdgeList]:
        """Automata that switch once, on the rarest letters that come before most payments."""
        rows, names = search.rows, search.letters.names
        likely = np.flatnonzero(search.annealer(()).recall > 0.5)
        uses = [rows.holding(names[letter])[rows.of_step].sum() or np.inf for letter in likely]
        rarest = likely[np.argsort(uses, kind="stable")[:PHASES]]
        return [EdgeList(((0, names[letter], 1),)) for letter in rarest]
