import csv
import itertools
import json
import os
import random
import re
import shlex
import signal
import subprocess
import sys
import threading
import time

import pytest
from autrl_bench.plugins.learners.rpni import RpniLearner
from autrl_bench.plugins.learners.sat import SatLearner

from autrl_bench import Automaton, UserError, run
from autrl_bench.fit import fit
from autrl_bench.utils.files import FORMAT

WORDS = [word for n in range(7) for word in itertools.product("ab", repeat=n)]
LINES = [f"{'+-'[word.count('a') % 3 > 0]} {' '.join(word)}" for word in WORDS]
LEARNERS = ["rpni", "edsm", "sat", "local_search", "milp"]


@pytest.fixture
def write(tmp_path):
    def write(lines, name="train.txt"):
        (tmp_path / name).write_text("\n".join(lines))
        return tmp_path / name

    return write


def test_the_command_writes_the_automaton_and_its_record(write, tmp_path):
    name = write(LINES, "données (1).txt").name
    arguments = ["-m", "autrl_bench.fit", f"traces={name}", "+learner=sat", "hydra.run.dir=out"]
    printed = subprocess.check_output([sys.executable, *arguments], cwd=tmp_path, text=True)
    assert f"Read {name} (stamina): 127 labelled traces." in printed
    result, saved = (
        json.loads((tmp_path / f"out/{n}.json").read_text()) for n in ("result", "automaton")
    )
    assert (result["format"], result["status"], result["automaton_states"]) == (
        FORMAT,
        "optimal",
        3,
    )
    assert result["fit_seconds"] > 0
    assert [Automaton.from_dict(saved).label("a" * n + "b") for n in range(9, 13)] == [1, 0, 0, 1]
    assert (tmp_path / "out/automaton.dot").read_text().startswith("digraph")
    assert (tmp_path / "out/automaton.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("learner", LEARNERS)
def test_every_learner_finds_the_target_and_only_a_solver_calls_it_optimal(write, learner):
    fitted = fit(write(LINES), "learner.work_limit=0.3", learner=learner)
    assert (fitted.automaton.n_states, fitted.result["train"]["errors"]) == (3, 0)
    assert fitted.status in (
        {"optimal", "consistent"} if learner in ("sat", "milp") else {"consistent"}
    )


@pytest.mark.parametrize("learner", LEARNERS[:3])
def test_order_duplicates_and_unlabelled_rows_change_nothing(write, learner):
    lines = random.Random(0).sample(LINES, 25)
    messy = [*reversed(lines), *lines[:5], "? c a b"]
    assert (
        fit(write(lines), learner=learner).automaton == fit(write(messy), learner=learner).automaton
    )


@pytest.mark.parametrize("learner", LEARNERS[:3])
def test_an_exact_learner_refuses_a_contradiction_and_names_both_lines(write, learner, tmp_path):
    path = write(["+ a", "", "- a b", "- a b", "+ b", "+ a b"])
    with pytest.raises(UserError, match="lines 3 and 6"):
        fit(path, learner=learner, folder=tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("learner", LEARNERS[2:])
def test_a_tolerant_learner_outvotes_a_contradiction(write, learner):
    options = "learner.work_limit=0.3", "learner.error_cost=0.5"
    fitted = fit(write([*LINES, "+ a b"]), *options, learner=learner)
    assert (fitted.automaton.n_states, fitted.result["train"]["errors"]) == (3, 1)
    assert fitted.status != "consistent"


def test_test_scores_count_every_line(write):
    held_out = ["+ a a a", "+ a a a", "+ new", "- b", "+ a", "+ a a", "- a"]
    score = fit(write(LINES), learner="rpni", test=write(held_out, "test.txt")).result["test"]
    assert score == pytest.approx(
        {
            "rows": 7,
            "errors": 3,
            "accuracy": 4 / 7,
            "precision": 3 / 4,
            "recall": 3 / 5,
            "f1": 2 / 3,
        }
    )


def test_the_test_file_is_scored_in_the_training_files_reading(write):
    train = write(["run,case,event,y", "1,1,log in,N", "1,1,buy,N", "2,1,buy,P", "2,2,log in,F"])
    test = write(["run,case,event,y", "1,1,log in,F", "2,1,log in,N", "2,1,buy,N"], "test.txt")
    score = fit(train, "columns.id=[run,case]", "positive=N", test=test).result["test"]
    assert (score["rows"], score["errors"]) == (2, 0)


@pytest.mark.parametrize(
    ("lines", "advice"),
    [
        (["trace,y", "a > b,1", "b > a,0"], r"say (\S+)\)"),
        (["trace,y", "a --> b,1", "b --> a,0"], r"say (\S+)\)$"),
        (["trace,y", "b a,F", "a b,N"], r"another \(say (\S+)\)"),
        (["id,event,Done (time),y", "1,b,2,1", "1,a,1,1", "2,b,1,0", "2,a,2,0"], r"with ('.*'),"),
        (["Run ID,case,event,y", "1,1,a,1", "1,1,b,1", "2,1,b,0", "2,1,a,0"], r"two \(say (.*)\)"),
    ],
)
def test_the_setting_that_a_refusal_names_can_be_pasted_into_a_shell(write, lines, advice):
    given = {"positive": "N"} if "a b,N" in lines else {}
    with pytest.raises(UserError) as refusal:
        fit(write(lines), **given)
    overrides = shlex.split(re.search(advice, str(refusal.value))[1])
    automaton = fit(write(lines), *overrides, learner="rpni").automaton
    assert (automaton.label("ab"), automaton.label("ba")) == (1, 0)


def test_it_says_what_it_read_and_names_the_letters_that_only_the_test_has(write):
    train = write(["trace,label,by", "tea milk,Yes,me", "milk,no,me", "milk tea,no,me", "tea,NA,"])
    fitted = fit(train, test=write(["+ teas milk", "- milk"], "test.txt"))
    for words in (
        "trace in 'trace', label in 'label'; not used: 'by'",
        "3 labelled traces, and 1 with no label",
        "positive 'Yes' 1; negative 'no' 2; no label 'NA' 1",
        "2 letters: 'tea', 'milk'",
        "ignored: 'teas'. Did you mean 'tea'?",
    ):
        assert words in str(fitted)


@pytest.mark.parametrize(
    "lines",
    [
        ["? a a a", "? a b", "?"],
        ["id,trace", "=x,a a a", "y,a b", "z,"],
        ["id,event", "=x,a", "y,a", "=x,a", "=x,a", "y,b", "z,"],
    ],
)
def test_unlabelled_traces_get_labels_in_a_file_that_can_be_read_back(write, tmp_path, lines):
    fitted = fit(write(LINES), test=write(lines, "new.txt"), folder=tmp_path / "out", picture=False)
    assert (fitted.predictions, fitted.result["test"]) == ([1, 0, 1], None)
    path = tmp_path / "out/predictions.csv"
    rows = list(csv.DictReader(path.read_text().splitlines()))
    assert [json.loads(row["trace"]) for row in rows] == [["a"] * 3, ["a", "b"], []]
    assert [row["predicted"] for row in rows] == ["1", "0", "1"]
    assert rows[0].get("id", "'=x") == "'=x"
    assert fit(path, "columns.label=predicted").result["read"]["train"]["rows"] == 3


def test_predictions_replace_no_file_of_the_users(write, tmp_path):
    mine = write(["trace", "a a"], "predictions.csv")
    with pytest.raises(UserError, match="Choose another folder"):
        fit(write(LINES), test=mine, folder=tmp_path)
    assert mine.read_text() == "trace\na a"


def test_a_rare_class_is_worth_an_edge_once_it_is_weighed(write):
    """Two errors cost one edge. At 15% of the weight, the one alarm in 100 traces counts 15."""
    train = write(["+ a alarm", *(f"- {' '.join(word)}" for word in WORDS[:99])])
    weighed, plain = (
        fit(train, "learner.work_limit=0.05", *more, learner="local_search")
        for more in ([], ["min_class_share=0"])
    )
    assert weighed.result["class_weights"] == pytest.approx([85 / 99, 15])
    assert (weighed.automaton.label(["alarm"]), weighed.result["train"]["errors"]) == (1, 0)
    assert (plain.automaton.n_states, plain.result["train"]["errors"]) == (1, 1)
    assert fit(train, learner="rpni").result["class_weights"] == [1, 1]


def test_a_large_automaton_has_no_cap_and_no_picture(write, tmp_path):
    lines = [f"{'+-'[n % 40 > 0]} {'a ' * n}" for n in range(100)]
    fitted = fit(write(lines), folder=tmp_path / "out")
    assert (fitted.automaton.n_states, fitted.status) == (40, "optimal")
    assert "No picture" in str(fitted)
    assert not (tmp_path / "out/automaton.png").exists()


def test_a_learner_may_be_an_object(write):
    learner = RpniLearner(max_states=2, work_limit=None, objective="states", error_cost=None)
    fitted = fit(write(LINES), learner=learner)
    assert (fitted.status, fitted.result["limit"]) == ("best_effort", "max_states")


@pytest.mark.parametrize(
    ("lines", "override", "message"),
    [
        (LINES, "tset=x", "Did you mean 'test'"),
        (LINES, "test=absent.txt", "absent.txt does not exist"),
        (LINES, "learner=oracle", "there is no task"),
        (["? a"], "picture=false", "no labelled traces"),
        (["trace,ok", "a b,1"], "picture=false", "not used: 'ok'.*columns.label=NAME"),
        (["trace,ok", "a b,1"], "columns.label=good", "names no column.*'trace', 'ok'"),
        (LINES, "min_class_share=0.7", "min_class_share=0.7"),
        (["a;2", "b;3"], "positive=4", "no trace .* has the class '4'"),
    ],
)
def test_settings_that_cannot_work_are_refused(write, lines, override, message):
    with pytest.raises(UserError, match=message):
        fit(write(lines), override)


def test_a_runs_traces_give_an_automaton_that_predicts_its_rewards(tmp_path):
    run("wandb.mode=disabled", "animation=false", learner="rpni", task="bandit", folder=tmp_path)
    for learner in LEARNERS[:3]:
        score = fit(tmp_path, learner=learner, test=tmp_path / "traces.npz").result["test"]
        assert (score["errors"], score["f1"]) == (0, 1)
    assert fit(tmp_path, learner="none").result["train"]["recall"] == 0


@pytest.fixture
def coin_flips(write):
    """Far beyond any proof."""
    rng = random.Random(0)
    words = {" ".join(rng.choices("ab", k=rng.randint(8, 14))) for _ in range(400)}
    return write(f"{rng.choice('+-')} {word}" for word in sorted(words))


def test_sat_has_a_limit_by_default_and_ends_there_with_an_automaton_that_fits(write, coin_flips):
    fitted = fit(coin_flips, "learner.work_limit=0.3")
    assert (fitted.status, fitted.result["limit"]) == ("consistent", "work_limit")
    assert fit(write(LINES)).result["config"]["learner"]["work_limit"] is not None


def test_ctrl_c_keeps_the_best_automaton_so_far(coin_flips, tmp_path):
    learner = SatLearner(
        max_states=None, work_limit=60, objective="states", error_cost=None, warm_start=True
    )

    def interrupt_the_proof():
        while learner.best_so_far() is None:
            time.sleep(0.05)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt_the_proof, daemon=True).start()
    with pytest.raises(KeyboardInterrupt, match=r"best automaton so far .* 0 errors"):
        fit(coin_flips, learner=learner, folder=tmp_path / "out")
    saved = Automaton.from_dict(json.loads((tmp_path / "out/automaton.json").read_text()))
    for sign, *word in map(str.split, coin_flips.read_text().splitlines()):
        assert saved.label(word) == (sign == "+")
    assert (tmp_path / "out/unfinished.json").exists()
    assert not (tmp_path / "out/result.json").exists()
