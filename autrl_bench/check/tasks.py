"""What every task promises, tried with random episodes."""

import re
import warnings
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from contextlib import closing
from itertools import count, islice, product, zip_longest
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils.env_checker import check_env

from autrl_bench.automata.automaton import Automaton
from autrl_bench.check.findings import Doubt, Skip, Subject, Unmet, require
from autrl_bench.check.probes import Step, random_actions, steps
from autrl_bench.core.alphabet import Alphabet
from autrl_bench.core.finite_task import FiniteEnv, FiniteTask, check_task
from autrl_bench.core.memory import Memory
from autrl_bench.core.task import Task
from autrl_bench.core.vocabulary import Vocabulary
from autrl_bench.core.world import blaming, checked_reward
from autrl_bench.evaluation.evaluator import Evaluator
from autrl_bench.utils.seeding import seeded_globals
from autrl_bench.utils.spaces import as_key

STEPS = 3000
"""About how many steps each check samples."""
MOST_PLANS = 5000
"""A deterministic task with no more sequences of actions has its optimum found by trying all."""


def _task(subject: Subject) -> Task:
    task: Task = subject.make()
    check_task(task)
    return task


def _episodes(task: Task, env: gym.Env[Any, Any], guided: bool = True) -> Iterator[list[Step]]:
    """Random ones. In a finite task every other one follows the best policy, to meet rewards."""
    total = 0
    best = None
    if guided and isinstance(task, FiniteTask):
        best = task.dynamics.best_actions(task.horizon, task.gamma)
    with env:
        for seed in count():
            choose = aimless = random_actions(env, seed)
            if best and isinstance(env, FiniteEnv) and seed % 2:
                lapse = np.random.default_rng(seed).random

                def choose() -> int:
                    return aimless() if lapse() < 0.2 else best[env.state]  # noqa: B023

            episode = list(islice(steps(env, seed, choose), task.horizon))
            yield episode
            total += len(episode)
            if total >= STEPS and seed >= 3:
                return


def _comparable(episode: Iterable[Step]) -> list[tuple[Any, ...]]:
    return [(as_key(s.observation), as_key(s.following), *s[3:]) for s in episode]


def _plain_episode(task: Task, env: gym.Env[Any, Any], seed: int, plan: int) -> Iterator[Step]:
    return islice(steps(env, seed, random_actions(env, plan)), min(task.horizon, 200))


def _return(task: Task, episode: Iterable[Step]) -> float:
    return float(sum(task.gamma**time * step.reward for time, step in enumerate(episode)))


def is_well_formed(subject: Subject) -> None:
    """It has a horizon, and makes new environments with the same spaces and Discrete actions."""
    task = _task(subject)
    envs = [task.make_env(), task.make_env(), task.make_eval_env()]
    require(all(isinstance(env, gym.Env) for env in envs), "make_env must return a gymnasium.Env.")
    require(
        len({id(env.unwrapped) for env in envs}) == len(envs),
        "make_env returned the same environment twice. Make a new one at each call.",
    )
    for env in envs:
        env.close()
    require(
        all(
            (env.observation_space, env.action_space)
            == (envs[0].observation_space, envs[0].action_space)
            for env in envs
        ),
        "Its environments differ in their spaces, so a policy for one does not fit another.",
    )
    Vocabulary(task)


def passes_gymnasium(subject: Subject) -> None:
    """It passes Gymnasium's check_env."""
    task = _task(subject)
    for make in (task.make_env, task.make_eval_env):
        with make() as env, warnings.catch_warnings(action="ignore"):
            try:
                # Wrapped, so that a reset(**arguments) is not held against it.
                check_env(gym.Wrapper(env), skip_render_check=True, skip_close_check=True)
            except (AssertionError, gym.error.Error) as error:
                message = re.sub(r"\x1b\[\d+m", "", str(error))
                raise Unmet(f"Gymnasium says: {message}") from error


def keeps_to_its_spaces(subject: Subject) -> None:
    """Episodes end by the horizon, with finite rewards and observations in the space."""
    task = _task(subject)
    env = task.make_env()
    for episode in _episodes(task, env):
        require(
            episode[-1].terminated or episode[-1].truncated,
            f"An episode went on past the horizon of {task.horizon} steps. Truncate it there, as"
            " gymnasium.wrappers.TimeLimit does.",
        )
        with blaming(task=task):
            for step in episode:
                checked_reward(step.reward)
        for seen in (episode[0].observation, *(step.following for step in episode)):
            if seen not in env.observation_space:
                raise Unmet(f"The observation {seen!r} is not in {env.observation_space}.")


def deterministic(subject: Subject) -> None:
    """The seed and the actions decide an episode, whatever ran before it or beside it."""
    task, seeds = _task(subject), range(8)

    def alone(outside: int) -> Iterator[object]:
        for seed in seeds:
            with seeded_globals(outside, seed), task.make_env() as env:
                episode = _comparable(_plain_episode(task, env, seed, seed))
            yield episode

    expected = list(alone(outside=0))
    require(
        list(alone(outside=1)) == expected,
        "One seed gave two episodes. Call super().reset(seed=seed), and draw all randomness from"
        " self.np_random.",
    )
    with task.make_env() as env, task.make_env() as beside:
        require(
            [_comparable(_plain_episode(task, env, seed, seed)) for seed in seeds] == expected,
            "An episode depends on the one before it. Clear all progress in reset().",
        )
        for seed in seeds:
            both = _plain_episode(task, env, seed, seed), _plain_episode(task, beside, 9, 9)
            require(
                _comparable(step for step, _ in zip_longest(*both) if step) == expected[seed],
                "Two environments disturb each other. Keep an episode's state in the environment,"
                " not in the task or a class.",
            )


