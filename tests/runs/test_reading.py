"""Memories with several factors, a counter or classes, in all that shows or uses a run."""

import json
import shutil
from dataclasses import replace

import pytest
from PIL import Image

import autrl_bench
from autrl_bench import Counter, EdgeList, Factors, Term
from autrl_bench.export.__main__ import main as export
from autrl_bench.fit import fit
from autrl_bench.pictures.memory import MemoryPicture
from autrl_bench.play import main as play
from autrl_bench.runs.animation import record
from autrl_bench.runs.predictions import read_memory

COUNTING = [
    "task=count_match",
    "task.max_count=6",
    "relearn.predict=rewards",
    "stop_when_solved=false",
]
CRAFT = ["task=craft", "task.size=15", "task.goal=1", "stop_when_solved=false"]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return lambda *line: autrl_bench.run(*line, folder=tmp_path_factory.mktemp("run"))


@pytest.fixture(scope="module")
def counting(run):
    return run(*COUNTING, "budget=1500")


@pytest.fixture(scope="module")
def classes(run):
    done = run(*CRAFT, "budget=8000")
    assert done.memory["classes"] and done.steps_to_solve
    return done


@pytest.fixture(params=["counting", "classes"])
def either(request):
    return request.getfixturevalue(request.param)


def test_key_door_is_two_edges_and_nothing_else(run):
    lines = repr(run("task=key_door")).splitlines()
    assert [line for line in lines if line.startswith(" ")] == [
        "  q0 -- (0,4) --> q1",
        "  q1 -- (4,0) --> q2 (accepts)",
    ]


def test_an_automaton_says_what_it_predicts(run):
    done = run("task=locked_door", "task.map=K.SDG", "task.horizon=12", "budget=2000")
    said = "after (0,0), right from (0,2) leads to (0,3); before (0,0), it stays"
    assert done.memory["automata"][0]["predicts"] == [said]


def test_each_prediction_stands_under_the_factor_that_makes_it(run):
    done = run("task=grid", "task.map=K.SYL", "task.posts=[L]", "task.doors={Y:K}", "budget=2000")
    world, task = done.training.world, done.training.task
    first, second = EdgeList(((0, "(0,4)", 1),)), EdgeList(((0, "(0,0)", 1),))
    counter = Counter((Term("(0,4)", 1, 1), Term("(0,4)", -1)), 3, first)
    world.memory = replace(world.memory, factors=Factors((first, counter), (second,)), payments={})
    reading = read_memory(world, task)
    assert [len(each.predicts) for each in reading.automata] == [0, 1]
    assert reading.counter.rule == "starts at 3; +1 on (0,4) in q1, -1 on (0,4)"
    assert "    p0 -- (0,0) --> p1" in [f"  {line}" for line in reading.lines()]
    assert 'p0 -> p1 [label="(0,0)"]' in reading.to_dot()
    assert [len(circles) for circles in MemoryPicture(reading).circles] == [2, 2]


def test_no_file_passes_a_counter_off_as_an_automaton(counting):
    text = repr(autrl_bench.load(counting.folder))
    assert "Memory: a counter" in text and "Counter: +1 on tick, -1 on pressed" in text
    assert "with count=0, stopped pays 1; otherwise, it pays 0" in text
    assert counting.automaton_counters == 1
    assert [edge[1] for edge in counting.automaton.edges()] == ["stopped & count=0"]
    stored = json.loads((counting.folder / "automaton.json").read_text())
    assert stored["counter"]["terms"] == [["tick", 1, None], ["pressed", -1, None]]
    assert stored["counter"]["offset"] == 0
    assert "Counter: +1 on tick" in (counting.folder / "automaton.dot").read_text()


def test_play_and_the_gif_show_the_whole_count(counting):
    longer = autrl_bench.load(counting.folder, "task.eval_max_count=30")
    count, lines = 0, longer.transcript(0)
    for line in lines:
        assert line.startswith(f"count={count}  ")
        count += line.endswith("tick") - line.endswith("pressed")
    assert sum(line.endswith("tick") for line in lines) > 6 and lines[-1].endswith("reward 1")
    shown = [frame.caption.rpartition(" ")[2] for frame in record(longer.training)]
    assert shown[:-1] == [line.split()[0] for line in lines]


def test_classes_are_listed_and_stand_on_the_map(classes):
    text, drawn = repr(autrl_bench.load(classes.folder)), classes.memory["map"].splitlines()
    marked = {(r, c): w for r, row in enumerate(drawn) for c, w in enumerate(row) if w.isdigit()}
    members = classes.memory["classes"]
    assert marked == {
        tuple(json.loads(f"[{name[1:-1]}]")): letter[-1]
        for letter in members
        for name in members[letter]
    }
    for letter, names in members.items():
        assert text.count(f"{letter} is any of") == 1 and ", ".join(names) in text


def test_a_loaded_run_plays_scores_and_animates(either, tmp_path, capsys):
    play([str(either.folder), "--gif", str(tmp_path / "a.gif")])
    score = f"{either.final_score:.6f}"
    assert f"Score {score} (the run reported {score})" in capsys.readouterr().out
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.n_frames == len(either.play()) + 1


def test_the_wrapper_shows_what_the_agent_saw(either):
    loaded = autrl_bench.load(either.folder)
    env = loaded.wrap(loaded.training.task.make_env())
    seen, steps = env.reset(seed=0)[0], either.play(0)
    for step in steps:
        assert seen["memory"] == step.state
        seen = env.step(loaded.training.task.action_names.index(step.action))[0]
    assert len({step.state for step in steps}) > 1


def test_fit_learns_from_the_folder(either):
    fitted = fit(either.folder, learner="rpni")
    assert fitted.automaton.n_edges > 1
    reads_classes = any("class=" in letter for letter in fitted.automaton.alphabet)
    assert reads_classes == bool(either.memory["classes"])


@pytest.mark.parametrize("form", ["aalpy", "reward_machine"])
def test_export_spells_classes_out_and_refuses_a_counter(counting, classes, form, tmp_path, capsys):
    export([str(classes.folder), "--format", form, "--out", str(tmp_path / "a")])
    assert "any of (" in (tmp_path / "a").read_text()
    with pytest.raises(SystemExit):
        export([str(counting.folder), "--format", form, "--out", str(tmp_path / "b")])
    assert "has a counter" in capsys.readouterr().err


def test_a_run_goes_on_with_its_counter_or_its_classes(counting, classes, tmp_path):
    for done, line in (counting, COUNTING), (classes, CRAFT):
        folder, steps = tmp_path / done.task, done.env_steps
        shutil.copytree(done.folder, folder)
        after = autrl_bench.run(*line, budget=steps + 300, folder=folder)
        assert after.continued_at == [steps] and after.env_steps == steps + 300
        assert after.final_score >= 0.96
        for part in "counter", "classes":
            assert after.memory[part] == done.memory[part]
