"""How long the PPO family's rounds are, and what its own options do to the network."""

import numpy as np
import pytest
import torch

from autrl_bench.config.composition import compose
from autrl_bench.runs.assembly import assemble

FAMILY = ["ppo", "frame_stack", "recurrent_ppo"]
SIX_ENVS = "rl.n_envs=6 rl.n_minibatches=2 rl.n_epochs=1 rl.target_kl=null"


def training_of(agent, settings):
    return assemble(compose([f"rl={agent}", "learner=none", *settings.split()])).training


def one_round(training):
    """Its steps, and its updates of the weights."""
    updates = []
    training.agent._model.policy.optimizer.register_step_post_hook(lambda *_: updates.append(1))
    training.agent.train()
    return training.world.steps, len(updates)


@pytest.mark.parametrize("agent", FAMILY)
@pytest.mark.parametrize(
    ("settings", "steps_each", "updates"),
    [
        ("task=bandit task.sequence=[L]", 2, 2),
        ("task=bandit task.sequence=[L,R,R,L,L]", 5, 2),
        ("task=hallway task.horizon=23", 23, 2),
        ("task=hallway task.horizon=300", 128, 2),
        ("task=hallway task.horizon=23 rl.n_minibatches=3", 23, 3),
        ("task=hallway task.horizon=23 rl.n_minibatches=50", 23, 6),
        ("task=hallway rl.n_steps=150", 150, 2),
        ("task=hallway rl.n_steps=10 rl.batch_size=12", 10, 5),
        ("task=hallway task.horizon=20 rl.batch_size=30", 20, 4),
    ],
)
def test_a_round_follows_the_horizon_unless_its_sizes_are_given(
    agent, settings, steps_each, updates
):
    assert one_round(training_of(agent, f"{SIX_ENVS} {settings}")) == (6 * steps_each, updates)


def test_an_agent_is_sized_anew_for_each_task():
    agent = training_of("ppo", f"{SIX_ENVS} task=bandit").agent
    config = compose(["learner=none", "rl=ppo", "task=hallway", "task.horizon=25"])
    assert one_round(assemble(config, {"rl": agent}).training) == (6 * 25, 2)


@pytest.mark.parametrize("agent", FAMILY)
@pytest.mark.parametrize("momentum", [0.0, 0.7])
def test_only_momentum_moves_the_weights_once_the_gradient_is_gone(agent, momentum):
    policy = training_of(agent, f"task=bandit rl.momentum={momentum}").agent._model.policy
    bias = policy.action_net.bias
    for gradient in (1.0, 0.0):
        before, bias.grad = bias.detach().clone(), torch.full_like(bias, gradient)
        policy.optimizer.step()
    assert torch.equal(bias, before) == (momentum == 0)


def test_the_input_gain_scales_both_lstms_input_weights_and_nothing_else():
    plain, scaled = (
        training_of("recurrent_ppo", f"task=bandit rl.input_gain={gain}").agent.save()
        for gain in (1, 4)
    )
    changed = {name for name in plain if not np.array_equal(plain[name], scaled[name])}
    assert changed == {"lstm_actor.weight_ih_l0", "lstm_critic.weight_ih_l0"}
    assert all(np.array_equal(4 * plain[name], scaled[name]) for name in changed)


@pytest.mark.parametrize("method", ["recurrent_ppo", "frame_stack"])
def test_a_baseline_solves_a_three_step_task_in_a_few_hundred_steps(method):
    settings = [f"+method={method}", "task=bandit", "task.sequence=[R,L,L]", "budget=500"]
    training = assemble(compose(settings)).training
    training.run()
    assert training.world.max_states == 1
    assert training.monitor.steps_to_solve is not None
