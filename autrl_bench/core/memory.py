"""Memory at work on raw steps: a list of factors, and what each step pays in their states."""

from collections.abc import Hashable
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from itertools import product
from math import prod
from typing import Any, NamedTuple

import numpy as np

from autrl_bench.automata.automaton import Automaton
from autrl_bench.core.alphabet import Alphabet, Named, checked_letters
from autrl_bench.core.experience import Experience
from autrl_bench.core.factor import Factor
from autrl_bench.core.factors import Factors, State
from autrl_bench.core.features import Features, features_of
from autrl_bench.core.machines import WordAutomaton
from autrl_bench.core.relabelling import Relabelling
from autrl_bench.core.rows import PAID, Event, Rows
from autrl_bench.core.trace_encoder import Encoders
from autrl_bench.core.traces import Traces, move_name
from autrl_bench.core.vector_memory import VectorMemory, WithVector
from autrl_bench.core.vocabulary import Vocabulary
from autrl_bench.utils.arrays import Floats, Ints

MOST_CACHED = 500_000
"""Steps whose results are kept. A factor may have more states than a run has steps."""


@dataclass(frozen=True)
class StepRewards:
    """The part of the reward that needs no history. Keys are names.

    A step pays ``by_action`` plus ``by_move`` or, where its last letter's reward depends on
    history, plus ``by_letter``. Differences up to ``noise`` mean nothing.
    """

    by_action: dict[str, float] = field(default_factory=dict)
    by_letter: dict[str, float] = field(default_factory=dict)
    by_move: dict[str, float] = field(default_factory=dict)
    noise: float = 1e-9

    @property
    def ordinary(self) -> float:
        """The most that an ordinary step pays. Anything more is a goal's reward."""
        return max(self.by_action.values(), default=0.0) + self.noise

    def expected(self, observation: Named, action: Named, following: Named, letter: str) -> float:
        extra = self.by_letter.get(letter)
        if extra is None:
            extra = self.by_move.get(move_name(observation.name, action.name, following.name), 0.0)
        return self.by_action.get(action.name, 0.0) + extra


class Payments(NamedTuple):
    """By state: the likeliest payment, the mean one, and the group of states that share them."""

    likeliest: list[float]
    mean: list[float]
    group: list[int]


