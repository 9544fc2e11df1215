"""Hand-computed cases, and the intervals' coverage. ``pytest -s`` prints the rates."""

from math import inf

import numpy as np
import pytest
import scipy.stats

from autrl_bench.report import stats
from autrl_bench.report.stats import Estimate, exact


def censored(steps, budget):
    steps = np.asarray(steps, float)
    return np.array([np.minimum(steps, budget), np.where(steps > budget, inf, steps)])


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        ([30, 10, 20], Estimate(20, 20)),
        ([10, 20, inf], Estimate(20, 20)),
        ([10, 20, inf, inf], Estimate(60, inf)),
        ([10, inf, inf], Estimate(100, inf)),
        ([50, 10, 40, 20, 30], Estimate(30, 30, (10, 50))),
        ([50, 10, 40, 20, inf], Estimate(40, 40, (10, inf))),
        # P(Binomial(10, 1/2) ≤ 1) = 11/1024 is under 2.5%, and P(≤ 2) = 56/1024 is not.
        (range(1, 11), Estimate(5.5, 5.5, (2, 9))),
        (range(1, 21), Estimate(10.5, 10.5, (6, 15))),
    ],
)
def test_median_counts_unsolved_runs_as_beyond_the_budget(steps, expected):
    assert stats.median(censored(steps, 100)) == expected


@pytest.mark.parametrize(
    ("baseline", "method", "expected"),
    [
        ([40, 60, 80], [10, 20, 30], Estimate(3, 3)),
        ([40, inf, inf], [10, 20, 30], Estimate(5, inf)),
        ([40, 60, 80], [10, inf, inf], Estimate(0, 0.6)),
        ([inf], [inf], Estimate(0, inf)),
    ],
)
def test_speed_up_of_unsolved_medians_is_a_bound(baseline, method, expected):
    assert stats.ratio_of_medians(censored(baseline, 100), censored(method, 100)) == expected


def test_speed_up_interval_spans_the_medians_that_resampling_can_give():
    # A resampled median of five is the least of them with chance 5.8%, above the 2.5% tail.
    estimate = stats.ratio_of_medians(exact([100] * 5), exact([10, 20, 25, 40, 50]))
    assert estimate == Estimate(4, 4, (2, 10))


def test_iqm_drops_the_outer_quarters():
    assert stats.iqm(np.array([100, 1, 2, 3, 4, 5, 6, -100])) == 3.5
    rng = np.random.default_rng(0)
    for count in range(1, 14):
        values = rng.normal(size=(2, count))
        assert stats.iqm(*values) == pytest.approx(scipy.stats.trim_mean(values.ravel(), 0.25))


def test_a_task_with_more_seeds_weighs_no_more():
    assert stats.iqm(np.zeros(2), np.ones(6)) == pytest.approx(0.5)
    # 0 and 1 weigh a quarter each, so the middle half is 1, and 2, 3, 4 at a twelfth each.
    assert stats.iqm(np.array([0.0, 1]), np.arange(2.0, 8)) == pytest.approx(2)


def test_bootstrap_resamples_within_tasks_and_repeats():
    low, high = np.zeros(8), np.ones(8)
    assert stats.bootstrap(stats.iqm, low, high).tolist() == [0.5, 0.5]
    assert stats.interquartile_mean(low, high) == Estimate(0.5, 0.5)
    pooled = stats.interquartile_mean(np.append(low, high))
    assert pooled.interval[0] < 0.2 and pooled.interval[1] > 0.8
    values = np.random.default_rng(0).random(9)
    assert stats.interquartile_mean(values) == stats.interquartile_mean(values)


