"""The task interface: Gymnasium environments, names for what they show, and maybe an optimum."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from hashlib import blake2b
from typing import Any, ClassVar

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from autrl_bench.automata.automaton import Automaton
from autrl_bench.core.alphabet import Alphabet
from autrl_bench.utils.errors import UserError, called
from autrl_bench.utils.spaces import as_vector, named_fields

GAMMA = 0.95
"""The default discount."""

Pixels = NDArray[np.uint8]


class Task(ABC):
    """Subclass this; its constructor's arguments are the plugin's options."""

    horizon: int
    """The most steps in an episode. The environment truncates there."""

    gamma = GAMMA
    """The discount of the returns below. The run sets it, after the constructor."""

    follows_gamma: ClassVar[bool] = False
    """Whether ``optimal_return`` reads ``gamma``. Otherwise it holds for ``GAMMA`` alone."""

    optimum_is_pilot: ClassVar[bool] = False
    """Whether ``optimal_return`` is only that of a good policy, which a better one may pass."""

    @abstractmethod
    def make_env(self) -> gym.Env[Any, Any]:
        """A new environment whose actions are ``Discrete`` and start at 0."""

    def make_eval_env(self) -> gym.Env[Any, Any]:
        """A new environment to be scored on."""
        return self.make_env()

    def optimal_return(self) -> float | None:
        """The best expected discounted return, which scores 1. Without it there is no score."""
        return None

    def floor_return(self) -> float:
        """The discounted return that scores 0."""
        return 0.0

    def discount_by(self, gamma: float) -> None:
        """Score by this discount from now on. Call it before asking for any return."""
        if gamma != GAMMA and not self.follows_gamma and self.optimal_return() is not None:
            raise UserError(
                f"{called(self)} states its optimal return for gamma={GAMMA}, not {gamma:g}."
                " Compute it from self.gamma, and set follows_gamma = True on the class"
            )
        object.__setattr__(self, "gamma", gamma)

    def fields(self, observation: Any) -> dict[str, str]:
        """The named parts of an observation, if it has several. An edge may read one alone."""
        return named_fields(observation)

    def describe_observation(self, observation: Any) -> str:
        """A name that no other observation has."""
        vector = as_vector(observation)
        if len(vector) > 8:
            return "#" + blake2b(vector.tobytes(), digest_size=6).hexdigest()
        text = ",".join(f"{number:.15g}" for number in vector.tolist())
        return text if len(vector) == 1 else f"({text})"

    def describe_action(self, action: int) -> str:
        """A name that no other action or observation has."""
        return f"a{action}"

    def draw_observations(self, marks: Mapping[str, str]) -> Pixels | None:
        """The task's map, if it has one, with each named observation's mark where it is seen."""
        return None

    def map_text(self, marks: Mapping[str, str]) -> str | None:
        """The same as lines of text."""
        return None

    def labelling(self) -> Alphabet | None:
        """The labelling function: each step's event, as one letter."""
        return None

    def true_automaton(self) -> Automaton | None:
        """The automaton over the labelling function's letters that gives the rewards."""
        return None

    def privileged(self, name: str) -> Alphabet | Automaton:
        """``labelling`` or ``true_automaton``, for a plugin that lists it in its ``privileges``."""
        known = {"labelling": self.labelling, "true_automaton": self.true_automaton}
        value = known[name]() if name in known else None
        if value is None:
            raise UserError(f"it needs the task's {name.replace('_', ' ')}, and this task has none")
        return value
