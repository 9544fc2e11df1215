"""Memory at work on raw steps: it tracks a state and predicts each reward."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from autrl_bench.automata.automaton import Automaton
from autrl_bench.core.alphabet import Alphabet, Named, checked_letters
from autrl_bench.core.labelling import Labelled
from autrl_bench.core.relabelling import Relabelling
from autrl_bench.core.trace_encoder import Encoders
from autrl_bench.core.traces import move_name
from autrl_bench.core.vocabulary import Vocabulary
from autrl_bench.utils.arrays import Ints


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


class Memory(ABC):
    """A product of machines. Agents see ``state % n_states``, which hides a counter's size.

    ``goal`` says that each payment that depends on history is 1 and ends the episode.
    """

    vocabulary: Vocabulary
    alphabet: Alphabet
    step_rewards: StepRewards
    goal: bool
    counts = False
    """Whether it has a counter, and so states beyond ``n_states``."""
    from_words = False
    """Whether it is one automaton, of the kind that is learned from labelled words."""
    _cache: dict[Any, tuple[int, float]]
    """What ``step_named`` has returned."""

    @property
    @abstractmethod
    def n_states(self) -> int:
        """How many states an agent can see."""

    @abstractmethod
    def start(self, observation: Any) -> int:
        """The state after an episode's first observation."""

    @abstractmethod
    def step_named(
        self, state: int, source: Named, action: int, target: Named, reward: float = 0.0
    ) -> tuple[int, float]:
        """The next state, and the reward that was predicted without seeing ``reward``."""

    def step(
        self, state: int, observation: Any, action: int, following: Any, reward: float = 0.0
    ) -> tuple[int, float]:
        """The next state as an agent sees it, and the predicted reward."""
        name = self.vocabulary.observation
        state, predicted = self.step_named(
            state, name(observation), action, name(following), reward
        )
        return state % self.n_states, predicted

    @property
    def n_cached(self) -> int:
        """How many observations and steps it has kept, to answer faster when they recur."""
        return self.vocabulary.n_cached + len(self._cache)

    def forget(self) -> None:
        """Drop those. No state or prediction changes, but nothing can be learned afterwards."""
        self._cache.clear()
        self.vocabulary.forget()
        self.alphabet.forget()

    @abstractmethod
    def relabel(self, encoders: Encoders) -> Relabelling:
        """All steps so far, and each move from each state."""

    @abstractmethod
    def parts(self) -> list[Ints]:
        """For each machine, its own state within each state that an agent sees."""

    @abstractmethod
    def meaning(self) -> Hashable:
        """Equal for two memories if an agent can keep what it has learned about their states."""

    @abstractmethod
    def machine(self) -> Automaton:
        """Its automata as one reward machine, in the states that agents see at a count of 0."""

    @property
    def classes(self) -> dict[str, str]:
        """The class of each observation that was found to act like others."""
        return dict(self.alphabet.labels) if isinstance(self.alphabet, Labelled) else {}

    def published(self) -> Automaton:
        """The machine as users see it: for a goal, a DFA whose last state accepts."""
        return self.machine().as_goal() if self.goal else self.machine()

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """All that a saved policy needs of it, as JSON. ``Modeller.restore`` reads it."""


@dataclass(frozen=True, eq=False)
class AutomatonMemory(Memory):
    """One reward machine, which reads each step's letters in turn."""

    from_words = True

    vocabulary: Vocabulary
    alphabet: Alphabet
    automaton: Automaton
    step_rewards: StepRewards = field(default_factory=StepRewards)
    goal: bool = False
    _cache: dict[tuple[int, str, int, str], tuple[int, float]] = field(
        default_factory=dict, init=False
    )

    @property
    def n_states(self) -> int:
        return self.automaton.n_states

    def start(self, observation: Any) -> int:
        letters = self.alphabet.start(self.vocabulary.observation(observation))
        return self.automaton.run(checked_letters(self.alphabet, "start", letters))

    def step_named(
        self, state: int, source: Named, action: int, target: Named, reward: float = 0.0
    ) -> tuple[int, float]:
        key = (state, source.name, action, target.name)
        result = self._cache.get(key)
        if result is None:
            automaton, taken = self.automaton, self.vocabulary.actions[action]
            letters = self.alphabet.step(source, taken, target)
            *first, last = checked_letters(self.alphabet, "step", letters)
            state = automaton.run(first, state)
            predicted = self.step_rewards.expected(source, taken, target, last)
            if last in automaton.index:
                predicted += float(automaton.payments[state, automaton.index[last]])
            result = automaton.step(state, last), predicted
            if self.vocabulary.discrete:
                self._cache[key] = result
        return result

    def relabel(self, encoders: Encoders) -> Relabelling:
        return Relabelling.of(encoders(self.alphabet).traces(), self.automaton)

    def parts(self) -> list[Ints]:
        return [np.arange(self.n_states)]

    def meaning(self) -> Hashable:
        edges = self.automaton.edges()
        return id(self.alphabet), frozenset((*edge[:3], float(np.sign(edge[3]))) for edge in edges)

    def machine(self) -> Automaton:
        return self.automaton

    def to_dict(self) -> dict[str, Any]:
        return {
            "alphabet": self.alphabet.name,
            "alphabet_state": self.alphabet.save(),
            "classes": self.classes,
            "automaton": self.automaton.to_dict(),
            "step_rewards": asdict(self.step_rewards),
            "goal": self.goal,
        }
