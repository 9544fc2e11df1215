"""Exponential traces: at each decay λ, z ← λ z + x, for the features x of each step."""

from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge, Le, MaxLen, MinLen
from gymnasium import spaces

from autrl_bench import Event, Factor, Floats, MemoryKind, Vocabulary, as_vector

from ..encoding import Encoder


@dataclass(kw_only=True)
class TraceKind(MemoryKind):
    decays: Annotated[list[Annotated[float, Ge(0), Le(1)]], MinLen(1), MaxLen(16)]

    def given(self, vocabulary: Vocabulary) -> Factor:
        return Trace(self.decays, vocabulary)


class Trace(Factor):
    """A step's features are those of the new observation, the action, and whether it paid."""

    def __init__(self, decays: list[float], vocabulary: Vocabulary) -> None:
        self._decays = np.array(decays, np.float32)[:, None]
        self._encoder = Encoder(vocabulary.observation_space)
        self._actions = np.arange(len(vocabulary.actions))
        self._width = self._encoder.size + len(self._actions) + 1

    @property
    def space(self) -> spaces.Space[Any]:
        return spaces.Box(-np.inf, np.inf, (len(self._decays) * self._width,))

    def start(self, event: Event) -> Floats:
        return self.step(np.zeros((len(self._decays), self._width), np.float32), event)

    def step(self, state: Floats, event: Event) -> Floats:
        seen = self._encoder(as_vector(event.observation.value)[None])[0]
        taken = self._actions == (event.action.value if event.action else -1)
        return self._decays * state + np.concatenate([seen, taken, [event.paid]])

    def show(self, state: Floats) -> Floats:
        return state.ravel()

    def describe(self) -> str:
        decays = ", ".join(f"{decay:g}" for decay in self._decays.ravel())
        return f"each field, action and payment, fading by {decays} a step"
