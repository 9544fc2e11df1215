import itertools
import sys

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

from autrl_bench import UserError
from autrl_bench.config.composition import compose, plain
from autrl_bench.config.instantiate import build
from autrl_bench.runs.runner import run
from autrl_bench.utils.paths import CONF

DEFAULTS = plain(compose(config_name="task/gym").task)


class Echo(gym.Env):
    """Keeps the actions that it gets. Two of them end an episode."""

    def __init__(self, shows=None, takes=None, reward=0.5):
        self.observation_space = spaces.Discrete(3, start=5) if shows is None else shows
        self.action_space = spaces.Discrete(2) if takes is None else takes
        self.reward, self.actions = reward, []

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.observation_space.seed(seed or 0)
        self.actions = []
        return self.observation_space.sample(), {}

    def step(self, action):
        assert action in self.action_space
        self.actions.append(action)
        return self.observation_space.sample(), self.reward, len(self.actions) == 2, False, {}


gym.register("GymTaskEcho-v0", Echo, disable_env_checker=True)


def task(**options):
    return build(DEFAULTS | options, "task")


def echo(**kwargs):
    return task(id="GymTaskEcho-v0", horizon=5, kwargs=kwargs)


@pytest.mark.parametrize(
    "shows",
    [
        spaces.Discrete(3, start=-1),
        spaces.MultiDiscrete([2, 3]),
        spaces.MultiBinary(3),
        spaces.Box(0, 1, (2, 2), np.uint8),
        spaces.Tuple(
            [spaces.Discrete(2), spaces.Dict(a=spaces.Discrete(2), b=spaces.MultiBinary(2))]
        ),
    ],
)
def test_discrete_observations_of_any_shape_run(shows, tmp_path):
    finished = run("budget=40", "wandb.mode=disabled", task=echo(shows=shows), folder=tmp_path)
    assert finished.result["env_steps"] == 40
    assert finished.result["final_score"] is None and finished.result["steps_to_solve"] is None
    assert finished.training.monitor.curve[-1].mean_return == pytest.approx(0.5 + 0.95 * 0.5)


@pytest.mark.parametrize(
    ("takes", "expected"),
    [
        (spaces.Discrete(3, start=-1), [-1, 0, 1]),
        (spaces.MultiDiscrete([2, 2], start=[0, 3]), [[0, 3], [0, 4], [1, 3], [1, 4]]),
    ],
)
def test_actions_are_numbered_from_zero(takes, expected):
    env = echo(takes=takes).make_env()
    env.reset()
    for action in range(env.action_space.n):
        env.step(action)
    assert np.array(env.unwrapped.actions).tolist() == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"id": "FrozenLak-v1"}, "Did you mean: `FrozenLake`"),
        ({"id": "no_such_module:Thing-v0"}, "No module named 'no_such_module'"),
        ({"kwargs": {"slipery": False}}, "slipery"),
        ({"id": "Pendulum-v1"}, "actions are Box.*only Discrete"),
        ({"id": "GymTaskEcho-v0"}, "no step limit: set task.horizon"),
        ({"wrappers": ["builtins.print"]}, "builtins.print.*not a Gymnasium wrapper"),
    ],
)
def test_what_cannot_run_is_refused_by_name(options, message):
    with pytest.raises(UserError, match=message):
        task(**options)


def test_text_and_large_observations_are_refused_by_name():
    with pytest.raises(UserError, match=r"observation\['mission'\] is a Text"):
        echo(shows=spaces.Dict(mission=spaces.Text(5)))
    with pytest.raises(UserError, match="12,288 numbers"):
        echo(shows=spaces.Box(0, 255, (64, 64, 3), np.uint8))


def test_a_reward_that_is_no_number_stops_the_run():
    env = echo(reward=np.nan).make_env()
    env.reset()
    with pytest.raises(UserError, match="paid nan"):
        env.step(0)


@pytest.mark.parametrize(("horizon", "steps"), [(None, 100), (7, 7), (150, 150)])
def test_the_horizon_replaces_the_registered_limit(horizon, steps):
    env = task(horizon=horizon, kwargs={"is_slippery": False}).make_env()
    env.reset()
    assert [env.step(0)[3] for _ in range(steps)] == [False] * (steps - 1) + [True]


def test_wrappers_apply_innermost_first_with_their_options():
    stack = {"gymnasium.wrappers.FrameStackObservation": {"stack_size": 3}}
    env = task(wrappers=["gymnasium.wrappers.FlattenObservation", stack]).make_env()
    assert env.reset()[0].shape == (3, 16)


@pytest.mark.parametrize(("needed", "success"), [(1.0, True), (1.1, False)])
def test_success_can_be_a_total_reward(needed, success):
    env = task(id="GymTaskEcho-v0", horizon=5, success_return=needed).make_env()
    for _ in range(2):
        env.reset()
        assert [env.step(0)[4]["is_success"] for _ in range(2)] == [False, success]


def test_frozen_lake_is_solved_in_the_steps_that_it_counts_itself(tmp_path):
    lake, taken = task(kwargs={"is_slippery": False}, optimal_return=0.95**5), []

    class Counted(gym.Wrapper):
        def step(self, action):
            taken.append(action)
            return super().step(action)

    lake.make_eval_env = plain_env = lake.make_env
    lake.make_env = lambda: Counted(plain_env())
    result = run("budget=5000", "wandb.mode=disabled", task=lake, folder=tmp_path).result
    assert result["env_steps"] == len(taken)
    assert result["steps_to_solve"] is not None and result["success_rate"] == 1


def test_its_environment_can_be_made_again_from_its_spec():
    env = task(id="FrozenLake-v1", success_return=1.0).make_env()
    (judged,) = (each for each in env.spec.additional_wrappers if each.name == "_Judged")
    assert judged.kwargs == {"success_return": 1.0}


@pytest.mark.parametrize("name", ["repeat_first", "memory"])
def test_an_external_task_without_the_extra_names_the_extra(name, monkeypatch):
    for package in ("popgym", "minigrid"):
        monkeypatch.setitem(sys.modules, package, None)
    with pytest.raises(UserError, match=r"needs (popgym|minigrid).*\[external\]"):
        build(plain(compose([f"task=external/{name}"]))["task"], "task")


def test_the_external_study_has_every_external_task(job_configs):
    jobs = job_configs(["+experiment=external"])
    names = {f"external/{path.stem}" for path in (CONF / "task" / "external").glob("*.yaml")}
    assert {job["task"]["_name_"] for job in jobs} == names
    assert len(jobs) == len(names) * 5 * 5


class Drawn(gym.Env):
    """Shows a number that ``source`` decides: the instance, the seed, or unseeded chance."""

    observation_space, action_space = spaces.Discrete(1000), spaces.Discrete(2)
    numbers, chance = itertools.count(), np.random.default_rng(0)

    def __init__(self, source):
        self.source, self.number = source, next(self.numbers) % 1000

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        rng = self.np_random if self.source == "seed" else self.chance
        return self.number if self.source == "instance" else int(rng.random() < 0.01), {}

    def step(self, action):
        return 0, 0.0, True, False, {}


def test_instances_that_are_different_tasks_are_refused_but_chance_is_not():
    gym.register("Drawn-v0", Drawn, max_episode_steps=1)
    with pytest.raises(UserError, match="two instances of Drawn-v0 differ"):
        task(id="Drawn-v0", kwargs={"source": "instance"}).make_eval_env()
    for source in ["seed", *["chance"] * 20]:
        env = task(id="Drawn-v0", kwargs={"source": source}).make_eval_env()
        assert env.reset()[0] in (0, 1)
