import json
import re
from statistics import fmean

import optuna
import pytest
import yaml
from hydra_plugins.hydra_optuna_sweeper._impl import create_params_from_overrides

from autrl_bench.runs import runner
from autrl_bench.runs.objective import objective

TUNE = ["-m", "hydra/sweeper=optuna", "hydra/launcher=basic", "hydra.sweep.dir=s", "task=bandit"]
TUNE += ["hydra.sweeper.n_trials=3", "budget=400", "seed=0,1"]
RANGE = "exploration.detour_share=interval(0.1,0.9)"


@pytest.fixture(autouse=True)
def _no_pictures(monkeypatch):
    monkeypatch.setattr(runner, "save_pictures", lambda *_: None)


def test_each_trial_is_judged_over_its_seeds_and_none_is_run_twice(main, tmp_path):
    status, output, _ = main(*TUNE, RANGE, "objective=return")
    assert status == 0
    trials = {}
    for path in tmp_path.glob("s/*/result.json"):
        result = json.loads(path.read_text())
        returns = trials.setdefault(result["config"]["exploration"]["detour_share"], {})
        returns[result["seed"]] = -result["final_return"]
    assert [sorted(seeds) for seeds in trials.values()] == [[0, 1]] * 3
    means = {share: fmean(seeds.values()) for share, seeds in trials.items()}
    printed = re.findall(r"share=([\d.]+)\): objective (\S+) over 2 runs", output)
    assert {float(share): float(mean) for share, mean in printed} == pytest.approx(means, abs=1e-5)
    best = yaml.safe_load((tmp_path / "s/optimization_results.yaml").read_text())
    assert (
        means[best["best_params"]["exploration.detour_share"]]
        == best["best_value"]
        == min(means.values())
    )

    status, output, _ = main(*TUNE, RANGE, "objective=return")
    assert (status, set(re.findall(r"(\d+) to run", output))) == (0, {"0"})


@pytest.mark.parametrize(
    ("space", "counts"),
    [([RANGE], [3, 3, 5]), (["hydra/sweeper/sampler=grid", "rl.initial_value=0.1,0.2"], [2] * 3)],
)
def test_a_stored_study_gets_only_the_trials_that_it_lacks(space, counts, main, tmp_path):
    stored = ["hydra.sweeper.storage=sqlite:///study.db", "hydra.sweeper.study_name=mine"]
    for asked, count in zip((3, 3, 5), counts, strict=True):
        smaller = ["budget=5", "seed=0", f"hydra.sweeper.n_trials={asked}"]
        status, output, _ = main(*TUNE, *space, *stored, *smaller)
        assert (status, "Best objective" in output) == (0, True)
        trials = optuna.load_study("mine", f"sqlite:///{tmp_path}/study.db").trials
        assert len(trials) == len({str(trial.params) for trial in trials}) == count


def test_a_budget_that_solves_beats_a_small_one_that_does_not(main):
    grid = ["hydra/sweeper/sampler=grid", "task=hallway", "seed=0", "budget=5,2000"]
    assert main(*TUNE, *grid)[1].count("with budget=2000") == 1


def test_a_searched_range_includes_its_end_as_the_manual_says():
    space, _ = create_params_from_overrides(["learner.max_states=range(2,4)"])
    assert (space["learner.max_states"].low, space["learner.max_states"].high) == (2, 4)


def test_a_failed_run_fails_its_trial(main, monkeypatch):
    monkeypatch.setattr(runner, "outcome", lambda *_: 1 / 0)
    status, output, errors = main(*TUNE, RANGE, "budget=5")
    assert status == 1
    assert "Best" not in output
    assert "ZeroDivisionError" in errors


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (TUNE, "nothing to tune"),
        ([*TUNE, RANGE, "hydra.sweeper.direction=maximize"], "is a cost"),
        ([*TUNE, "exploration.detour_share=interval(2.0,3.0)"], "exploration.detour_share=2."),
        ([*TUNE, RANGE, "hydra.sweeper.n_jobs=0"], "n_jobs=0: should be at least 1"),
        ([*TUNE, RANGE, "hydra.sweeper.storage=x", "hydra.sweeper.study_name=a"], "cannot be used"),
        (["-m", "hydra.launcher.n_jobs=0"], "n_jobs=0: should be at least 1"),
        (["-m", RANGE], "add hydra/sweeper=optuna"),
    ],
)
def test_a_tuning_that_cannot_work_is_refused(main, tmp_path, arguments, words):
    status, _, errors = main(*arguments)
    assert status == 2
    assert words in errors
    assert not list(tmp_path.iterdir())


def objectives(runs, **config):
    keys = ("budget", "steps_to_solve", "final_score", "final_return")
    return [objective(dict(zip(keys, run, strict=True), config=config), "steps") for run in runs]


def test_an_unsolved_run_ranks_after_every_solved_one_whatever_the_budgets():
    solved = [(50, 10, 1.0, 0), (2**31 - 1, 2**30, 0.97, 0)]
    values = objectives([*solved, (50, None, 1.0, 0), (9000, None, 0.5, 0), (1, None, -1.0, 0)])
    assert values[:2] == [10, 2**30] and values == sorted(set(values))


def test_a_run_without_a_score_ranks_by_steps_if_it_can_be_solved_and_else_by_return():
    runs = [(9000, 8000, None, 1), (50, None, None, 400), (50, None, None, 2), (1, None, None, -7)]
    for target in ({"solved_success": 0.9}, {"solved_return": 0}):
        values = objectives(runs, **target)
        assert values[0] == 8000 and values == sorted(set(values))
    assert objectives(runs[1:], solved_return=None) == [-400, -2, 7]
