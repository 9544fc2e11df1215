"""What a run's record says of its plugins, and options that are changed as it is loaded."""

import json

import pytest

import autrl_bench
from autrl_bench import GAMMA, Alphabet, UserError
from autrl_bench.play import main as play

LAKE = ["task=gym", "task.kwargs.is_slippery=false", "task.kwargs.desc=[SF,HG]", "budget=100"]


class Shore(Alphabet):
    privileges = ("labelling",)

    def step(self, observation, action, following):
        return ("shore" if following.value == 3 else "ice",)


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    configs = tmp_path_factory.mktemp("configs")
    (configs / "alphabet").mkdir()
    (configs / "alphabet" / "shore.yaml").write_text(f"_target_: {__name__}.Shore")
    folder = tmp_path_factory.mktemp("run")
    return autrl_bench.run(*LAKE, alphabet="shore", config_dir=configs, folder=folder)


def test_a_hand_written_labelling_is_on_record_though_the_task_has_none(lake):
    record = json.loads((lake.folder / "result.json").read_text())
    assert record["privileges"] == {"alphabet": ["labelling"]}
    assert "The alphabet was given the task's labelling" in repr(lake)


def test_one_key_of_an_option_changes_and_the_others_stay(lake, capsys):
    play([str(lake.folder), "task.kwargs.reward_schedule=[3,0,0]"])
    assert f"Discounted return {3 * GAMMA:.6f}" in capsys.readouterr().out
    with pytest.raises(UserError, match=r"task\.id has no key 'n'"):
        autrl_bench.load(lake.folder, "task.id.n=3").evaluate()
