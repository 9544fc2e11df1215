"""The suite's score, its tables and figures, and the published runs."""

import csv
import shutil
from math import log

import numpy as np
import pytest
import yaml

from autrl_bench import UserError
from autrl_bench.config.composition import compose, plain
from autrl_bench.report import make_report, published_table, suite_runs
from autrl_bench.report.formats import as_csv
from autrl_bench.report.rules import area_under
from autrl_bench.report.shipped import FAMILIES, standard
from autrl_bench.report.stats import Estimate
from autrl_bench.report.suite import comparisons
from autrl_bench.report.suite_figures import suite_plots
from autrl_bench.report.suite_runs import SuiteRun, published_runs
from autrl_bench.report.suite_tables import family_table, suite_records, suite_table
from autrl_bench.runs.schema import Curve
from autrl_bench.utils.files import write_json


def line(family, instance, score, method="ours", **others):
    fields = {"version": 1, "status": "finished", "suite_score": score} | others
    return SuiteRun(method=method, family=family, instance=instance, **fields)


def everywhere(score, instances=(0, 1), **others):
    return [line(family, n, score, **others) for family in FAMILIES for n in instances]


def entries(runs, published=()):
    (comparison,) = comparisons(runs, published)
    return comparison.entries


@pytest.fixture
def on_cues(write_run):
    """A run of a family whose budget is 20,000."""

    def write(instance, solved, seed=None, **settings):
        drawn = {"task": "suite/cues", "task__instance": instance, "task__version": 1}
        settings = drawn | {"budget": 20_000, "label": "ours"} | settings
        return write_run(instance if seed is None else seed, solved, **settings)

    return write


@pytest.fixture
def publish(tmp_path_factory, monkeypatch):
    """The path of the one published table."""
    monkeypatch.setattr(suite_runs, "PUBLISHED", tmp_path_factory.mktemp("published"))
    return suite_runs.PUBLISHED / "suite_v1.csv"


def test_the_area_is_that_of_a_clipped_step_function_on_a_log_axis():
    def area(points):
        steps, scores = list(points), list(points.values())
        return area_under(Curve(env_steps=steps, score=scores, mean_return=scores), 10_000)

    assert area({1000: 1.0, 10_000: 1.0}) == pytest.approx(0.5)
    assert area({10_000: 1.0}) == 0
    points = {7: 0.9, 60: 0.4, 250: -3.0, 700: 1.2, 4000: 0.25, 10_000: 1.0}
    held = [
        min(1, max(0, points[max(step for step in points if step <= at)]))
        for at in np.geomspace(100, 10_000, 5000)
    ]
    assert area(points) == pytest.approx(np.mean(held), abs=1e-3)


def test_seeds_average_first_then_instances_then_families():
    first, *others = FAMILIES
    runs = [line(first, 0, 0.9, seed=seed) for seed in range(3)] + [line(first, 1, 0.1)]
    (ours,) = entries(runs + [line(family, n, 0.2) for family in others for n in (0, 1)])
    assert ours.families[first].mean.low == pytest.approx(0.5)
    assert ours.overall.low == pytest.approx((0.5 + 0.2 * len(others)) / len(FAMILIES))


def test_the_interval_is_over_instances_within_families():
    apart = [line(f, n, number % 2) for number, f in enumerate(FAMILIES) for n in range(8)]
    assert entries(apart)[0].overall.interval is None
    once = [line(family, n, n / 7) for family in FAMILIES for n in range(8)]
    low, high = entries(once)[0].overall.interval
    error = np.std(np.arange(8) / 7, ddof=1) / np.sqrt(len(once))
    assert (low, high) == pytest.approx((0.5 - 2 * error, 0.5 + 2 * error), abs=0.2 * error)
    assert entries(once * 3)[0].overall.interval == pytest.approx((low, high))


def test_a_lost_run_leaves_a_range_and_so_does_an_instance_left_out():
    crashed = [*everywhere(0.5)[1:], line(FAMILIES[0], 0, None, status="failed")]
    found = comparisons(crashed + everywhere(1, instances=[0], method="picky"))
    ours, picky = suite_records(found)
    run = 1 / (2 * len(FAMILIES))
    assert (ours["suite_score"], ours["failed"]) == (None, 1)
    assert (ours["suite_score_at_least"], ours["suite_score_at_most"]) == pytest.approx(
        (0.5 - run / 2, 0.5 + run / 2)
    )
    assert (picky["suite_score_at_least"], picky["missing"]) == (0.5, len(FAMILIES))
    assert entries(everywhere(0.5)[1:])[0].overall == Estimate(
        *(ours[f"suite_score_at_{end}"] for end in ("least", "most"))
    )
    assert "1 failed" in str(suite_table(found).cells[0])


def test_a_method_on_some_families_has_no_overall_figure(look):
    found = comparisons([*everywhere(0.5), line("cues", 0, 1, "few"), line("cues", 1, 1, "few")])
    assert [each["suite_score"] for each in suite_records(found)] == [0.5, None]
    table = family_table(found)
    assert dict(zip(table.header, table.cells[1], strict=True))["cues"] == "1.00"
    for plot in suite_plots(found, [], look):
        assert [text.get_text() for text in plot.figure.legends[0].texts] == ["ours"]


def test_kinds_of_instance_and_versions_never_mix():
    runs = everywhere(0.25) + everywhere(0.5, (1000, 1001)) + everywhere(0.75, version=2)
    table = suite_table(comparisons(runs + everywhere(1, [1008])))
    assert [(cells[0], cells[2]) for cells in table.cells] == [
        ("test instances 1000 to 1001, version 1", "0.500"),
        ("tuning instances 0 to 1, version 2", "0.750"),
        ("tuning instances 0 to 1, version 1", "0.250"),
        ("other instances 1008, version 1", "1.000"),
    ]


