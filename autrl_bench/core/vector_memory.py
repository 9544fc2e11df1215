"""A given factor that shows a vector, which agents get as a part of each observation."""

from copy import deepcopy
from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np

from autrl_bench.core.factor import Factor
from autrl_bench.core.rows import Event
from autrl_bench.core.task import Task
from autrl_bench.core.vocabulary import Vocabulary
from autrl_bench.utils.errors import UserError, brief

Extended = tuple[Any, Any]
"""The task's observation, and the vector."""


class VectorMemory:
    """It follows one episode at a time."""

    def __init__(self, factor: Factor, vocabulary: Vocabulary) -> None:
        self._factor, self._vocabulary, self._space = factor, vocabulary, factor.space

    def start(self, observation: Any) -> Extended:
        self._seen = self._vocabulary.observation(observation)
        self._state = self._factor.start(Event(self._seen))
        return self._shown()

    def step(self, action: int, observation: Any, reward: SupportsFloat) -> Extended:
        previous, self._seen = self._seen, self._vocabulary.observation(observation)
        event = Event(self._seen, previous, self._vocabulary.actions[action], float(reward) > 0)
        self._state = self._factor.step(self._state, event)
        return self._shown()

    def _shown(self) -> Extended:
        shown = np.array(self._factor.show(self._state), self._space.dtype)
        if shown.shape != self._space.shape:
            raise UserError(f"the {self._factor.name} shows {brief(shown)}, not a {self._space}")
        return self._seen.value, shown


class WithVector(Task):
    """The task as its agent sees it. It gives only environments and names: the task is scored."""

    def __init__(self, task: Task, factor: Factor) -> None:
        self.horizon, self.factor, self.plain = task.horizon, factor, Vocabulary(task)
        self._task = task

    def make_env(self) -> gym.Env[Any, Any]:
        return _Extending(self._task.make_env(), self.factor, self.plain)

    def describe_action(self, action: int) -> str:
        return self._task.describe_action(action)

    def describe_observation(self, observation: Extended) -> str:
        own = self.plain.observation(observation[0]).name
        return f"{own} {self.factor.name}={super().describe_observation(observation[1])}"


class _Extending(gym.Wrapper[Extended, Any, Any, Any]):
    def __init__(self, env: gym.Env[Any, Any], factor: Factor, vocabulary: Vocabulary) -> None:
        super().__init__(env)
        self.observation_space = gym.spaces.Tuple((env.observation_space, deepcopy(factor.space)))
        self._memory = VectorMemory(factor, vocabulary)

    def reset(self, **arguments: Any) -> tuple[Extended, dict[str, Any]]:
        observation, info = self.env.reset(**arguments)
        return self._memory.start(observation), info

    def step(self, action: Any) -> tuple[Extended, SupportsFloat, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        return self._memory.step(action, observation, reward), reward, terminated, truncated, info
