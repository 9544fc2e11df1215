"""What an agent trains in: the product of the task's environment and the current automaton."""

import math
import operator
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import gymnasium as gym
import numpy as np

from autrl_bench.core.experience import Experience
from autrl_bench.core.factors import State
from autrl_bench.core.features import Features
from autrl_bench.core.labelling import Classes
from autrl_bench.core.memory import Memory
from autrl_bench.core.projected_experience import ProjectedExperience
from autrl_bench.core.surprises import Surprises
from autrl_bench.core.task import Task
from autrl_bench.core.trace_encoder import Encoders, TraceEncoder
from autrl_bench.utils.errors import UserError, brief, called


class BudgetSpent(Exception):
    """An environment was asked for a step past the budget."""


class World:
    """All that an agent may know. It hands out environments, and records every step in them."""

    def __init__(
        self, task: Task, memory: Memory, *, max_states: int, budget: int, seed: int
    ) -> None:
        self.observation_space = memory.vocabulary.observation_space
        self.n_actions = len(memory.vocabulary.actions)
        self.max_states = max_states
        """No memory of this run shows more states. It is 1 in a run without an automaton."""
        self.horizon = task.horizon
        self.gamma = task.gamma
        """The discount by which the run is scored."""
        self.budget = budget
        self.rng = np.random.default_rng([seed, 0])
        """For all of the agent's randomness."""
        self.experience = Experience(memory.vocabulary)
        self.memory = memory
        self.encoders = Encoders(self.experience)
        self.mispredictions = 0
        """Rewards that the memory got wrong since it was last fitted."""
        self.deferred: dict[int, float] = {}
        """By step, the reward that it predicted where ``defer_mispredictions`` was in force."""
        self.classes = Classes(self.experience)
        self.surprises = Surprises()
        self.features = Features()
        self._view: _View | None = None
        self._new_env = memory.vocabulary.task.make_env
        self._seeds = np.random.default_rng([seed, 1])
        self._envs: list[ProductEnv] = []

    @property
    def steps(self) -> int:
        return len(self.experience)

    @property
    def encoder(self) -> TraceEncoder:
        """The experience, in the letters by which the memory predicts rewards."""
        return self.encoders(self.memory.alphabet)

    @property
    def view(self) -> "World":
        """This world without the fields that are noise: itself, or a new one for each set of them.

        It changes only along with the memory, so an agent hears of that by ``automaton_changed``.
        """
        if self._view is None:
            return self
        self._view.experience.catch_up()
        return self._view

    def refit_due(self) -> bool:
        """Whether the loop would relearn now. An agent may end its round early for that."""
        return False

    def make_env(self, in_view: bool = False) -> "ProductEnv":
        """A new environment, with a random stream of its own.

        With ``in_view``, its ``position`` is a number in the experience of ``view``.
        """
        seed = int(self._seeds.integers(2**31))
        self._envs.append(ProductEnv(self, self._new_env(), seed, in_view))
        return self._envs[-1]

    def project(self, features: Features) -> None:
        """Change the view. A memory with the same dropped fields must be adopted next."""
        if features.dropped != self.features.dropped:
            self._view = _View(self, features) if features.dropped else None
            self.surprises.forget()
        self.features = features

    def number_in_view(self, observation: int) -> int:
        if self._view is None:
            return observation
        self._view.experience.catch_up()
        return self._view.experience.numbers[observation]

    def adopt(self, memory: Memory) -> None:
        """Switch to a new memory, also in the episodes under way."""
        self.memory, self.deferred = memory, {}
        for env in self._envs:
            env.retrace()

    def close(self) -> None:
        for env in self._envs:
            env.close()


class _View(World):
    """It has an experience of its own, and shares all else with the raw world."""

    experience: ProjectedExperience

    def __init__(self, raw: World, features: Features) -> None:
        self._raw, self.experience = raw, ProjectedExperience(raw.experience, features)
        self.encoders, self.classes = Encoders(self.experience), Classes(self.experience)

    def refit_due(self) -> bool:
        return self._raw.refit_due()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._raw, name)


