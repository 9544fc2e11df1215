"""The built-in tasks as Gymnasium environments, registered when this module is imported.

``gymnasium.make("autrl_bench.envs:autrl_bench/KeyDoor-v0")`` takes the task's options as keywords.
The suite's ``errand`` is ``autrl_bench/SuiteErrand-v1``, and takes ``instance``.
"""

from functools import cache
from typing import Any

import gymnasium as gym
import yaml

from autrl_bench.config.composition import compose, plain
from autrl_bench.config.instantiate import build
from autrl_bench.utils.paths import CONF

VERSIONS = {
    "bandit": 0,
    "cheat_bandit": 0,
    "cheese": 0,
    "cookie": 0,
    "count_balance": 0,
    "count_match": 0,
    "count_parity": 0,
    "count_two": 0,
    "craft": 0,
    "craft_small": 0,
    "delivery": 0,
    "enemy_corridor": 0,
    "grid": 1,
    "hallway": 0,
    "heaven_hell": 0,
    "key_door": 0,
    "key_door_continuous": 0,
    "key_door_stochastic": 0,
    "load_unload": 0,
    "locked_door": 0,
    "office_both": 0,
    "office_coffee": 0,
    "office_mail": 0,
    "office_patrol": 0,
    "parcels": 0,
    "patrol": 0,
    "patrol_rounds": 0,
    "rotating_bandit": 0,
    "symbol": 0,
    "t_maze": 0,
    "two_keys": 1,
    "two_locks": 0,
}
"""Raise a task's version with any change that can move its results."""

SUITE_VERSIONS = {
    f"suite/{path.stem}": yaml.safe_load(path.read_text("utf-8"))["task"]["version"]
    for path in sorted((CONF / "task" / "suite").glob("*.yaml"))
}
"""The suite's families, which state their versions in their configs."""


def env_id(task: str) -> str:
    name = task.title().replace("_", "").replace("/", "")
    return f"autrl_bench/{name}-v{(VERSIONS | SUITE_VERSIONS)[task]}"


def make(task: str, render_mode: str | None = None, **options: Any) -> gym.Env[Any, Any]:
    env: gym.Env[Any, Any] = build(_defaults(task) | options, "task").make_env()
    env.render_mode = render_mode
    return env


@cache
def _defaults(task: str) -> dict[str, Any]:
    return plain(compose(config_name=f"task/{task}").task)


for _task in VERSIONS | SUITE_VERSIONS:
    gym.register(env_id(_task), f"{__name__}:make", kwargs={"task": _task})
