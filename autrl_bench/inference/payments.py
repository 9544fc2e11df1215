"""What each letter pays in each state of some factors, by the shortest description."""

import numpy as np

from autrl_bench.core.code_length import MOVE_NATS, NOISE_NATS, code_lengths, grouped, groupings
from autrl_bench.core.factors import Factors
from autrl_bench.core.memory import Payments
from autrl_bench.core.traces import Traces
from autrl_bench.inference.reward_levels import Levels
from autrl_bench.utils.arrays import Ints


def fit_payments(
    traces: Traces, levels: Levels, factors: Factors, step_state: Ints
) -> tuple[dict[str, Payments], int]:
    """``Memory.payments``, and how many steps' rewards they get wrong."""
    payments, errors, options = {}, 0, groupings(factors.digits)
    for letter, amounts in levels.payments.items():
        steps = np.flatnonzero(traces.symbol == traces.letters.index(letter))
        moves, place = np.unique(traces.move[steps], return_inverse=True)
        counts = np.zeros((len(moves), len(amounts), factors.n_states), np.int64)
        np.add.at(counts, (place, levels.labels[steps], step_state[steps]), 1)
        views = [(counts.sum(axis=0, keepdims=True), 0.0), (counts, MOVE_NATS)]
        choices = [(view, price, group) for view, price in views for group in options]
        counts, by_move, group = min(choices, key=lambda choice: _nats(*choice))
        names = [traces.move_name(move) for move in moves.tolist()] if by_move else [letter]
        nothing = [0.0] * factors.n_states
        payments[letter] = Payments(nothing, nothing, group.tolist())
        for name, own in zip(names, grouped(counts, group), strict=True):
            likeliest = np.array(amounts)[own.argmax(axis=0)]
            mean = amounts @ own / np.maximum(own.sum(axis=0), 1)
            payments[name] = Payments(
                likeliest[group].tolist(), mean[group].tolist(), group.tolist()
            )
            errors += int(own.sum() - own.max(axis=0).sum())
    return payments, errors


def _nats(counts: Ints, price: float, group: Ints) -> float:
    contexts, n_levels, n_states = counts.shape
    cells = grouped(counts.reshape(-1, n_states), group)
    nats, mixed = code_lengths(cells, np.repeat(np.arange(contexts), n_levels))
    return float(price + nats.sum() + NOISE_NATS * mixed.any())
