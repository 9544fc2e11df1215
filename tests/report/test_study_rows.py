"""Which runs share a row, and what the row then says."""

import shutil
from math import inf

import pytest

from autrl_bench.report import latex
from autrl_bench.report.cells import shown
from autrl_bench.report.records import row_records, run_records
from autrl_bench.report.runs import read_runs
from autrl_bench.report.stats import Estimate
from autrl_bench.report.tables import tables
from autrl_bench.runs.folder import record_stop
from autrl_bench.utils.files import write_json


def test_an_unsolved_run_that_ends_on_passing_scores_may_have_solved_at_the_first(write_run, study):
    write_run(0, None, budget=900, curve={10: 1.0, 300: 0.0, 450: 1.0, 900: 0.96})
    write_run(1, None, budget=900, curve={10: 0.0, 300: 1.0, 450: 1.0, 900: 0.9})
    write_run(2, None, budget=900, curve={10: 0.0, 800: 1.0, 900: 1.0})
    assert study().rows[0].step_limits.tolist() == [[450, 600, 600], [inf] * 3]


def test_a_run_says_itself_whether_it_ended_on_passing_evaluations(write_run, study):
    curve = {10: 0.0, 300: 0.97, 450: 0.97, 900: 0.97}
    for seed, since in enumerate([None, 450]):
        write_run(seed, None, budget=900, curve=curve, result={"passing_since": since})
    assert study().rows[0].step_limits[0].tolist() == [600, 450]


def test_a_refused_run_is_unsolved_and_no_problem(write_run, study, cells):
    folders = [write_run(seed, 100) for seed in range(3)]
    for folder in folders[1:]:
        (folder / "result.json").unlink()
        write_json(folder / "unfinished.json", {"status": "refused", "error": "no table fits"})
    found = study()
    (line,) = cells(found)
    assert (line["Solved"], line["Steps to solve"]) == ("1/3, 2 refused", "> 666")
    assert cells(found, 1)[0]["Why runs fell short"] == "2: refused: no table fits"
    assert not found.problems


def test_the_first_rule_had_no_hold_and_so_its_bound_is_the_budget(write_run, study):
    write_run(0, None, old=True)
    assert study().rows[0].steps == Estimate(1000, inf)


def test_a_smaller_budget_is_marked_and_shown_whatever_the_columns(write_run, study):
    for task in ("maze", "ring"):
        write_run(0, 100, task=task, label="long", budget=3000)
        write_run(0, None, task=task, label="short")
    main, *others = tables(study(), ["solved"])
    assert main.cells[:2] == [["maze", "long", "3,000", "1/1"], ["maze", "short‡", "1,000", "0/1"]]
    (across,) = (table for table in others if table.title == "Across tasks")
    assert across.cells[1][1] == "short‡" and "smaller budget" in across.notes[-1]


@pytest.mark.parametrize(("other", "low"), [({}, 8), ({"budget": 300}, 2), ({"stop": True}, 2)])
def test_a_lapse_counts_only_against_runs_that_had_as_long_to_lapse(write_run, study, other, low):
    write_run(0, 200, label="lapses", result={"lasting_steps_to_solve": 800})
    write_run(0, 100, label="other", **other)
    assert study().rows[1].speed_up == Estimate(low, 8)


def test_continued_runs_are_counted_and_explained(write_run, study, cells):
    write_run(0, 100)
    assert "checkpoint" not in " ".join(tables(study())[0].notes)
    write_run(1, 100, result={"continued_at": [50, 400]})
    assert cells(study())[0]["Solved"] == "2/2, 1 continued"
    assert "checkpoint" in " ".join(tables(study(), ["steps"])[0].notes)
    assert row_records(study())[0]["continued"] == 1
    assert [run["continued_at"] for run in run_records(study())] == ["", "50 400"]


