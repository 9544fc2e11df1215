"""Estimates over seeds, with 95% intervals.

A run's steps to solve are known only to lie between two *limits*: both the same if it solved, a
bound and infinity if it did not, 0 and infinity if it left no result. An array of limits has a
row of lower ones and a row of upper ones, and a column for each seed.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy import optimize, stats

from autrl_bench.utils.arrays import Floats

TAIL = 0.025
FEWEST_SEEDS = 5
"""Fewer give no interval: even the range of four misses their median one time in eight."""
RESAMPLES = 5000
_Z = float(stats.norm.isf(TAIL))


@dataclass(frozen=True)
class Estimate:
    """Lies from ``low`` to ``high``, which are equal unless unsolved or lost runs leave it open."""

    low: float
    high: float
    interval: tuple[float, float] | None = None


def exact(values: Sequence[float]) -> Floats:
    """Known values as limits."""
    return np.array([values, values], float)


def share_limits(value: float | None) -> tuple[float, float]:
    """Of a number from 0 to 1, which may be unknown."""
    return (0, 1) if value is None else (value, value)


def median(limits: Floats) -> Estimate:
    """The interval is a pair of order statistics, so it holds for any distribution."""
    count, interval = limits.shape[1], None
    lower, upper = np.sort(limits)
    if count >= FEWEST_SEEDS:
        # Five seeds cannot reach 95%. Their range, at 93.75%, is the nearest.
        rank = max(1, int(stats.binom.ppf(TAIL, count, 0.5)))
        interval = float(lower[rank - 1]), float(upper[-rank])
    return Estimate(float(np.median(lower)), float(np.median(upper)), interval)


def ratio_of_medians(numerator: Floats, denominator: Floats) -> Estimate:
    """The interval is a percentile bootstrap, from the least to the most that the limits allow."""

    def ratio(top: Floats, bottom: Floats) -> Floats:
        with np.errstate(divide="ignore"):
            return np.asarray(np.median(top, axis=-1) / np.median(bottom, axis=-1)[::-1])

    low, high = ratio(numerator, denominator).tolist()
    counts = numerator.shape[1], denominator.shape[1]
    if min(counts) < FEWEST_SEEDS:
        return Estimate(low, high)
    rng = np.random.default_rng(0)
    top, bottom = (rng.integers(count, size=(RESAMPLES, count)) for count in counts)
    lows, highs = np.sort(ratio(numerator[:, top], denominator[:, bottom]))
    rank = int(TAIL * RESAMPLES)
    return Estimate(low, high, _unless_collapsed(lows[rank], highs[-1 - rank]))


def iqm(*strata: Floats, axis: int = -1) -> Floats:
    """The mean without the lowest and the highest quarter, with each stratum weighing the same."""
    values = np.moveaxis(np.concatenate(strata, axis), axis, -1)
    sizes, count = np.array([stratum.shape[axis] for stratum in strata]), values.shape[-1]
    cut = count // 4
    if np.ptp(sizes) == 0:
        return np.asarray(np.sort(values)[..., cut : count - cut].mean(axis=-1))
    order = np.argsort(values)
    reached = np.repeat(count / len(sizes) / sizes, sizes)[order].cumsum(axis=-1)
    weights = np.diff(reached.clip(cut, count - cut), prepend=cut)
    return np.asarray(np.average(np.take_along_axis(values, order, -1), -1, weights))


def bootstrap(statistic: Callable[..., Floats], *strata: Floats) -> Floats | None:
    """Both ends of an interval, from resampling the last axis, seeds, in each stratum."""
    sizes = [stratum.shape[-1] for stratum in strata]
    if min(sizes) < FEWEST_SEEDS:
        return None
    # Plain percentiles are too narrow for few seeds. Hesterberg's expansion widens them as
    # Student's t widens a normal interval.
    freedom = sum(sizes) - len(sizes)
    reach = np.sqrt(sum(sizes) / freedom) * stats.t.isf(TAIL, freedom)
    result = stats.bootstrap(
        strata,
        statistic,
        n_resamples=RESAMPLES,
        batch=max(1, 500_000 // sum(stratum.size for stratum in strata)),
        axis=-1,
        confidence_level=1 - 2 * stats.norm.sf(reach),
        method="percentile",
        rng=np.random.default_rng(0),
    )
    return np.array(result.confidence_interval)


def interquartile_mean(*strata: Floats) -> Estimate:
    value, band = float(iqm(*strata)), bootstrap(iqm, *strata)
    return Estimate(value, value, None if band is None else _unless_collapsed(*band))


def mean(*strata: Floats) -> Estimate:
    """Of limits, with each stratum weighing the same."""

    def of(*samples: Floats, axis: int = -1) -> Floats:
        return np.asarray(np.mean([sample.mean(axis) for sample in samples], axis=0))

    band = bootstrap(of, *strata)
    interval = None if band is None else _unless_collapsed(band[0, 0], band[1, 1])
    low, high = of(*strata).tolist()
    return Estimate(low, high, interval)


def mean_band(seeds: Floats) -> Floats | None:
    """Student's interval for the seeds' mean at each step, within what any seed ever reached."""
    if (count := seeds.shape[-1]) < FEWEST_SEEDS:
        return None
    reach = stats.t.isf(TAIL, count - 1) * stats.sem(seeds, axis=-1)
    ends = seeds.mean(axis=-1) + np.array([-reach, reach])
    return np.asarray(ends.clip(seeds.min(), seeds.max()))


def chance_above(*pairs: tuple[Floats, Floats]) -> Estimate:
    """P(a run of the first exceeds one of the second), with ties as half; the mean over pairs.

    The interval is Newcombe's score interval, which, unlike a bootstrap, keeps its width when
    every run of one method beats every run of the other.
    """

    def share(first: Floats, second: Floats) -> float:
        # Equal returns differ in their last bits when they are means of more or fewer episodes.
        apart = ~np.isclose(first[:, None], second, rtol=1e-12, atol=0)
        return float(((np.sign(first[:, None] - second) * apart).mean() + 1) / 2)

    low = float(np.mean([share(first[0], second[1]) for first, second in pairs]))
    high = float(np.mean([share(first[1], second[0]) for first, second in pairs]))
    sizes = tuple((first.shape[1], second.shape[1]) for first, second in pairs)
    if min(map(min, sizes)) < FEWEST_SEEDS:
        return Estimate(low, high)
    return Estimate(low, high, (_least_chance(low, sizes), 1 - _least_chance(1 - high, sizes)))


@cache
def _least_chance(seen: float, sizes: tuple[tuple[int, int], ...]) -> float:
    """The chance p below what was seen at which (seen - p)² = z² variance(p)."""

    def excess(p: float) -> float:
        shape = (1 - p) / (2 - p) + p / (1 + p)
        spread = sum((1 + ((m + n) / 2 - 1) * shape) / (m * n) for m, n in sizes)
        return (seen - p) ** 2 - _Z**2 * p * (1 - p) * spread / len(sizes) ** 2

    return 0.0 if seen < 1e-9 else float(optimize.brentq(excess, 0, min(seen, 1 - 1e-9)))


def _unless_collapsed(low: float, high: float) -> tuple[float, float] | None:
    """Resampling seeds that all agree says nothing about the outcomes that none of them had."""
    return None if np.isclose(low, high, rtol=1e-9, atol=1e-12) else (float(low), float(high))
