import json
import struct

import pytest
import wandb
from autrl_bench.plugins.rl.q_learning import QLearning
from wandb.proto.wandb_internal_pb2 import Record
from wandb.sdk.launch.sweeps.utils import create_sweep_command_args
from wandb.sdk.lib.config_util import save_config_file_from_dict

import autrl_bench
from autrl_bench.config.composition import compose

BLOCK, HEADER = 32768, 7


def records(folder):
    """An offline run's log, which is in LevelDB's format."""
    (path,) = folder.glob("wandb/offline-run-*/*.wandb")
    data, position, payload = path.read_bytes(), HEADER, b""
    while position + HEADER <= len(data):
        if BLOCK - position % BLOCK < HEADER:
            position += BLOCK - position % BLOCK
            continue
        _, size, kind = struct.unpack_from("<IHB", data, position)
        payload += data[position + HEADER : position + HEADER + size]
        position += HEADER + size
        if kind in (1, 4):
            yield Record.FromString(payload)
            payload = b""


def values(items):
    return {item.key or ".".join(item.nested_key): json.loads(item.value_json) for item in items}


def of_type(folder, kind):
    return [getattr(r, kind) for r in records(folder) if r.WhichOneof("record_type") == kind]


@pytest.fixture
def default_mode(monkeypatch):
    monkeypatch.delenv("WANDB_MODE")
    assert compose().wandb.mode == "offline"
    yield
    wandb.teardown()


def test_the_variable_sets_the_mode_and_the_setting_beats_it():
    assert compose().wandb.mode == "disabled"
    assert compose(["wandb.mode=offline"]).wandb.mode == "offline"


def test_an_offline_run_holds_config_curve_refits_summary_and_picture(default_mode, tmp_path):
    run = autrl_bench.run(folder=tmp_path)
    wandb.teardown()
    config = values(of_type(tmp_path, "run")[0].config.update)
    names = config["learner"], config["agent"], config["task"]
    assert names == (run.learner, "q_learning", "key_door")
    rows = [values(history.item) for history in of_type(tmp_path, "history")]
    curve = [(row["env_steps"], row["eval/score"]) for row in rows if "eval/score" in row]
    assert curve == list(zip(run.curve["env_steps"], run.curve["score"], strict=True))
    totals = [row["eval/undiscounted_return"] for row in rows if "eval/score" in row]
    assert totals == run.curve["undiscounted_return"]
    assert sum("refit/status" in row for row in rows) == run.refits
    summary = values(item for each in of_type(tmp_path, "summary") for item in each.update)
    assert summary["steps_to_solve"] == run.steps_to_solve
    assert summary["final_undiscounted_return"] == run.final_undiscounted_return == 1
    assert list(tmp_path.glob("wandb/offline-run-*/files/media/images/automaton*.png"))
    assert not of_type(tmp_path, "stats")


def test_each_job_is_one_run_of_the_sweeps_group_also_after_a_failure(
    default_mode, main, tmp_path, monkeypatch
):
    train, faults = QLearning.train, [RuntimeError("once")]

    def fails_once(self):
        if faults:
            raise faults.pop()
        train(self)

    monkeypatch.setattr(QLearning, "train", fails_once)
    assert (
        main("-m", "task=bandit", "seed=0,1,2", "hydra/launcher=basic", "hydra.sweep.dir=s")[0] == 1
    )
    wandb.teardown()
    folders = sorted(tmp_path.glob("s/bandit*"))
    runs = [of_type(folder, "run")[0] for folder in folders]
    assert len({run.run_id for run in runs}) == 3
    assert {run.run_group for run in runs} == {"s"}
    assert [of_type(folder, "exit")[0].exit_code for folder in folders] == [1, 0, 0]


def test_local_files_do_not_depend_on_wandb(default_mode, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(wandb, "init", lambda **_: 1 / 0)
    assert autrl_bench.run(task="bandit", folder=tmp_path).steps_to_solve
    assert "W&B failed" in capsys.readouterr().err


@pytest.mark.parametrize(("given", "mode"), [("dryrun", "offline"), ("", "offline")])
def test_wandbs_other_names_for_a_mode_are_taken(given, mode, monkeypatch):
    monkeypatch.setenv("WANDB_MODE", given)
    assert compose().wandb.mode == mode


@pytest.fixture
def agent(monkeypatch, tmp_path):
    """Sets up a run as ``wandb agent`` does, with W&B's own functions. Returns its arguments."""

    def agent(parameters):
        command = {"args": {key: {"value": value} for key, value in parameters.items()}}
        path = tmp_path / "wandb/sweep-abc/config-r1.yaml"
        save_config_file_from_dict(str(path), command["args"])
        names = {"SWEEP_ID": "abc", "RUN_ID": "r1", "PROJECT": "theirs", "SWEEP_PARAM_PATH": path}
        for name, value in names.items():
            monkeypatch.setenv(f"WANDB_{name}", str(value))
        return create_sweep_command_args(command)["args"]

    wandb.teardown()
    return agent


def test_a_sweep_agents_run_reports_to_its_sweep(default_mode, agent, main, tmp_path, monkeypatch):
    init, modes = wandb.init, []

    def never_online(*, mode, settings, **options):
        modes.append(mode)
        return init(mode="offline", settings=settings, **options)

    monkeypatch.setattr(wandb, "init", never_online)
    parameters = {
        "task": "bandit",
        "rl.initial_value": 1e-05,
        "stop_when_solved": True,
        "label": "a b",
    }
    parameters |= {"+method": "rpni", "rl": {"episodes_per_round": None, "learning_rate": 0.25}}
    arguments = agent(parameters)
    status, _, errors = main(*arguments, "hydra.run.dir=run")
    wandb.teardown()
    assert (status, modes) == (0, ["online"])
    assert "Ignoring" not in errors
    run, (record, *_) = autrl_bench.load(tmp_path / "run"), of_type(tmp_path / "run", "run")
    assert (record.sweep_id, record.run_id, record.project) == ("abc", "r1", "theirs")
    options = [
        run.config["rl"][key] for key in ("initial_value", "episodes_per_round", "learning_rate")
    ]
    assert (options, run.learner, run.label) == ([1e-05, None, 0.25], "rpni", "a b")
    summary = values(item for each in of_type(run.folder, "summary") for item in each.update)
    assert summary["objective"] == run.steps_to_solve
    assert "expects one run" in main("-m", *arguments, "seed=0,1")[2]
