"""A memory made of factors, with a table of what each letter pays in each of its states."""

from collections.abc import Hashable
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from autrl_bench.automata.automaton import Automaton
from autrl_bench.core.alphabet import Alphabet, Named, checked_letters
from autrl_bench.core.experience import Experience
from autrl_bench.core.factors import PAID, Factors, Rows
from autrl_bench.core.labelling import Labelled
from autrl_bench.core.memory import Memory, StepRewards
from autrl_bench.core.projection import Projected, Projection
from autrl_bench.core.relabelling import Relabelling
from autrl_bench.core.trace_encoder import Encoders
from autrl_bench.core.traces import Traces, move_name
from autrl_bench.core.vocabulary import Vocabulary
from autrl_bench.utils.arrays import Floats, Ints


class Payments(NamedTuple):
    """By state: the likeliest payment, the mean one, and the group of states that share them."""

    likeliest: list[float]
    mean: list[float]
    group: list[int]


@dataclass(frozen=True, eq=False)
class FactoredMemory(Memory):
    """The factors read the letters of ``events``. Rewards go by those of ``alphabet``.

    ``payments`` has an entry for each letter whose reward depends on history. If its moves
    pay differently, that entry pays nothing, and each move has one under its name. Moves are
    named as ``projection`` shows them, which both alphabets apply too.
    """

    vocabulary: Vocabulary
    alphabet: Alphabet
    events: Alphabet
    factors: Factors = field(default_factory=Factors)
    payments: dict[str, Payments] = field(default_factory=dict)
    step_rewards: StepRewards = field(default_factory=StepRewards)
    goal: bool = False
    projection: Projection = field(default_factory=Projection)
    _cache: dict[tuple[int, str, int, str, bool], tuple[int, float]] = field(
        default_factory=dict, init=False
    )

    @property
    def n_states(self) -> int:
        return self.factors.n_states

    def __post_init__(self) -> None:
        object.__setattr__(self, "counts", self.factors.counter is not None)

    def start(self, observation: Any) -> int:
        letters = self.events.start(self.vocabulary.observation(observation))
        return self.factors.start(checked_letters(self.events, "start", letters))

    def step_named(
        self, state: int, source: Named, action: int, target: Named, reward: float = 0.0
    ) -> tuple[int, float]:
        key = (state, source.name, action, target.name, reward > 0)
        result = self._cache.get(key)
        if result is None:
            move = self.projection(source), self.vocabulary.actions[action], self.projection(target)
            letter = checked_letters(self.alphabet, "step", self.alphabet.step(*move))[-1]
            predicted = self.step_rewards.expected(*move, letter)
            if letter in self.payments:
                paid = self.payments.get(move_name(*(m.name for m in move)), self.payments[letter])
                predicted += paid.likeliest[state % self.n_states]
            if self.n_states > 1:
                letters = (*self.events.step(*move), *[PAID] * (reward > 0))
                state = self.factors.step(state, letters)
            result = self._cache[key] = state, predicted
        return result

    def forget(self) -> None:
        super().forget()
        self.events.forget()
        self.projection.forget()

    def relabel(self, encoders: Encoders) -> Relabelling:
        traces = encoders(self.alphabet).traces()
        payment, cell = self._payment_tables(traces, encoders(self.alphabet).experience)
        if self.n_states == 1:
            starts, steps = (
                np.zeros(len(a), np.int32) for a in (traces.start_symbols, traces.move)
            )
            return Relabelling(
                starts, steps, [(np.zeros(cell.shape, np.int32), 1.0)], payment, cell
            )
        rows = Rows(encoders(self.events))
        tables = self.factors.run(rows)
        by_zero = [(tables.following, 1 - tables.zero_chance)]
        by_zero += [(tables.at_zero, tables.zero_chance)] * bool(self.factors.counter)
        unpaid, paid = slice(rows.n_starts, -rows.n_moves), slice(-rows.n_moves, None)
        by_payment: list[tuple[slice, Floats | float]] = [(unpaid, 1.0)]
        if not np.array_equal(tables.following[unpaid], tables.following[paid]):
            chance = self._paid_chance(traces, tables.step_state)
            by_payment = [(unpaid, 1 - chance), (paid, chance)]
        branches = [(table[part], p * q) for (table, p), (part, q) in product(by_zero, by_payment)]
        return Relabelling(tables.start_state, tables.step_state, branches, payment, cell)

    def _payment_tables(self, traces: Traces, experience: Experience) -> tuple[Floats, Ints]:
        numbers = {name: number for number, name in enumerate(self.payments, 1)}
        entry = np.array([numbers.get(w, 0) for w in traces.letters], int)[
            traces.move_symbols[:, -1]
        ]
        if len(numbers) > len(np.unique(entry[entry > 0])):
            names = [self.projection(named).name for named in experience.observations]
            traces = replace(traces, observation_names=names)
            for move in np.flatnonzero(entry).tolist():
                entry[move] = numbers.get(traces.move_name(move), entry[move])
        nothing = [0] * self.n_states
        mean = np.array([nothing, *(each.mean for each in self.payments.values())], float)
        group = np.array([nothing, *(each.group for each in self.payments.values())])
        return mean[entry], entry[:, None] * self.n_states + group[entry]

    def _paid_chance(self, traces: Traces, step_state: Ints) -> Floats:
        visits, paid = np.zeros((2, len(traces.source), self.n_states))
        np.add.at(visits, (traces.move, step_state), 1)
        np.add.at(paid, (traces.move, step_state), traces.reward > 0)
        pooled = paid.sum(axis=1, keepdims=True) / visits.sum(axis=1, keepdims=True)
        return np.where(visits > 0, paid / np.maximum(visits, 1), pooled)

    def parts(self) -> list[Ints]:
        return self.factors.digits()

    def meaning(self) -> Hashable:
        paying = ((name, *np.sign(each.likeliest)) for name, each in self.payments.items())
        paid = frozenset(entry for entry in paying if any(entry[1:]))
        return self.factors, paid, self.projection.dropped

    @property
    def classes(self) -> dict[str, str]:
        inner = self.alphabet.inner if isinstance(self.alphabet, Projected) else self.alphabet
        return dict(inner.labels) if isinstance(inner, Labelled) else {}

    def machine(self) -> Automaton:
        return self._machine

    def published(self) -> Automaton:
        machine = self._machine.trimmed()
        return machine.as_goal() if self.goal else machine

    @cached_property
    def _machine(self) -> Automaton:
        """Each letter is shown as if it came alone."""
        finite = Factors(self.factors.rewards, self.factors.outcomes)
        paying = self.paying()
        read = [letter for _, letter, _ in (*finite.rewards.edges, *finite.outcomes.edges)]
        letters, states = tuple(dict.fromkeys([*read, *paying])), range(finite.n_states)
        transitions = [[finite.step(q, (letter,)) for letter in letters] for q in states]
        rewards = [[paying[w][q] if w in paying else 0.0 for w in letters] for q in states]
        return Automaton(
            letters, np.array(transitions), np.zeros(len(states), int), 0, np.array(rewards)
        )

    def paying(self) -> dict[str, list[float]]:
        """The likeliest payments of each letter that has any, or of its moves if they differ."""
        return {name: each.likeliest for name, each in self.payments.items() if any(each.likeliest)}

    def to_dict(self) -> dict[str, Any]:
        return {
            "alphabet": self.alphabet.name,
            "events_state": self.events.save(),
            "classes": self.classes,
            "dropped_fields": sorted(self.projection.dropped),
            "needed_fields": sorted(self.projection.needed),
            "factors": asdict(self.factors),
            "payments": self.payments,
            "step_rewards": asdict(self.step_rewards),
            "goal": self.goal,
        }
