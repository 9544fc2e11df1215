"""The last few steps, each as the observation before it and the action taken."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge, Le
from gymnasium import spaces

from autrl_bench import Event, Factor, MemoryKind, Named, UserError, Vocabulary, as_vector

from ..encoding import Encoder, ranges

MAX_NUMBERS = 100_000

Numbers = tuple[Any, ...]


@dataclass(kw_only=True)
class WindowKind(MemoryKind):
    length: Annotated[int, Ge(1), Le(10_000)]

    def given(self, vocabulary: Vocabulary) -> Factor:
        return Window(self.length, vocabulary)


class Window(Factor):
    """The latest step comes first. Before the start lie the first observation and no action.

    Where every field is a category it shows whole numbers, and otherwise features.
    """

    def __init__(self, length: int, vocabulary: Vocabulary) -> None:
        space, self._length = vocabulary.observation_space, length
        self._low, high, kind = map(np.concatenate, zip(*ranges(space), strict=True))
        self._encoder = None if (kind == "category").all() else Encoder(space)
        self._n_actions = len(vocabulary.actions)
        width = self._encoder.size + self._n_actions if self._encoder else len(high) + 1
        if length * width > MAX_NUMBERS:
            raise UserError(
                f"memory.length={length} makes a window of {length * width:,} numbers; the limit is"
                f" {MAX_NUMBERS:,}"
            )
        self._space: spaces.Space[Any] = spaces.Box(-np.inf, np.inf, (length * width,))
        if not self._encoder:
            sizes = [*(high - self._low + 1).astype(int), self._n_actions + 1]
            self._space = spaces.MultiDiscrete(sizes * length)
        self._latest: tuple[Event | None, Numbers] = None, ()

    @property
    def space(self) -> spaces.Space[Any]:
        return self._space

    def start(self, event: Event) -> Numbers:
        return self._slot(event.observation, -1) * self._length

    def step(self, state: Numbers, event: Event) -> Numbers:
        assert event.previous and event.action
        # Planning steps every state on one event in turn.
        if event is not self._latest[0]:
            self._latest = event, self._slot(event.previous, event.action.value)
        return (self._latest[1] + state)[: len(state)]

    def describe(self) -> str:
        steps = "step" if self._length == 1 else f"{self._length} steps"
        return f"the observation and action of the last {steps}"

    def _slot(self, observation: Named, action: int) -> Numbers:
        vector = as_vector(observation.value)
        if self._encoder is None:
            return *(vector - self._low).astype(int).tolist(), action + 1
        taken = np.arange(self._n_actions) == action
        return tuple(np.concatenate([self._encoder(vector[None])[0], taken]).tolist())
