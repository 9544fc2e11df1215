import numpy as np
import pytest
import torch
from autrl_bench.plugins.encoding import Encoder
from autrl_bench.plugins.rl.recurrent_ppo import WholeSequencePolicy
from autrl_bench.plugins.rl.shaping import potentials
from gymnasium import spaces
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy

from autrl_bench import GAMMA, UserError, as_vector
from autrl_bench.config.composition import compose
from autrl_bench.runs.assembly import assemble

# Cells 0 to 3, starting at 1. Reaching 3 and then 0 pays.
HALLWAY = ["task=hallway", "task.map=NS.F", "task.horizon=12"]
ONE_ENV = ["rl.n_envs=1", "rl.batch_size=32"]
LEFT, RIGHT = 0, 1


def training_of(*overrides):
    return assemble(compose([*HALLWAY, *overrides])).training


def encode(space, *observations):
    return Encoder(space)(np.array([as_vector(observation) for observation in observations]))


def test_each_kind_of_number_gets_its_own_coding():
    space = spaces.Dict(
        [
            ("speed", spaces.Box(-3e38, 3e38)),
            ("place", spaces.Box(10, 20)),
            ("colour", spaces.Tuple([spaces.Discrete(3, start=5), spaces.Box(0, 1, dtype=int)])),
        ]
    )
    seen = {"speed": np.array([1 - np.e]), "place": np.array([17.5]), "colour": (6, np.array([0]))}
    assert encode(space, seen)[0] == pytest.approx([0.5, -1, 0, 1, 0, 1, 0])


@pytest.mark.parametrize(
    ("space", "observation", "message"),
    [
        (spaces.Discrete(3), 3, "outside its observation_space"),
        (spaces.Box(0, 1), np.array([np.nan]), "NaN"),
        (spaces.Text(3), 0, "Text"),
    ],
)
def test_an_unreadable_observation_is_an_error(space, observation, message):
    with pytest.raises(UserError, match=message):
        encode(space, observation)


def test_training_and_evaluation_show_the_network_the_same_frames():
    training = training_of("rl=frame_stack", "learner=none", "rl.frames=2", *ONE_ENV)
    agent, batch = training.agent, training.agent._batch
    actions, shown = [RIGHT, RIGHT, LEFT, LEFT, LEFT], []
    agent._greedy = lambda inputs, _: (shown.append(inputs), np.array([action]), None)[1:]
    seen = first = batch.reset()
    hidden = None
    for action in actions:
        _, hidden = agent.act([batch.envs[0].observe()[0]], np.zeros(1, int), hidden)
        assert np.array_equal(shown[-1], seen)
        seen, _, _, (info,) = batch.step(np.array([action]))
    cell, taken = np.eye(4), np.eye(2)
    ending = [cell[0], cell[1], taken[LEFT], cell[2], taken[LEFT], [1]]
    assert np.array_equal(info["terminal_observation"], np.concatenate(ending))
    assert not info["TimeLimit.truncated"]
    assert np.array_equal(seen, first)


@pytest.mark.parametrize("bootstrap", [True, False])
def test_the_horizon_truncates_for_agents_that_bootstrap(bootstrap):
    batch = training_of("rl=ppo", *ONE_ENV, f"rl.bootstrap={bootstrap}").agent._batch
    batch.reset()
    *_, (_, _, over, infos) = (batch.step(np.array([LEFT])) for _ in range(12))
    assert over[0] and infos[0]["TimeLimit.truncated"] == bootstrap


