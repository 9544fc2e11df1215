import json
import math
import shutil
import signal
import sys
import time

import numpy as np
import pytest
from autrl_bench.plugins.rl.q_learning import QLearning

import autrl_bench
from autrl_bench import UserError
from autrl_bench.config.composition import compose
from autrl_bench.core.traces import load_traces
from autrl_bench.inference.modeller import Modeller
from autrl_bench.runs import checkpointer, progress, runner
from autrl_bench.runs.assembly import build_plugins
from autrl_bench.runs.checkpoint import read_checkpoint
from autrl_bench.runs.continuing import continued

LONG = ["task=hallway", "stop_when_solved=false", "budget=600"]
DQN = ["rl=dqn", "rl.updates_per_round=3", "rl.layers=[8]"]
PPO = ["rl.n_envs=2", "rl.n_steps=10", "rl.batch_size=20", "rl.n_epochs=1", "rl.layers=[8]"]


@pytest.fixture(autouse=True)
def _no_pictures(monkeypatch):
    monkeypatch.setattr(runner, "save_pictures", lambda *_: None)


def steps_of(folder):
    """Each step in words, whatever numbers the run gave them."""
    traces = load_traces(folder / "traces.npz")
    names = map(traces.move_name, traces.move)
    return list(zip(names, traces.previous, traces.reward, traces.terminated, strict=True))


def findings(run):
    return {k: v for k, v in run.result.items() if "seconds" not in k and k != "config"}, run.curve


def at_step(monkeypatch, owner, method, step, action):
    """Do something once, inside the first call of the method from that step on."""
    original, done = getattr(owner, method), []

    def patched(self):
        if self._world.steps >= step and not done:
            done.append(self._world.steps)
            action()
        return original(self)

    monkeypatch.setattr(owner, method, patched)
    return done


@pytest.mark.parametrize("method", [["task=key_door_stochastic"], ["task=bandit", *DQN]])
def test_checkpoints_change_nothing(method, tmp_path, monkeypatch):
    write, written = checkpointer.write_checkpoint, []
    monkeypatch.setattr(checkpointer, "LARGEST_SHARE", math.inf)
    monkeypatch.setattr(checkpointer, "write_checkpoint", lambda *a: written.append(write(*a)))
    never = autrl_bench.run(*method, budget=300, checkpoint_seconds=None, folder=tmp_path / "a")
    assert len(written) == 1
    always = autrl_bench.run(*method, budget=300, checkpoint_seconds=0, folder=tmp_path / "b")
    assert len(written) > 10
    assert findings(never) == findings(always)
    assert steps_of(never.folder) == steps_of(always.folder)


@pytest.mark.parametrize(
    "method",
    [
        ["task=bandit"],
        ["task=hallway", "learner=sat", "rl.replay=false", "exploration=epsilon"],
        ["task=hallway", "learner=oracle"],
        ["task=key_door_continuous", *DQN],
        ["task=bandit", *DQN, "rl.replay=false", "rl.buffer_size=70", "learner=none"],
        ["task=bandit", "rl=ppo", *PPO],
        ["task=bandit", "rl=recurrent_ppo", "learner=none", *PPO],
    ],
)
def test_a_larger_budget_goes_on_from_all_that_the_run_had(method, tmp_path):
    method = [*method, "stop_when_solved=false"]
    first = autrl_bench.run(*method, budget=200, folder=tmp_path)
    before, curve, path = steps_of(tmp_path), first.curve, tmp_path / "checkpoint.npz"

    had = first.training
    has = continued(build_plugins(first.config), read_checkpoint(path), path).training
    assert has.world.experience.returns == had.world.experience.returns
    assert has.world.memory.to_dict() == had.world.memory.to_dict()
    assert has.modeller.refits == had.modeller.refits
    np.testing.assert_equal(has.agent.save_training(), had.agent.save_training())
    if hasattr(had.agent, "_model"):
        moments = (t.agent._model.policy.optimizer.state_dict()["state"] for t in (has, had))
        ours, theirs = ([s["exp_avg_sq"].tolist() for s in each.values()] for each in moments)
        assert ours == theirs != []

    second = autrl_bench.run(*method, budget=300, folder=tmp_path)
    after = steps_of(tmp_path)
    assert (first.continued_at, second.continued_at) == ([], [200])
    assert (after[:200], len(after), second.env_steps) == (before, 300, 300)
    assert after[200][1] == -1
    assert second.curve["score"][: len(curve["score"]) - 1] == curve["score"][:-1]
    assert (np.diff(second.curve["env_steps"]) > 0).all()
    assert second.train_cpu_seconds > first.train_cpu_seconds
    assert second.learner_seconds >= first.learner_seconds
    assert autrl_bench.load(tmp_path).evaluate().mean_return == second.final_return


