"""Whether a mean lies above a threshold, from a sample that grows until it can tell.

The test is by betting (Waudby-Smith and Ramdas, arXiv 2010.09686). A gambler stakes a share of
their wealth on each value's being above the threshold. If the mean is not, the chance that the
wealth ever grows k-fold is at most 1 / k, however skewed the values are and whenever one looks.
"""

import numpy as np

from autrl_bench.utils.arrays import Floats

RISK = 0.001
"""The most that one sample risks of being clear on the wrong side."""
STAKES = 0.95 * 0.5 ** np.arange(12)
"""Shares of the wealth that the worst value would lose. Each gets an equal part at the start."""
FULL_ERROR, FINAL_ERROR = 0.01, 0.005
"""A sample with this standard error is full: if no side is clear by then, its mean decides."""
LEAST_TO_CONFIRM = 1000
"""Values. No test can allow for a loss that it has never seen, so rare ones get their chance."""


class SequentialTest:
    """For values that may lie anywhere from 0 to 1, and as far beyond as any have been seen."""

    def __init__(self) -> None:
        self._lowest, self._highest = 0.0, 1.0

    def allow_for(self, values: Floats) -> None:
        self._lowest = min(self._lowest, float(values.min()))
        self._highest = max(self._highest, float(values.max()))

    def verdict(self, values: Floats, threshold: float, final: bool, must_end: bool) -> bool | None:
        """Whether the mean reaches the threshold, or None if that takes more values."""
        if _wins(threshold - values, self._highest - threshold):
            return False
        if final and len(values) < LEAST_TO_CONFIRM and not must_end:
            return None
        if self.clearly_above(values, threshold):
            return True
        error = standard_error(values, unseen=self._highest - self._lowest)
        if must_end or error <= (FINAL_ERROR if final else FULL_ERROR):
            return bool(error <= FULL_ERROR and values.mean() >= threshold)
        return None

    def clearly_above(self, values: Floats, threshold: float) -> bool:
        return _wins(values - threshold, threshold - self._lowest)


def _wins(gains: Floats, worst_loss: float) -> bool:
    """Whether betting on these gains multiplies the wealth by 1 / RISK."""
    if worst_loss <= 0:
        return True
    levels, counts = np.unique(gains / worst_loss, return_counts=True)
    log_wealths = np.log1p(np.outer(STAKES, levels)) @ counts
    return bool(np.logaddexp.reduce(log_wealths) - np.log(len(STAKES)) >= -np.log(RISK))


def standard_error(values: Floats, unseen: float = 0.0) -> float:
    """The mean's, had one more value lain ``unseen`` away from it."""
    return float(np.sqrt((values.var(ddof=1) + unseen**2 / len(values)) / len(values)))
