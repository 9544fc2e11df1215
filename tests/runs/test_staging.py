"""Nothing is replaced before its successor is whole, nor anything that we did not write."""

import json
import os
import shutil
import signal
import time

import pytest
from autrl_bench.plugins.learners.rpni import RpniLearner
from autrl_bench.plugins.rl.q_learning import QLearning

import autrl_bench
from autrl_bench import UserError
from autrl_bench.export.__main__ import main as export
from autrl_bench.fit import fit
from autrl_bench.runs import runner
from autrl_bench.runs.checkpoint import read_checkpoint

RUN = ["task=hallway", "stop_when_solved=false"]


@pytest.fixture(autouse=True)
def _no_pictures(monkeypatch):
    monkeypatch.setattr(runner, "save_pictures", lambda *_: None)


@pytest.fixture
def folder(tmp_path):
    return autrl_bench.run(*RUN, budget=200, folder=tmp_path / "run").folder


def contents(folder):
    """But for the two files that tell of a later try."""
    later = ("checkpoint.npz", "unfinished.json")
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*") if path.name not in later}


def from_other_code(folder):
    result = json.loads((folder / "result.json").read_text())
    (folder / "result.json").write_text(json.dumps(result | {"code": {"core": "older"}}))


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_a_result_stands_while_its_run_goes_on(number, folder, start, tmp_path):
    before, checkpoint = contents(folder), folder / "checkpoint.npz"
    first = checkpoint.read_bytes()
    process = start(*RUN, "budget=200000000", "checkpoint_seconds=0", "hydra.run.dir=run")
    while checkpoint.read_bytes() == first and process.poll() is None:
        time.sleep(0.005)
    process.send_signal(number)
    process.wait()
    assert contents(folder) == before
    assert autrl_bench.load(folder).evaluate().score == pytest.approx(1)
    export([str(folder), "--format", "aalpy", "--out", str(tmp_path / "a.dot")])
    assert autrl_bench.run(*RUN, budget=200, folder=folder).env_steps == 200

    steps = read_checkpoint(checkpoint).record.steps
    with pytest.raises(UserError, match=f"budget of at least {steps}"):
        autrl_bench.run(*RUN, budget=199, folder=folder)
    assert autrl_bench.run(*RUN, budget=steps, folder=folder).env_steps == steps > 200
    assert not (folder / "unfinished.json").exists()


def test_a_kill_between_any_two_changes_to_the_folder_loses_no_result(
    folder, tmp_path, monkeypatch
):
    before, moments = contents(folder), []

    def copying(change):
        def copy_first(*arguments, **options):
            moments.append(shutil.copytree(folder, tmp_path / str(len(moments))))
            return change(*arguments, **options)

        return copy_first

    with monkeypatch.context() as patch:
        for name in ("replace", "rmdir"):
            patch.setattr(os, name, copying(getattr(os, name)))
        autrl_bench.run(*RUN, budget=260, folder=folder)
    after = contents(folder)
    assert len(moments) > 15 and after != before
    for moment in moments:
        if not (moment / "result.json").exists():
            autrl_bench.run(*RUN, budget=260, folder=moment)
            assert contents(moment) == after
        assert contents(moment) in (before, after)


def test_a_rerun_that_fails_leaves_the_old_result(folder, monkeypatch):
    from_other_code(folder)
    before = contents(folder)
    monkeypatch.setattr(runner, "outcome", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        autrl_bench.run(*RUN, budget=200, stale="rerun", folder=folder)
    assert contents(folder) == before


def test_a_sweeps_rerun_that_fails_says_so_and_leaves_the_old_result(main, tmp_path, monkeypatch):
    command = ["-m", *RUN, "budget=50", "seed=0,1", "hydra/launcher=basic", "hydra.sweep.dir=s"]
    assert main(*command)[0] == 0
    folders = sorted(tmp_path.glob("s/hallway*"))
    for each in folders:
        from_other_code(each)
        (each / "checkpoint.npz").unlink()
    before = list(map(contents, folders))
    monkeypatch.setattr(QLearning, "train", lambda self: 1 / 0)
    status, output, errors = main(*command, "stale=rerun")
    assert (status, "0 of 2 finished" in output, "ZeroDivisionError" in errors) == (1, True, True)
    assert list(map(contents, folders)) == before
    assert "2 of 2 finished" in main(*command, "stale=keep")[1]


@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
def test_a_fit_that_is_stopped_leaves_the_one_before(error, tmp_path, monkeypatch):
    def stop(*_):
        raise error

    (words := tmp_path / "words.txt").write_text("+ a b\n- a\n- b\n")
    settings = {"learner": "rpni", "test": words, "picture": False, "folder": tmp_path / "fit"}
    fit(words, **settings)
    (tmp_path / "fit/automaton.png").write_text("mine")
    fit(words, **settings)
    before = contents(tmp_path / "fit")
    monkeypatch.setattr(RpniLearner, "learn", stop)
    with pytest.raises(error):
        fit(words, **settings)
    assert contents(tmp_path / "fit") == before
    assert before["automaton.png"] == b"mine" and "predictions.csv" in before


def test_a_missing_checkpoint_is_named(folder):
    for name in ("checkpoint.npz", "traces.npz"):
        (folder / name).unlink()
        with pytest.raises(UserError, match=r"budget=200, and no checkpoint\.npz"):
            autrl_bench.run(*RUN, budget=300, folder=folder)


def test_other_settings_are_named(folder):
    with pytest.raises(UserError, match=r"other settings \(gamma, seed\)"):
        autrl_bench.run(*RUN, budget=300, seed=4, gamma=0.9, folder=folder)


def test_a_gif_that_the_run_did_not_write_stays(folder):
    (folder / "episode.gif").write_text("mine")
    autrl_bench.run(*RUN, budget=210, folder=folder)
    assert (folder / "episode.gif").read_text() == "mine"


@pytest.mark.parametrize("name", ["sweep.json", "optimization_results.yaml"])
def test_a_sweep_overwrites_no_file_of_the_users(name, main, tmp_path):
    (tmp_path / name).write_text('{"mine": 1}')
    status, _, errors = main("-m", "hydra/sweeper=optuna", "budget=5,6", "hydra.sweep.dir=.")
    assert (status, name in errors) == (2, True)
    assert (tmp_path / name).read_text() == '{"mine": 1}'
