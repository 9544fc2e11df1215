"""What counts as solved, and what a row is compared with."""

import pytest

from autrl_bench import UserError
from autrl_bench.report.curves import curve_plots
from autrl_bench.report.records import row_records
from autrl_bench.report.stats import Estimate
from autrl_bench.report.tables import tables


@pytest.mark.parametrize("other", [{"gamma": 0.99}, {"solved_score": 0.9}, {"old": True}])
def test_runs_under_different_rules_share_no_row_or_comparison(write_run, study, other):
    for task in ("maze", "ring"):
        write_run(0, 800, task=task, label="slow")
        write_run(0, 100, task=task, label="fast")
        write_run(1, 400, task=task, label="fast", **other)
    found = study()
    assert [len(row.runs) for row in found.rows] == [1] * 6
    assert [row.speed_up.low for row in found.rows if row.speed_up] == [8, 8]
    assert [{row.steps.low for row in each.rows} for each in found.overall] in (
        [{800}, {100}, {400}],
        [{400}, {800}, {100}],
    )


@pytest.mark.parametrize(
    ("key", "words"),
    [("solved_success", "a success rate of 0.5 or"), ("solved_return", "return of 0.5 or")],
)
def test_a_stated_target_solves_a_task_without_a_score(write_run, study, cells, look, key, words):
    def write(label, solved, target):
        stated = {key: target}
        write_run(0, solved, label=label, curve={10: None, 1000: None}, result=stated, **stated)

    write("slow", None, 0.5)
    write("fast", 100, 0.5)
    slow, fast = cells(study())
    assert (slow["Solved"], slow["Steps to solve"], fast["Speed-up"]) == ("0/1", "> 666", "> 6.6×")
    assert "Final score" not in fast and words in " ".join(tables(study())[0].notes)
    assert [plot.name for plot in curve_plots(study(), look)] == ["curves", "solved"]
    write("fast", 50, 0.25)
    assert list(study().tasks) == [f"maze, {key}=0.25", f"maze, {key}=0.5"]


def test_the_rule_alone_sets_rows_apart_and_each_is_described(write_run, study):
    write_run(0, 100, old=True)
    (notes,) = (" ".join(table.notes) for table in tables(study())[:1])
    assert "0.95 or more, at discount 0.95, in 3 evaluations in a row" in notes
    assert "0.96" not in notes and "1.5" not in notes
    write_run(1, 100, solved_score=0.95)
    assert list(study().tasks) == ["maze, solved_rule=held", "maze, solved_rule=three_in_a_row"]


@pytest.mark.parametrize("old", [False, True])
def test_a_lost_run_joins_the_row_of_its_own_rule(write_run, study, cells, old):
    write_run(0, 100, old=True)
    write_run(0, 100)
    (write_run(1, 100, old=old) / "result.json").unlink()
    solved = {"three_in_a_row" in line["Task"]: line["Solved"] for line in cells(study())}
    assert solved == {old: "1/2, 1 missing", not old: "1/1"}


@pytest.mark.parametrize("old", [False, True])
def test_a_solve_that_collapses_is_not_counted(write_run, study, cells, old):
    def write(seed, lasting, later):
        result = {} if old else {"lasting_steps_to_solve": lasting}
        write_run(seed, 100, curve={10: 0, 100: 1, 150: 1, 200: 1} | later, result=result, old=old)

    write(0, 100, {1000: 1})
    write(1, 400, {300: 0.5, 400: 1, 700: 1, 1000: 1})
    write(2, None, {900: 1, 1000: 0})
    (line,) = cells(study())
    assert (line["Solved"], line["Steps to solve"], line["Stayed solved"]) == ("2/3", "400", "1/3")
    assert row_records(study())[0]["ever_solved"] == 3


def test_runs_that_stopped_early_never_pass_for_having_stayed(write_run, study, cells):
    write_run(0, 100, label="stops", stop=True, result={"stayed_solved": True})
    assert "Stayed solved" not in cells(study())[0]
    write_run(0, 100, label="goes on")
    stops, goes_on = cells(study())
    assert (stops["Stayed solved"], stops["Final score"]) == ("untested", "1.000*")
    assert goes_on["Stayed solved"] == "1/1" and study().rows[1].chance_higher is None


def test_each_task_is_compared_with_its_best_baseline(write_run, study, cells):
    for task, lstm, stack in (("maze", 600, 200), ("ring", 300, None)):
        write_run(0, 100, task=task, label="ours")
        write_run(0, lstm, task=task, label="lstm", learner="none", rl="recurrent_ppo")
        write_run(0, stack, task=task, label="stack", learner="none", rl="frame_stack")
    speed_ups = [line["Speed-up"] for line in cells(study())]
    assert speed_ups == ["2.0×", "0.33×", "baseline", "3.0×", "baseline", "< 0.45×"]


def test_final_scores_are_compared_with_the_baseline_that_ends_highest(write_run, study):
    for label, solved, score in (("ours", 50, 0.98), ("fast", 100, 0.97), ("high", 900, 0.99)):
        write_run(0, solved, label=label, result={"final_score": score})
    ours = study("fast", "high").rows[0]
    assert (ours.speed_up, ours.chance_higher) == (Estimate(2, 2), Estimate(0, 0))


def test_baselines_are_chosen_by_name_or_settings(write_run, study):
    write_run(0, 100, label="Ours")
    write_run(0, 300, learner="none")
    write_run(0, 400, learner="none", rl="lstm")
    assert study().baselines == study("Ours").baselines == ["Ours"]
    assert study("+learner=none,rl=lstm").baselines == study("lstm").baselines == ["lstm"]
    assert study("learner=none").baselines == ["q_learning"]
    with pytest.raises(UserError, match="Did you mean 'Ours'"):
        study("Our")