class ProductEnv(gym.Env[Any, Any]):
    """Shows (observation, automaton state). The task's ``info`` does not get through."""

    def __init__(self, world: World, env: gym.Env[Any, Any], seed: int, in_view: bool) -> None:
        states = gym.spaces.Discrete(world.max_states)
        self.observation_space = gym.spaces.Tuple((world.observation_space, states))
        self.action_space = gym.spaces.Discrete(world.n_actions)
        self.position = -1
        """The current observation's number in the experience."""
        self.state = 0
        """The memory's current state, as agents see it."""
        self.path: list[int] = []
        """The numbers of this episode's steps."""
        self._world, self._in_view = world, in_view
        self._reset, self._step, self._close = env.reset, env.step, env.close
        self._seed: int | None = seed
        self._first, self._seen, self._whole_state = -1, -1, State(0, ())
        self._return, self._deferring = 0.0, False

    def observe(self) -> tuple[Any, int]:
        """The current observation. After the automaton changes, it has the new state."""
        return self._world.experience.observations[self._seen].value, self.state

    def defer_mispredictions(self) -> None:
        """For the rest of this episode, a wrong prediction of a reward makes no refit due.

        Until the next refit, ``Replay`` takes such a step to have paid what was predicted.
        """
        self._deferring = True

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[tuple[Any, int], dict[str, Any]]:
        """Begin an episode. The run's seed decides it, whatever ``seed`` is."""
        super().reset(seed=seed)
        observation, _ = self._reset(seed=self._seed)
        self._seed, self.path, self._return, self._deferring = None, [], 0.0, False
        self._first = self._seen = self._world.experience.add_observation(observation)
        self.retrace()
        return self.observe(), {}

    def step(self, action: int) -> tuple[tuple[Any, int], float, bool, bool, dict[str, Any]]:
        world, action = self._world, checked_action(action, self._world.n_actions)
        experience, memory = world.experience, world.memory
        if world.steps >= world.budget:
            raise BudgetSpent
        observation, paid, terminated, truncated, _ = self._step(action)
        reward = checked_reward(paid)
        source, self._seen = self._seen, experience.add_observation(observation)
        move = experience.add_move(source, action, self._seen)
        previous = self.path[-1] if self.path else -1
        self._return += world.gamma ** len(self.path) * reward
        self.path.append(experience.steps.append(move, previous, reward, terminated, truncated))
        if terminated or truncated:
            experience.returns.append(self._return)

        named, place = experience.observations, world.number_in_view(self._seen)
        self.position = place if self._in_view else self._seen
        self._whole_state, predicted = memory.follow(
            self._whole_state, named[source], action, named[self._seen], reward
        )
        wrong = abs(reward - predicted) > memory.step_rewards.noise
        if wrong and self._deferring:
            world.deferred[self.path[-1]] = predicted
        else:
            world.mispredictions += wrong
            if experience.vocabulary.discrete:
                before = world.number_in_view(source)
                world.surprises.note(self.state, before, action, place, terminated)
        self.state = self._whole_state.shown
        return self.observe(), reward, bool(terminated), bool(truncated), {}

    def retrace(self) -> None:
        """Run the world's memory over the episode so far."""
        if self._first < 0:
            return
        self.position = self._world.number_in_view(self._seen) if self._in_view else self._seen
        experience, memory = self._world.experience, self._world.memory
        named, steps = experience.observations, experience.steps
        moves, rewards = experience.moves.rows(steps["move"][self.path]), steps["reward"][self.path]
        state = memory.begin(named[self._first])
        for (source, action, target), reward in zip(moves, rewards.tolist(), strict=True):
            state, _ = memory.follow(state, named[source], action, named[target], reward)
        self._whole_state, self.state = state, state.shown

    def close(self) -> None:
        self._close()


class _Unattributed(UserError):
    """Raised where the plugin at fault is known only by its group."""

    def __init__(self, group: str, message: str) -> None:
        super().__init__(message)
        self.group = group


@contextmanager
def blaming(**plugins: object) -> Iterator[None]:
    """Give the errors of ``checked_action`` and ``checked_reward`` their plugin's name."""
    try:
        yield
    except _Unattributed as error:
        raise UserError(f"{called(plugins[error.group])} {error}") from error


def checked_action(action: Any, n_actions: int) -> int:
    """An action taken in training."""
    try:
        if 0 <= (number := operator.index(action)) < n_actions:
            return number
    except TypeError:
        pass
    raise _Unattributed(
        "rl", f"took the action {brief(action)} in training; the task has 0 to {n_actions - 1}"
    )


def checked_reward(reward: Any) -> float:
    try:
        if math.isfinite(reward):
            return float(reward)
    except TypeError:
        pass
    raise _Unattributed("task", f"paid the reward {brief(reward)}, which is no finite number")