def names_are_distinct(subject: Subject) -> None:
    """Each observation and action has a name of its own."""
    task = _task(subject)
    env = task.make_env()
    named: dict[Hashable, Any] = {
        ("action", action.value): action.name for action in Vocabulary(task).actions
    }
    for episode in _episodes(task, env):
        for seen in (episode[0].observation, *(step.following for step in episode)):
            name = task.describe_observation(seen)
            if named.setdefault(as_key(seen), name) != name:
                raise Unmet(f"describe_observation gives {seen!r} more than one name.")
    used = set()
    for name in named.values():
        require(name and isinstance(name, str), f"{name!r} is no name: give a non-empty string.")
        require(
            name not in used,
            f"Two observations or actions are called {name!r}. Names become letters, so the"
            " automaton could not tell them apart.",
        )
        used.add(name)


def _is_deterministic(task: Task, env: gym.Env[Any, Any]) -> bool:
    """Whether the seed seems to make no difference."""
    return all(
        _comparable(_plain_episode(task, env, 0, plan))
        == _comparable(_plain_episode(task, env, plan + 1, plan))
        for plan in range(30)
    )


def _returns_without_chance(
    task: Task, env: gym.Env[Any, Any], plans: list[Any]
) -> list[float] | None:
    """Each plan's return, unless the environment uses its generator on the way."""
    returns = []
    for plan in plans:
        returns.append(_return(task, islice(steps(env, 0, iter(plan).__next__), task.horizon)))
        untouched = gym.utils.seeding.np_random(0)[0].bit_generator.state
        if env.unwrapped.np_random.bit_generator.state != untouched:
            return None
    return returns


def optimum_is_plausible(subject: Subject) -> None:
    """The optimal return exceeds the floor, and agrees with what episodes earn."""
    task = _task(subject)
    optimum = task.optimal_return()
    if optimum is None:
        raise Skip("it has none, so runs get no score")
    Evaluator(task, 0)
    if isinstance(task, FiniteTask) and type(task).optimal_return is FiniteTask.optimal_return:
        return
    gamma = task.gamma
    advice = f"optimal_return() is {optimum:g}. It must be the best return discounted by {gamma}."
    with task.make_eval_env() as env:
        n_actions = len(Vocabulary(task).actions)
        if task.horizon * np.log(n_actions) <= np.log(MOST_PLANS) and _is_deterministic(task, env):
            plans = list(product(range(n_actions), repeat=task.horizon))
            if returns := _returns_without_chance(task, env, plans):
                found = f"The best of all sequences of actions earns {max(returns):g}"
                require(np.isclose(max(returns), optimum, 1e-3), f"{found}, and {advice}")
                return
    episodes = list(_episodes(task, task.make_eval_env()))
    sampled = np.array([_return(task, episode) for episode in episodes])
    require(
        sampled.mean() - 5 * sampled.std(ddof=1) / np.sqrt(len(sampled)) <= optimum + 1e-6,
        f"Random actions earn {sampled.mean():g} on average, and {advice}",
    )
    paid = [e for e in episodes if any(step.reward for step in e)]
    once = all(
        len(e) > 1 and np.isclose(_return(task, e), gamma ** (len(e) - 1) * optimum) for e in paid
    )
    if paid and once:
        raise Doubt(f"Each reward seen came once, late, and equal to the optimum: {advice}")


def automaton_gives_the_rewards(subject: Subject) -> None:
    """The true automaton, on the labelling function's letters, gives the rewards."""
    task = _task(subject)
    labelling, automaton = task.labelling(), task.true_automaton()
    if labelling is None and automaton is None:
        raise Skip("it has neither")
    if not isinstance(labelling, Alphabet) or not isinstance(automaton, Automaton | None):
        raise Unmet("labelling() must return an Alphabet, and true_automaton() an Automaton.")
    memory = Memory.of(Vocabulary(task), labelling, automaton or Automaton.trivial())
    rewards = defaultdict[tuple[int, int, float], list[float]](list)
    # The guide sees the state, so where that decides the reward it is luckier than any agent.
    for episode in _episodes(task, task.make_env(), guided=not _hides_rewards(task)):
        state = memory.start(episode[0].observation)
        for step in episode:
            after, predicted = memory.step(state, step.observation, step.action, step.following)
            rewards[state, after, predicted].append(step.reward)
            state = after
    if automaton is None:
        return
    noisy = False
    for (state, after, predicted), paid in rewards.items():
        right = np.isclose(paid, predicted, atol=1e-6)
        if not right.all():
            noisy = noisy or not _rewards_follow_history(task)
            # Rewards may be withheld at random, or blurred, but must not be beside the point.
            apart = abs(np.mean(paid) - predicted) > 5 * np.std(paid) / np.sqrt(len(paid))
            require(
                noisy and (right.any() or len(paid) < 10 or not apart),
                f"From state {state} to {after} the automaton pays {predicted:g}, where the"
                f" environment paid {np.array(paid)[~right][0]:g}.",
            )


def _rewards_follow_history(task: Task) -> bool:
    if isinstance(task, FiniteTask):
        return task.dynamics.deterministic and not _hides_rewards(task)
    with closing(task.make_env()) as env:
        return _is_deterministic(task, env)


def _hides_rewards(task: Task) -> bool:
    """Whether states that the agent may confuse differ in the reward to expect."""
    if not isinstance(task, FiniteTask):
        return False
    expected = next(task.dynamics.action_values(1, task.gamma))
    return not np.allclose(expected, expected[task.beliefs.classes])


CHECKS = (
    is_well_formed,
    passes_gymnasium,
    keeps_to_its_spaces,
    deterministic,
    names_are_distinct,
    optimum_is_plausible,
    automaton_gives_the_rewards,
)
