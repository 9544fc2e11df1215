from itertools import islice

import numpy as np

from autrl_bench import Planner
from autrl_bench.config.composition import compose
from autrl_bench.exploration.navigation import Navigator
from autrl_bench.runs.assembly import assemble

RIGHT, LEFT = 1, 3


def test_a_walk_is_given_up_only_when_its_goal_is_long_overdue():
    """The corridor's cells look alike. Steps at its end make the junction seem one step away."""

    def walk_to_junction(start):
        world = assemble(compose(["task=t_maze", "task.length=200"])).training.world
        env = world.make_env()
        env.reset()
        for action in [RIGHT] * 200 + [LEFT, RIGHT] * 40:
            env.step(action)
        junction = env.position
        env.reset()
        for _ in range(start):
            env.step(RIGHT)
        navigator = Navigator(world, env, Planner(world))
        goals = np.zeros(navigator.tries.shape)
        goals[junction, LEFT] = 1
        seen = [
            env.step(a) and env.position
            for a in islice(navigator.walk(navigator.model(), goals), 250)
        ]
        return junction in seen, len(seen)

    assert walk_to_junction(190) == (True, 11)
    arrived, steps = walk_to_junction(1)
    assert not arrived
    assert steps < 50


def test_a_walk_goes_round_what_has_no_weight():
    room = "task=grid", "task.map='S..../...../....A'", "task.posts=[A,S,A,S,A]", "task.horizon=500"
    world = assemble(compose([*room, "learner=none"])).training.world
    env = world.make_env()
    env.reset()
    navigator = Navigator(world, env, Planner(world))
    for action in navigator.untried():
        env.step(action)
    names = np.array(world.experience.observation_names)
    weights = np.where(np.isin(names, ["(0,2)", "(1,2)"]), 1e-6, 1.0)
    env.reset()
    seen = [
        names[env.step(a) and env.position] for a in navigator.to_any(names == "(0,4)", weights)
    ]
    assert len(seen) == 8 and "(2,2)" in seen and seen[-1] == "(0,4)"
