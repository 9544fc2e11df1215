"""A finite task's dynamics as tables, and dynamic programming over them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numba import f8, i8

from autrl_bench.core.task import GAMMA
from autrl_bench.utils.arrays import Floats, Ints, kernel
from autrl_bench.utils.errors import UserError

MAX_STATES = 200_000
_WORK_PER_SLICE = 50_000_000


class Outcome(NamedTuple):
    """One way in which a step can turn out. An episode succeeds if any of its steps does."""

    probability: float
    state: Any
    reward: float = 0.0
    terminated: bool = False
    success: bool = False


@dataclass(frozen=True)
class Dynamics:
    """The reachable states, numbered with the starts first.

    ``outcomes[state][action]`` refer to states by number. A state that is only ever entered
    as the episode ends has no actions.
    """

    states: list[Any]
    starts: Floats
    outcomes: list[list[list[Outcome]]]

    @classmethod
    def explore(
        cls,
        starts: Mapping[Any, float],
        n_actions: int,
        outcomes: Callable[[Any, int], Iterable[Outcome]],
    ) -> "Dynamics":
        numbers = {state: number for number, state in enumerate(starts)}
        queue, queued = list(starts), set(starts)
        rows: dict[Any, list[list[Outcome]]] = {}
        for state in queue:
            rows[state] = row = []
            for action in range(n_actions):
                options = []
                for chance, target, reward, terminated, success in outcomes(state, action):
                    if chance > 0:
                        number = numbers.setdefault(target, len(numbers))
                        options.append(Outcome(chance, number, reward, terminated, success))
                        if not terminated and target not in queued:
                            queued.add(target)
                            queue.append(target)
                row.append(options)
            if len(numbers) > MAX_STATES:
                raise UserError(f"the task has more than {MAX_STATES:,} states, the limit")
        weights = np.array(list(starts.values()), float)
        return cls(list(numbers), weights / weights.sum(), [rows.get(s, []) for s in numbers])

    @cached_property
    def deterministic(self) -> bool:
        return all(len(options) == 1 for row in self.outcomes for options in row)

    def at_random(self) -> "Dynamics":
        """The same with one action, which is any of these with equal chance."""

        def mixed(row: list[list[Outcome]]) -> list[list[Outcome]]:
            options = [Outcome(o.probability / len(row), *o[1:]) for each in row for o in each]
            return [options] if row else []

        return Dynamics(self.states, self.starts, [mixed(row) for row in self.outcomes])

    def best_returns(self, horizon: int, gamma: float = GAMMA) -> Floats:
        """The best expected discounted return from each start, for a policy that sees the state."""
        return self._values(horizon, gamma)[: len(self.starts)]

    def best_actions(self, horizon: int, gamma: float = GAMMA) -> list[int]:
        """For each state, the best action with that many steps left."""
        values = self._values(horizon - 1, gamma).tolist()

        def worth(options: list[Outcome]) -> float:
            return sum(p * (r + gamma * values[s] * (not ends)) for p, s, r, ends, _ in options)

        worths = ([worth(options) for options in row] or [0.0] for row in self.outcomes)
        return [row.index(max(row)) for row in worths]

    def action_values(self, horizon: int, gamma: float) -> Iterator[Floats]:
        """Q[state, action] with 1, 2, ... steps left, until the horizon or until it settles."""
        actions, outcomes, table = self.flat
        chance, reward, terminated, _ = self._columns
        target, acting = table[:, 1].astype(np.int64), np.diff(actions) > 0
        values = np.zeros(len(self.states))
        for _ in range(horizon):
            gains = chance * (reward + gamma * (1 - terminated) * values[target])
            worth = np.zeros((len(values), actions[1]))
            worth[acting] = np.add.reduceat(gains, outcomes[:-1]).reshape(-1, actions[1])
            yield worth
            values, before = worth.max(axis=1), values
            if np.array_equal(values, before):
                return

    def best_success(self, horizon: int) -> Floats:
        """The best chance of success from each start."""
        chance, _, terminated, success = self._columns
        undecided = chance * (1 - terminated) * (1 - success)
        return self._best(chance * success, undecided, horizon)[: len(self.starts)]

    def _values(self, horizon: int, gamma: float) -> Floats:
        chance, reward, terminated, _ = self._columns
        return self._best(chance * reward, gamma * chance * (1 - terminated), horizon)

    @cached_property
    def flat(self) -> tuple[Ints, Ints, Floats]:
        """Where each state's actions and each action's outcomes begin, and the outcomes."""
        choices = [options for row in self.outcomes for options in row]
        numbers = [number for options in choices for outcome in options for number in outcome]
        return _offsets(self.outcomes), _offsets(choices), np.array(numbers, float).reshape(-1, 5)

    @property
    def _columns(self) -> Floats:
        return self.flat[2].T[[0, 2, 3, 4]]

    def _best(self, gain: Floats, weight: Floats, horizon: int) -> Floats:
        actions, outcomes, table = self.flat
        target, values = table[:, 1].astype(np.int64), np.zeros(len(self.states))
        sweeps = max(1, _WORK_PER_SLICE // len(target))
        for done in range(0, horizon, sweeps):
            if _sweep(values, actions, outcomes, target, gain, weight, min(sweeps, horizon - done)):
                break
        return values


def _offsets(rows: Sequence[Sequence[Any]]) -> Ints:
    return np.cumsum([0, *map(len, rows)], dtype=np.int64)


@kernel(f8[::1], i8[::1], i8[::1], i8[::1], f8[::1], f8[::1], i8)
def _sweep(
    values: Floats,
    actions: Ints,
    outcomes: Ints,
    target: Ints,
    gain: Floats,
    weight: Floats,
    sweeps: int,
) -> bool:
    """V(s) <- max_a sum_k gain_k + weight_k V(target_k), in place. True once V has settled."""
    for _ in range(sweeps):
        old = values.copy()
        settled = True
        for state in range(len(values)):
            for action in range(actions[state], actions[state + 1]):
                total = 0.0
                for k in range(outcomes[action], outcomes[action + 1]):
                    total += gain[k] + weight[k] * old[target[k]]
                if action == actions[state] or total > values[state]:
                    values[state] = total
            settled = settled and values[state] == old[state]
        if settled:
            return True
    return False
