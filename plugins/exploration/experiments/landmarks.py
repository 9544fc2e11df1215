"""The moves that a paid path cannot do without, by bisection.

The shortest start of the path that pays, with the known landmarks after it, ends in another one.
"""

from collections.abc import Generator, Iterator

import numpy as np

from autrl_bench import Floats, Ints

from .trials import FAILURES, FORBIDDEN, Router, Trial

MOST_LANDMARKS, CONFIRMATIONS = 16, 5
"""The search gives up beyond that many, and ends once they alone have paid by this many routes."""
SHORTER = 0.8
"""It begins again from an episode that paid within this share of the steps that it still takes."""
ALL_FOUND, ON_A_ROUTE = 0.3, 0.1
"""The odds that no landmark is missing; and that a step between two of them is one, beside a step
of the path's start."""


def find_landmarks(router: Router) -> Generator[Trial, None, Ints]:
    """A route or a slip may cross an equivalent by chance, so each paid test becomes the path."""
    path, start, alone, crossed = router.best, len(router.best), 0, list[int]()
    marked, failures = np.arange(start) == start - 1, 0
    while alone < CONFIRMATIONS:
        if failures == FAILURES or marked.sum() > MOST_LANDMARKS:
            return path[:0]
        steps, lasts = np.arange(len(path)), np.append(-1, np.flatnonzero(~marked))
        odds = np.where(lasts < start, 1.0, ON_A_ROUTE)
        odds[0] = odds.sum() * (1 if alone else ALL_FOUND)
        low, high, paid = 0, len(lasts) - 1, None
        while low < high:
            if len(router.best) < lasts[low] * SHORTER:
                return (yield from find_landmarks(router))
            shares = odds[low : high + 1].cumsum() / odds[low : high + 1].sum()
            middle = low + int(np.abs(shares[:-1] - 0.5).argmin())
            left_out, weights = slice(middle + 1, high + 1), router.weights(avoided=crossed)
            suspicion = odds[left_out] / odds[left_out].sum()
            np.multiply.at(weights, router.targets(path[lasts[left_out]]), FORBIDDEN**suspicion)
            last, stops = lasts[middle], list[int]()
            kept = path[(steps == last) | marked & (steps > last)]
            actions = _abridged(router, path[: max(0, last)], kept, weights, stops)
            fallback = path[(steps > last) & (marked | (steps <= lasts[high]))]
            yield (trial := Trial(actions, router.navigator.through(fallback), "landmark"))
            if trial.paid:
                high, paid = middle, (trial.moves, stops)
            else:
                low = middle + 1
        marked[lasts[high]], alone, failures = True, 0 if high else alone + 1, failures + (not paid)
        if paid:
            path, stops = paid
            start = min([*stops, len(path)])
            marked = np.isin(np.arange(len(path)) + 1, [*stops[1:], len(path)])
        crossed = crossed + router.targets(path) if alone else []
    return path[marked]


def _abridged(
    router: Router, start: Ints, landmarks: Ints, weights: Floats, stops: list[int]
) -> Iterator[int]:
    """Some moves, then others by any route. ``stops`` gets the episode's length after each."""
    navigator, env = router.navigator, router.navigator.env
    yield from navigator.through(start)
    stops.append(len(env.path))
    for number, (source, _, target) in enumerate(router.world.experience.moves.rows(landmarks)):
        if source == target:
            yield from navigator.through(landmarks[number : number + 1])
        elif env.position != target:
            yield from navigator.to_any(router.mask([target]), weights)
        stops += [len(env.path)] * (env.position == target)
