import json
import shutil
import sys

import numpy as np
import pytest
import yaml
from autrl_bench.plugins.rl.q_learning import QLearning

import autrl_bench
from autrl_bench import UserError
from autrl_bench.config.composition import compose
from autrl_bench.config.instantiate import build
from autrl_bench.config.kinds import groups_of
from autrl_bench.fit import fit
from autrl_bench.play import main as play
from autrl_bench.report import make_report


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return autrl_bench.run(seed=0, folder=tmp_path_factory.mktemp("run"))


@pytest.fixture
def copy(run, tmp_path):
    return shutil.copytree(run.folder, tmp_path / "copy")


def read(folder, name="result.json"):
    return json.loads((folder / name).read_text())


def test_the_folder_keeps_the_contract(run):
    result, automaton = read(run.folder), read(run.folder, "automaton.json")
    assert (result["format"], automaton["format"]) == (3, 1)
    assert 0 < result["steps_to_solve"] <= result["env_steps"] == run.curve["env_steps"][-1]
    assert result["final_score"] >= 0.95
    assert 0 < result["learner_seconds"] < result["train_seconds"] < result["wall_seconds"]
    assert result["automaton_states"] == len(automaton["transitions"])
    assert result["refits"] == len(read(run.folder, "refits.json")["status"])
    assert (result["learner"], result["agent"], result["privileges"]) == ("mdl", "q_learning", {})
    assert yaml.safe_load((run.folder / "config.yaml").read_text()) == result["config"]
    assert (run.automaton.label(["(0,4)", "(4,0)"]), run.automaton.label(["(4,0)"])) == (1, 0)
    times = {path.name: path.stat().st_mtime_ns for path in run.folder.iterdir()}
    assert times["result.json"] == max(times.values())
    assert {"curve.png", "automaton.png", "automaton.dot", "traces.npz"} < times.keys()


def test_privileges_are_recorded_and_told(tmp_path):
    run = autrl_bench.run(learner="oracle", task="hallway", folder=tmp_path)
    assert "true_automaton" in run.privileges["learner"]
    assert "true automaton" in repr(run)


def test_a_notebook_shows_text_as_text_and_both_pictures(copy):
    result = read(copy) | {"task": "<script>"}
    (copy / "result.json").write_text(json.dumps(result))
    html = autrl_bench.load(copy)._repr_html_()
    assert "<script>" not in html
    assert html.count("data:image/png") == 2


def test_another_runs_folder_is_never_overwritten(copy):
    before = {path: path.read_bytes() for path in copy.iterdir()}
    with pytest.raises(UserError, match="other settings"):
        autrl_bench.run(seed=2, folder=copy)
    assert {path: path.read_bytes() for path in copy.iterdir()} == before

    (copy / "result.json").write_text(json.dumps(read(copy) | {"code": {"core": "older"}}))
    with pytest.raises(UserError, match="other code"):
        autrl_bench.run(seed=0, folder=copy)
    assert autrl_bench.run(seed=0, stale="rerun", folder=copy).code["core"] != "older"


def test_plain_objects_give_what_their_configs_give(run, tmp_path):
    def objects():
        config = compose()
        return {group: build(config[group], group) for group in groups_of(config)}

    mine = autrl_bench.run(seed=0, folder=tmp_path, **objects())
    assert mine.curve == run.curve
    assert mine.config["learner"]["max_states"] == run.config["learner"]["max_states"]
    assert autrl_bench.load(tmp_path, **objects()).evaluate().score == mine.final_score
    with pytest.raises(UserError, match="was a Python object"):
        autrl_bench.load(tmp_path).evaluate()
    with pytest.raises(UserError, match="cannot change the object"):
        autrl_bench.run("learner.max_states=3", **objects())
    with pytest.raises(UserError, match=r"expected an autrl_bench\.Agent"):
        autrl_bench.run(rl=QLearning)


