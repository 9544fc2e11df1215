import shutil
from pathlib import Path

import pytest

import autrl_bench
from autrl_bench.runs import fingerprint

BEAR_ON_RESULTS = [
    *("utils/arrays.py", "automata/sample.py", "core/world.py", "config/instantiate.py"),
    *("inference/modeller.py", "evaluation/monitor.py", "planning/replay.py"),
    *("exploration/directed.py", "runs/results.py", "loop.py", "training.py", "a_new/folder.py"),
]


@pytest.fixture
def changes_digest(tmp_path, monkeypatch):
    copy = tmp_path / "autrl_bench"
    shutil.copytree(Path(autrl_bench.__file__).parent, copy, ignore=lambda *_: ["__pycache__"])
    monkeypatch.setattr(fingerprint, "__file__", str(copy / "runs" / "fingerprint.py"))

    def changes_digest(name):
        before = fingerprint._core.__wrapped__()
        (copy / name).parent.mkdir(exist_ok=True)
        with (copy / name).open("a") as file:
            file.write("EDITED = True\n")
        return fingerprint._core.__wrapped__() != before

    return changes_digest


@pytest.mark.parametrize("name", BEAR_ON_RESULTS)
def test_an_edit_that_can_move_results_changes_the_fingerprint(changes_digest, name):
    assert changes_digest(name)


def test_an_edit_to_the_report_leaves_results_standing(changes_digest):
    assert not changes_digest("report/tables.py")


def test_a_library_is_neither_read_nor_imported_wherever_it_is_installed(tmp_path, monkeypatch):
    """As after ``pip install --target .`` beside one's own modules."""
    files = {
        "own_plugin.py": "import own_helper, a_library.part",
        "own_helper.py": "",
        "a_library/__init__.py": "raise RuntimeError('imported')",
        "a_library/part.py": "",
        "a_library-1.dist-info/RECORD": "a_library/__init__.py,sha256=x,1\na_library/part.py,,\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    before = fingerprint._plugin.__wrapped__("own_plugin")
    (tmp_path / "a_library/part.py").write_text("EDITED = True")
    assert fingerprint._plugin.__wrapped__("own_plugin") == before
    (tmp_path / "own_helper.py").write_text("EDITED = True")
    assert fingerprint._plugin.__wrapped__("own_plugin") != before
