"""What a network sees: the observation, earlier frames and the automaton's state, as one vector."""

from collections.abc import Sequence
from math import prod
from typing import Any

import numpy as np
from gymnasium import spaces

from autrl_bench import Floats, Ints, UserError, World, as_vector

from ..encoding import Encoder

MAX_INPUTS = 100_000


class Inputs:
    """The *past* holds ``frames`` earlier observations, each with its action, the latest first.

    It holds no automaton states, so it stays true when the automaton changes.
    """

    def __init__(self, world: World, frames: int) -> None:
        self.encoder = Encoder(world.observation_space)
        self._nested = isinstance(world.observation_space, spaces.Dict | spaces.Tuple)
        self._past_size = frames * (self.encoder.size + world.n_actions)
        self._given = [size for each in world.memory.factors.given for size in each.sizes]
        self._world, self._n_learned = world, world.max_states // prod(self._given)
        size = self.encoder.size + self._past_size + self._n_learned + sum(self._given)
        if size > MAX_INPUTS:
            raise UserError(
                f"the observations, rl.frames={frames} and {world.max_states} automaton states"
                f" make {size:,} network inputs; the limit is {MAX_INPUTS:,}"
            )
        self.space = spaces.Box(-np.inf, np.inf, (size,), np.float32)
        self._n_actions = world.n_actions

    def features(self, observations: Sequence[Any]) -> Floats:
        if self._nested:
            observations = [as_vector(observation) for observation in observations]
        return self.encoder(np.array(observations, float).reshape(len(observations), -1))

    def no_past(self, batch: int) -> Floats:
        return np.zeros((batch, self._past_size), np.float32)

    def remember(self, past: Floats, features: Floats, actions: Ints) -> Floats:
        if not self._past_size:
            return past
        taken = _one_hot(actions, self._n_actions)
        return np.concatenate([features, taken, past], axis=1)[:, : self._past_size]

    def join(self, features: Floats, past: Floats, states: Ints) -> Floats:
        """The learned factors are one category, and each digit of a given one is another."""
        sizes = self._world.memory.n_states // prod(self._given), *self._given
        digits = np.unravel_index(states, sizes, order="F") if self._given else (states,)
        memory = map(_one_hot, digits, (self._n_learned, *self._given))
        return np.concatenate([features, past, *memory], axis=1)


def _one_hot(values: Ints, size: int) -> Floats:
    return (np.asarray(values)[:, None] == np.arange(size)).astype(np.float32)
