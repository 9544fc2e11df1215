"""The counter that makes a coding shortest.

If a counter is 0 at every payment, the letter counts before the payments lie on one hyperplane.
A random projection of their differences gives each letter a number, and the letters of such a
counter are those whose numbers, with their signs, sum to 0.
"""

from collections.abc import Iterator
from math import log

import numpy as np

from autrl_bench import Bools, Counter, Floats, Ints, Rows, Term, accumulate

from ..work import Work
from .coding import Coding
from .letters import Letters

COUNTER_NATS = 4.0
"""What it takes to say that there is a counter. Each of its letters costs as much as an edge."""
MOST_TERMS = 96
"""The letters, or pairs of letter and state, among which a counter's are sought."""
MOST_CANDIDATES, FINALISTS = 300, 4
PARTNERS = 6
"""How many of the cheapest ways to cancel each letter, or pair of letters, are tried."""
CELL_SECONDS = 4e-9


def counter_nats(counter: Counter, letters: Letters) -> float:
    terms = (
        letters.nats[letters.number.get(term.letter, 0)] + (term.state is not None)
        for term in counter.terms
    )
    return COUNTER_NATS + sum(terms) + 3 * log(1 + abs(counter.offset))


def propose_counters(
    rows: Rows,
    letters: Letters,
    likely: Ints,
    coding: Coding,
    paid: Bools,
    states: Ints,
    work: Work,
) -> list[Counter]:
    """Those that are 0 at every ``paid`` step, and at the fewest other steps of the coding.

    Terms are on the ``likely`` letters. ``states`` has those of their phases before each step.
    """
    places = [None, *range(states.max() + 1)] if states.any() else [None]
    terms = [(letter, state) for letter in likely.tolist() for state in places][: 2 * MOST_TERMS]
    counts = np.column_stack([*_counts(rows, letters, terms, states, coding.steps)])
    work.left -= CELL_SECONDS * 4 * len(terms) * len(states) + 1e-3
    paying, unpaid = np.unique(counts[paid[coding.steps]], axis=0), counts[~paid[coding.steps]]
    varying = np.flatnonzero(np.ptp(paying, axis=0))[:MOST_TERMS]
    if len(varying) < 2:
        return []
    paying, unpaid = paying[:, varying], unpaid[:, varying].astype(np.float32)
    nats = np.array([letters.nats[terms[i][0]] + (terms[i][1] is not None) for i in varying])
    projection = np.random.default_rng(0).integers(2**40, size=len(paying)) @ (paying - paying[0])
    weights = _cancelling(projection, nats)
    offsets = -weights @ paying[0]
    # A line through two points is no evidence, but for one through the origin.
    spread = np.abs(weights) @ paying.T
    distinct = 1 + (np.diff(np.sort(spread), axis=1) > 0).sum(axis=1)
    false_zeros = (unpaid @ weights.T.astype(np.float32) + offsets == 0).sum(axis=0)
    work.left -= CELL_SECONDS * len(unpaid) * len(weights)
    cost = np.abs(weights) @ nats + 3 * np.log1p(np.abs(offsets))
    order = np.argsort(cost + 3 * false_zeros, kind="stable")
    found = []
    for best in order[distinct[order] >= 2 + (offsets[order] != 0)][:FINALISTS].tolist():
        used = np.flatnonzero(weights[best])
        chosen = [terms[i] for i in varying[used]]
        # The count goes up first, as a person would have it.
        sign = weights[best, used[np.argmin([_first(rows, letters, term) for term, _ in chosen])]]
        signs = (sign * weights[best, used]).tolist()
        named = (Term(letters.names[w], k, q) for (w, q), k in zip(chosen, signs, strict=True))
        found.append(
            Counter(tuple(sorted(named, key=lambda t: -t.weight)), int(sign * offsets[best]))
        )
    return found


def _first(rows: Rows, letters: Letters, letter: int) -> int:
    return int(rows.holding(letters.names[letter])[rows.of_step].argmax())


def _counts(
    rows: Rows, letters: Letters, terms: list[tuple[int, int | None]], states: Ints, steps: Ints
) -> Iterator[Ints]:
    """For each term, how often it has come before each of these steps."""
    traces = rows.traces
    before, start = traces.previous[steps], traces.source[traces.move[traces.episode[steps]]]
    for letter, state in terms:
        holding = rows.holding(letters.names[letter])
        read = holding[rows.of_step] if state is None else holding[rows.of_step] & (states == state)
        sums = accumulate(traces.previous, read.astype(np.int64))
        yield sums[before] * (before >= 0) + holding[start] * (not state)


def _cancelling(numbers: Ints, nats: Floats) -> Ints:
    """The cheapest vectors of two to four weights of 1 and -1 under which the numbers sum to 0."""
    n = len(numbers)
    signed = np.concatenate([numbers, -numbers, [0]])
    one, other = np.triu_indices(len(signed), 1)
    sums, prices = signed[one] + signed[other], np.concatenate([nats, nats, [0]])
    price = prices[one] + prices[other]
    order = np.lexsort((price, sums))
    partners = np.searchsorted(sums[order], -sums)
    weights = []
    # Each half is a pair or, with the 0, a single.
    for rank in range(PARTNERS):
        partner = order[(partners + rank).clip(max=len(order) - 1)]
        picks = np.column_stack([one, other, one[partner], other[partner]])
        term = np.sort(np.where(picks < 2 * n, picks % n, -1 - np.arange(4)), axis=1)
        valid = np.flatnonzero((sums[partner] == -sums) & np.diff(term, axis=1).all(axis=1))
        valid = valid[np.argsort((price + price[partner])[valid], kind="stable")[:MOST_CANDIDATES]]
        chosen = np.zeros((len(valid), 2 * n + 1), np.int64)
        np.put_along_axis(chosen, picks[valid], 1, axis=1)
        weights.append(chosen[:, :n] - chosen[:, n:-1])
    found = np.vstack(weights)
    leading = np.take_along_axis(found, (found != 0).argmax(axis=1)[:, None], axis=1)
    signature = (found * leading) @ np.random.default_rng(0).integers(2**40, size=n)
    return np.asarray(found[np.unique(signature, return_index=True)[1]])
