"""A task's spaces and names: all that learners and agents know of it beforehand."""

from collections.abc import Hashable
from copy import deepcopy
from typing import Any

from gymnasium import ActionWrapper, Wrapper, spaces

from autrl_bench.core.alphabet import Named
from autrl_bench.core.task import Task
from autrl_bench.utils.arrays import Floats
from autrl_bench.utils.errors import UserError
from autrl_bench.utils.spaces import as_key, from_vector, is_discrete


class Vocabulary:
    def __init__(self, task: Task) -> None:
        self.task = task
        with task.make_env() as env:
            self.observation_space, actions = env.observation_space, env.action_space
        if not isinstance(actions, spaces.Discrete) or actions.start != 0:
            raise UserError(f"the task's actions must be Discrete and start at 0, not {actions}")
        self.actions = tuple(Named(task.describe_action(a), a) for a in range(actions.n))
        self.discrete = is_discrete(self.observation_space)
        self._named: dict[Hashable, Named] = {}

    def observation(self, observation: Any) -> Named:
        key = as_key(observation)
        named = self._named.get(key)
        if named is None:
            # Some environments return the same array at every step.
            named = Named(self.task.describe_observation(observation), deepcopy(observation))
            if self.discrete:
                named = named._replace(fields=tuple(self.task.fields(observation).items()))
                self._named[key] = named
        return named

    @property
    def n_cached(self) -> int:
        return len(self._named)

    def forget(self) -> None:
        self._named.clear()

    def action_numbers(self, space: spaces.Space[Any]) -> dict[Hashable, int] | None:
        """The number of each action, by its key, if the task's environment has them in this space.

        A task may have numbered the actions of another environment, with an ``ActionWrapper``.
        """
        actions: list[Any] = list(range(len(self.actions)))
        with self.task.make_env() as env:
            while env.action_space != space:
                if isinstance(env, ActionWrapper):
                    actions = [deepcopy(env.action(action)) for action in actions]
                elif not isinstance(env, Wrapper) or env.action_space != env.env.action_space:
                    return None
                env = env.env
        return {as_key(action): number for number, action in enumerate(actions)}

    def from_vectors(self, vectors: Floats) -> list[Any]:
        """The observation that has each row's numbers, in the types that the environment shows."""
        with self.task.make_env() as env:
            example, _ = env.reset(seed=0)
        return [from_vector(vector, example) for vector in vectors]
