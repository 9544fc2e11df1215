import json
import os
import random
import re
import signal
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from filelock import FileLock
from hydra.core.plugins import Plugins

from autrl_bench.runs.checkpoint import read_checkpoint
from autrl_bench.sweep import plan, sweeper

SWEEP = ["-m", "task=bandit", "hydra.sweep.dir=s"]
SERIAL = [*SWEEP, "hydra/launcher=basic"]
TWO_WORKERS = "hydra.launcher.n_jobs=2"

PLUGIN = """
import os, signal
from autrl_bench.plugins.rl.q_learning import QLearning
from my_faults import FAULTS

class Faulty(QLearning):
    def setup(self, world):
        super().setup(world)
        self.fault = FAULTS.get(world.budget)

    def train(self):
        if self.fault == "raise":
            raise RuntimeError("it broke")
        if self.fault == "die":
            os.kill(os.getpid(), signal.SIGKILL)
        super().train()
"""


def outcomes(root):
    """Everything in a sweep's results but their timings."""
    found = {}
    for path in root.glob("*/result.json"):
        result = json.loads(path.read_text())
        del result["config"]["wandb"]
        files = [path.with_name(name).read_text() for name in ("curve.json", "automaton.json")]
        found[path.parent.name] = {k: v for k, v in result.items() if "seconds" not in k}, files
    return found


def written(root):
    return {path.parent.name: path.stat().st_mtime_ns for path in root.glob("*/result.json")}


def test_only_missing_and_damaged_jobs_are_run_again(main, tmp_path):
    assert main(*SERIAL, "seed=0,1,2")[0] == 0
    before = written(tmp_path / "s")
    kept, cut, emptied = sorted(before)
    (tmp_path / "s" / cut / "result.json").write_text('{"format": 1, "ste')
    (tmp_path / "s" / emptied / "curve.json").write_text("")
    (tmp_path / "s" / cut / "notes.txt").write_text("mine")

    status, output, _ = main("seed=3,2,1,0,0", "budget=5e5", "+learner=mdl", *SERIAL)
    after = written(tmp_path / "s")
    assert (status, len(after)) == (0, 4)
    assert "3 to run, 1 done already" in output
    assert [name for name in before if before[name] == after[name]] == [kept]
    assert (tmp_path / "s" / cut / "notes.txt").read_text() == "mine"

    assert main(*SERIAL, "seed=0", "learner.max_states=9")[0] == 0
    last = written(tmp_path / "s")
    assert after.items() < last.items()
    assert json.loads((tmp_path / "s/sweep.json").read_text())["runs"].keys() == last.keys()


@pytest.mark.parametrize(
    ("axis", "words"),
    [
        ("learner=sat,rnpi", "Did you mean 'rpni'?"),
        ("learner.max_states=4,0", "learner.max_states=0"),
        ("learner.max_states=4,null", "must be a number"),
        ("seed=0,-1", "seed=-1"),
        ("seed=range(1000000000)", "100,000 jobs"),
        ("hydra.sweep.subdir=x", "cannot be set"),
    ],
)
def test_one_bad_job_stops_the_sweep_before_any_work(main, tmp_path, axis, words):
    status, _, errors = main(*SERIAL, axis)
    assert status == 2
    assert words in errors
    assert not list(tmp_path.iterdir())


def test_an_option_may_be_one_that_the_default_plugin_lacks(job_configs):
    configs = job_configs(["task=count_match,count_parity", "task.max_count=2", "seed=4,5"])
    assert [(c["task"]["max_count"], c["seed"]) for c in configs] == [(2, 4), (2, 5)] * 2


def test_a_folder_takes_one_sweep_at_a_time(main, tmp_path):
    with FileLock(tmp_path / "s/.lock"):
        status, _, errors = main(*SERIAL)
    assert status == 2
    assert "another run or sweep" in errors


