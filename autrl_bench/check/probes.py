"""The checker's own small tasks and episodes, so that no verdict rests on another plugin."""

import random
from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import deepcopy
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from gymnasium import spaces

from autrl_bench.automata.automaton import Automaton
from autrl_bench.core.alphabet import Alphabet, Named
from autrl_bench.core.finite_task import FiniteTask
from autrl_bench.core.learner import Prior
from autrl_bench.core.memory import Memory
from autrl_bench.core.tabular_mdp import Outcome
from autrl_bench.core.task import Task
from autrl_bench.core.vocabulary import Vocabulary
from autrl_bench.core.world import BudgetSpent, World
from autrl_bench.utils.spaces import as_vector

KEY, HALL, DOOR, CELLAR = range(4)


class Places(Alphabet):
    """The errand's labelling function."""

    name = "places"

    def step(self, observation: Named, action: Named, following: Named) -> tuple[str, ...]:
        place = round(as_vector(following.value)[0])
        return (Errand.observation_names[place],)


class Errand(FiniteTask):
    """From the hall, fetch the key on the left and take it to the door on the right.

    That takes memory. No step leads to the cellar, so no agent has ever seen it.
    """

    horizon = 8
    observation_names = ("key", "hall", "door", "cellar")
    action_names = ("left", "right", "wait")

    def starts(self) -> dict[tuple[int, bool], float]:
        return {(HALL, False): 1.0}

    def outcomes(self, state: tuple[int, bool], action: int) -> Iterator[Outcome]:
        place = min(DOOR, max(KEY, state[0] + (-1, 1, 0)[action]))
        won = place == DOOR and state[1]
        yield Outcome(1.0, (place, state[1] or place == KEY), float(won), won, won)

    def observe(self, state: tuple[int, bool]) -> int:
        return state[0]

    def labelling(self) -> Alphabet:
        return Places()

    def true_automaton(self) -> Automaton:
        return Automaton(("key", "door"), np.array([[1, 0], [1, 2], [2, 2]]), np.array([0, 0, 1]))


class Disguised(Task):
    """The errand, with its observations in another space."""

    horizon = Errand.horizon

    def __init__(self, space: gym.Space[Any], show: Callable[[int, Any], Any]) -> None:
        self._errand, self._space, self._show = Errand(), space, show

    def make_env(self) -> gym.Env[Any, Any]:
        env = self._errand.make_env()
        return gym.wrappers.TransformObservation(
            env, lambda place: self._show(place, env.np_random), self._space
        )

    def optimal_return(self) -> float:
        return self._errand.optimal_return()

    def labelling(self) -> Alphabet:
        return Places()

    def true_automaton(self) -> Automaton:
        return self._errand.true_automaton()


def errands() -> list[Task]:
    """The errand in each common kind of observation space. The place is the first number."""
    few = spaces.Discrete(4)

    def blurred(place: int, rng: Any) -> Any:
        return np.array([place, 0], np.float32) + rng.uniform(-0.1, 0.1, 2).astype(np.float32)

    return [
        Errand(),
        Disguised(spaces.Box(-1, 4, (2,)), blurred),
        Disguised(spaces.MultiDiscrete([4, 2]), lambda place, _: np.array([place, place % 2])),
        Disguised(spaces.Tuple((few, few)), lambda place, _: (place, 0)),
        Disguised(spaces.Dict(at=few, to=few), lambda place, _: {"at": place, "to": DOOR}),
    ]


def new_world(task: Task, prior: Prior, *, max_states: int, budget: int, seed: int) -> World:
    memory = Memory.of(Vocabulary(task), prior.alphabet or Places(), prior.automaton)
    return World(task, memory, max_states=max_states, budget=budget, seed=seed)


def wander(world: World, steps: int) -> None:
    """Add random episodes to the world's experience, until it has about that many more steps."""
    env, end = world.make_env(), world.steps + steps
    with suppress(BudgetSpent):
        while world.steps < end:
            env.reset()
            while not any(env.step(int(world.rng.integers(world.n_actions)))[2:4]):
                pass


class Step(NamedTuple):
    observation: Any
    action: int
    following: Any
    reward: Any
    terminated: bool
    truncated: bool


def steps(env: gym.Env[Any, Any], seed: int, choose: Callable[[], int]) -> Iterator[Step]:
    """One episode, for as long as the environment goes on."""
    observation, over = deepcopy(env.reset(seed=seed)[0]), False
    while not over:
        action = choose()
        following, reward, terminated, truncated, _ = env.step(action)
        step = Step(observation, action, deepcopy(following), reward, terminated, truncated)
        observation, over = step.following, terminated or truncated
        yield step


def random_actions(env: Any, seed: int) -> Callable[[], int]:
    rng = random.Random(seed)
    return lambda: rng.randrange(env.action_space.n)