@pytest.mark.parametrize(
    ("one", "other", "names"),
    [
        ({}, {"learner": "rpni"}, ["sat", "rpni"]),
        ({}, {"budget": 2000}, ["budget=1000", "budget=2000"]),
        ({}, {"stop": True}, ["stop_when_solved=false", "stop_when_solved=true"]),
        ({"rl__replay": True}, {"rl__replay": False}, ["rl.replay=true", "rl.replay=false"]),
        ({}, {"rl__extra": 1}, ["sat + q_learning", "rl.extra=1"]),
        (
            {"learner__cap": 8},
            {"learner": "rpni", "learner__cap": 4},
            ["sat, learner.cap=8", "rpni, learner.cap=4"],
        ),
        (
            {"learner__work_limit": 0.5},
            {"learner": "rpni", "learner__work_limit": 0.2},
            ["sat", "rpni"],
        ),
        (
            {"learner__work_limit": 5},
            {"learner": "mine", "learner__work_limit": 0.2},
            ["sat, learner.work_limit=5", "mine"],
        ),
        (
            {"rl__rate": 0.5},
            {"rl": "dqn", "rl__rate": 0.001, "rl__layers": [64]},
            ["q_learning", "dqn"],
        ),
        ({"label": "Ours"}, {"label": "Ours", "learner": "rpni"}, ["Ours, sat", "Ours, rpni"]),
        (
            {},
            {"result": {"code": {"core": "a", "task": "a", "learner": "b", "rl": "a"}}},
            ["code.learner=a", "code.learner=b"],
        ),
    ],
)
def test_any_difference_but_the_seed_makes_another_row_and_names_it(
    write_run, study, one, other, names
):
    for seed in range(2):
        write_run(seed, 100, **one)
        write_run(seed + 2, 200, **other)
    assert [(row.method, row.steps.low) for row in study().rows] == [*zip(names, [100, 200])]  # noqa: B905


def test_logging_and_spelling_make_no_other_row(write_run, study):
    write_run(0, 100, wandb={"group": "a"}, stale="stop", rl__rate=1)
    write_run(1, 100, wandb={"group": "b"}, stale="keep", rl__rate=1.0)
    assert [len(row.runs) for row in study().rows] == [2]


def test_task_options_make_other_tasks_in_numeric_order(write_run, study, cells):
    for count in (12, 8):
        write_run(0, 100, task="count", task__most=count, task__horizon=5)
    write_run(0, 100, task__horizon=9, budget=5000)
    found = study()
    assert list(found.tasks) == ["count, most=8", "count, most=12", "maze"]
    assert found.methods == ["sat + q_learning"]
    assert [line["Budget"] for line in cells(found)] == ["1,000", "1,000", "5,000"]


def test_a_gymnasium_environment_goes_by_its_id(write_run, study):
    for name, horizon in (("Taxi-v4", 200), ("CartPole-v1", 500)):
        write_run(0, 100, task="gym", task__id=name, task__horizon=horizon)
    assert set(study().tasks) == {"Taxi-v4", "CartPole-v1"}


def test_a_seed_run_twice_counts_once(write_run, study, tmp_path):
    write_run(0, 100, into="first").joinpath("result.json").unlink()
    write_run(0, 100, into="second")
    write_run(0, 100, into="third")
    found = study()
    assert [run.status for run in found.rows[0].runs] == ["finished"]
    assert sum("the same settings and seed" in line for line in found.problems) == 2
    runs, problems = read_runs([tmp_path / "second", tmp_path / "second"])
    assert len(runs) == 1 and not problems


def test_objects_are_pooled_only_under_a_label(write_run, study):
    for seed in range(4):
        code = {"code": {"core": "a", "learner": f"random{seed}"}}
        write_run(seed, 100, learner___object_=True, label="x" if seed < 2 else None, result=code)
    found = study()
    assert [len(row.runs) for row in found.rows] == [2, 1, 1]
    assert "only if given a label" in found.problems[0]


