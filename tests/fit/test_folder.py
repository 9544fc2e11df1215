import pytest

from autrl_bench import UserError
from autrl_bench.fit import fit


@pytest.fixture
def fit_into(tmp_path):
    def fit_into(folder, text="+ a\n- b"):
        words = tmp_path / "words.txt"
        words.write_text(text)
        return fit(words, test=words, learner="rpni", picture=False, folder=folder)

    return fit_into


def files(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


@pytest.mark.parametrize(
    "name", ["config.yaml", "result.json", "automaton.json", "automaton.dot", "unfinished.json"]
)
def test_a_file_of_the_users_is_never_overwritten(fit_into, tmp_path, name):
    (tmp_path / name).write_text("mine: 1")
    with pytest.raises(UserError, match="Choose another folder"):
        fit_into(tmp_path)
    assert files(tmp_path).keys() == {name, "words.txt"}
    assert (tmp_path / name).read_text() == "mine: 1"


def test_a_second_fit_replaces_its_own_files_and_no_others(fit_into, tmp_path):
    fit_into(folder := tmp_path / "out")
    mine = ["automaton.png", "curve.png", "traces.npz"]
    for name in mine:
        (folder / name).write_text("mine")
    fit_into(folder, "+ a\n- b\n- c")
    assert [(folder / name).read_text() for name in mine] == ["mine"] * 3
    assert len((folder / "predictions.csv").read_text().splitlines()) == 4


@pytest.mark.parametrize("step", ["check_fit", "save_automaton", "write_json"])
@pytest.mark.parametrize("error", [MemoryError, KeyboardInterrupt])
def test_a_result_stands_until_its_successor_is_whole(fit_into, tmp_path, monkeypatch, step, error):
    def stop(*_, **__):
        raise error

    fit_into(folder := tmp_path / "out")
    before = files(folder)
    monkeypatch.setattr(f"autrl_bench.fit.fitting.{step}", stop)
    with pytest.raises(error):
        fit_into(folder, "- a\n+ b\n+ c")
    assert before.items() <= files(folder).items()
