"""The code length of outcomes, in nats, and the grouping of states that makes it shortest.

Outcomes with the counts n_1, ..., n_K take the Dirichlet-multinomial code length

    ln Γ(N + Kα) - ln Γ(Kα) - sum_k (ln Γ(n_k + α) - ln Γ(α))
"""

from functools import cache, reduce
from itertools import combinations
from math import lgamma, log

import numpy as np

from autrl_bench.utils.arrays import Bools, Floats, Ints

PER_COUNT = 4
"""1 / α. A small α expects outcomes to be nearly sure."""

MOVE_NATS = 5.0
"""What it takes to say that a letter's moves have different outcomes: about as much as an edge."""

NOISE_NATS = 36.0
"""What it takes to say that outcomes of some kind are left to chance. So one payment is enough for
a few edges that can then be tested, and noise is believed only once no small memory removes it."""


def log_gammas(size: int) -> Floats:
    """ln Γ(i α), for each i from 1 to at least ``size``."""
    return _log_gammas(1 << max(10, int(size).bit_length()))


@cache
def _log_gammas(size: int) -> Floats:
    steps = np.log(np.arange(1, size + 1) / PER_COUNT).reshape(-1, PER_COUNT)
    firsts = np.array([lgamma(i / PER_COUNT) for i in range(1, PER_COUNT + 1)])
    return np.concatenate([[np.inf], firsts, (firsts + steps.cumsum(axis=0)).ravel()])


def split_nats(n_columns: int) -> float:
    """What it takes to name a column whose outcomes go by the state, among that many."""
    return log(1 + n_columns)


def code_lengths(counts: Ints, context: Ints) -> tuple[Floats, Bools]:
    """For each context: the nats of its outcomes, group by group, and whether any group is mixed.

    ``counts[i, group]`` counts one of the possible outcomes of ``context[i]``.
    """
    sizes = np.bincount(context)
    totals = np.zeros((len(sizes), counts.shape[1]), np.int64)
    np.add.at(totals, context, counts)
    table = log_gammas(PER_COUNT * totals.max(initial=0) + sizes.max(initial=0))
    whole = (table[PER_COUNT * totals + sizes[:, None]] - table[sizes[:, None]]).sum(axis=1)
    parts = (table[PER_COUNT * counts + 1] - table[1]).sum(axis=1)
    mixed = ((counts > 0) & (counts < totals[context])).any(axis=1)
    return whole - np.bincount(context, parts), np.bincount(context, mixed) > 0


def groupings(digits: list[Ints]) -> list[Ints]:
    """Each state's group, going by no digit, by any one or two, and by the first three or more."""
    telling = [digit for digit in digits if digit.any()]
    choices = [some for size in range(3) for some in combinations(telling, size)]
    choices += [tuple(telling[:size]) for size in range(3, len(telling) + 1)]
    return [
        reduce(lambda group, digit: group * (digit.max() + 1) + digit, some, 0 * digits[0])
        for some in choices
    ]


def grouped(counts: Ints, group: Ints) -> Ints:
    """``counts[..., state]``, summed over each group of states."""
    size, n_rows = group.max() + 1, counts.size // len(group)
    cells = np.arange(n_rows)[:, None] * size + group
    sums = np.bincount(cells.ravel(), counts.ravel(), n_rows * size)
    return sums.reshape(*counts.shape[:-1], size).astype(counts.dtype)


class CodeLength:
    """What a learner needs in order to measure outcomes as the planner does."""

    PER_COUNT, MOVE_NATS, NOISE_NATS = PER_COUNT, MOVE_NATS, NOISE_NATS
    code_lengths = staticmethod(code_lengths)
    log_gammas, split_nats = staticmethod(log_gammas), staticmethod(split_nats)