def test_lost_runs_are_named_counted_and_widen_the_median(write_run, study, cells):
    folders = [write_run(seed, 100 + 10 * seed) for seed in range(9)]
    shutil.rmtree(folders[8])
    (folders[7] / "result.json").unlink()
    record_stop(folders[7], ValueError("no memory"))
    (folders[6] / "result.json").write_text('{"format": 1, "steps_to')
    found = study()
    (line,) = cells(found)
    assert line["Solved"] == "6/9, 1 failed, 1 damaged, 1 missing"
    # With the three lost runs first the fifth of nine is 110, and with them last it is 140.
    assert line["Steps to solve"] == "110 to 140 [0, ∞]"
    for folder, words in zip(folders[6:], ["damaged", "no memory", "not started"], strict=True):
        assert any(str(folder) in line and words in line for line in found.problems)


@pytest.mark.parametrize("name", ["result.json", "curve.json", "automaton.json"])
@pytest.mark.parametrize(
    "content",
    [b"", b"\xff\xfe\0junk", b"[]", b'{"format": 99}', b'{"format": 1}', None],
)
def test_a_damaged_file_is_named_and_spares_the_rest(write_run, study, cells, name, content):
    write_run(0, 100)
    path = write_run(1, 100) / name
    path.unlink()
    path.mkdir() if content is None else path.write_bytes(content)
    found = study()
    (problem,) = found.problems
    assert str(path.parent) in problem and name in problem
    assert cells(found)[0]["Solved"] == ("1/2, 1 damaged" if name == "result.json" else "2/2")


@pytest.mark.parametrize("wrong", [{"final_score": float("nan")}, {"steps_to_solve": "soon"}])
def test_a_result_with_an_impossible_value_is_damaged(write_run, study, wrong):
    write_run(0, 100, result=wrong)
    assert f"result.json is damaged: {next(iter(wrong))}" in study().problems[0]


def test_without_the_manifest_runs_are_placed_by_their_own_config(
    write_run, study, cells, tmp_path
):
    folders = [write_run(seed, 100) for seed in range(4)]
    (tmp_path / "runs" / "sweep.json").write_text("{")
    for folder in folders[1:]:
        (folder / "result.json").write_text("")
    (folders[2] / "config.yaml").write_text("a: [")
    (folders[3] / "config.yaml").write_text("traces: words.txt")
    write_json(folders[3] / "result.json", {"status": "optimal"})
    found = study()
    assert cells(found)[0]["Solved"] == "1/2, 1 damaged"
    text = "\n".join(found.problems)
    assert "sweep.json is damaged" in text
    assert f"{folders[2]}: in no row" in text and f"{folders[3]}: left out" in text


def test_bounds_reach_the_table_and_leave_the_csv_value_empty(write_run, study, cells):
    for seed, (slow, fast) in enumerate([(600, 20), (None, 30), (None, 40)]):
        write_run(seed, slow, learner="none")
        write_run(seed, fast)
    found = study()
    base, ours = cells(found)
    assert (base["Steps to solve"], ours["Speed-up"]) == ("> 666", "> 22×")
    base, ours = row_records(found)
    assert (base["steps"], base["steps_at_most"]) == (None, inf)
    assert base["steps_at_least"] == pytest.approx(2000 / 3)
    assert (ours["steps"], ours["speed_up"], ours["chance_faster"]) == (30, None, 1)
    assert cells(study("sat"))[0]["Speed-up"] == "< 0.045×"


def test_rounding_never_strengthens_a_bound():
    assert shown(Estimate(99.9, inf), lambda _: 0) == "> 99"
    assert shown(Estimate(0, 0.121), lambda _: 2, most=1) == "≤ 0.13"
    assert shown(Estimate(0.29, 1), lambda _: 2, most=1) == "≥ 0.29"
    assert shown(Estimate(0, inf), lambda _: 0) == "unknown"


def test_final_scores_are_not_compared_across_budgets(write_run, study):
    write_run(0, None, learner="none")
    write_run(0, 100)
    write_run(0, 1500, learner="rpni", budget=2000)
    _, same, longer = study().rows
    assert same.chance_higher == Estimate(1, 1) and longer.chance_higher is None
    # Unsolved at 1,000 steps may be sooner or later than solved at 1,500.
    assert longer.chance_faster == Estimate(0, 1)


