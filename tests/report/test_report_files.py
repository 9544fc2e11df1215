"""The command, and the files that it writes."""

import csv
import re
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import pytest
from PIL import Image

from autrl_bench import UserError, load
from autrl_bench.report import latex, make_report, published_table
from autrl_bench.report.__main__ import main as report_main
from autrl_bench.report.saving import save
from autrl_bench.report.tables import tables

FIGURES = ["curves", "returns", "solved", "steps", "score", "cpu"]


def command(*arguments):
    line = [sys.executable, "-X", "importtime", "-m", "autrl_bench.report", *map(str, arguments)]
    done = subprocess.run(line, capture_output=True, text=True)
    imports = set(re.findall(r"^import time:.*\| +(\w+)", done.stderr, re.M))
    return done.returncode, done.stdout, re.sub(r"import time:.*\n", "", done.stderr), imports


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for key, value in attributes if key in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_a_real_sweep_with_a_damaged_folder_gives_every_file(main, tmp_path):
    study = "+experiment=quick", "task=hallway", "seed=1,2,3", "+method=oracle,defaults"
    assert main(*study, "budget=600", "hydra.sweep.dir=s", "hydra/launcher=basic")[0] == 0
    damaged, *others = sorted((tmp_path / "s").glob("hallway-[!o]*"))
    (damaged / "result.json").write_text("{")
    status, printed, errors, imports = command(tmp_path / "s")
    assert (status, errors) == (0, "")
    assert "scipy" in imports and not imports & {"numba", "torch", "wandb", "gymnasium"}
    assert f"{damaged}: result.json is damaged" in printed and "2/3, 1 damaged" in printed
    assert "given the labelling and true automaton" in printed

    out = tmp_path / "s" / "report"
    with (out / "results.csv").open(encoding="utf-8") as file:
        oracle, ours = csv.DictReader(file)
    steps = sorted(load(folder).steps_to_solve for folder in others)
    assert [float(ours["steps_at_least"]), float(ours["steps_at_most"])] == steps
    assert (oracle["learner"], ours["learner"], ours["baseline"]) == (
        "oracle",
        load(others[0]).result["learner"],
        "oracle",
    )
    for name in FIGURES:
        assert Image.open(out / "figures" / f"{name}.png").convert("L").getextrema()[0] < 100
    for name in [*FIGURES, "automaton_1_hallway"]:
        pdf = (out / "figures" / f"{name}.pdf").read_bytes()
        assert pdf.startswith(b"%PDF") and b"/Type3" not in pdf
    page = Page(out / "report.html")
    assert all(link.startswith(("#", "data:image/png")) for link in page.links)
    assert sum(link.startswith("data:") for link in page.links) == len(FIGURES) + 2
    assert damaged.name in page.text


def test_help_imports_no_numerical_library():
    status, printed, _, imports = command("--help")
    assert status == 0 and "--baseline" in printed
    assert "argparse" in imports and not imports & {"numpy", "numba", "scipy", "matplotlib"}


def test_the_published_table_is_printed_alone_only_when_asked_for(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["report"])
    with pytest.raises(SystemExit, match="2"):
        report_main()
    monkeypatch.setattr(sys, "argv", ["report", "--published"])
    report_main()
    assert capsys.readouterr().out == published_table() + "\n"


def test_a_folder_without_runs_is_a_short_error(tmp_path):
    status, _, errors, _ = command(tmp_path)
    assert (
        status == 2 and errors == f"error: found no run to report on; {tmp_path}: holds no runs\n"
    )
    with pytest.raises(UserError, match="is not a folder"):
        make_report(tmp_path / "typo")
    assert not any(tmp_path.iterdir())


def test_labels_stay_text_in_every_format(write_run, tmp_path):
    label = r"=1+1 <script>x</script> $\oops_{$ 50% a|b [x](y)"
    write_run(0, 100, label=label, task="_$\\bad$")
    out = make_report(tmp_path / "runs", out=tmp_path / "out").folder
    page = Page(out / "report.html")
    assert "script" not in page.tags and label in page.text
    with (out / "runs.csv").open(encoding="utf-8") as file:
        assert next(csv.DictReader(file))["method"] == "'" + label
    tex = r"\${\textbackslash}oops\_\{\$ 50\% a{\textbar}b {[}x{]}(y)"
    assert tex in (out / "table.tex").read_text()
    assert r"\<script>x\</script> \$\\oops\_{\$ 50% a\|b [x\](y)" in (out / "table.md").read_text()


def test_our_own_words_and_greek_need_no_unicode_in_latex(write_run, study):
    write_run(0, None, learner="none", task="αβ")
    write_run(0, 100, stop=True, result={"privileges": {"learner": ["labelling"]}})
    table = tables(study())[0]
    assert (latex.tabular(table) + latex.notes(table)).isascii()
    assert r"\ensuremath{\alpha}\ensuremath{\beta}" in latex.tabular(table)


