"""A memory as rules over propositions: facts that are true or false of a step."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from statistics import mode
from typing import Literal, NamedTuple

from autrl_bench.automata.automaton import Automaton
from autrl_bench.core.rows import PAID
from autrl_bench.export.sources import Learned, Step

EXAMPLES = 3


class Proposition(NamedTuple):
    """True of a step that has one of ``names``: as a letter that the factors read, as its last
    letter in the memory's alphabet, as its action, or as its move."""

    kind: Literal["event", "letter", "action", "move"]
    names: tuple[str, ...]


class Case(NamedTuple):
    """What is added to the state's number, what history pays, and what the step itself pays."""

    proposition: Proposition
    shift: int = 0
    payment: float = 0.0
    step_reward: float = 0.0


Rule = list[Case]
"""The first case that is true applies. The effects of a state's rules add up."""


def quoted(names: Iterable[str], between: str = " or ") -> str:
    return between.join(json.dumps(name, ensure_ascii=False) for name in names)


def automaton_rules(automaton: Automaton) -> list[list[Rule]]:
    """For each state, where each step has one letter."""
    rules: list[list[Rule]] = [[[]] for _ in range(automaton.n_states)]
    for state, letter, target, payment in automaton.edges():
        rules[state][0].append(Case(Proposition("letter", (letter,)), target - state, payment))
    return rules


class MemoryRules:
    """``of(state)`` is what ``Memory.follow`` does, less ``base`` on every step's reward."""

    def __init__(self, learned: Learned) -> None:
        self._memory, self._steps = learned.memory, learned.steps
        by_action = self._memory.step_rewards.by_action
        self._costs = {a.name: by_action.get(a.name, 0.0) for a in self._memory.vocabulary.actions}
        self.base = mode(self._costs.values())
        self._letter_of = {step.name: self._last_letter(step) for step in self._steps}

    def of(self, state: int) -> list[Rule]:
        memory = self._memory
        costs = {name: cost - self.base for name, cost in self._costs.items()}
        by_action = _by_amount("action", costs)
        if memory.automaton:
            edges = self._edges[state]
            moving = [case._replace(payment=0.0) for case in edges if case.shift]
            payments = {case.proposition.names[0]: case.payment for case in edges if case.payment}
            return [moving, self._rewards(payments), by_action]
        rules, unit = [], 1
        for each in memory.factors.automata:
            own = memory.factors.numbers[each][state]
            rules.append(
                [
                    Case(Proposition("event", (letter,)), (target - source) * unit)
                    for source, letter, target in reversed(each.edges)
                    if source == own
                ]
            )
            unit *= each.size
        payments = {name: paid[state] for name, paid in memory.paying().items() if paid[state]}
        return [*rules, self._rewards(payments), by_action]

    def true_of(self, step: Step, propositions: Sequence[Proposition]) -> list[Proposition]:
        has = {"letter": [self._letter_of[step.name]], "action": [step.action.name]}
        has["move"] = [step.name]
        has["event"] = [*self._memory.events.step(*step[:3]), *[PAID] * step.paid]
        return [p for p in propositions if any(name in p.names for name in has[p.kind])]

    def meaning(self, proposition: Proposition) -> str:
        memory, (kind, names) = self._memory, proposition
        if kind == "action":
            return f"the action is {quoted(names)}"
        if kind == "move":
            return f"the observation, action and next observation are {quoted(names)}"
        if (kind, names) == ("event", (PAID,)):
            return "the step's reward is above 0"
        alphabet = memory.events if kind == "event" else memory.alphabet
        text = f"the alphabet {alphabet.name} gives {quoted(names)}"
        if legend := alphabet.legend().get(names[0]):
            text += f", which is {quoted([legend])}"
        steps = dict.fromkeys(s.name for s in self._steps if self.true_of(s, [proposition]))
        if steps:
            text += f", as in the steps {quoted(list(steps)[:EXAMPLES], ', ')}"
            text += f" and {len(steps) - EXAMPLES:,} more" * (len(steps) > EXAMPLES)
        return text

    @cached_property
    def _edges(self) -> list[Rule]:
        return [rule for (rule,) in automaton_rules(self._memory.machine())]

    def _rewards(self, payments: dict[str, float]) -> Rule:
        """A move's own payment comes before its letter's, as the memory looks them up."""
        step_rewards = self._memory.step_rewards
        extra = {letter: amount for letter, amount in step_rewards.by_letter.items() if amount}
        moves = [
            Case(Proposition("move", (name,)), 0, paid, extra.get(self._letter_of[name], 0.0))
            for name, paid in payments.items()
            if name in self._letter_of
        ]
        letters = [
            Case(Proposition("letter", (name,)), 0, payments.get(name, 0.0), extra.get(name, 0.0))
            for name in payments | extra
            if name not in self._letter_of
        ]
        return [*moves, *letters, *_by_amount("move", step_rewards.by_move)]

    def _last_letter(self, step: Step) -> str:
        return self._memory.alphabet.step(*step[:3])[-1]


def _by_amount(kind: Literal["action", "move"], amounts: dict[str, float]) -> Rule:
    """Those that pay the same share a proposition."""
    names = defaultdict(list)
    for name, amount in amounts.items():
        if amount:
            names[amount].append(name)
    return [Case(Proposition(kind, tuple(names[each])), step_reward=each) for each in names]
