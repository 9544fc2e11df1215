"""The distinct kinds of step in an experience, as factors read them."""

from typing import NamedTuple

import numpy as np

from autrl_bench.core.alphabet import Named
from autrl_bench.core.trace_encoder import TraceEncoder
from autrl_bench.utils.arrays import Bools, Ints

PAID = "(paid)"
"""The letter of every step whose reward is above 0."""


class Event(NamedTuple):
    """A step, or the start of an episode, which has an ``observation`` alone."""

    observation: Named
    """What is seen now."""
    previous: Named | None = None
    """What was seen before the action."""
    action: Named | None = None
    paid: bool = False
    """Whether the reward was above 0."""
    letters: tuple[str, ...] = ()
    """Those that automata read."""


class Rows:
    """Each kind of step is a row: an episode's start at each observation, each move unpaid, and
    each move paid. ``symbols[row]`` are its letters, padded with -1."""

    def __init__(self, encoder: TraceEncoder) -> None:
        self.encoder = encoder
        traces = self.traces = encoder.traces()
        self.letters = [*traces.letters, PAID]
        starts, moves = traces.start_symbols, traces.move_symbols
        self.n_starts, self.n_moves = len(starts), len(moves)
        width = max(starts.shape[1], moves.shape[1] + 1)
        self.symbols = np.full((len(starts) + 2 * len(moves), width), -1, np.int32)
        self.symbols[: len(starts), : starts.shape[1]] = starts
        self.symbols[len(starts) :, : moves.shape[1]] = np.vstack([moves, moves])
        self.symbols[len(starts) + len(moves) :, -1] = len(traces.letters)
        self.of_step: Ints = len(starts) + traces.move + len(moves) * (traces.reward > 0)
        self._index = {letter: symbol for symbol, letter in enumerate(self.letters)}

    def holding(self, letter: str) -> Bools:
        return np.asarray((self.symbols == self._index.get(letter, -2)).any(axis=1))

    def start_event(self, observation: int) -> Event:
        named = self.encoder.experience.observations
        return Event(named[observation], letters=self._spelled(observation))

    def move_event(self, move: int, paid: bool) -> Event:
        experience, traces = self.encoder.experience, self.traces
        target, source = (experience.observations[o[move]] for o in (traces.target, traces.source))
        letters = self._spelled(self.n_starts + move + paid * self.n_moves)
        return Event(
            target, source, experience.vocabulary.actions[traces.action[move]], paid, letters
        )

    def _spelled(self, row: int) -> tuple[str, ...]:
        return tuple(self.letters[symbol] for symbol in self.symbols[row].tolist() if symbol >= 0)
