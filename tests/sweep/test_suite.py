"""The suite's sweep, on two stand-ins for its families."""

import json

import pytest
import yaml

from autrl_bench.config.composition import config_loader, master_config
from autrl_bench.sweep.plan import _rows

FAMILIES = "errand chores machine switches cues odds alike deadline counting recall layouts drift"
MODULE = """
import os
from dataclasses import dataclass
import gymnasium as gym
from autrl_bench import Task

@dataclass(kw_only=True)
class Drawn(Task):
    id: str
    instance: int
    horizon: int = 10

    def __post_init__(self):
        with open("built.txt", "a") as log:
            print(self.id, self.instance, file=log)

    def make_env(self):
        return gym.make(self.id, max_episode_steps=self.horizon)
"""
FAMILY = """# @package _global_
budget: 20
task: {{_target_: drawn_tasks.Drawn, id: {}, instance: 0}}
"""
SUITE = ["--config-dir", "conf", "+experiment=suite", "hydra.sweep.dir=s", "task=lake,floats"]
SERIAL = [*SUITE, "hydra/launcher=basic", "task.instance=range(3,5)"]


@pytest.fixture(autouse=True)
def _families(tmp_path, monkeypatch):
    (tmp_path / "conf/task").mkdir(parents=True)
    (tmp_path / "drawn_tasks.py").write_text(MODULE)
    monkeypatch.syspath_prepend(tmp_path)
    for name, id in ("lake", "FrozenLake-v1"), ("floats", "CartPole-v1"):
        (tmp_path / f"conf/task/{name}.yaml").write_text(FAMILY.format(id))


def test_the_suite_is_eight_test_instances_of_twelve_families():
    loader, overrides = config_loader(), ["+experiment=suite"]
    rows = _rows(loader, master_config(loader, "config", overrides, False), overrides)
    assert rows == [
        [f"task=suite/{family}", f"task.instance={instance}", *overrides]
        for family in FAMILIES.split()
        for instance in range(1000, 1008)
    ]


def test_a_refused_job_is_recorded_and_stops_nothing(main, tmp_path):
    status, output, _ = main(*SERIAL, "+method=no_automaton,rpni")
    assert status == 0
    assert "4 of 8 finished" in output
    assert "4 refused: rl=q_learning needs discrete observations" in output
    for folder in tmp_path.glob("s/*-seed*"):
        config = yaml.safe_load((folder / "config.yaml").read_text())
        assert f"seed{config['task']['instance']}" in folder.name
        assert (config["budget"], config["stop_when_solved"]) == (20, False)
        assert (folder / "result.json").exists() == folder.name.startswith("lake")
    stops = [json.loads(path.read_text()) for path in tmp_path.glob("s/*/unfinished.json")]
    assert [(stop["status"], "discrete" in stop["error"]) for stop in stops] == [("refused", 1)] * 4
    # Planning builds a task for each family, and for each further method.
    assert len((tmp_path / "built.txt").read_text().splitlines()) == 8 + 3

    status, output, _ = main(*SERIAL, "+method=no_automaton,rpni")
    assert (status, "4 done already" in output, "4 refused" in output) == (0, True, True)


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        ("learner=sat,rnpi", "Did you mean 'rpni'?"),
        ("learner.max_states=4,0", "learner.max_states=0"),
        ("task.instance=1,x", "task.instance=x"),
        ("allow_refusals=false", "needs discrete observations"),
        ("allow_refusals=no", "true or false"),
    ],
)
def test_a_mistake_still_stops_the_sweep_before_any_job(main, tmp_path, mistake, words):
    status, _, errors = main(*SERIAL, mistake)
    assert (status, words in errors) == (2, True), errors
    assert not (tmp_path / "s").exists()


def test_submitit_records_a_refusal_too(start):
    process = start(*SUITE, "task.instance=5", "learner=none", "hydra/launcher=submitit_local")
    output, errors = process.communicate()
    assert process.returncode == 0, errors
    assert "1 of 2 finished" in output and "1 refused" in output
