import json
import os
import pty
import signal
import termios
from contextlib import suppress

import pytest


@pytest.mark.parametrize(
    ("argument", "words"),
    [
        ("+learner=sta", "unknown learner 'sta'. Did you mean 'sat'?"),
        ("lerner=sat", "Did you mean 'learner'?"),
        ("learner.max_state=3", "Did you mean 'learner.max_states'?"),
        ("+learner.max_state=3", ": unknown key 'learner.max_state'. Did you mean"),
        ("+sead=1", "unknown key 'sead'. Did you mean 'seed'?"),
        ("learner.max_states=abc", "learner.max_states=abc: should be a valid integer"),
        ("learner.max_states=0", "learner.max_states=0: should be greater than or equal to 1"),
        ("learner.objective=edge", "Did you mean 'edges'?"),
        ("relearn.poor_share=nan", "relearn.poor_share=nan"),
        ("budget=true", "budget=true: should be a number"),
        ("seed=-1", "seed=-1"),
        ("wandb.mode=ofline", "Did you mean 'offline'?"),
        ("seed=0,1", "add -m"),
        ("seed", "cannot read 'seed' as key=value"),
        ("budget=${nothing}", "budget: Interpolation key 'nothing' not found"),
        ("~learner", "'learner' needs a value"),
    ],
)
def test_bad_input_is_refused_in_one_line_before_any_file_is_made(main, tmp_path, argument, words):
    status, _, errors = main(argument)
    assert status == 2
    assert words in errors
    assert errors.count("\n") == 1
    assert not list(tmp_path.iterdir())


def test_help_lists_the_plugins_without_importing_them(start):
    output, imports = start("--help", python=["-X", "importtime"]).communicate()
    assert all(word in output for word in ("rpni", "key_door", "budget", "hydra.run.dir"))
    assert "hydra" in imports
    assert not {"numba", "numpy", "matplotlib"} & set(imports.split())


def test_one_seed_gives_one_result_and_sat_needs_no_torch_or_ortools(start, tmp_path):
    for name in "12":
        options = {"python": ["-X", "importtime"], "env": {"PYTHONHASHSEED": name}}
        output, imports = start("+learner=sat", f"hydra.run.dir={name}", **options).communicate()
        assert "Solved after" in output
        assert "(0,4)" in output
        assert "pysat" in imports.split()
        assert not {"torch", "ortools", "wandb"} & set(imports.split())
    for name in ("curve.json", "automaton.json", "memory.json"):
        assert (tmp_path / "1" / name).read_bytes() == (tmp_path / "2" / name).read_bytes()


def test_a_terminal_shows_progress_and_ctrl_c_keeps_the_record(start, tmp_path):
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    endless = ["budget=1e9", "stop_when_solved=false", "hydra.run.dir=run"]
    process = start(*endless, stderr=terminal)
    os.close(terminal)
    shown = b""
    while b"score 1.00" not in shown:
        shown += os.read(screen, 4096)
    process.send_signal(signal.SIGINT)
    with suppress(OSError):
        while more := os.read(screen, 4096):
            shown += more
    os.close(screen)
    assert process.wait() == 130
    assert b"Interrupted" in shown
    assert b"Traceback" not in shown
    folder = tmp_path / "run"
    assert json.loads((folder / "unfinished.json").read_text())["status"] == "interrupted"
    assert json.loads((folder / "curve.json").read_text())["score"][-1] > 0.9
    assert (folder / "traces.npz").exists()
    assert not (folder / "result.json").exists()


def test_runs_started_together_get_folders_of_their_own(main, tmp_path):
    assert main("task=bandit")[0] == main("task=bandit")[0] == 0
    assert len(list(tmp_path.glob("outputs/*/result.json"))) == 2


def test_a_reader_that_stops_reading_ends_the_command_quietly(start):
    reader, writer = os.pipe()
    os.close(reader)
    process = start("--help", stdout=writer)
    os.close(writer)
    assert (process.communicate()[1], process.returncode) == ("", 141)


def test_an_optimum_that_the_policy_beats_is_refused(main, monkeypatch):
    monkeypatch.setattr("autrl_bench.evaluation.evaluator.LEAST_TO_REFUSE", 1000)
    lake = "task=gym", "task.kwargs={is_slippery: false}"
    status, _, errors = main(*lake, "task.optimal_return=0.3")
    assert status == 2
    assert "0.773781 in " in errors and "more than the task's optimal return (0.3)" in errors


def test_a_users_own_traces_file_is_never_overwritten(main, tmp_path):
    (tmp_path / "traces.npz").write_text("mine")
    assert main("hydra.run.dir=.")[0] == 2
    assert (tmp_path / "traces.npz").read_text() == "mine"
