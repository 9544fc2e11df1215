"""Replay and planning, against the real environment and the task's own optimum."""

import numpy as np
import pytest

from autrl_bench import Planner, Replay
from autrl_bench.config.composition import compose
from autrl_bench.runs.assembly import assemble


def after_random_steps(count, *overrides, n_envs=1):
    """A world with the true automaton, and the state that each step began in."""
    training = assemble(compose(["learner=oracle", *overrides])).training
    world, states = training.world, []
    envs = [world.make_env() for _ in range(n_envs)]
    for env in envs:
        env.reset()
    for step in range(count):
        env = envs[step % n_envs]
        states.append(env.state)
        if any(env.step(world.rng.integers(world.n_actions))[2:4]):
            env.reset()
    return training, states


def test_relabelling_matches_interleaved_episodes():
    training, states = after_random_steps(3000, n_envs=3)
    assert Replay(training.world).step_state.tolist() == states
    assert len(set(states)) > 1


@pytest.mark.parametrize("task", ["key_door", "hallway", "delivery"])
def test_planning_on_all_moves_gives_the_optimum(task):
    training, _ = after_random_steps(6000, f"task={task}")
    world, task = training.world, training.task
    q, seen = Planner(world).model().q, [named.value for named in world.experience.observations]
    starts = [task.observe(start) for start in task.starts()]
    values = [q[seen.index(start), world.memory.start(start)].max() for start in starts]
    assert np.mean(values) == pytest.approx(task.optimal_return(), abs=1e-4)


def test_a_goal_ends_the_episode_only_where_it_pays_and_a_plant_everywhere():
    overrides = ["learner=oracle", "task=office_coffee", "budget=1500", "stop_when_solved=false"]
    training = assemble(compose(overrides)).training
    training.run()
    replay = Replay(training.world)
    arrival = np.array(replay.traces.observation_names)[replay.traces.target]
    assert (replay.ending[arrival == "(4,1)", :2] == 1).all()
    assert replay.ending[arrival == "(4,4)", :2].mean(axis=0).tolist() == [0, 1]


@pytest.mark.parametrize("deferred", [True, False])
def test_a_payment_that_a_class_will_explain_is_no_lottery_until_the_next_fit(deferred):
    world = assemble(compose(["task=key_door"])).training.world
    env = world.make_env()
    while not any(world.experience.returns):
        env.reset()
        if deferred:
            env.defer_mispredictions()
        while not any(env.step(world.rng.integers(world.n_actions))[2:4]):
            pass
    assert world.mispredictions == Replay(world).reward.any() == (not deferred)
    world.adopt(world.memory)
    assert Replay(world).reward.any()


def test_without_counterfactuals_a_move_counts_only_where_it_was_made():
    training, _ = after_random_steps(200)
    replay = Replay(training.world, counterfactual=False)
    assert replay.weight.sum() == 200
    assert Replay(training.world).weight.sum() == 200 * replay.n_states


def test_outcomes_that_depend_on_the_state_are_not_pooled():
    """After the largest count, no further tick can come, though one may after any other."""
    training, _ = after_random_steps(3000, "task=count_match", "task.max_count=2")
    model = Planner(training.world).model()
    traces = model.replay.traces
    names = np.array(traces.observation_names)
    again = (names[traces.source] == "tick") & (names[traces.target] == "tick")
    visited = model.replay.visits[names[traces.source] == "tick"].sum(axis=0) > 0
    assert sorted(model.chance[again][0, visited]) == [0, pytest.approx(0.5, abs=0.1)]
