"""How much each reward weighs, in edges, so that noise is tolerated without being declared."""

import numpy as np

from autrl_bench.automata.sample import merge_prefixes
from autrl_bench.core.traces import Traces
from autrl_bench.utils.arrays import Bools, Floats, Ints

PAID_TOTAL = 24.0
"""The first payments together must outweigh a whole automaton."""
PAID_WEIGHT = 6.0
UNPAID = 3.5
DOUBTED = 0.3
"""An unpaid ending where episodes also go on: it may be a completion whose reward was withheld."""

NATS_PER_EDGE = 7.0
"""About what it takes to name an edge. An error at rate p takes -log(p) to name."""


def weigh(traces: Traces, labels: Ints, false_alarms: Bools) -> Floats:
    """Each step's weight. ``false_alarms`` are the unpaid steps that the last fit would pay."""
    paid = labels > 0
    weights = np.where(paid, max(PAID_WEIGHT, PAID_TOTAL / max(1, paid.sum())), UNPAID)
    kind = traces.symbol * len(traces.action_names) + traces.action[traces.move]
    doubted = (labels == 0) & traces.terminated & np.isin(kind, kind[~traces.terminated])
    weights[doubted] = DOUBTED

    # Continuous observations never recur, so there each step is a history of its own.
    histories = merge_prefixes(traces.previous, traces.move)[2] if traces.discrete else traces.move
    was_paid = np.isin(histories, histories[paid])
    repeats = paid.sum() - len(np.unique(histories[paid]))
    if (was_paid & ~paid).any() and (stray := _stray_rate(traces.target[traces.move], paid)):
        return np.minimum(weights, -np.log(stray) / NATS_PER_EDGE)
    for unpaid in (doubted, (labels == 0) & ~doubted):
        # Noise is proved where the very history that paid once went unpaid another time.
        withheld = (was_paid & unpaid).sum()
        rate = withheld / (withheld + repeats + 4)
        # Failing that, errors that stay suggest it, unless repeats speak for a poor fit instead.
        stay = int(unpaid[: len(false_alarms)][false_alarms].sum())
        if stay >= 3 and repeats < 3 and paid.sum() >= 10:
            rate = max(rate, min(0.1, stay / (stay + paid.sum())))
        if rate > 0:
            weights[unpaid] = np.minimum(weights[unpaid], -np.log(rate) / NATS_PER_EDGE)
    return weights


def _stray_rate(observation: Ints, paid: Bools) -> float:
    """Where many observations pay now and then, how often they do; otherwise 0."""
    counts = np.bincount(observation)
    rates = np.bincount(observation, paid)[counts > 0] / counts[counts > 0]
    paying = rates[rates > 0]
    return min(0.1, float(np.median(paying))) if len(paying) >= max(8, len(rates) / 4) else 0.0
