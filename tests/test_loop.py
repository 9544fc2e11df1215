"""The whole method, on seeds and bounds that leave room for any sound change to it."""

from statistics import median

import numpy as np
import pytest

from autrl_bench import UserError
from autrl_bench.config.composition import compose
from autrl_bench.core.traces import load_traces
from autrl_bench.runs.assembly import assemble
from autrl_bench.runs.diagnosis import assess
from autrl_bench.runs.results import save_traces


def train(overrides):
    training = assemble(compose(overrides.split())).training
    training.run()
    return training


def median_steps(overrides, seeds=3):
    runs = [train(f"{overrides} seed={seed}") for seed in range(seeds)]
    return median(run.monitor.steps_to_solve or np.inf for run in runs)


@pytest.mark.parametrize(
    ("task", "steps"),
    {
        "bandit": 450, "hallway": 200, "key_door": 500, "key_door_stochastic": 1200, "patrol": 2500,
        "office_coffee": 1000, "office_mail": 3000, "office_both": 5000, "office_patrol": 5000,
        "patrol_rounds": 5000, "delivery": 5000, "t_maze": 5000,
        "count_parity task.max_count=40": 30000, "count_match task.max_count=2": 5000,
    }.items(),
)  # fmt: skip
def test_the_defaults_solve(task, steps):
    assert median_steps(f"task={task} budget={2 * steps}") <= steps


@pytest.mark.parametrize("learner", ["sat", "milp", "local_search", "rpni", "edsm"])
def test_each_learner_solves_goals_and_reward_values(learner):
    for task in ("key_door", "delivery"):
        assert median_steps(f"learner={learner} task={task} budget=3000") < 3000


@pytest.mark.parametrize("task", ["key_door", "key_door_stochastic"])
def test_key_door_is_two_edges_with_or_without_noise(task):
    training = train(f"task={task} budget=3000 stop_when_solved=false")
    edges = list(training.world.memory.published().edges())
    assert edges == [(0, "(0,4)", 1, 0), (1, "(4,0)", 2, 1)]


def test_what_the_last_step_explains_costs_no_edge():
    training = train("task=delivery budget=2000 stop_when_solved=false")
    mud = {"(1,2)", "(2,2)"}
    assert not mud & {letter for _, letter, _, _ in training.world.memory.published().edges()}
    assert assess(training).recall == 1


def test_replay_and_exploration_each_save_steps():
    default = median_steps("budget=2000")
    assert 2 * default < median_steps("rl.replay=false budget=3000")
    assert 2 * default < median_steps("exploration=epsilon budget=3000")


def test_the_posters_algorithm_learns_without_replay():
    training = train("+experiment=paper task=bandit budget=20000")
    assert training.monitor.steps_to_solve is not None
    assert training.agent.variant.startswith("model-free")
    ends = np.cumsum(
        training.world.experience.steps["truncated"] | training.world.experience.steps["terminated"]
    )
    assert all(ends[refit.env_steps - 1] % 10 == 0 for refit in training.modeller.refits)


def test_evaluating_more_often_changes_no_training():
    runs = [
        train(f"task=key_door_stochastic budget=800 stop_when_solved=false eval_spacing={spacing}")
        for spacing in (1, 3)
    ]
    assert len(runs[0].monitor.curve) > 5 * len(runs[1].monitor.curve)
    first, second = (run.world.experience.steps["move"].tolist() for run in runs)
    assert first == second
    assert len(first) == 800


def test_good_returns_put_off_relearning_only_under_that_trigger():
    def due(trigger, returns):
        training = assemble(compose([f"relearn.trigger={trigger}"])).training
        training.world.mispredictions = 1
        training.world.experience.returns += returns
        return training.modeller.refit_due()

    good, poor = [0.5] * 30, [0.5] + [0.0] * 30
    assert [due("poor_return", good), due("poor_return", poor), due("misprediction", good)] == [
        False,
        True,
        True,
    ]


def test_refits_back_off_when_nothing_fits():
    base = "task=bandit learner=local_search learner.max_states=2 alphabet=changes budget=30000"
    assert 2 * len(train(base).modeller.refits) < len(
        train(f"{base} relearn.back_off=false").modeller.refits
    )


def test_an_alphabet_that_cannot_spell_the_task_is_refused():
    with pytest.raises(UserError, match="continuous"):
        train("task=key_door_continuous rl=dqn alphabet=state_action")


def test_stored_traces_come_back_whole_and_damaged_ones_are_refused(tmp_path):
    world, path = train("budget=300").world, tmp_path / "traces.npz"
    save_traces(path, world.encoder.traces(), world.experience.points())
    traces = load_traces(path)
    assert traces.reward.tolist() == world.experience.steps["reward"].tolist()
    assert traces.observation_names == world.experience.observation_names
    with np.load(path) as archive:
        arrays = dict(archive)
    np.savez(path, **arrays | {"move": arrays["move"] + 10**6})
    with pytest.raises(UserError, match="do not fit"):
        load_traces(path)
