"""What every built-in task promises."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from autrl_bench.plugins.tasks.key_door_continuous import solve
from gymnasium.utils.env_checker import check_env

from autrl_bench import GAMMA, FiniteTask
from autrl_bench.config.composition import compose
from autrl_bench.config.instantiate import build
from autrl_bench.core.memory import Memory
from autrl_bench.core.vocabulary import Vocabulary
from autrl_bench.envs import VERSIONS, env_id
from autrl_bench.utils.paths import CONF

FINITE = sorted(set(VERSIONS) - {"key_door_continuous"})
OPTIMA = {
    "key_door": 0.571015,
    "key_door_stochastic": 0.481885,
    "hallway": 0.464511,
    "bandit": 0.773781,
    "patrol": 0.307357,
    "office_coffee": 0.487675,
    "office_mail": 0.237827,
    "office_both": 0.237827,
    "office_patrol": 0.225936,
    "t_maze": GAMMA**10,
    "count_match": np.mean([GAMMA ** (2 * n + 1) for n in (1, 2, 3)]),
    "count_parity": np.mean([GAMMA ** (n + 1 + n % 2) for n in (1, 2, 3)]),
    "count_balance": np.mean([GAMMA ** (2 * n + 2 * m + 1) for n in (1, 2, 3) for m in range(4)]),
    # A lap takes 4 + 8 + 4 + 8 steps.
    "patrol_rounds": sum(GAMMA ** (24 * lap - 1) for lap in (1, 2, 3, 4)),
    # 4 steps to the parcel, and 12 more around the mud to the house.
    "delivery": 0.3 * GAMMA**3 + GAMMA**15 - 0.01 * sum(GAMMA**t for t in range(16)),
    # From a separate dynamic program over beliefs.
    "locked_door": 0.598737,
    "two_locks": 0.463291,
    "cheese": 0.846083,
    "heaven_hell": 0.630249,
    "load_unload": 1.180480,
    "rotating_bandit": 11.547253,
    "cheat_bandit": 9.862382,
    "enemy_corridor": 10.831054,
    "cookie": 0.182547,
    "symbol": 0.398219,
    "parcels": np.mean([GAMMA ** (5 * n + 2) for n in (1, 2, 3)]),
    "count_two": np.mean([GAMMA ** (2 * (n + m) + 1) for n in range(1, 13) for m in range(1, 13)]),
}
MUST_GUESS = {"heaven_hell", "symbol", "cheese"}
"""The history leaves some of their rewards open."""


@cache
def load(name, *overrides):
    return build(compose(overrides, f"task/{name}").task, "task")


def episodes(env, act, count):
    """Lists of (observation, action, reward, following, terminated, truncated, info)."""
    for seed in range(count):
        observation, steps = env.reset(seed=seed)[0], []
        while not steps or not any(steps[-1][4:6]):
            action = act(observation)
            following, reward, *rest = env.step(action)
            steps.append((observation, action, reward, following, *rest))
            observation = following
        yield steps


def discounted(steps):
    return sum(GAMMA**time * step[2] for time, step in enumerate(steps))


def test_every_task_file_but_gym_is_registered():
    assert {path.stem for path in (CONF / "task").glob("*.yaml")} == {*VERSIONS, "gym"}


@pytest.mark.parametrize("name", OPTIMA)
def test_optimum_equals_the_reference(name):
    assert load(name).optimal_return() == pytest.approx(OPTIMA[name], abs=5e-7)


@pytest.mark.parametrize("name", FINITE)
def test_policy_that_sees_the_state_earns_its_value_in_the_real_environment(name):
    task = load(name).scored_task()
    value = task.dynamics.starts @ task.dynamics.best_returns(task.horizon)
    hidden = name in {*MUST_GUESS, "cookie", "two_keys"}
    assert value > task.optimal_return() if hidden else np.isclose(value, task.optimal_return())
    env, best = task.make_env(), task.dynamics.best_actions(task.horizon)
    count = 150 if name == "cookie" else 1000
    returns = [discounted(steps) for steps in episodes(env, lambda _: best[env.state], count)]
    error = np.std(returns) / np.sqrt(len(returns))
    assert np.mean(returns) == pytest.approx(value, abs=3.5 * error + 1e-9)


@pytest.mark.parametrize("name", VERSIONS)
@pytest.mark.filterwarnings("error")
def test_registered_environment_passes_the_checker_and_renders(name):
    check_env(gym.make(f"autrl_bench.envs:{env_id(name)}").unwrapped)
    text, image = (gym.make(env_id(name), render_mode=mode) for mode in ("ansi", "rgb_array"))
    text.reset(seed=0), image.reset(seed=0)
    assert text.render().strip()
    assert image.render().shape[2] == 3 and image.render().std() > 0


def test_registered_environment_takes_the_tasks_options():
    env = gym.make("autrl_bench/TMaze-v0", length=2)
    env.reset(seed=0)
    assert [env.step(1)[0] for _ in range(2)] == [2, 3]


@pytest.mark.parametrize("name", sorted(set(VERSIONS) - {"key_door_stochastic", *MUST_GUESS}))
def test_true_automaton_gives_every_reward_and_info_gives_nothing(name):
    task, rng = load(name), np.random.default_rng(0)
    memory, env = (
        Memory.of(Vocabulary(task), task.labelling(), task.true_automaton()),
        task.make_env(),
    )
    best = task.dynamics.best_actions(task.horizon) if isinstance(task, FiniteTask) else None

    def act(_):
        astray = best is None or rng.random() < 0.2
        return int(rng.integers(env.action_space.n)) if astray else best[env.state]

    rewards = set()
    for steps in episodes(env, act, 20 if name == "cookie" else 200):
        state = memory.start(steps[0][0])
        for observation, action, reward, following, _, _, info in steps:
            state, predicted = memory.step(state, observation, action, following)
            assert predicted == pytest.approx(reward) and info == {}
            rewards.add(reward)
        terminated, truncated = steps[-1][4:6]
        assert truncated == (not terminated) and (terminated or len(steps) == task.horizon)
    assert len(rewards) > 1


@pytest.mark.parametrize("name", FINITE)
def test_probabilities_sum_to_one_and_names_are_distinct(name):
    task = load(name)
    for row in task.dynamics.outcomes:
        assert [sum(o.probability for o in options) for options in row] == pytest.approx(
            [1] * len(row)
        )
    names = [*task.observation_names, *task.action_names]
    assert len(set(names)) == len(names) and not any(name.endswith("?") for name in names)


@pytest.mark.parametrize(
    ("name", "rate"), [("key_door", 0.005), ("hallway", 0.007), ("bandit", 0.016)]
)
def test_random_policy_succeeds_as_rarely_as_the_reference_says(name, rate):
    task = load(name)
    mixed = [
        [[o._replace(probability=o.probability / len(row)) for options in row for o in options]]
        for row in task.dynamics.outcomes
    ]
    chain = replace(task.dynamics, outcomes=mixed)
    assert chain.starts @ chain.best_success(task.horizon) == pytest.approx(rate, abs=0.001)


def solvable_without_memory(task, fixed):
    """Branch and bound: with some observations' actions fixed, the optimum bounds the rest."""
    rows = zip(task.dynamics.outcomes, task.shown, strict=True)
    outcomes = [[row[fixed[seen]]] if row and seen in fixed else row for row, seen in rows]
    narrowed, floor = replace(task.dynamics, outcomes=outcomes), task.floor_return()
    scores = (narrowed.best_returns(task.horizon) - floor) / (task.start_optima - floor)
    if narrowed.starts @ scores < 0.95:
        return False
    best, chosen = narrowed.best_actions(task.horizon), {}
    queue = list(range(len(narrowed.starts)))
    for state in queue:
        seen = task.shown[state]
        if chosen.setdefault(seen, best[state]) != best[state]:
            actions = range(len(task.action_names))
            return any(solvable_without_memory(task, fixed | {seen: a}) for a in actions)
        for outcome in outcomes[state][best[state]]:
            if not outcome.terminated and outcome.state not in queue:
                queue.append(outcome.state)
    return True


