"""A learned memory as a Gymnasium wrapper, for anyone's training code."""

from collections.abc import Hashable
from typing import Any, SupportsFloat

import gymnasium as gym

from autrl_bench.core.finite_task import FiniteEnv
from autrl_bench.core.memory import Memory
from autrl_bench.core.vocabulary import Vocabulary
from autrl_bench.utils.errors import UserError, brief
from autrl_bench.utils.spaces import as_key

Observation = dict[str, Any]

MAX_CACHED = 4096
"""Where observations seldom recur, the memory's caches would otherwise grow with every step."""


class WithMemory(gym.Wrapper[Observation, Any, Any, Any], gym.utils.RecordConstructorArgs):
    """Shows ``{"observation": ..., "memory": ...}``. All else passes through unchanged."""

    def __init__(self, env: gym.Env[Any, Any], memory: Memory) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, memory=memory, _disable_deepcopy=True)
        if not isinstance(env, gym.Env):
            raise UserError(f"wrap takes one Gymnasium environment, not a {type(env).__name__}")
        gym.Wrapper.__init__(self, env)
        self._numbers = _action_numbers(env, memory.task_vocabulary)
        _refuse_other_meanings(env, memory.task_vocabulary)
        space = memory.vector.space if memory.vector else gym.spaces.Discrete(memory.n_states)
        self.observation_space = gym.spaces.Dict(observation=env.observation_space, memory=space)
        self._memory, self._vector, self._over = memory, memory.vector_memory(), False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        observation, info = self.env.reset(seed=seed, options=options)
        self._over = False
        return {"observation": observation, "memory": self._start(observation)}, info

    def step(self, action: Any) -> tuple[Observation, SupportsFloat, bool, bool, dict[str, Any]]:
        observation, reward, terminated, truncated, info = self.env.step(action)
        if self._memory.n_cached > MAX_CACHED:
            self._memory.forget()
        # Only an environment that resets itself steps on after an ending, and that is its reset.
        shown = (
            self._start(observation) if self._over else self._follow(action, observation, reward)
        )
        self._over = terminated or truncated
        return {"observation": observation, "memory": shown}, reward, terminated, truncated, info

    def _start(self, observation: Any) -> Any:
        if self._vector:
            return self._vector.start(observation)[1]
        self._seen = self._memory.vocabulary.observation(observation)
        self._state = self._memory.begin(self._seen)
        return self._state.shown

    def _follow(self, action: Any, observation: Any, reward: SupportsFloat) -> Any:
        number = self._numbers.get(as_key(action))
        if number is None:
            raise UserError(f"{brief(action)} is none of the run's actions")
        if self._vector:
            return self._vector.step(number, observation, reward)[1]
        source, self._seen = self._seen, self._memory.vocabulary.observation(observation)
        self._state, _ = self._memory.follow(self._state, source, number, self._seen, float(reward))
        return self._state.shown


def _action_numbers(env: gym.Env[Any, Any], vocabulary: Vocabulary) -> dict[Hashable, int]:
    if numbers := vocabulary.action_numbers(env.action_space):
        return numbers
    raise UserError(
        f"this environment's actions are {env.action_space}, which is not the space of the run's"
        f" {len(vocabulary.actions)} actions"
    )


def _refuse_other_meanings(env: gym.Env[Any, Any], vocabulary: Vocabulary) -> None:
    theirs, ours = env.observation_space, vocabulary.observation_space
    if theirs != ours:
        raise UserError(f"this environment's observations are {theirs}, and the run's are {ours}")
    inner = env.unwrapped
    if isinstance(inner, FiniteEnv) and inner.observation_space == env.observation_space:
        # Two maps of one size may number their cells differently.
        task = inner._task
        names = [*enumerate(task.observation_names), *enumerate(task.action_names)]
        known = [*map(vocabulary.observation, range(len(task.observation_names)))]
        for (number, name), named in zip(names, [*known, *vocabulary.actions], strict=False):
            if name != named.name:
                raise UserError(
                    f"{number} stands for {name!r} in this environment, and for {named.name!r} in"
                    " the run"
                )
