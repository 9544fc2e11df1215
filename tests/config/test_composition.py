from dataclasses import dataclass
from typing import Annotated

import hydra
import pytest
from annotated_types import Ge
from hydra.core.global_hydra import GlobalHydra

from autrl_bench import UserError
from autrl_bench.config.composition import as_override, compose, plain
from autrl_bench.config.instantiate import build
from autrl_bench.config.options import checked_options


def test_a_group_is_chosen_alike_with_and_without_the_plus():
    plus = compose(["+learner=rpni", "+task=hallway", "+rl=q_learning", "+alphabet=action"])
    assert plus == compose(["learner=rpni", "task=hallway", "alphabet=action"])
    assert plus.learner._name_ == "rpni"
    assert "warm_start" in compose(["learner=sat"]).learner
    assert "warm_start" not in plus.learner


def test_composing_inside_another_hydra_app_leaves_it_alone(tmp_path):
    (tmp_path / "theirs.yaml").write_text("answer: 42\n")
    with hydra.initialize_config_dir(str(tmp_path), version_base="1.2"):
        app = GlobalHydra.instance().hydra
        assert compose(["seed=3"]).seed == 3
        assert GlobalHydra.instance().hydra is app
        assert str(hydra.version.getbase()) == "1.2"
        assert hydra.compose("theirs").answer == 42


@pytest.mark.parametrize(
    "value", ["a, b=c", "it's", "back\\", "7", "null", None, 2.5, True, [1, 2]]
)
def test_a_python_value_survives_as_an_override(value):
    assert plain(compose(as_override("label", value)))["label"] == value


def test_privileges_arrive_from_the_task_and_cannot_be_set():
    config = compose(["learner=oracle"])
    task = build(config.task, "task")
    assert build(config.learner, "learner", task).prior().automaton.n_states > 1
    with pytest.raises(UserError, match=r"learner 'oracle'.*no task"):
        build(config.learner, "learner")
    with pytest.raises(UserError, match=r"unknown key 'learner\.labelling'"):
        build({**plain(config.learner), "labelling": None}, "learner", task)


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("nowhere.Thing", "cannot import nowhere.Thing"),
        ("fractions.Fraction", "not a subclass of autrl_bench.Task"),
        ("platform.machine", "expected an autrl_bench.Task"),
        ("autrl_bench.Task", "does not define make_env"),
        (None, "needs a _target_"),
    ],
)
def test_a_bad_target_is_blamed_on_its_plugin(target, message):
    with pytest.raises(UserError, match=f"^task 'mine': .*{message}"):
        build({"_target_": target, "_name_": "mine"}, "task")


@dataclass
class Inner:
    size: Annotated[int, Ge(1)]


@dataclass
class Outer:
    inner: Inner
    count: "int" = 1


def test_nested_options_are_converted_and_checked_by_dotted_name():
    given = {"inner": {"size": 2}, "count": 1e3}
    assert checked_options(Outer, given) == {"inner": Inner(2), "count": 1000}
    with pytest.raises(UserError, match=r"x\.inner\.size=0"):
        checked_options(Outer, {"inner": {"size": 0}}, "x.")
    with pytest.raises(UserError, match=r"x\.inner\.typo"):
        checked_options(Outer, {"inner": {"size": 1, "typo": 2}}, "x.")
    with pytest.raises(UserError, match=r"'x\.inner' needs a value"):
        checked_options(Outer, {}, "x.")


@pytest.mark.parametrize("plus", ["", "+", "++"])
def test_a_key_within_a_tasks_option_is_set_with_or_without_the_plus(plus, job_configs):
    line = ["task=gym", f"{plus}task.kwargs.is_slippery=false"]
    assert compose(line).task.kwargs == {"is_slippery": False}
    jobs = job_configs([*line, f"{plus}task.kwargs.map_name=4x4,8x8"])
    assert [job["task"]["kwargs"] for job in jobs] == [
        {"is_slippery": False, "map_name": name} for name in ("4x4", "8x8")
    ]
    with pytest.raises(UserError, match=r"Did you mean 'task\.kwargs'"):
        build(compose(["task=gym", f"{plus}task.kwarg.n=3"]).task, "task")
