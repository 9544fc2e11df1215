"""One greedy loop that adds, replaces or drops a factor, whichever shortens the code."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import prod
from typing import NamedTuple

from autrl_bench import Columns, Factor, Factors, MemoryKind, Rows, Search, UserError

from ..work import Work
from .automata import AutomatonSearch
from .coding import Coding
from .letters import Letters

Candidate = tuple[Factor, ...]


class Choice(NamedTuple):
    """With the nats of the factors, of the outcomes given them, and of leaving some to chance."""

    factors: Candidate
    size: float
    outcomes: float
    noise: float

    @property
    def nats(self) -> float:
        return self.size + self.outcomes + self.noise


@dataclass(kw_only=True)
class Selection(Search):
    """The factors that predict ``columns`` beside the ``fixed`` ones, starting from ``old``."""

    rows: Rows
    columns: Columns
    letters: Letters
    fixed: Factors
    old: Candidate
    most_states: int
    """Of a candidate's factors together."""
    max_states: int
    """Of one automaton."""
    work: Work

    choices: dict[Candidate, Choice] = field(default_factory=dict, init=False)
    """All that have been tried, in order."""
    largest: int = field(default=1, init=False)
    """The most values that a factor shows which was proposed on its own."""
    _codings: dict[Candidate, Coding] = field(default_factory=dict, init=False)
    _annealers: dict[Candidate, AutomatonSearch] = field(default_factory=dict, init=False)

    def shortest(self, kinds: Sequence[MemoryKind]) -> Choice:
        self._kinds = {kind.factor: kind for kind in kinds}
        # A search for an automaton starts from the old one, and may spell it better.
        if Factors(self.old).others:
            self._try(self.old)
        for kind in kinds:
            for proposal in kind.propose(self):
                for candidate in (
                    [proposal] if isinstance(proposal, tuple) else self._joined(proposal)
                ):
                    self._try(candidate)
        if len(factors := self.best.factors) > 2:
            for dropped in factors:
                self._try(tuple(each for each in factors if each != dropped))
        return self.best._replace(factors=Factors(self.best.factors).all)

    @property
    def best(self) -> Choice:
        return min(self.choices.values(), key=lambda choice: choice.nats)

    def room(self, others: Candidate) -> int:
        """The most states of an automaton beside these factors."""
        return min(self.max_states, self.most_states // prod(each.size for each in others))

    def coding(self, others: Candidate) -> Coding:
        """For one more factor beside these."""
        if others not in self._codings:
            states = replace(self.fixed, outcomes=others).run(self.rows)[1]
            self._codings[others] = Coding(self.rows.traces, self.columns, states)
        return self._codings[others]

    def annealer(self, others: Candidate) -> AutomatonSearch:
        """For an automaton beside these factors."""
        if others not in self._annealers:
            arguments = self.rows, self.letters, self.coding(others), self.room(others)
            self._annealers[others] = AutomatonSearch(*arguments)
        return self._annealers[others]

    def _joined(self, factor: Factor) -> list[Candidate]:
        """Alone, added to the best or the old list, and in the place of its own kind there."""
        self.largest = max(self.largest, factor.size)
        lists = [(), self.best.factors if self.choices else (), self.old]
        lists += [tuple(f for f in each if type(f) is not type(factor)) for each in lists]
        return [(*each, factor) for each in dict.fromkeys(lists) if factor not in each]

    def _try(self, factors: Candidate) -> None:
        size = sum(self._nats(each) for each in factors)
        whole = all(needed in factors for each in factors for needed in each.needs)
        if factors in self.choices or not whole or prod(f.size for f in factors) > self.most_states:
            return
        coding = self.coding(factors[:-1])
        rest = (
            coding.nats(factors[-1].run(self.rows)[1][coding.steps])
            if factors
            else coding.null_nats
        )
        self.choices[factors] = Choice(factors, size, *rest)

    def _nats(self, factor: Factor) -> float:
        if type(factor) not in self._kinds or not factor.sizes:
            raise UserError(
                f"a kind of memory proposed {factor!r}. It must be of the kind's own class of"
                " factor, and show whole numbers"
            )
        return self._kinds[type(factor)].nats(factor, self)
