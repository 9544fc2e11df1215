"""The experience written in one alphabet, kept up to date as it grows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from autrl_bench.core.alphabet import Alphabet, checked_letters
from autrl_bench.core.experience import Experience
from autrl_bench.core.traces import Traces
from autrl_bench.utils.arrays import Ints


@dataclass(frozen=True)
class Letters:
    """Symbols for each observation as an episode's start, and for each move.

    Rows are padded with -1 on the left, so ``moves[:, -1]`` is the letter that pays.
    """

    names: tuple[str, ...]
    starts: Ints
    moves: Ints


class TraceEncoder:
    def __init__(self, experience: Experience, alphabet: Alphabet) -> None:
        self.experience, self.alphabet = experience, alphabet
        self.unrollings: dict[Any, Any] = {}
        """Factors that have been run over it, so that they can catch up."""
        self._symbols: dict[str, int] = {}
        self._letters = Letters((), np.empty((0, 0), np.int32), np.empty((0, 1), np.int32))

    def letters(self) -> Letters:
        old, experience = self._letters, self.experience
        named, actions = experience.observations, experience.vocabulary.actions
        if len(old.starts) < len(named) or len(old.moves) < len(experience.moves):
            new = experience.moves.rows(slice(len(old.moves), None))
            steps = [self.alphabet.step(named[s], actions[a], named[t]) for s, a, t in new]
            moves = self._extend(old.moves, "step", steps)
            firsts = [self.alphabet.start(first) for first in named[len(old.starts) :]]
            starts = self._extend(old.starts, "start", firsts)
            self._letters = Letters(tuple(self._symbols), starts, moves)
        return self._letters

    def traces(self) -> Traces:
        experience, letters = self.experience, self.letters()
        moves, steps = experience.moves, experience.steps
        return Traces(
            discrete=experience.vocabulary.discrete,
            observation_names=experience.observation_names,
            action_names=[action.name for action in experience.vocabulary.actions],
            letters=list(letters.names),
            start_symbols=letters.starts,
            move_symbols=letters.moves,
            source=moves["source"],
            action=moves["action"],
            target=moves["target"],
            move=steps["move"],
            previous=steps["previous"],
            reward=steps["reward"],
            terminated=steps["terminated"],
            truncated=steps["truncated"],
        )

    def _extend(self, table: Ints, method: str, words: list[tuple[str, ...]]) -> Ints:
        words = [checked_letters(self.alphabet, method, word) for word in words]
        width = max([table.shape[1], *map(len, words)])
        grown = np.full((len(table) + len(words), width), -1, np.int32)
        grown[: len(table), width - table.shape[1] :] = table
        symbols = self._symbols
        for row, word in enumerate(words, len(table)):
            grown[row, width - len(word) :] = [symbols.setdefault(w, len(symbols)) for w in word]
        return grown


class Encoders:
    """The experience in whichever alphabets are asked for. A refined one replaces its namesake."""

    def __init__(self, experience: Experience) -> None:
        self._experience = experience
        self._by_name: dict[str, TraceEncoder] = {}

    def __call__(self, alphabet: Alphabet) -> TraceEncoder:
        encoder = self._by_name.get(alphabet.name)
        if encoder is None or encoder.alphabet is not alphabet:
            encoder = self._by_name[alphabet.name] = TraceEncoder(self._experience, alphabet)
        return encoder
