"""The best score of a policy without memory: one action for each observation.

Branch and bound. With some observations' actions fixed, a policy that sees the task's state and
obeys them bounds the rest. The search branches on an observation where it takes two actions.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numba import f8, i8

from autrl_bench.core.finite_task import FiniteTask
from autrl_bench.utils.arrays import Floats, Ints, kernel

WORK_LIMIT = 1_000_000_000
"""Outcomes weighed in value iteration."""
_WORK_PER_BOUND = 10_000
"""Charged for the Python around each bound."""
_FREE = -1
_TIE = 1e-12


class Memoryless(NamedTuple):
    """A score that such a policy reaches, and whether none does better."""

    score: float
    proved: bool


def best_memoryless(task: FiniteTask, work_limit: int = WORK_LIMIT) -> Memoryless | None:
    """None for a task too large to begin on."""
    task = task.scored_task()
    if task.horizon * len(task.dynamics.flat[2]) > work_limit:
        return None
    for best, work in _search(task, -np.inf):
        found = Memoryless(round(best, 12) + 0.0, proved=work <= work_limit)
        if not found.proved:
            break
    return found


def needs_memory(task: FiniteTask, score: float) -> bool:
    """Whether no policy without memory passes this score. It is exact, and has no work limit."""
    return all(best <= score for best, _ in _search(task.scored_task(), score))


def _search(task: FiniteTask, best: float) -> Iterator[tuple[float, int]]:
    """Look for scores above ``best``. After each policy tried: the best so far, and the work."""
    floor, starts = task.floor_return(), task.dynamics.starts
    weights = starts / (task.start_optima - floor)
    first_action, first_outcome, outcomes = task.dynamics.flat
    shown, work = np.array(task.shown, np.int64), 0

    def bound(fixed: Ints) -> tuple[float, Ints, Ints, int]:
        nonlocal work
        tables = shown, first_action, first_outcome, outcomes
        values, worths, sweeps = _values(fixed, task.horizon, task.gamma, *tables)
        work += sweeps * len(outcomes) + _WORK_PER_BOUND
        policy, branch = _follow(fixed, worths, len(starts), *tables)
        return float(weights @ (values[: len(starts)] - floor)), fixed, policy, branch

    stack = [bound(np.full(len(task.observation_names), _FREE, np.int64))]
    while stack:
        ceiling, fixed, policy, branch = stack.pop()
        if ceiling <= best + _TIE:
            continue
        best = max(best, bound(policy)[0])
        yield best, work
        if branch != _FREE and ceiling > best + _TIE:
            children = np.tile(fixed, (len(task.action_names), 1))
            children[:, branch] = range(len(children))
            stack += sorted(map(bound, children), key=lambda child: child[0])


_TABLES = i8[::1], i8[::1], i8[::1], f8[:, ::1]


@kernel(i8[::1], i8, f8, *_TABLES)
def _values(
    fixed: Ints,
    horizon: int,
    gamma: float,
    shown: Ints,
    first_action: Ints,
    first_outcome: Ints,
    outcomes: Floats,
) -> tuple[Floats, Floats, int]:
    """Value iteration under the fixed actions: the states' and choices' values, and the sweeps."""
    values, worths = np.zeros(len(shown)), np.zeros(len(first_outcome) - 1)
    for sweep in range(horizon):
        old, settled = values.copy(), True
        for state in range(len(shown)):
            low, high = first_action[state], first_action[state + 1]
            if low < high and fixed[shown[state]] != _FREE:
                low += fixed[shown[state]]
                high = low + 1
            for choice in range(low, high):
                total = 0.0
                for k in range(first_outcome[choice], first_outcome[choice + 1]):
                    later = 0.0 if outcomes[k, 3] else gamma * old[int(outcomes[k, 1])]
                    total += outcomes[k, 0] * (outcomes[k, 2] + later)
                worths[choice] = total
                if choice == low or total > values[state]:
                    values[state] = total
            settled = settled and values[state] == old[state]
        if settled:
            return values, worths, sweep + 1
    return values, worths, horizon


@kernel(i8[::1], f8[::1], i8, *_TABLES)
def _follow(
    fixed: Ints,
    worths: Floats,
    n_starts: int,
    shown: Ints,
    first_action: Ints,
    first_outcome: Ints,
    outcomes: Floats,
) -> tuple[Ints, int]:
    """Give each free observation the best action of the first state to show it.

    Returns that policy, and where to branch: the first observation at which a later state would
    act otherwise, or else the first free one that was met.
    """
    policy, conflict, first_free = fixed.copy(), _FREE, _FREE
    queue, queued, size = np.arange(len(shown)), np.arange(len(shown)) < n_starts, n_starts
    head = 0
    while head < size:
        state, head = queue[head], head + 1
        seen, own = shown[state], worths[first_action[state] : first_action[state + 1]]
        if policy[seen] == _FREE:
            policy[seen] = own.argmax()
            first_free = seen if first_free == _FREE else first_free
        elif conflict == _FREE and fixed[seen] == _FREE and own[policy[seen]] < own.max() - _TIE:
            conflict = seen
        choice = first_action[state] + policy[seen]
        for k in range(first_outcome[choice], first_outcome[choice + 1]):
            target = int(outcomes[k, 1])
            if not (outcomes[k, 3] or queued[target]):
                queue[size], queued[target], size = target, True, size + 1
    return np.maximum(policy, 0), first_free if conflict == _FREE else conflict
