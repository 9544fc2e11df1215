"""Fields that are noise are dropped, and those that only look like it are kept or come back."""

from collections import namedtuple

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

import autrl_bench
from autrl_bench import Replay, Task
from autrl_bench.config.composition import compose, plain
from autrl_bench.config.instantiate import build
from autrl_bench.core.traces import load_traces
from autrl_bench.export import sources
from autrl_bench.runs.assembly import assemble, build_plugins


class Noisy(Task):
    """Another task, whose observation has one more field of random values."""

    def __init__(self, name="key_door", values=30):
        self.inner, self.values = build(plain(compose([f"task={name}"]))["task"], "task"), values
        self.horizon = self.inner.horizon

    def make_env(self):
        env = self.inner.make_env()
        space = spaces.MultiDiscrete([env.observation_space.n, self.values])
        return gym.wrappers.TransformObservation(
            env, lambda seen: np.array([seen, env.np_random.integers(self.values)]), space
        )

    def optimal_return(self):
        return self.inner.optimal_return()


class Cards(gym.Env):
    """Shows (step, card, noise). The last step pays for naming the card seen at step ``cue``."""

    observation_space, action_space = spaces.MultiDiscrete([5, 2, 6]), spaces.Discrete(2)

    def __init__(self, cue):
        self.cue = cue

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.cards = []
        return self.deal(), {}

    def deal(self):
        self.cards.append(self.np_random.integers(2))
        return np.array([len(self.cards) - 1, self.cards[-1], self.np_random.integers(6)])

    def step(self, action):
        last = len(self.cards) == 4
        return self.deal(), float(last and action == self.cards[self.cue]), last, False, {}


class CardTask(Task):
    horizon = 4

    def __init__(self, cue):
        self.cue = cue

    def make_env(self):
        return Cards(self.cue)

    def optimal_return(self):
        return self.gamma**3


def trained(task, *overrides):
    training = build_plugins(plain(compose(list(overrides))), {"task": task}).training
    training.run()
    return training


def test_key_door_with_a_field_of_noise_is_solved_about_as_soon_as_without():
    training = trained(Noisy(), "budget=2000")
    assert training.monitor.steps_to_solve <= 1000
    world = training.world
    assert world.features.dropped == {"[1]"}
    cells = world.experience.points()[:, 0]
    assert len(world.view.experience.observations) == len(set(cells)) < len(cells) / 5
    raw, view = (each.experience for each in (world, world.view))
    for end in ("source", "target"):
        seen = [each.points()[each.moves[end][each.steps["move"]], 0] for each in (raw, view)]
        assert np.array_equal(*seen)


@pytest.mark.parametrize("cue", [0, 3], ids=["through memory", "now"])
def test_a_random_field_that_matters_is_used(cue):
    training = trained(CardTask(cue), "budget=4000")
    assert training.monitor.steps_to_solve is not None
    assert training.world.features.dropped == {"[2]"}


def test_a_saved_run_keeps_its_raw_traces_and_acts_on_noise_that_it_never_saw(tmp_path):
    autrl_bench.run("budget=2000", task=Noisy(), folder=tmp_path / "run")
    assert len(load_traces(tmp_path / "run" / "traces.npz").observation_names) > 100
    loaded = autrl_bench.load(tmp_path / "run", task=Noisy(values=1000))
    assert loaded.evaluate().score >= 0.96


def test_a_saved_run_shows_its_task_observations_of_the_task_s_own_type(tmp_path):
    seen = namedtuple("Seen", "cell noise")

    class ByName(Noisy):
        def make_env(self):
            env = super().make_env()
            space = spaces.Tuple(map(spaces.Discrete, env.observation_space.nvec))
            return gym.wrappers.TransformObservation(env, lambda both: seen(*both), space)

        def describe_observation(self, observation):
            return f"{observation.cell}/{observation.noise}"

    done = autrl_bench.run("budget=2000", task=ByName(), folder=tmp_path)
    assert done.training.world.features.dropped
    assert autrl_bench.load(tmp_path, task=ByName()).evaluate().score >= 0.96


@pytest.mark.parametrize("task", ["cookie", "parcels"])
def test_fields_that_follow_from_the_steps_are_never_dropped(task):
    training = assemble(compose([f"task={task}", "budget=600"])).training
    views = []
    training.monitor.on_round.append(lambda: views.append(training.world.view))
    training.run()
    assert training.world.experience.observations[0].fields
    assert set(views) == {training.world}


def test_a_run_goes_on_from_its_checkpoint_without_the_same_fields(tmp_path):
    first = autrl_bench.run("budget=150", task=Noisy(), folder=tmp_path / "run")
    before = first.training.world.experience.steps["move"].copy()
    later = autrl_bench.run("budget=2000", "stale=keep", task=Noisy(), folder=tmp_path / "run")
    assert later.continued_at == [150] and later.steps_to_solve <= 1000
    assert np.array_equal(later.training.world.experience.steps["move"][:150], before)
    assert later.training.world.features.dropped == {"[1]"}


def test_an_agent_on_the_raw_experience_gets_the_rewards_of_the_projected_memory():
    world = trained(CardTask(3), "budget=400", "stop_when_solved=false").world
    replay = Replay(world)
    assert world.features.dropped and replay.n_observations == len(world.experience.observations)
    steps = world.experience.steps
    assert np.allclose(replay.reward[steps["move"], replay.step_state], steps["reward"])


def test_a_field_that_is_noise_is_left_out_of_the_predictions(tmp_path):
    done = autrl_bench.run(task=Noisy("locked_door", 8), budget=4000, folder=tmp_path)
    (said,) = done.memory["automata"][0]["predicts"]
    assert done.training.world.features.dropped and "%" not in said and "it stays" in said


def test_an_export_keeps_the_rewards_that_go_by_move(tmp_path, monkeypatch):
    task = Noisy("locked_door", 8)
    autrl_bench.run(task=task, budget=4000, folder=tmp_path)
    monkeypatch.setattr(sources, "load", lambda folder, **_: autrl_bench.load(folder, task=task))
    learned = sources.read_source(tmp_path)
    assert learned.memory.features.dropped
    paid = {step.name for step in learned.steps if step.paid}
    assert paid and paid == set(learned.memory.step_rewards.by_move)
