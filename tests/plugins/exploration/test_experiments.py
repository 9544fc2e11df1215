"""The experiments alone, with no learner: what they find against the map's own letters."""

from collections import defaultdict

import pytest
from autrl_bench.plugins.exploration.experiments import explorer as experiments
from autrl_bench.plugins.exploration.experiments.landmarks import find_landmarks

import autrl_bench
from autrl_bench.config.composition import compose
from autrl_bench.runs.assembly import assemble

MAP = "A.......B/........./...C...../.X......./....S..../......X../.....A.../........./B.......C"


def cells(letter):
    rows = enumerate(MAP.split("/"))
    return {f"({r},{c})" for r, row in rows for c, shown in enumerate(row) if shown == letter}


def training(*overrides):
    grid = "task=grid", f"task.map='{MAP}'", "task.posts=[A,B,C]", "task.horizon=300"
    return assemble(compose([*grid, *overrides])).training


def classes(labels):
    members = defaultdict(set)
    for name, label in labels.items():
        members[label].add(name)
    return sorted(map(sorted, members.values()))


@pytest.fixture(autouse=True)
def _as_on_a_large_map(monkeypatch):
    monkeypatch.setattr(experiments, "MAP_SIZE", 10)


@pytest.mark.parametrize("trouble", ["task.legend={X: floor}", "task.fatal=X"])
@pytest.mark.parametrize("seed", range(2))
def test_cells_that_do_one_job_become_one_class(seed, trouble):
    run = training(trouble, f"seed={seed}", "budget=9000", "stop_when_solved=false")
    run.run()
    assert classes(run.world.memory.classes) == sorted(sorted(cells(each)) for each in "ABC")
    assert run.monitor.curve[-1].score == 1


@pytest.mark.parametrize("seed", range(3))
def test_classes_are_found_under_slips(seed):
    slippery = "task.legend={X: floor}", "task.slip=0.1", "stop_when_solved=false"
    run = training(*slippery, "budget=15000", f"seed={seed}")
    run.run()
    assert classes(run.world.classes.labels) == sorted(sorted(cells(each)) for each in "ABC")


@pytest.mark.parametrize("choice", ["exploration=directed", "exploration.without=[experiments]"])
def test_experiments_can_be_left_out(choice):
    run = training("task.legend={X: floor}", choice, "budget=3000")
    run.run()
    assert run.world.experience.steps["reward"].any() and not run.world.classes.labels


def test_a_learner_of_labelled_words_reads_the_classes_and_its_run_loads(tmp_path):
    grid = "task=grid", f"task.map='{MAP}'", "task.posts=[A,B,C]", "task.horizon=300"
    settings = "task.legend={X: floor}", "budget=7000", "stop_when_solved=false"
    run = autrl_bench.run(*grid, *settings, learner="local_search", folder=tmp_path)
    letters = [letter for _, letter, _, _ in run.automaton.edges()]
    assert len(letters) == 3 and all(letter.startswith("class=") for letter in letters)
    assert autrl_bench.load(tmp_path).evaluate().score == run.final_score == 1


def test_a_landmark_that_only_lay_behind_a_post_is_left_out_of_its_class(monkeypatch):
    def mistaken(router):
        moves, experience = (yield from find_landmarks(router)), router.world.experience
        corner = experience.observation_names.index("(0,0)")
        moves[0] = experience.moves["target"].tolist().index(corner)
        return moves

    monkeypatch.setattr(experiments, "find_landmarks", mistaken)
    world = "task.map='.A.S..B/.#...../.#...C./......./..A....'"
    run = training(world, "budget=2500", "stop_when_solved=false")
    run.run()
    assert classes(run.world.classes.labels) == [["(0,1)", "(4,2)"]]


@pytest.mark.parametrize(("learner", "asks"), [("rpni", True), ("mdl", False)])
def test_failing_automata_start_experiments_for_a_learner_of_words(learner, asks, monkeypatch):
    begun = []
    monkeypatch.setattr(experiments, "MAP_SIZE", 10**6)
    monkeypatch.setattr(experiments, "programme", lambda router: iter(begun.append(router) or ()))
    assemble(compose(["task=patrol", f"learner={learner}", "budget=3000"])).training.run()
    assert bool(begun) == asks


def test_landmarks_are_one_cell_for_each_post_in_order(monkeypatch):
    found = []

    def noting(router):
        moves = yield from find_landmarks(router)
        found.append([router.world.experience.observation_names[o] for o in router.targets(moves)])
        return moves

    monkeypatch.setattr(experiments, "find_landmarks", noting)
    training("task.legend={X: floor}", "budget=5000", "stop_when_solved=false").run()
    assert [cell in cells(post) for cell, post in zip(found[0], "ABC", strict=True)] == [True] * 3