def test_chance_counts_ties_as_half_and_leaves_unsolved_pairs_open():
    assert stats.chance_above((exact([1, 2, 3]), exact([2, 2]))) == Estimate(0.5, 0.5)
    assert stats.chance_above((exact([3, 4]), exact([1, 3]))) == Estimate(0.875, 0.875)
    # Of four pairs, two are won, one is lost, and that of the two unsolved runs is open.
    pair = censored([50, inf], 100), censored([10, inf], 100)
    assert stats.chance_above(pair) == Estimate(0.5, 0.75)
    won, lost = (exact([2]), exact([1])), (exact([1] * 3), exact([2] * 3))
    assert stats.chance_above(won, lost) == Estimate(0.5, 0.5)


def test_returns_that_differ_by_rounding_are_a_tie():
    few, many = (exact([sum([0.955] * count) / count]) for count in (16, 128))
    assert few[0] != many[0]
    assert stats.chance_above((few, many)) == Estimate(0.5, 0.5)


def test_a_clean_sweep_of_five_seeds_is_no_certainty():
    # (1 - p) 25 = 1.96² p (1 + 4 ((1 - p) / (2 - p) + p / (1 + p))) at p = 0.6425.
    estimate = stats.chance_above((exact(range(5, 10)), exact(range(5))))
    assert estimate.low == 1 and estimate.interval == pytest.approx((0.6425, 1), abs=1e-3)


def test_four_seeds_give_no_interval():
    few, many = exact([1, 2, 3, 4]), exact(range(1, 20))
    assert stats.median(few).interval is None
    assert stats.interquartile_mean(few[0], many[0]).interval is None
    assert stats.ratio_of_medians(many, few).interval is None
    assert stats.chance_above((few, many)).interval is None


def _true_iqm(*distributions):
    quantiles = (np.arange(20_000) + 0.5) / 20_000
    return scipy.stats.trim_mean(np.concatenate([d.ppf(quantiles) for d in distributions]), 0.25)


SHAPES = (5, 2), (2, 2), (1, 3)
SIMULATIONS = {
    "median": (lambda rng, n: stats.median(exact(rng.lognormal(0, 1, n))), 1),
    "median, 30% unsolved": (lambda rng, n: stats.median(censored(rng.lognormal(0, 1, n), 1.7)), 1),
    "speed-up": (
        lambda rng, n: stats.ratio_of_medians(
            exact(rng.lognormal(2, 1, n)), exact(rng.lognormal(0, 0.5, n))
        ),
        np.exp(2),
    ),
    "IQM": (
        lambda rng, n: stats.interquartile_mean(rng.beta(5, 2, n)),
        _true_iqm(scipy.stats.beta(5, 2)),
    ),
    "IQM, three tasks": (
        lambda rng, n: stats.interquartile_mean(*(rng.beta(*shape, n) for shape in SHAPES)),
        _true_iqm(*(scipy.stats.beta(*shape) for shape in SHAPES)),
    ),
    "mean, three families": (
        lambda rng, n: stats.mean(*(exact(rng.beta(*shape, n)) for shape in SHAPES)),
        np.mean([a / (a + b) for a, b in SHAPES]),
    ),
    "mean of a curve": (
        lambda rng, n: Estimate(0, 0, stats.mean_band(rng.beta(5, 2, (20, n)))[:, 0]),
        5 / 7,
    ),
    "probability of improvement": (
        lambda rng, n: stats.chance_above((exact(rng.normal(1, 1, n)), exact(rng.normal(0, 1, n)))),
        scipy.stats.norm.cdf(1 / np.sqrt(2)),
    ),
}


@pytest.mark.parametrize("seeds", [5, 10, 20])
@pytest.mark.parametrize("name", SIMULATIONS)
def test_intervals_cover_the_truth_at_about_their_rate(name, seeds):
    (simulate, truth), rng = SIMULATIONS[name], np.random.default_rng(seeds)
    intervals = np.array([simulate(rng, seeds).interval for _ in range(1000)])
    rate = np.mean((intervals[:, 0] <= truth) & (truth <= intervals[:, 1]))
    print(f"{name}, {seeds} seeds: {rate:.1%}")
    assert 0.91 <= rate <= 0.99