def test_runs_without_a_score_are_neither_solved_nor_unsolved(write_run, study, cells):
    for seed in range(3):
        write_run(seed, None, task="gym", curve={10: None, 1000: None})
        write_run(seed, 100)
    found = study()
    gym, maze = cells(found)
    assert (gym["Runs"], gym["Solved"], gym["Steps to solve"]) == ("3", "–", "–")
    assert (gym["Return"], gym["Final score"], maze["Final score"]) == ("71.00", "–", "1.000")
    assert not found.overall


def test_across_tasks_only_methods_that_ran_on_all_count(write_run, study):
    for task, solved in (("easy", 100), ("hard", None)):
        write_run(0, solved, task=task)
    write_run(0, 100, task="easy", learner="rpni")
    assert [(each.method, each.final.low) for each in study().overall] == [("sat", 0.5)]


def test_rows_name_their_variant_and_privileges(write_run, study, cells):
    write_run(0, 100, label="mine", result={"privileges": {"learner": ["true_automaton"]}})
    (line,) = cells(study())
    assert line["Method"] == "mine†"
    assert tables(study())[0].variants == [
        "mine: sat (cold) + q_learning (model-free, ε-greedy); given the true automaton."
    ]


def test_held_out_scores_are_pooled_only_for_one_definition(write_run, study, cells):
    def write(seed, label, score, **definition):
        outcome = {"score": score, "mean_return": 2, "undiscounted_return": 5, "standard_error": 0}
        result = {"held_out": dict.fromkeys(definition, outcome)}
        write_run(seed, 100, label=label, held_out=definition, result=result)

    write(0, "ours", 0.5, big={"count": 16})
    write(1, "ours", 0.7, big={"count": 16})
    write(2, "ours", None)
    write(0, "other", None, far={"map": "x"})
    ours, other = cells(study())
    assert (ours["Solved"], ours["Held-out score: big"]) == ("3/3", "0.600 (2/3 runs)")
    assert (other["Held-out score: big"], other["Held-out return: far"]) == ("–", "5.000")
    record = row_records(study())[0]
    assert (record["held_out.big"], record["held_out.big_runs"]) == (pytest.approx(0.6), 2)
    write(3, "ours", 0.1, big={"count": 99})
    found = [text for key, text in cells(study())[0].items() if "big #" in key]
    assert found == ["0.600 (2/4 runs)", "0.100 (1/4 runs)"]


def test_the_best_policy_without_memory_is_a_line_of_its_task(write_run, study, cells):
    write_run(0, None, learner="none", result={"best_memoryless_score": 0.82})
    write_run(0, None, learner="none", task="other")
    write_run(0, None, learner="none", task="wide", result={"found_memoryless_score": 0.4567})
    assert [(line["Task"], line["Method"], line["Final score"]) for line in cells(study())] == [
        ("maze", "none + q_learning", "0.000"),
        ("maze", "best without memory", "0.820"),
        ("other", "none + q_learning", "0.000"),
        ("wide", "none + q_learning", "0.000"),
        ("wide", "best without memory", "≥ 0.456"),
    ]


def test_what_a_random_policy_earns_is_a_line_of_its_task(write_run, study, cells):
    write_run(0, 100, result={"random_score": 0.125, "random_undiscounted_return": -3.0})
    write_run(0, 100, task="other")
    _, random, other = cells(study())
    assert (random["Task"], random["Method"], other["Task"]) == ("maze", "random policy", "other")
    assert (random["Final score"], random["Return"]) == ("0.125", "-3.000")
    assert [record["random_score"] for record in row_records(study())] == [0.125, None]
    assert "$-$3.000" in latex.tabular(tables(study())[0])


def test_what_a_run_did_not_measure_is_unknown_or_has_no_column(write_run, study, cells):
    unscored = {"curve": {10: None, 1000: None}, "result": {"success_rate": None}}
    write_run(0, None, old=True, **unscored)
    (line,) = cells(study())
    assert list(line) == ["Task", "Method", "Runs", "Discounted return", "States", "Learner s"]
    write_run(0, None, **unscored)
    assert {line["Return"]: line["Learner s"] for line in cells(study())} == {
        "70.00": "0.50",
        "unknown": "0.50 (clock)",
    }