@dataclass(frozen=True, eq=False)
class Memory:
    """The factors read the letters of ``events``. Rewards go by those of ``alphabet``.

    ``payments`` has an entry for each letter whose reward depends on history. If its moves
    pay differently, that entry pays nothing, and each move has one under its name. Moves are
    named without the fields that are noise, as both alphabets see them. A word learner's automaton
    that is the only factor pays by its own edges instead.
    """

    vocabulary: Vocabulary
    alphabet: Alphabet
    events: Alphabet
    factors: Factors = field(default_factory=Factors)
    payments: dict[str, Payments] = field(default_factory=dict)
    step_rewards: StepRewards = field(default_factory=StepRewards)
    goal: bool = False
    """Whether each payment that depends on history is 1 and ends the episode."""
    _cache: dict[tuple[State, str, int, str, bool], tuple[State, float]] = field(
        default_factory=dict, init=False
    )

    @classmethod
    def of(
        cls, vocabulary: Vocabulary, alphabet: Alphabet, automaton: Automaton, **fields: Any
    ) -> "Memory":
        """One reward machine, which reads each step's letters in turn."""
        return cls(vocabulary, alphabet, alphabet, Factors((WordAutomaton(automaton),)), **fields)

    @cached_property
    def automaton(self) -> Automaton | None:
        """That of ``of``."""
        words = [each for each in self.factors.automata if isinstance(each, WordAutomaton)]
        return words[0].automaton if words else None

    @cached_property
    def features(self) -> Features:
        return features_of(self.alphabet)

    @property
    def n_states(self) -> int:
        """How many states an agent can see."""
        return self.factors.n_states

    @cached_property
    def vector(self) -> Factor | None:
        """The given factor that agents see as a part of each observation."""
        task = self.vocabulary.task
        return task.factor if isinstance(task, WithVector) else None

    @cached_property
    def task_vocabulary(self) -> Vocabulary:
        """The vocabulary without that part."""
        task = self.vocabulary.task
        return task.plain if isinstance(task, WithVector) else self.vocabulary

    @property
    def others(self) -> tuple[Factor, ...]:
        """All its factors that are no automata."""
        return self.factors.others if self.vector is None else (self.vector,)

    def vector_memory(self) -> VectorMemory | None:
        """A new one, to follow an environment of the task itself."""
        return VectorMemory(self.vector, self.task_vocabulary) if self.vector else None

    def begin(self, observation: Named) -> State:
        """The state after an episode's first observation."""
        letters = checked_letters(self.events, "start", self.events.start(observation))
        return self.factors.start(Event(observation, letters=letters))

    def follow(
        self, state: State, source: Named, action: int, target: Named, reward: float = 0.0
    ) -> tuple[State, float]:
        """The next state, and the reward that was predicted without seeing ``reward``."""
        key = (state, source.name, action, target.name, reward > 0)
        result = self._cache.get(key)
        if result is None:
            result = self._follow(
                state, source, self.vocabulary.actions[action], target, reward > 0
            )
            if len(self._cache) >= MOST_CACHED:
                self._cache.clear()
            if self.vocabulary.discrete:
                self._cache[key] = result
        return result

    def _follow(
        self, state: State, source: Named, action: Named, target: Named, paid: bool
    ) -> tuple[State, float]:
        move = self.features.projected(source), action, self.features.projected(target)
        letters = checked_letters(self.alphabet, "step", self.alphabet.step(*move))
        last = letters[-1]
        predicted = self.step_rewards.expected(*move, last)
        if (automaton := self._paying_automaton) and last in automaton.index:
            asked = automaton.run(letters[:-1], state.shown)
            predicted += float(automaton.payments[asked, automaton.index[last]])
        elif last in self.payments:
            entry = self.payments.get(move_name(*(each.name for each in move)), self.payments[last])
            predicted += entry.likeliest[state.shown]
        if self.n_states == 1:
            return state, predicted
        if self.events is not self.alphabet:
            letters = self.events.step(*move)
        event = Event(target, source, action, paid, (*letters, *[PAID] * paid))
        return self.factors.step(state, event), predicted

    def start(self, observation: Any) -> int:
        """As ``begin``, in the terms of an agent."""
        return self.begin(self.vocabulary.observation(observation)).shown

    def step(
        self, state: int, observation: Any, action: int, following: Any, reward: float = 0.0
    ) -> tuple[int, float]:
        """As ``follow``, in the terms of an agent."""
        source, target = map(self.vocabulary.observation, (observation, following))
        after, predicted = self.follow(self.factors.showing(state), source, action, target, reward)
        return after.shown, predicted

    @property
    def n_cached(self) -> int:
        """How many observations and steps it has kept, to answer faster when they recur."""
        return self.task_vocabulary.n_cached + len(self._cache)

    def forget(self) -> None:
        """Drop those. No state or prediction changes, but nothing can be learned afterwards."""
        self._cache.clear()
        for each in (self.task_vocabulary, self.alphabet, self.events):
            each.forget()

    @cached_property
    def _paying_automaton(self) -> Automaton | None:
        return None if self.factors.given else self.automaton

    def relabel(self, encoders: Encoders) -> Relabelling:
        """All steps so far, and each move from each state."""
        traces = encoders(self.alphabet).traces()
        if self._paying_automaton:
            return Relabelling.of(traces, self._paying_automaton)
        payment, cell = self._payment_tables(traces, encoders(self.alphabet).experience)
        if self.n_states == 1:
            starts, steps = (
                np.zeros(len(a), np.int32) for a in (traces.start_symbols, traces.move)
            )
            return Relabelling(
                starts, steps, [(np.zeros(cell.shape, np.int32), 1.0)], payment, cell
            )
        rows = Rows(encoders(self.events))
        (start_state, step_state), ways = self.factors.run(rows), self.factors.transitions(rows)
        unpaid, paid = slice(rows.n_moves), slice(rows.n_moves, None)
        by_payment: list[tuple[slice, Floats | float]] = [(unpaid, 1.0)]
        if any(not np.array_equal(table[unpaid], table[paid]) for table, _ in ways):
            chance = self._paid_chance(traces, step_state)
            by_payment = [(unpaid, 1 - chance), (paid, chance)]
        branches = [(table[part], p * q) for (table, p), (part, q) in product(ways, by_payment)]
        return Relabelling(start_state, step_state, branches, payment, cell)

    def _payment_tables(self, traces: Traces, experience: Experience) -> tuple[Floats, Ints]:
        numbers = {name: number for number, name in enumerate(self.payments, 1)}
        entry = np.array([numbers.get(w, 0) for w in traces.letters], int)[
            traces.move_symbols[:, -1]
        ]
        if len(numbers) > len(np.unique(entry[entry > 0])):
            names = [self.features.projected(named).name for named in experience.observations]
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

    def meaning(self) -> Hashable:
        """Equal for two memories if an agent can keep what it has learned about their states."""
        if self.automaton:
            edges = self.automaton.edges()
            return id(self.alphabet), frozenset((*e[:3], float(np.sign(e[3]))) for e in edges)
        paying = ((name, *np.sign(each.likeliest)) for name, each in self.payments.items())
        # What a given factor's states pay is for the agent to learn, bit by bit.
        paid = frozenset(entry for entry in paying if any(entry[1:]) and not self.factors.given)
        return self.factors, paid, self.features.dropped

    @property
    def classes(self) -> dict[str, str]:
        """The class of each observation that was found to act like others."""
        return dict(self.features.classes)

    def machine(self) -> Automaton:
        """Its automata as one reward machine, in the states where all other factors show 0."""
        return self.automaton or self._machine

    def published(self) -> Automaton:
        """The machine as users see it: for a goal, a DFA whose last state accepts."""
        machine = self.automaton or self._machine.trimmed()
        return machine.as_goal() if self.goal else machine

    @cached_property
    def _machine(self) -> Automaton:
        """Each letter is shown as if it came alone."""
        automata, paying = self.factors.automata, self.paying()
        read = [letter for each in automata for letter in each.letters]
        letters, n_states = tuple(dict.fromkeys([*read, *paying])), prod(a.size for a in automata)
        transitions = np.zeros((n_states, len(letters)), int)
        for each in automata[::-1]:
            own = self.factors.numbers[each][:n_states].tolist()
            transitions = transitions * each.size + [
                [each.after(q, (w,)) for w in letters] for q in own
            ]
        rewards = [[paying[w][q] if w in paying else 0.0 for w in letters] for q in range(n_states)]
        return Automaton(letters, transitions, np.zeros(n_states, int), 0, np.array(rewards))

    def paying(self) -> dict[str, list[float]]:
        """The likeliest payments of each letter that has any, or of its moves if they differ."""
        return {name: each.likeliest for name, each in self.payments.items() if any(each.likeliest)}

    def to_dict(self) -> dict[str, Any]:
        """All that a saved policy needs of it, as JSON. ``Modeller.restore`` reads it."""
        if self.automaton:
            own = {"alphabet_state": self.alphabet.save(), "automaton": self.automaton.to_dict()}
        else:
            own = {"events_state": self.events.save(), "factors": self.factors.to_dict()}
        return own | {
            "alphabet": self.alphabet.name,
            "classes": self.classes,
            "dropped_fields": sorted(self.features.dropped),
            "needed_fields": sorted(self.features.needed),
            "payments": self.payments,
            "step_rewards": asdict(self.step_rewards),
            "goal": self.goal,
        }


def saved_rewards(saved: dict[str, Any]) -> dict[str, Any]:
    """The fields of a ``Memory`` that say what it pays, from its ``to_dict``."""
    return {
        "payments": {name: Payments(*each) for name, each in saved["payments"].items()},
        "step_rewards": StepRewards(**saved["step_rewards"]),
        "goal": saved["goal"],
    }