def test_chance_does_not_start_over(tmp_path):
    """Each part's first episodes would otherwise begin where the first part's did."""
    game = ["task=gym", "task.id=Blackjack-v1", "task.horizon=1", "learner=none"]
    for budget in (10, 20, 30):
        autrl_bench.run(*game, budget=budget, folder=tmp_path)
    hands = [name.split()[0] for name, *_ in steps_of(tmp_path)]
    assert len({hands[0], hands[10], hands[20]}) == 3


def test_a_finished_run_is_not_done_again_nor_cut_back(tmp_path, monkeypatch):
    first = autrl_bench.run("task=hallway", budget=400, folder=tmp_path)
    monkeypatch.setattr(QLearning, "train", lambda self: 1 / 0)
    again = autrl_bench.run("task=hallway", budget=400, folder=tmp_path)
    assert again.result == first.result
    assert again.evaluate().score == first.final_score
    with pytest.raises(UserError, match=f"reached step {first.env_steps}"):
        autrl_bench.run("task=hallway", budget=first.env_steps - 1, folder=tmp_path)
    larger = autrl_bench.run("task=hallway", budget=800, folder=tmp_path)
    assert first.stopped_early
    assert findings(larger) == (findings(first)[0] | {"budget": 800}, first.curve)


@pytest.mark.parametrize(("number", "status"), [(signal.SIGTERM, 143), (signal.SIGINT, 130)])
def test_a_signal_loses_no_step(number, status, main, tmp_path, monkeypatch):
    at_step(monkeypatch, QLearning, "train", 300, lambda: signal.raise_signal(number))
    code, _, errors = main(*LONG, "hydra.run.dir=run")
    assert code == status
    assert "hydra.run.dir=" in errors
    before = steps_of(tmp_path / "run")
    assert 300 < len(before) < 600
    assert main(*LONG, "hydra.run.dir=run")[0] == 0
    assert autrl_bench.load(tmp_path / "run").continued_at == [len(before)]
    assert steps_of(tmp_path / "run")[: len(before)] == before
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


@pytest.mark.parametrize(
    ("owner", "method", "saved"), [(Modeller, "refit", True), (QLearning, "train", False)]
)
def test_a_signal_cuts_a_long_round_short_but_never_saves_half_an_update(
    owner, method, saved, tmp_path, monkeypatch
):
    def hang():
        signal.raise_signal(signal.SIGTERM)
        time.sleep(60)

    monkeypatch.setattr(checkpointer, "PATIENCE", 0.01)
    steps = at_step(monkeypatch, owner, method, 1, hang)
    with pytest.raises(KeyboardInterrupt):
        autrl_bench.run(*LONG, folder=tmp_path)
    assert len(steps_of(tmp_path)) == steps[0]
    assert autrl_bench.run(*LONG, folder=tmp_path).continued_at == steps * saved


def test_a_schedulers_handler_runs_after_the_checkpoint(tmp_path, monkeypatch):
    seen = []

    def requeue(*_):
        seen.append(read_checkpoint(tmp_path / "checkpoint.npz").record.steps)

    at_step(monkeypatch, QLearning, "train", 300, lambda: signal.raise_signal(signal.SIGUSR2))
    previous = signal.signal(signal.SIGUSR2, requeue)
    try:
        autrl_bench.run(*LONG, folder=tmp_path)
    finally:
        signal.signal(signal.SIGUSR2, previous)
    assert len(seen) == 1
    assert 300 < seen[0] < 600