@pytest.mark.parametrize("name", sorted(set(FINITE) - {"grid"}))
def test_the_manual_says_truly_which_tasks_need_memory(name):
    manual = (Path(__file__).parents[3] / "docs" / "tasks.md").read_text()
    row = re.search(rf"^\| `{name}` \|.*", manual, re.MULTILINE)[0].split(" | ")
    assert float(row[-3]) == pytest.approx(load(name).optimal_return(), abs=5e-7)
    if row[-2] != "not determined":
        assert row[-2] == ("no" if solvable_without_memory(load(name), {}) else "yes")


def test_heaven_hell_pays_what_the_priest_said_and_else_nothing_on_average():
    task = load("heaven_hell")
    memory, env = (
        Memory.of(Vocabulary(task), task.labelling(), task.true_automaton()),
        task.make_env(),
    )
    for start, side in (0, 1), (1, -1):
        for way, expected in ([2, 1, 1, 3, 3, 0, 0, 0, 3, 3], side), ([0, 0, 3, 3], 0):
            seen, state = env.reset(options={"start": start})[0], 0
            for action in way:
                before, (seen, reward, terminated, *_) = seen, env.step(action)
                state, predicted = memory.step(state, before, action, seen)
            assert (reward, terminated, predicted) == (side, True, expected)


