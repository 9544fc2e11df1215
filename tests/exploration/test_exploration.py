"""Exploration as a kind of plugin: chosen, refused, checked, stored and reported."""

import csv
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from autrl_bench.plugins.rl.uniform import Uniform

import autrl_bench
from autrl_bench import Exploration, UserError
from autrl_bench.check import check
from autrl_bench.config.composition import compose, plain
from autrl_bench.report import make_report
from autrl_bench.runs import runner
from autrl_bench.runs.assembly import assemble
from autrl_bench.runs.migration import upgraded_config

STORED = Path(__file__).parents[1] / "stored" / "format_2" / "runs"


@dataclass
class Always(Exploration):
    action: int | None

    def setup(self, world, env, planner):
        self._env = env

    def choose(self):
        return self.action


class Unseeded(Always):
    def choose(self):
        return np.random.randint(2)


class Stepping(Always):
    def choose(self):
        self._env.step(0)


@pytest.fixture(autouse=True)
def _no_pictures(monkeypatch):
    monkeypatch.setattr(runner, "save_pictures", lambda *_: None)


def actions(*overrides, **objects):
    training = assemble(compose(["task=patrol", "learner=none", *overrides]), objects).training
    training.run()
    experience = training.world.experience
    return experience.moves["action"][experience.steps["move"]]


@pytest.mark.parametrize("agent", ["q_learning", "dqn", "qrm", "r_max"])
def test_every_agent_that_explores_takes_the_actions_of_a_plugin(agent):
    assert actions(f"rl={agent}", "budget=30", exploration=Always(2)).tolist() == [2] * 30


@pytest.mark.parametrize("agent", ["qrm", "r_max"])
def test_an_agent_with_an_epsilon_of_its_own_can_be_directed(agent):
    chosen = "task=key_door", "learner=mdl", f"rl={agent}", "exploration=directed", "budget=600"
    training = assemble(compose(chosen)).training
    training.run()
    assert training.world.memory.n_states == 2 and "directed" in training.agent.variant


def test_epsilon_falls_to_its_floor():
    settings = (
        "exploration=epsilon_decay",
        "exploration.decay_steps=1000",
        "exploration.epsilon=0.2",
    )
    training = assemble(compose(["task=patrol", *settings])).training
    env, drawn = training.world.make_env(), []
    env.reset()
    for _ in range(2000):
        drawn.append(training.agent.exploration.choose() is not None)
        if any(env.step(0)[2:4]):
            env.reset()
    assert [np.mean(drawn[:400]), np.mean(drawn[1000:])] == pytest.approx([0.8, 0.2], abs=0.08)


@pytest.mark.parametrize(
    ("overrides", "words"),
    [
        (["rl=ppo", "exploration=experiments"], "rl 'ppo'.* leave out exploration="),
        (["rl=random", "exploration.epsilon=0.5"], "unknown key"),
        (["exploration.epsilon=0.5"], "unknown key"),
        (["~exploration"], "needs an exploration"),
        (["rl.exploration=greedy"], "Try exploration=greedy"),
    ],
)
def test_no_setting_of_exploration_is_ignored(overrides, words):
    with pytest.raises(UserError, match=words):
        assemble(compose(overrides))


def test_an_agent_given_as_an_object_has_no_exploration_unless_one_is_named(tmp_path):
    run = autrl_bench.run(rl=Uniform(), budget=20, folder=tmp_path / "own")
    assert run.exploration is None and "exploration" not in run.config
    assert autrl_bench.load(run.folder, rl=Uniform()).play()
    with pytest.raises(UserError, match="its own policy"):
        autrl_bench.run(rl=Uniform(), exploration="epsilon", folder=tmp_path / "named")


def test_an_exploration_given_as_an_object_is_recorded(tmp_path):
    run = autrl_bench.run(exploration=Always(1), budget=20, folder=tmp_path)
    assert (run.exploration, run.config["exploration"]["action"]) == ("Always", 1)
    assert "Always" in run.agent_variant and "exploration" in run.code
    assert autrl_bench.load(tmp_path, exploration=Always(1)).play()


@pytest.mark.parametrize(
    ("plugin", "words"),
    [
        (Always(3), "returned 3"),
        (Always(0.5), "returned 0.5"),
        (Always(None), "explores nothing"),
        (Unseeded(0), "world.rng"),
        (Stepping(0), "took a step"),
    ],
)
def test_the_checker_names_the_fault(plugin, words):
    findings = check(exploration=plugin)
    assert words in (findings.failures + findings.warnings)[0].detail


def test_a_report_tells_explorations_apart(tmp_path):
    for number, choice in enumerate([[], ["exploration=epsilon"]]):
        autrl_bench.run("rl=qrm", "budget=20", *choice, folder=tmp_path / "runs" / str(number))
    make_report(tmp_path / "runs", out=tmp_path / "report")
    with (tmp_path / "report/runs.csv").open(encoding="utf-8-sig") as file:
        assert {row["method"] for row in csv.DictReader(file)} == {
            "mdl + qrm",
            "exploration=epsilon",
        }


@pytest.mark.parametrize(
    ("name", "options", "today"),
    [
        ("hallway", {"without": ["runs", "partway"]}, ["exploration.without=[runs]"]),
        ("hallway", {"shortcuts": False}, ["+method=no_shortcuts"]),
        (
            "hallway",
            {"exploration": "epsilon", "epsilon": 0.3},
            ["exploration=epsilon", "exploration.epsilon=0.3"],
        ),
        (
            "dqn",
            {"exploration": "epsilon"},
            ["rl=dqn", "rl.layers=[16]", "exploration=epsilon_decay"],
        ),
    ],
)
def test_a_stored_agents_options_become_the_plugin_that_does_the_same(name, options, today):
    config = json.loads((STORED / name / "result.json").read_bytes())["config"]
    config["rl"] |= options
    old, new = upgraded_config(config), plain(compose(today))
    assert (old["rl"], old["exploration"]) == (new["rl"], new["exploration"])


@pytest.mark.parametrize(
    ("short", "long"),
    [
        ("rl.exploration=epsilon rl.epsilon=0.3", "exploration=epsilon exploration.epsilon=0.3"),
        ("rl=dqn rl.exploration=epsilon", "rl=dqn exploration=epsilon_decay"),
        (
            "rl.without=[runs] rl.shortcuts=false",
            "exploration.without=[runs] exploration.shortcuts=false",
        ),
        ("exploration=epsilon rl.exploration=directed", ""),
    ],
)
def test_exploration_can_be_set_under_the_agent(short, long):
    assert plain(compose(short.split())) == plain(compose(long.split()))