def test_a_new_report_removes_only_its_own_stale_figures(write_run, tmp_path):
    figures = tmp_path / "out" / "figures"
    write_run(0, 100, into="scored")
    make_report(tmp_path / "scored", out=tmp_path / "out")
    (figures / "mine.pdf").write_text("mine")
    assert (figures / "steps.pdf").exists()
    write_run(0, None, into="unscored", curve={10: None, 1000: None})
    report = make_report(tmp_path / "unscored", out=tmp_path / "out")
    assert report.rows[0]["final_is"] == "undiscounted return"
    assert not (figures / "steps.pdf").exists() and (figures / "mine.pdf").exists()


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_the_users_own_table_stops_the_report_before_it_writes(write_run, tmp_path):
    write_run(0, 100)
    (out := tmp_path / "paper").mkdir()
    (out / "table.tex").write_text("mine")
    with pytest.raises(UserError, match=r"table\.tex is not as a report wrote it"):
        make_report(tmp_path / "runs", out=out)
    assert contents(out) == {out / "table.tex": b"mine"}


@pytest.mark.parametrize("name", ["a.tex", "figures/b.pdf", "new.csv", "report.json"])
def test_a_file_that_was_edited_or_added_is_never_overwritten(tmp_path, name):
    save(tmp_path, {"a.tex": b"1", "figures/b.pdf": b"2"})
    (tmp_path / name).write_text("{}")
    before = contents(tmp_path)
    with pytest.raises(UserError, match=name):
        save(tmp_path, {"a.tex": b"3", "figures/b.pdf": b"4", "new.csv": b"5"})
    assert contents(tmp_path) == before


def test_stale_files_go_unless_they_were_edited(tmp_path):
    save(tmp_path, {"a.tex": b"1", "b.tex": b"2"})
    (tmp_path / "b.tex").write_text("mine")
    save(tmp_path, {"c.tex": b"3"})
    assert {path.name for path in tmp_path.glob("*.tex")} == {"b.tex", "c.tex"}


def test_a_report_of_an_earlier_release_is_replaced(tmp_path):
    (tmp_path / "report.json").write_text('{"format": 1, "files": ["a.tex"]}')
    (tmp_path / "a.tex").write_text("old")
    save(tmp_path, {"a.tex": b"new"})
    assert (tmp_path / "a.tex").read_text() == "new"


@pytest.mark.parametrize("step", ["write_bytes", "replace"])
def test_a_failure_while_saving_loses_nothing_and_blocks_nothing(tmp_path, monkeypatch, step):
    save(tmp_path, dict.fromkeys("abcd", b"old"))
    before, works = contents(tmp_path), getattr(Path, step)

    def full(path, *arguments):
        if path.suffix == ".b":
            raise OSError(28, "No space left on device")
        return works(path, *arguments)

    with monkeypatch.context() as patch, pytest.raises(UserError, match="No space"):
        patch.setattr(Path, step, full)
        save(tmp_path, dict.fromkeys("abc", b"new"))
    assert contents(tmp_path).keys() == before.keys()
    assert step == "replace" or contents(tmp_path) == before
    save(tmp_path, dict.fromkeys("abc", b"newer"))
    assert (tmp_path / "c").read_text() == "newer" and not (tmp_path / "d").exists()


def test_a_sweep_with_no_result_yet_still_has_a_report(write_run, tmp_path):
    for learner in ("sat", "rpni"):
        (write_run(0, 100, learner=learner) / "result.json").unlink()
    assert str(make_report(tmp_path)).count("0/1, 1 missing") == 2


def test_the_papers_table_stands_alone_with_the_chosen_columns(write_run, tmp_path):
    write_run(0, 100, stop=True)
    columns = "states,stayed,speed_up,solved"
    out = make_report(tmp_path / "runs", out=tmp_path / "out", columns=columns, width=3.25).folder
    tex, notes = (out / "table.tex").read_text(), (out / "table_notes.tex").read_text()
    assert r"Method & States & Solved \\" in tex and tex.endswith("\\end{tabular}}\n")
    assert "0.96" in notes and "Stayed" not in notes and "Speed-up" not in notes
    assert b"/MediaBox [ 0 0 234 " in (out / "figures" / "curves.pdf").read_bytes()
    assert "greedy policy" in (out / "figures" / "curves_caption.tex").read_text()


@pytest.mark.parametrize(
    ("option", "words"),
    [
        ({"columns": ["step"]}, "Did you mean 'steps'"),
        ({"style": "gplot"}, "Did you mean 'ggplot'"),
        ({"width": 600}, "in inches"),
    ],
)
def test_a_bad_option_is_refused_before_anything_is_written(write_run, tmp_path, option, words):
    write_run(0, 100)
    with pytest.raises(UserError, match=words):
        make_report(tmp_path / "runs", out=tmp_path / "out", **option)
    assert not (tmp_path / "out").exists()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_latex_compiles_the_table_its_notes_and_a_caption(write_run, tmp_path):
    for seed in range(5):
        write_run(seed, 100 + seed, task="a$x^$", label='[λ] 50% #1 & ~"x"', stop=True)
        write_run(seed, None, task="a$x^$", label="*none_")
    out = make_report(tmp_path / "runs", out=tmp_path / "out").folder
    (out / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
        r"\begin{table}\input{table}\caption{\protect\input{table_notes}}\end{table}"
        r"\input{figures/steps_caption}\end{document}"
    )
    line = ["pdflatex", "-interaction=nonstopmode", "paper"]
    done = subprocess.run(line, cwd=out, capture_output=True, text=True)
    assert done.returncode == 0 and "Overfull" not in done.stdout, done.stdout