def test_a_killed_run_goes_on_from_its_last_checkpoint(start, tmp_path):
    command = [*LONG, "budget=20000", "checkpoint_seconds=0"]
    process, path = start(*command, "hydra.run.dir=run"), tmp_path / "run/checkpoint.npz"
    while not path.exists() and process.poll() is None:
        time.sleep(0.005)
    process.kill()
    process.wait()
    steps = read_checkpoint(path).record.steps
    (path.parent / ".123.checkpoint.npz").write_text("half")
    (path.parent / "predictions.csv").write_text("mine")
    run = autrl_bench.run(*command, folder=path.parent)
    assert (path.parent / "predictions.csv").read_text() == "mine"
    assert (run.continued_at, run.env_steps, run.final_score) == ([steps], 20000, pytest.approx(1))
    assert not list(path.parent.glob(".*.npz"))


def test_a_folder_takes_one_process_at_a_time(start, tmp_path, monkeypatch):
    seen = []

    def start_a_second():
        before = {path: path.stat().st_mtime_ns for path in (tmp_path / "run").iterdir()}
        second = start(*LONG, "hydra.run.dir=run")
        seen.extend([second.communicate()[1], second.returncode])
        assert all(path.stat().st_mtime_ns == at for path, at in before.items() if path.suffix)

    at_step(monkeypatch, QLearning, "train", 100, start_a_second)
    run = autrl_bench.run(*LONG, folder=tmp_path / "run")
    assert seen == [f"error: another run or sweep is writing to {run.folder}. Wait for it.\n", 2]
    assert (run.env_steps, run.continued_at) == (600, [])


def test_a_checkpoint_that_cannot_be_trusted_is_named_and_kept(tmp_path, monkeypatch):
    autrl_bench.run(*LONG, budget=100, folder=tmp_path / "old")
    (tmp_path / "old/result.json").unlink()
    for name in ("cut", "keep", "rerun"):
        shutil.copytree(tmp_path / "old", tmp_path / name)
    (tmp_path / "cut/checkpoint.npz").write_bytes(b"PK")
    with pytest.raises(UserError, match=r"checkpoint\.npz is damaged.*Delete it"):
        autrl_bench.run(*LONG, budget=150, folder=tmp_path / "cut")
    assert len(steps_of(tmp_path / "cut")) == 100

    monkeypatch.setattr(runner, "fingerprint", lambda config: {"core": "edited"})
    with pytest.raises(UserError, match="checkpoint from other code"):
        autrl_bench.run(*LONG, budget=150, folder=tmp_path / "old")
    for stale, steps in (("keep", [100]), ("rerun", [])):
        run = autrl_bench.run(*LONG, budget=150, stale=stale, folder=tmp_path / stale)
        assert run.continued_at == steps


def test_an_agent_needs_only_save_and_load(tmp_path, monkeypatch, request):
    monkeypatch.syspath_prepend(request.config.rootpath / "examples/my_plugins")
    from my_plugins.agent import MyAgent

    def run(budget):
        agent = MyAgent(learning_rate=0.5, epsilon=0.1)
        options = {"rl": agent, "learner": "oracle", "stale": "keep", "folder": tmp_path}
        return autrl_bench.run(*LONG, budget=budget, **options)

    try:
        first, second = run(3000), run(3001)
    finally:
        for name in ("my_plugins", "my_plugins.agent"):
            del sys.modules[name]
    assert second.continued_at == [3000]
    assert second.final_score == first.final_score > 0


def test_a_log_gets_lines_with_steps_score_and_size(tmp_path, monkeypatch, capsys):
    lines = []
    monkeypatch.setattr(progress, "LINE_SECONDS", 0.001)

    def wait_for_a_line():
        while not any("score 1.00" in line for line in lines):
            lines.extend(capsys.readouterr().err.splitlines())

    steps = at_step(monkeypatch, QLearning, "train", 500, wait_for_a_line)
    run = autrl_bench.run(*LONG, folder=tmp_path / "mine")
    assert run.env_steps > steps[0]
    assert lines[-1].startswith("mine: ")
    assert f"of 600 steps, score 1.00, states {run.automaton_states}" in lines[-1]


def test_how_often_checkpoints_come_is_no_part_of_a_runs_identity(tmp_path):
    first = autrl_bench.run(*LONG, budget=50, folder=tmp_path)
    assert compose().checkpoint_seconds != 5
    autrl_bench.run(*LONG, budget=50, checkpoint_seconds=5, objective="return", folder=tmp_path)
    assert json.loads((tmp_path / "result.json").read_text())["cpu_seconds"] == first.cpu_seconds