def test_each_family_weighs_the_same_in_the_share_solved(look):
    runs = [line("cues", n, 0.5, lasting_steps_to_solve=200 if n else None) for n in range(4)]
    runs += [line("errand", n, 0.5, lasting_steps_to_solve=900) for n in (0, 0, 1, 2, 3)]
    steps = next(suite_plots(comparisons(runs), [], look)).figure.axes[0].lines[0]
    shares = dict(steps.get_xydata().tolist())
    assert shares == pytest.approx({1: 0, 200: 3 / 8, 900: 7 / 8, 50_000 / 1.5: 7 / 8})


def test_a_family_is_one_task_and_a_refusal_scores_nothing(on_cues, study):
    on_cues(0, 1000)
    on_cues(0, 1000, seed=5)
    (folder := on_cues(1, 100)).joinpath("result.json").unlink()
    write_json(folder / "unfinished.json", {"status": "refused", "error": "real actions"})
    (row,) = study().rows
    assert (row.task, len(row.runs)) == ("suite/cues", 3)
    found = comparisons(suite_runs.suite_runs([row]))
    assert found[0].entries[0].mean.low == pytest.approx(log(20) / log(200) / 2, abs=1e-6)
    table = suite_table(found)
    assert (
        "3, 1 refused" in table.cells[0] and "A task that a method refuses scores 0." in table.notes
    )
    on_cues(1000, 100)
    assert list(study().tasks) == ["suite/cues, instances=test", "suite/cues, instances=tuning"]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"budget": 5000}, "budget=5000"),
        ({"gamma": 0.9}, "gamma=0.9"),
        ({"task__horizon": 9}, "task.horizon=9"),
        ({"stop": True}, "stopped early"),
    ],
)
def test_a_run_that_is_not_as_the_suite_asks_has_no_score(on_cues, study, change, reason):
    on_cues(0, 500, **change)
    found = comparisons(suite_runs.suite_runs(study().rows))
    assert found[0].entries[0].mean is None and reason in " ".join(suite_table(found).notes)


def test_a_run_without_its_curve_is_damaged(on_cues, study):
    (on_cues(0, 500) / "curve.json").unlink()
    (ours,) = entries(suite_runs.suite_runs(study().rows))
    assert (ours.count("damaged"), ours.mean) == (1, Estimate(0, 1))


def test_a_trial_at_another_budget_leaves_the_method_whole(on_cues, study):
    on_cues(0, 500)
    on_cues(0, 500, task="suite/errand", budget=50_000)
    on_cues(7, 100, budget=300)
    on_cues(0, 100, budget=300)
    ours, trial = entries(suite_runs.suite_runs(study().rows))
    assert (list(ours.families), len(ours.runs)) == (["cues", "errand"], 2)
    assert (trial.method, trial.mean) == ("ours, budget=300", None)


def test_methods_without_a_label_are_named_beside_the_defaults(tmp_path, study):
    for number, change in enumerate([[], ["rl.replay=false"], ["learner=sat"]]):
        config = plain(compose(["+experiment=suite", "task=suite/cues", *change]))
        (folder := tmp_path / str(number)).mkdir()
        (folder / "config.yaml").write_text(yaml.safe_dump(config))
    assert study().methods == ["defaults", "mdl, rl.replay=false", "sat, rl.replay=true"]


def test_published_methods_stand_beside_ours_on_our_instances(publish):
    theirs = everywhere(0.25, [0], package_version="9.9") + everywhere(1, [1])
    publish.write_text(as_csv([run.model_dump() for run in theirs]))
    _, published = entries(everywhere(0.5, [0]), published_runs())
    assert (published.method, published.overall.low) == ("ours (published 9.9)", 0.25)
    assert len(entries(everywhere(0.5, [0, 2]), published_runs())) == 1
    assert len(entries(everywhere(0.5, [0], version=2), published_runs())) == 1
    assert "0.625" in published_table()
    publish.write_text(publish.read_text().replace("\n1,", "\n2,"))
    with pytest.raises(UserError, match="format"):
        published_runs()


def test_publishing_is_copying_a_reports_file(on_cues, publish, study, tmp_path):
    for family in FAMILIES:
        budget, result = standard(family)["budget"], {"versions": {"autrl_bench": "9.9"}}
        halfway = {round(10 * budget**0.5): 0.5, budget: 1.0}
        settings = {"task": f"suite/{family}", "budget": budget, "curve": halfway}
        on_cues(0, None, into=family, result=result, **settings)
    runs = suite_runs.suite_runs(study().rows)
    assert entries(runs)[0].overall.low == pytest.approx(0.25, abs=1e-3)

    out = make_report(tmp_path / "cues").folder
    shutil.copy(out / "suite_runs.csv", publish)
    report = make_report(tmp_path / "cues")
    assert str(report).startswith("tuning instances 0, version 1\nMethod")
    with (out / "suite.csv").open() as file:
        rows = [(row["method"], row["suite_score"]) for row in csv.DictReader(file)]
    assert rows == [("ours", ""), ("ours (published 9.9)", "")]
    for name in (
        "suite.tex",
        "suite_families.tex",
        "suite_families.csv",
        "table.md",
        "report.html",
    ):
        assert "ours (published 9.9)" in (out / name).read_text()
    assert "published" not in (out / "suite_runs.csv").read_text()
    assert len(make_report(tmp_path / "cues", published=False).suite) == 1


def test_the_tables_that_ship_can_be_read_and_are_whole():
    assert list(suite_runs.PUBLISHED.glob("*.csv"))
    assert all(entry.overall for each in comparisons(published_runs()) for entry in each.entries)
