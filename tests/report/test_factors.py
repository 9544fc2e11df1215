"""Studies that cross two factors."""

import csv
from itertools import product

import numpy as np
import pytest

from autrl_bench.report import make_report
from autrl_bench.report.comparisons import comparison_plots
from autrl_bench.report.curves import curve_plots
from autrl_bench.report.factor_tables import factor_tables

LEARNERS = {"sat": 0.1, "milp": 0.0, "rpni": -0.1}
AGENTS = {"dqn": 0.2, "ppo": -0.2}


@pytest.fixture
def cross(write_run):
    """Each run keeps one score throughout: 0.4, plus its levels' effects and its seed's."""

    def write(seeds=(0,), scale=lambda seed: 1, **settings):
        folders = {}
        for learner, rl, seed in product(LEARNERS, AGENTS, seeds):
            score = 0.4 + scale(seed) * LEARNERS[learner] + AGENTS[rl] + 0.05 * seed
            own = {"learner": learner, "rl": rl, "curve": {50: score, 1000: score}}
            own["learner__work_limit"] = 0.2 if learner == "rpni" else 0.5
            folders[learner, rl, seed] = write_run(seed, None, **own | settings)
        return folders

    return write


def effects(study, task):
    return {each.level: each.estimate for each in study.factors.effects if each.task == task}


def test_one_factor_runs_down_and_the_other_across(cross, study):
    cross()
    means, steps, main = factor_tables(study())
    assert means.header == ["Task", "learner", "dqn", "ppo"]
    assert means.variants[0] == "Learners: sat (cold); milp (cold); rpni (cold)."
    assert [line[1:] for line in means.cells] == [
        ["sat", "0.70", "0.30"],
        ["milp", "0.60", "0.20"],
        ["rpni", "0.50", "0.10"],
    ]
    assert steps.cells[0][2] == "> 666 (0/1)"
    assert [line[2] for line in main.cells] == ["+0.100", "+0.000", "-0.100", "+0.200", "-0.200"]


def test_effects_are_paired_by_seed_and_each_task_weighs_the_same(cross, study):
    scales = [0.5, 0.75, 1, 1.25, 1.5]
    cross(range(5), scale=scales.__getitem__)
    cross(task="ring", scale=lambda _: 0)
    maze, both = effects(study(), "maze"), effects(study(), "all 2 tasks")
    assert {level: each.low for level, each in maze.items()} == pytest.approx(LEARNERS | AGENTS)
    # Student's interval for the five differences is 0.1 ± 0.049.
    assert maze["sat"].interval == pytest.approx((0.051, 0.149), abs=0.012)
    assert maze["dqn"].interval is None
    assert (both["sat"].low, both["dqn"].low) == pytest.approx((0.05, 0.2))


def test_a_lost_run_leaves_each_effect_between_its_extremes(cross, study):
    (cross()["sat", "dqn", 0] / "result.json").unlink()
    cells = np.array([[[lost, 0.3], [0.6, 0.2], [0.5, 0.1]] for lost in (0, 1)])
    expected = cells.mean(axis=2) - cells.mean(axis=(1, 2))[:, None]
    found = effects(study(), "maze")
    for level, ends in zip(LEARNERS, expected.T, strict=True):
        assert (found[level].low, found[level].high) == pytest.approx(sorted(ends))


def test_a_task_without_a_score_goes_by_its_return_and_is_not_pooled(cross, study):
    cross()
    cross(task="gym", curve={50: None, 1000: None})
    found = study()
    measures = {(each.task, each.measure) for each in found.factors.effects}
    assert measures == {("maze", "area"), ("gym", "undiscounted return")}
    assert factor_tables(found)[0].cells[-1][2] == "70.00"


def test_any_two_settings_can_be_the_factors(write_run, study):
    for replay, rate in product([True, False], [0.1, 0.5]):
        write_run(0, 100, rl__replay=replay, rl__rate=rate)
    means = factor_tables(study())[0]
    assert means.header == ["Task", "rl.replay", "rl.rate=0.1", "rl.rate=0.5"]


@pytest.mark.parametrize("odd", [None, {"budget": 5000}, {"eval_spacing": 2}])
def test_cells_that_are_absent_or_unlike_make_no_factors(write_run, study, odd):
    for learner, rl in [("sat", "dqn"), ("sat", "ppo"), ("rpni", "dqn")]:
        write_run(0, 100, learner=learner, rl=rl, eval_spacing=1.1)
    if odd:
        write_run(0, 100, learner="rpni", rl="ppo", **{"eval_spacing": 1.1} | odd)
    assert study().factors is None


def test_a_learner_has_one_colour_in_every_panel_and_figure(cross, study, look):
    cross()
    figure = next(curve_plots(study(), look)).figure
    assert [axes.get_title() for axes in figure.axes] == ["maze: dqn", "maze: ppo"]
    legend = zip(figure.legends[0].texts, figure.legends[0].legend_handles, strict=True)
    colours = {text.get_text(): line.get_color() for text, line in legend}
    assert list(colours) == list(LEARNERS) and len({*colours.values()}) == 3
    for axes, rl in zip(figure.axes, AGENTS, strict=True):
        heights = {line.get_color(): line.get_ydata()[0] for line in axes.lines}
        assert heights == pytest.approx(
            {colours[k]: 0.4 + v + AGENTS[rl] for k, v in LEARNERS.items()}
        )
    for plot in comparison_plots(study(), look):
        (axes,) = plot.figure.axes
        learners = [label.get_text().split()[0] for label in axes.get_yticklabels()]
        for line in (line for line in axes.lines if len(line.get_ydata())):
            assert line.get_color() == colours[learners[round(line.get_ydata()[0])]]


def test_the_report_writes_the_tables_in_each_format(cross, tmp_path):
    cross()
    report = make_report(tmp_path)
    assert "work_limit" not in str(report)
    with (report.folder / "factors.csv").open() as file:
        first = next(csv.DictReader(file))
    assert (first["learner"], float(first["ppo"])) == ("sat", pytest.approx(0.3))
    with (report.folder / "effects.csv").open() as file:
        found = {line["level"]: float(line["effect"]) for line in csv.DictReader(file)}
    assert found == pytest.approx(LEARNERS | AGENTS)
    assert r"sat & 0.70 & 0.30 \\" in (report.folder / "factors.tex").read_text()
    assert "Main effects" in (report.folder / "report.html").read_text()
