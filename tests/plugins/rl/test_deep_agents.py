import random
import tempfile
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium import spaces

import autrl_bench
from autrl_bench import Task, UserError
from autrl_bench.config.composition import compose
from autrl_bench.runs.assembly import assemble

CONF = Path(__file__).parents[3] / "conf"
LEARNERS = sorted(path.stem for path in (CONF / "learner").glob("*.yaml"))
AGENTS = sorted(path.stem for path in (CONF / "rl").glob("*.yaml"))
SMALL_ROUNDS = ["rl.n_envs=4", "rl.n_steps=16", "rl.batch_size=32", "rl.n_epochs=1"]
QUICK = {
    "q_learning": [],
    "qrm": [],
    "random": [],
    "r_max": [],
    "dqn": ["rl.updates_per_round=3"],
    "ppo": SMALL_ROUNDS,
    "frame_stack": [*SMALL_ROUNDS, "rl.allow_automaton=true"],
    "recurrent_ppo": [*SMALL_ROUNDS, "rl.allow_automaton=true"],
}
DEEP = [name for name in QUICK if QUICK[name]]
PLAIN_DQN = "rl=dqn rl.replay=false exploration=epsilon exploration.decay_steps=500"
SHORT_HALLWAY = ["task=hallway", "task.map=NSF", "task.horizon=7"]


def trained(*overrides, **objects):
    training = assemble(compose(list(overrides)), objects).training
    training.run()
    return training


def quick(agent, *overrides, **objects):
    return trained(f"rl={agent}", *QUICK[agent], "stop_when_solved=false", *overrides, **objects)


def same(first, second):
    return all(np.array_equal(first[name], second[name]) for name in first)


@pytest.mark.parametrize("agent", AGENTS)
@pytest.mark.parametrize("learner", LEARNERS)
def test_every_learner_trains_every_agent_for_exactly_the_budget(learner, agent):
    sooner = ["learner.warm_up=100", "learner.edge_scale=0.1"] * (learner == "lrm")
    training = quick(agent, *SHORT_HALLWAY, f"learner={learner}", *sooner, "budget=150")
    assert training.world.steps == 150
    assert (training.world.memory.published().n_states > 1) == (learner != "none")
    assert 0 <= training.monitor.final().score <= 1


@pytest.mark.parametrize(
    "settings",
    [
        "rl=dqn",
        "rl=dqn rl.counterfactual=false rl.shaping=true rl.keep_network=false",
        PLAIN_DQN,
        f"{PLAIN_DQN} rl.frames=3 learner=none",
        "rl=ppo",
        "rl=ppo rl.shaping=false rl.keep_network=false",
        "rl=frame_stack learner=none",
        "rl=recurrent_ppo learner=none rl.frames=0",
    ],
)
def test_each_agent_learns_a_cue_that_only_memory_can_use(settings):
    training = trained("task=t_maze", "task.length=3", "budget=30000", *settings.split())
    assert training.monitor.steps_to_solve is not None
    assert training.monitor.final().success_rate == 1


def test_an_agent_without_memory_cannot_use_that_cue():
    training = trained("task=t_maze", "task.length=3", "budget=15000", "rl=ppo", "learner=none")
    assert max(point.success_rate for point in training.monitor.curve) == 0.5


@pytest.mark.parametrize("agent", DEEP)
def test_a_seed_repeats_whatever_the_evaluations_and_global_generators(agent):
    def weights(*overrides):
        for seed in (np.random.seed, torch.manual_seed):
            seed(random.getrandbits(32))
        return quick(agent, *SHORT_HALLWAY, "task.slip=0.1", "budget=300", *overrides).agent.save()

    often = weights("eval_spacing=1")
    assert same(often, weights("eval_spacing=50"))
    assert not same(often, weights("eval_spacing=50", "seed=1"))


@pytest.mark.parametrize("agent", DEEP)
def test_each_round_updates_the_policy(agent):
    training = assemble(compose([f"rl={agent}", *QUICK[agent], *SHORT_HALLWAY])).training
    for _ in range(3):
        before = training.agent.save()
        training.agent.train()
        assert not same(before, training.agent.save())


@pytest.mark.parametrize("agent", ["dqn", "recurrent_ppo"])
def test_training_leaves_the_process_as_it_was(agent, tmp_path, monkeypatch, request):
    def state():
        draws = np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()
        return draws, random.getstate(), torch.get_num_threads()

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(3)
    before = state()
    quick(agent, *SHORT_HALLWAY, "budget=200")
    assert state() == before
    assert not list(tmp_path.glob("SB3*"))


@pytest.mark.parametrize(
    "settings",
    [
        "rl=dqn budget=100 seed=2",
        "rl=ppo budget=3100",
        "rl=frame_stack learner=none budget=4100",
        "rl=recurrent_ppo learner=none budget=5200",
    ],
)
def test_a_reloaded_policy_scores_what_its_run_reported(settings, tmp_path):
    run = autrl_bench.run(*SHORT_HALLWAY, "task.slip=0.2", *settings.split(), folder=tmp_path)
    loaded = autrl_bench.load(tmp_path)
    assert loaded.evaluate().score == run.final_score > 0.5
    assert loaded.play(seed=1) == run.play(seed=1)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("rl=recurrent_ppo", "learner=none"),
        ("rl=frame_stack learner=oracle", "learner=none"),
        ("rl=dqn rl.frames=2", "rl.replay=false"),
        ("rl=ppo rl.device=abacus", "rl.device=abacus"),
        ("rl=ppo rl.device=cuda:99", "rl.device=cuda:99"),
        ("rl=ppo rl.frames=1000000", "the limit is"),
        ("rl=ppo rl.n_envs=1024 rl.n_steps=65536", "the limit is"),
        ("rl=ppo rl.layers=[0]", "rl.layers"),
    ],
)
def test_what_cannot_work_is_refused_before_training(settings, message):
    with pytest.raises(UserError, match=message):
        assemble(compose(settings.split()))


class Sampled(gym.Env):
    def __init__(self, space):
        self.observation_space, self.action_space = space, spaces.Discrete(2)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        if seed is not None:
            self.observation_space.seed(seed)
        return self.observation_space.sample(), {}

    def step(self, action):
        return self.observation_space.sample(), float(action), True, False, {}


class OneStep(Task):
    """Action 1 pays, whatever is shown."""

    horizon = 1

    def __init__(self, space):
        self._space = space

    def make_env(self):
        return Sampled(self._space)


@pytest.mark.parametrize("agent", ["dqn", "ppo", "recurrent_ppo"])
@pytest.mark.parametrize(
    "space",
    [
        spaces.Discrete(3, start=-1),
        spaces.MultiDiscrete([[2, 3], [2, 2]]),
        spaces.Box(0, 255, (3, 3, 3), np.uint8),
        spaces.Box(-np.inf, np.inf, (3,)),
        spaces.Dict(
            b=spaces.Tuple([spaces.Discrete(2), spaces.MultiBinary(2)]), a=spaces.Box(0, 9)
        ),
    ],
    ids=lambda space: type(space).__name__,
)
def test_agents_learn_on_any_kind_of_observation(agent, space):
    training = quick(agent, "learner=none", "budget=320", task=OneStep(space))
    assert training.monitor.final().mean_return == 1