def test_t_maze_shows_its_cue_once_and_ends_unpaid_on_the_wrong_turn():
    env = load("t_maze", "task.length=3").make_env()
    for start, (right, wrong) in enumerate([(0, 2), (2, 0)]):
        for turn, reward in (right, 1), (wrong, 0):
            assert env.reset(options={"start": start})[0] == start
            assert [env.step(action)[0] for action in (3, 1, 1, 1)] == [2, 2, 2, 3]
            assert env.step(turn)[:3] == (4, reward, True)


@pytest.mark.parametrize("name", ["count_match", "count_balance", "count_parity"])
def test_counting_tasks_pay_for_the_count_that_was_shown(name):
    task, rng = load(name, "task.max_count=5"), np.random.default_rng(0)
    counts = set()
    for steps in episodes(task.make_env(), lambda _: int(rng.random() < 0.3), 600):
        shown = [task.describe_observation(step[3]) for step in steps]
        count = shown.count("tick") + shown.count("open") - shown.count("close")
        gap = (count - shown.count("pressed")) % (2 if name == "count_parity" else 100)
        assert steps[-1][2] == (gap == 0 and shown[-1] == "stopped")
        counts.add(count)
    assert counts == {1, 2, 3, 4, 5}


def test_larger_evaluation_counts_leave_training_as_it_was():
    plain, wider = load("count_match"), load("count_match", "task.eval_max_count=9")
    assert (wider.horizon, wider.starts()) == (plain.horizon, plain.starts())
    assert wider.optimal_return() == load("count_match", "task.max_count=9").optimal_return()


def test_continuous_reference_policy_earns_the_reference_optimum():
    task = load("key_door_continuous")
    memory, env = (
        Memory.of(Vocabulary(task), task.labelling(), task.true_automaton()),
        task.make_env(),
    )
    coarse, q = solve(task.horizon, cells=100)
    assert coarse == pytest.approx(task.optimal_return(), abs=3e-4)
    returns = []
    for seed in range(3000):
        position, state, time, over = env.reset(seed=seed)[0], 0, 0, False
        while not over:
            x, y = np.minimum(position * 100, 99).astype(int)
            action = int(q[:, state, x, y].argmax())
            following, reward, terminated, truncated, _ = env.step(action)
            state, _ = memory.step(state, position, action, following)
            position, time, over = following, time + 1, terminated or truncated
        returns.append(reward * GAMMA ** (time - 1))
    assert np.mean(returns) / task.optimal_return() == pytest.approx(1, abs=0.01)
