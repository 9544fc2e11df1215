"""What the figures draw."""

from io import BytesIO

import numpy as np
import pytest
from matplotlib import font_manager, rcParams
from scipy import stats

from autrl_bench.report.automata import automaton_plots
from autrl_bench.report.columns import counters
from autrl_bench.report.comparisons import comparison_plots
from autrl_bench.report.curves import course, curve_plots
from autrl_bench.report.look import styled
from autrl_bench.report.trends import setting_plots


def test_held_scores_are_dotted_and_only_the_caption_says_so(write_run, study, look):
    for seed in range(2):
        write_run(seed, 100 * (seed + 1), stop=True)
    plot = next(curve_plots(study(), look))
    solid, dotted, _ = plot.figure.axes[0].lines
    assert (solid.get_linestyle(), solid.get_xdata()[-1]) == ("-", 102)
    assert (dotted.get_linestyle(), dotted.get_xdata()[-1]) == (":", 202)
    assert "held at their last value" in plot.caption and not plot.figure.texts


def test_a_band_lies_round_its_whole_curve(write_run, study):
    for seed in range(5):
        write_run(seed, 100 * (seed + 1), stop=True)
    curve = course(study().rows[0], "score")
    assert (curve.steps[curve.measured - 1], curve.steps[-1]) == (102, 502)
    assert np.allclose(curve.values, curve.steps // 100 / 5)
    low, high = curve.band
    assert (low <= curve.values).all() and (curve.values <= high).all()
    assert ((high > 0) == (curve.values > 0)).all()


def test_runs_without_a_score_have_curves_of_undiscounted_return(write_run, study, look):
    for seed in range(5):
        write_run(seed, None, curve={100: None, 500: None, 1000: None})
    (plot,) = curve_plots(study(), look)
    (axes,) = plot.figure.axes
    assert axes.get_ylabel() == "undiscounted return"
    assert axes.lines[0].get_ydata() == pytest.approx([9, 37, 72])
    top = stats.ttest_1samp(range(70, 75), 0).confidence_interval().high
    assert axes.collections[0].get_paths()[0].vertices[:, 1].max() == pytest.approx(top)


def test_curves_begin_where_one_moves_and_those_that_coincide_differ(write_run, study, look):
    for label in ("one", "other"):
        write_run(0, 400, label=label)
    (axes,) = next(curve_plots(study(), look)).figure.axes
    assert 200 < axes.get_xlim()[0] < 400
    one, other = (line for line in axes.lines if line.get_linestyle() == "None")
    assert one.get_marker() != other.get_marker()
    assert not {*one.get_xdata()} & {*other.get_xdata()}


def test_an_unsolved_row_is_drawn_no_further_than_a_solve_could_hold(write_run, study, look):
    write_run(0, None, budget=1500)
    *_, solved = curve_plots(study(), look)
    assert solved.figure.axes[0].lines[0].get_xdata()[-1] == 1000
    plot = next(comparison_plots(study(), look))
    (arrow,) = plot.figure.axes[0].texts
    assert (arrow.get_text(), list(arrow.xy)) == ("", [1000, 0]) and arrow.arrow_patch
    assert "lower bound" in plot.caption


def test_learners_are_compared_by_cpu_time_but_never_by_the_clock(write_run, study, look):
    for seed, seconds in enumerate([1, 2, 9]):
        write_run(seed, 100, result={"learner_seconds": seconds})
    assert "cpu" not in {plot.name for plot in comparison_plots(study(), look)}
    write_run(0, 100, learner="rpni", result={"learner_seconds": 0.01})
    write_run(0, 100, learner="milp", old=True)
    *_, plot = comparison_plots(study(), look)
    (axes,) = plot.figure.axes
    assert [label.get_text() for label in axes.get_yticklabels()] == ["sat", "rpni"]
    medians = [line.get_xydata().tolist() for line in axes.lines if line.get_marker() != "."]
    assert (plot.name, medians) == ("cpu", [[[2, 0]], [[0.01, 1]]])


def test_a_numeric_setting_gets_a_figure_with_a_line_for_each_method(write_run, study, look):
    for count in (8, 2, 4):
        states = {"automaton_states": count + 2}
        write_run(0, 100 if count < 8 else None, task__most=count, result=states)
        write_run(0, 50, task__most=count, learner="oracle")
    (plot,) = setting_plots(study(), look)
    score, states, steps = (
        [line.get_xydata().tolist() for line in axes.lines if len(line.get_xdata()) == 3]
        for axes in plot.figure.axes
    )
    assert plot.name == "against_task_most"
    assert score == [[[2, 1], [4, 1], [8, 0]], [[2, 1], [4, 1], [8, 1]]]
    assert states[0] == [[2, 4], [4, 6], [8, 10]]
    assert str(steps[0]) == "[[2.0, 100.0], [4.0, 100.0], [8.0, nan]]"


def test_no_line_joins_runs_under_different_rules(write_run, study, look):
    for gamma in (0.9, 0.99):
        write_run(0, 100, gamma=gamma)
    assert not list(setting_plots(study(), look))


def test_a_counter_shows_in_the_table_and_in_the_picture(write_run, study, look):
    memory = {"automata": [], "counter": {"rule": "+1 on up, -1 on down"}}
    for seed in range(3):
        write_run(seed, 100, result={"automaton_counters": 1, "memory": memory} if seed else {})
    (plot,) = automaton_plots(study(), look, [])
    assert "Counter: +1 on up, -1 on down" in [text.get_text() for text in plot.figure.texts]
    assert counters(study().rows[0]) == " + counter in 2/3"


def test_a_style_applies_but_cannot_turn_names_into_formulas(tmp_path):
    (path := tmp_path / "mine.mplstyle").write_text("font.size: 11\ntext.usetex: True\n")
    with styled(path, 6, ""):
        assert (rcParams["font.size"], rcParams["text.usetex"]) == (11, False)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("installed", [[], ["STIXGeneral"]])
def test_a_name_is_drawn_in_a_font_that_has_it_or_by_code_point(
    write_run, study, monkeypatch, installed
):
    paths = [font_manager.findfont(family) for family in installed]
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: paths)
    # Of matplotlib's own fonts, STIX alone has this kana.
    write_run(0, 100, task=(name := "a$x^$ λ の"))
    with styled(None, 6, name) as look:
        figure = next(curve_plots(study(), look)).figure
        figure.savefig(BytesIO())
    assert figure.axes[0].get_title() == (name if installed else r"a$x^$ λ \u306e")