def test_a_plugins_error_shows_and_the_record_is_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(QLearning, "automaton_changed", lambda self: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        autrl_bench.run(folder=tmp_path)
    assert "ZeroDivisionError" in read(tmp_path, "unfinished.json")["error"]
    assert read(tmp_path, "curve.json")["env_steps"]
    with pytest.raises(UserError, match="did not finish"):
        autrl_bench.load(tmp_path)


@pytest.mark.parametrize(
    "overrides",
    [["task=key_door_stochastic"], ["task=delivery"], ["learner=oracle"]],
)
def test_a_reloaded_policy_scores_exactly_what_its_run_reported(tmp_path, overrides):
    run = autrl_bench.run(*overrides, budget=1500, folder=tmp_path)
    loaded = autrl_bench.load(tmp_path)
    again = loaded.evaluate()
    assert again.mean_return != 0
    assert (again.score, again.mean_return) == (run.final_score, run.final_return)
    assert loaded.play(seed=4) == run.play(seed=4)


def test_play_walks_to_the_key_and_then_the_door(run, tmp_path, capsys):
    steps = autrl_bench.load(run.folder).play(seed=2)
    assert "(0,4)" in [step.following for step in steps]
    assert (steps[-1].following, steps[-1].reward, steps[-1].state) == ("(4,0)", 1, 1)
    play([str(run.folder), "--gif", str(tmp_path / "a.gif")])
    assert f"Score {run.final_score:.6f}" in capsys.readouterr().out
    assert (tmp_path / "a.gif").read_bytes().startswith(b"GIF")
    assert autrl_bench.load(run.folder, "task.slip=0.5").evaluate().mean_return < run.final_return


def test_loading_neither_calls_nor_imports_what_a_folder_names(copy, tmp_path, monkeypatch):
    (tmp_path / "stranger.py").write_text("class Task: ...")
    monkeypatch.syspath_prepend(tmp_path)
    result, made = read(copy), tmp_path / "made"
    for node in ({"_target_": "os.makedirs", "name": str(made)}, {"_target_": "stranger.Task"}):
        result["config"]["alphabet"] = node
        (copy / "result.json").write_text(json.dumps(result))
        with pytest.raises(UserError, match="none of your configs names"):
            autrl_bench.load(copy).evaluate()
    assert not made.exists()
    assert "stranger" not in sys.modules


def test_loading_imports_no_module_that_came_with_the_run(tmp_path, monkeypatch):
    folder = tmp_path / "a-download/run"
    autrl_bench.run(task="gym", budget=20, folder=folder)
    (folder / "extra.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path)
    result, name = read(folder), "a-download.run.extra"
    for options in {"wrappers": [{f"{name}.Wrapper": {}}]}, {"id": f"{name}:FrozenLake-v1"}:
        config = result["config"] | {"task": result["config"]["task"] | options}
        (folder / "result.json").write_text(json.dumps(result | {"config": config}))
        with pytest.raises(UserError, match="came with the run"):
            autrl_bench.load(folder).play()
        assert name not in sys.modules
    assert autrl_bench.load(folder, f"task.id={name}:FrozenLake-v1").play()


def test_a_tilde_is_the_home_in_every_folders_name(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(home := tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    (home / "conf").mkdir(parents=True)
    autrl_bench.run(folder="~/runs/0", config_dir="~/conf", budget=20)
    play(["~/runs/0", "--gif=~/a.gif"])
    fit("~/runs/0", learner="rpni", folder="~/fit", picture=False)
    make_report("~/runs", out="~/report")
    assert {path.name for path in home.iterdir()} >= {"runs", "a.gif", "fit", "report"}
    assert list(tmp_path.iterdir()) == [home]


@pytest.mark.parametrize("name", ["result.json", "memory.json", "policy.npz"])
def test_a_truncated_file_gets_a_short_error(copy, name):
    (copy / name).write_bytes((copy / name).read_bytes()[:60])
    with pytest.raises(UserError, match="damaged"):
        autrl_bench.load(copy).evaluate()


def test_a_pickled_policy_is_refused(copy):
    np.savez(copy / "policy.npz", values=np.array([{}], object))
    with pytest.raises(UserError, match="damaged"):
        autrl_bench.load(copy).evaluate()


def test_an_attribute_error_in_loading_is_not_hidden(tmp_path):
    def load():
        return ().cell

    autrl_bench.run("budget=20", folder=tmp_path)
    with pytest.raises(AttributeError, match="'cell'"):
        autrl_bench.Run(tmp_path, load).evaluate()