@pytest.mark.parametrize("waste", [0, 1, 3])
def test_shaping_shifts_every_return_alike_and_is_not_recorded(waste):
    training = training_of("rl=ppo", "learner=oracle", "rl.shaping=true", *ONE_ENV)
    world, batch = training.world, training.agent._batch
    potential = potentials(world.memory, world.max_states)
    assert potential.tolist() == [0.5, 1, 0]
    batch.reset()
    actions = [RIGHT] * (2 + waste) + [LEFT] * 3
    shaped = np.array([batch.step(np.array([action]))[1][0] for action in actions])
    real, discounts = world.experience.steps["reward"], GAMMA ** np.arange(len(actions))
    assert real.tolist() == [0] * (len(actions) - 1) + [1]
    assert shaped[1] > 0.4
    assert shaped @ discounts == pytest.approx(real @ discounts - 0.5, abs=1e-6)


def after_first_automaton(*overrides):
    training = training_of(*overrides)
    while not (training.modeller.refit_due() and training.modeller.refit()):
        training.agent.train()
    training.agent.automaton_changed()
    return training


@pytest.mark.parametrize("keep", [True, False])
def test_ppo_goes_on_from_the_new_automatons_state_in_mid_episode(keep):
    training = after_first_automaton("rl=ppo", f"rl.keep_network={keep}")
    agent, experience = training.agent, training.world.experience
    paths = [experience.steps["move"][env.path] for env in agent._batch.envs]
    far = next(i for i, named in enumerate(experience.observations) if named.value == 3)
    been_far = [int(far in experience.moves["target"][path]) for path in paths]
    agent.train()
    first_inputs = agent._model.rollout_buffer.observations[:: agent._model.n_steps]
    assert any(been_far)
    assert first_inputs[:, 4:].argmax(axis=1).tolist() == been_far


def test_recurrent_ppo_carries_no_lstm_state_over_to_a_new_automaton():
    agent = after_first_automaton("rl=recurrent_ppo", "rl.allow_automaton=true").agent
    agent.train()
    assert agent._model.rollout_buffer.episode_starts[:: agent._model.n_steps].all()


def test_a_plain_buffer_is_emptied_by_a_new_automaton():
    agent = after_first_automaton("rl=dqn", "rl.replay=false", "rl.updates_per_round=1").agent
    assert agent._model.replay_buffer.size() == 0


@pytest.mark.parametrize("counterfactual", [True, False])
def test_replayed_transitions_are_those_of_the_true_product(counterfactual):
    training = training_of("rl=dqn", "learner=oracle", f"rl.counterfactual={counterfactual}")
    batch, buffer = training.agent._batch, training.agent._relabelled
    batch.reset()
    for action in [RIGHT, RIGHT, LEFT, LEFT, LEFT]:
        batch.step(np.array([action]))
    buffer.refill(None)
    seen, actions, following, ended, rewards = (x.numpy() for x in buffer.sample(500)[:5])
    drawn = set()
    for before, action, after, end, reward in zip(
        seen, actions[:, 0], following, ended[:, 0], rewards[:, 0], strict=True
    ):
        cell, state, there = before[:4].argmax(), before[4:].argmax(), after[:4].argmax()
        if state < 2:
            won = state == 1 and there == 0
            assert there == cell + 2 * action - 1
            assert after[4:].argmax() == (2 if won else max(state, there == 3))
            assert (end, reward) == (won, won)
            drawn.add((cell, state, action))
    assert len(drawn) == (10 if counterfactual else 5)


@pytest.mark.parametrize("restarts", ["first", "anywhere"])
def test_the_faster_lstm_gives_the_librarys_outputs_and_gradients(restarts):
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        lstm, features = torch.nn.LSTM(3, 5), torch.randn(4 * 6, 3)
        states, starts = tuple(torch.randn(2, 1, 4, 5)), (torch.rand(4, 6) < 0.3).float()
    starts[:, 0] = torch.tensor([1, 0, 1, 0])
    if restarts == "first":
        starts[:, 1:] = 0

    def results(policy):
        outputs, last = policy._process_sequence(features, states, starts.ravel(), lstm)
        return outputs, last, torch.autograd.grad(outputs.square().sum(), lstm.parameters())

    torch.testing.assert_close(results(WholeSequencePolicy), results(RecurrentActorCriticPolicy))
