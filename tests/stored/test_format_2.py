"""Folders that release 106f058 wrote, less their pictures. They are never written again."""

import csv
import json
import shutil
from pathlib import Path

import pytest

import autrl_bench
from autrl_bench import Automaton, UserError
from autrl_bench.export.__main__ import main as export
from autrl_bench.fit import fit
from autrl_bench.report import make_report
from autrl_bench.runs import runner

OLD = Path(__file__).parent / "format_2"
COMMANDS = {
    "hallway": ["task=hallway", "stop_when_solved=false"],
    "two_factors": [
        *("task=grid", "task.map='#A###\nKSD.B'", "task.posts=[A,B]", "task.doors={D:K}"),
        "task.horizon=40",
    ],
    "counter": ["task=count_match"],
    "gym": ["task=gym", "task.optimal_return=0.18"],
    "gym_unscored": ["task=gym", "task.kwargs={is_slippery:false}"],
    "dqn": [
        *("task=grid", "task.map=ASB", "task.posts=[A,B]", "task.horizon=12"),
        *("task.actions=[left,right]", "rl=dqn", "rl.layers=[16]"),
    ],
    "ppo": [
        *("task=gym", "task.id=CartPole-v1", "task.horizon=30", "learner=none", "rl=ppo"),
        *("rl.n_envs=2", "rl.n_steps=10", "rl.batch_size=20", "rl.n_epochs=1", "rl.layers=[8]"),
    ],
}
SWEEP = ["-m", "task=hallway", "learner=rpni", "seed=0,1,2", "stop_when_solved=false"]
SWEEP += ["budget=300", "hydra/launcher=basic", "hydra.sweep.dir=old/sweep"]


@pytest.fixture
def old(tmp_path, monkeypatch):
    monkeypatch.setattr(runner, "save_pictures", lambda *_: None)
    return shutil.copytree(OLD, tmp_path / "old")


def stored(path):
    return json.loads(path.read_bytes())


@pytest.mark.parametrize("name", COMMANDS)
def test_a_run_loads_plays_and_scores_the_same(name):
    run, then = autrl_bench.load(OLD / "runs" / name), stored(OLD / "runs" / name / "result.json")
    now = run.evaluate()
    # A sampled figure may come from other episodes now.
    error = 4 * (then["standard_error"] + now.standard_error) + 1e-9
    if then["final_score"] is None:
        assert now.mean_return == pytest.approx(then["final_return"], abs=error)
    else:
        assert now.score == pytest.approx(then["final_score"], abs=error)
    assert (run.steps_to_solve, run.final_return) == (then["steps_to_solve"], then["final_return"])
    assert run.automaton.n_states == then["automaton_states"]
    assert then["task"] in repr(run)
    steps = run.play(seed=1)
    assert steps and (steps[-1].reward > 0 or then["success_rate"] < 1)


def test_the_factors_come_back_apart():
    both, counter = (autrl_bench.load(OLD / "runs" / name) for name in ("two_factors", "counter"))
    assert "Automaton q" in repr(both) and "Automaton p" in repr(both)
    assert "Counter" in repr(counter)
    cells = [step.following for step in both.play()]
    assert {"(0,1)", "(1,0)"} < set(cells) and cells[-1] == "(1,4)"


@pytest.mark.parametrize("name", COMMANDS)
def test_a_finished_run_goes_on(name, old):
    folder = old / "runs" / name
    then, curve = stored(folder / "result.json"), stored(folder / "curve.json")
    with pytest.raises(UserError, match="other code"):
        autrl_bench.run(*COMMANDS[name], budget=then["budget"] + 40, folder=folder)
    run = autrl_bench.run(*COMMANDS[name], budget=then["budget"] + 40, stale="keep", folder=folder)
    if then["stopped_early"]:
        assert (run.steps_to_solve, run.final_score) == (then["steps_to_solve"], pytest.approx(1))
    else:
        assert (run.continued_at, run.env_steps) == ([then["env_steps"]], then["budget"] + 40)
    assert run.curve["mean_return"][:2] == curve["mean_return"][:2]


def test_an_interrupted_run_goes_on(old):
    run = autrl_bench.run(
        *COMMANDS["hallway"], budget=600, stale="keep", folder=old / "interrupted"
    )
    assert (run.continued_at, run.env_steps, run.final_score) == ([157], 600, pytest.approx(1))
    assert not (run.folder / "unfinished.json").exists()


@pytest.mark.parametrize(("stale", "done", "continued"), [("keep", 1, 1), ("rerun", 0, 0)])
def test_an_interrupted_sweep_goes_on_in_its_own_folders(stale, done, continued, old, main):
    names = sorted(stored(old / "sweep/sweep.json")["runs"])
    status, _, errors = main(*SWEEP)
    assert (status, "the code has changed" in errors) == (2, True)
    status, output, _ = main(*SWEEP, f"stale={stale}")
    assert (status, f"{done} done already" in output) == (0, True)
    paths = sorted(old.glob("sweep/*/result.json"))
    assert [path.parent.name for path in paths] == names
    assert [len(stored(path)["continued_at"]) for path in paths] == [0, continued, 0]


def test_a_sweep_with_a_larger_budget_goes_on_from_the_old_one(old, main):
    assert main(*SWEEP, "seed=0", "budget=350", "stale=keep")[0] == 0
    results = map(stored, old.glob("sweep/*/result.json"))
    assert {each["budget"]: each["continued_at"] for each in results} == {300: [], 350: [300]}


@pytest.mark.parametrize("form", ["aalpy", "reward_machine"])
@pytest.mark.parametrize(("name", "letter"), [("hallway", "(0,9)"), ("two_factors", "(0,1)")])
def test_a_run_is_exported(name, letter, form, tmp_path):
    export([str(OLD / "runs" / name), "--format", form, "--out", str(tmp_path / "machine")])
    assert letter in (tmp_path / "machine").read_text()


def test_runs_and_a_sweep_feed_the_report(old, tmp_path):
    make_report(old / "runs/hallway", old / "runs/gym", old / "sweep", out=tmp_path / "report")
    with (tmp_path / "report/runs.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert sorted(row["status"] for row in rows) == ["finished"] * 3 + ["missing"] * 2
    assert "22" in {row["steps_to_solve"] for row in rows}


def test_a_fit_opens_is_exported_and_is_made_again_in_its_folder(old, monkeypatch):
    monkeypatch.chdir(old)
    automaton = Automaton.from_dict(stored(old / "fit/automaton.json"))
    assert [automaton.label(word) for word in ("ab", "ba", "bab", "bb")] == [1, 0, 1, 0]
    export(["fit", "--format", "aalpy", "--out", "fit.dot"])
    assert "doublecircle" in (old / "fit.dot").read_text()
    assert fit("train.txt", test="test.txt", learner="sat", folder="fit").automaton == automaton