def test_a_sweep_leaves_a_job_alone_that_still_runs_elsewhere(main, tmp_path):
    """As on Slurm, where jobs outlive the command that submitted them."""
    command = "-m", "hydra/launcher=basic", "budget=10", "hydra.sweep.dir=s"
    main(*command)
    (result,) = tmp_path.glob("s/*/result.json")
    result.unlink()
    with FileLock(result.with_name(".lock")):
        status, _, errors = main(*command)
    assert status == 2
    assert result.parent.name in errors
    assert result.with_name("traces.npz").exists()


def test_the_documented_study_is_one_command(main, tmp_path):
    page = (Path(__file__).parents[2] / "docs/sweeps.md").read_text()
    files = dict(re.findall(r"`my_conf/(\S+)\.yaml`:\n\n```yaml\n(.*?)```", page, re.DOTALL))
    for name, text in files.items():
        (tmp_path / "my_conf" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "my_conf" / f"{name}.yaml").write_text(text)
    smaller = ["seed=7", "+task=bandit", "budget=300", "hydra/launcher=basic"]
    assert main("--config-dir", "my_conf", "+experiment=mine", *smaller)[0] == 0
    (root,) = tmp_path.glob("multirun/*")
    rows = {(r["label"], r["learner"], r["seed"]) for r, _ in outcomes(root).values()}
    assert rows == {("Automaton", "mdl", 7), ("No automaton", "none", 7)}


def test_failures_stop_nothing_and_an_edited_plugin_is_noticed(start, tmp_path):
    (tmp_path / "my_agent.py").write_text(PLUGIN)
    (tmp_path / "my_faults.py").write_text("FAULTS = {101: 'raise', 102: 'die'}")
    command = [*SWEEP, "rl._target_=my_agent.Faulty", "budget=100,101,102,103"]
    process = start(*command, TWO_WORKERS)
    _, errors = process.communicate()
    assert process.returncode == 1
    assert re.search(
        r"2 failed:\n.*=101\): RuntimeError: it broke\n.*=102\): its process died", errors
    )
    before = written(tmp_path / "s")
    assert len(before) == 2

    (tmp_path / "my_faults.py").write_text("FAULTS = {}")
    command.append("hydra/launcher=basic")
    _, errors = start(*command).communicate()
    assert "the code has changed (rl 'q_learning')" in errors
    assert written(tmp_path / "s") == before
    assert "2 to run" in start(*command, "stale=keep").communicate()[0]
    assert before.items() < written(tmp_path / "s").items()
    assert "2 to run" in start(*command, "stale=rerun").communicate()[0]
    assert not before.items() & written(tmp_path / "s").items()
    assert not list(tmp_path.glob("s/*/unfinished.json"))


def test_a_sweep_killed_again_and_again_ends_as_one_left_alone(main, start, tmp_path):
    seeds, rng = "seed=range(12)", random.Random(0)
    assert main(*SERIAL, seeds, "hydra.sweep.dir=alone")[0] == 0
    for kill in (os.killpg, os.kill, os.killpg):
        before, process = written(tmp_path / "s"), start(*SWEEP, seeds, TWO_WORKERS)
        while len(written(tmp_path / "s")) == len(before) and process.poll() is None:
            time.sleep(0.01)
        time.sleep(rng.uniform(0, 0.12))
        kill(process.pid, signal.SIGKILL)
        # The pipes close only once the workers have gone too.
        process.communicate(timeout=120)
        assert before.items() < written(tmp_path / "s").items()
    assert len(written(tmp_path / "s")) < 12
    assert main(*SERIAL, seeds)[0] == 0
    assert outcomes(tmp_path / "s") == outcomes(tmp_path / "alone")
    assert {path.name for path in tmp_path.glob("s/*/.*")} <= {".lock"}


def test_submitit_gives_the_same_results(main, start, tmp_path):
    assert start(*SWEEP, "seed=0,1", "hydra/launcher=submitit_local").wait() == 0
    assert main(*SERIAL, "seed=0,1", "hydra.sweep.dir=serial")[0] == 0
    assert len(outcomes(tmp_path / "s")) == 2
    assert outcomes(tmp_path / "s") == outcomes(tmp_path / "serial")


def results(root):
    return [json.loads(path.read_text()) for path in sorted(root.glob("*/result.json"))]


def test_a_job_with_a_damaged_archive_is_made_whole_again(main, tmp_path):
    command = [*SERIAL, "seed=0,1,2", "budget=100"]
    assert main(*command)[0] == 0
    before = outcomes(tmp_path / "s")
    first, second, third = (tmp_path / "s" / name for name in sorted(before))
    (first / "policy.npz").write_bytes((first / "policy.npz").read_bytes()[:-9])
    (second / "traces.npz").unlink()
    for name in ("memory.json", "checkpoint.npz"):
        (third / name).write_text("")
    assert "3 to run" in main(*command)[1]
    assert outcomes(tmp_path / "s") == before
    assert "0 to run" in main(*command)[1]


def test_a_larger_budget_goes_on_from_an_earlier_sweep_but_not_from_its_own(main, tmp_path):
    command = [*SERIAL, "stop_when_solved=false"]
    assert "continued" not in main(*command, "budget=40,60")[1]
    assert "2 of them continued" in main(*command, "budget=50,90")[1]
    assert "2 of them continued" in main(*command, "budget=90,95,30")[1]
    found = {result["env_steps"]: result["continued_at"] for result in results(tmp_path / "s")}
    assert found == {30: [], 40: [], 50: [40], 60: [], 90: [60], 95: [60]}


def test_a_sweep_resumes_after_a_release_has_added_a_setting(main, tmp_path, monkeypatch):
    command = [*SERIAL, "budget=20"]
    with monkeypatch.context() as patch:
        patch.setattr(plan, "identity", lambda config: "old_digest")
        assert main(*command)[0] == 0
    manifest = json.loads((tmp_path / "s/sweep.json").read_text())
    del manifest["runs"]["bandit-mdl-q_learning-seed0-old_digest"]["config"]["gamma"]
    (tmp_path / "s/sweep.json").write_text(json.dumps(manifest))
    assert "0 to run, 1 done already" in main(*command)[1]


def test_jobs_are_launched_in_batches_of_the_size_asked_for(main, monkeypatch):
    instantiate, batches = Plugins.instantiate_launcher, []

    def recording(*arguments):
        def launch(jobs, initial_job_idx):
            batches.append((initial_job_idx, len(jobs)))
            return instantiate(*arguments).launch(jobs, initial_job_idx)

        return SimpleNamespace(launch=launch)

    monkeypatch.setattr(Plugins, "instantiate_launcher", recording)
    assert main(*SERIAL, "seed=0,1,2", "budget=5", "hydra.sweeper.max_batch_size=2")[0] == 0
    assert batches == [(0, 2), (2, 1)]


def test_workers_save_their_runs_before_a_sweep_stops(start, tmp_path):
    endless = ["seed=0,1", "budget=1e9", "stop_when_solved=false", "checkpoint_seconds=0"]
    process = start(*SWEEP, *endless, "hydra.launcher.n_jobs=3")
    while len(list(tmp_path.glob("s/*/checkpoint.npz"))) < 2 and process.poll() is None:
        time.sleep(0.01)
    process.terminate()
    _, errors = process.communicate(timeout=120)
    assert process.returncode == 143
    assert "Traceback" not in errors
    for folder in tmp_path.glob("s/bandit*"):
        stop = json.loads((folder / "unfinished.json").read_text())
        assert stop["env_steps"] == read_checkpoint(folder / "checkpoint.npz").record.steps


@pytest.mark.parametrize(
    ("given", "requeues"), [([], 10), (["hydra.launcher.max_num_timeout=0"], 0)]
)
def test_slurm_requeues_a_job_unless_told_not_to(main, monkeypatch, given, requeues):
    seen = []
    monkeypatch.setattr(sweeper, "launch", lambda whole, *_: seen.append(whole.hydra.launcher))
    main(*SWEEP, "hydra/launcher=submitit_slurm", *given)
    assert seen[0].max_num_timeout == requeues
