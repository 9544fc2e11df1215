"""Exact expectations of a policy without hidden state, in a finite task.

Probability flows forward through (task state, automaton state). Python asks the agent and the
memory about each (observation, automaton state) once, and a kernel does the rest.
"""

import numpy as np
from numba import f8, i8

from autrl_bench.core.agent import Policy
from autrl_bench.core.factors import State
from autrl_bench.core.finite_task import FiniteTask
from autrl_bench.core.memory import Memory
from autrl_bench.utils.arrays import Floats, Ints, kernel

_WORK_PER_SLICE = 20_000_000
_NEGLIGIBLE = 1e-15
"""A probability below rounding. Slips would otherwise spread such mass over a whole map."""
MAX_MEMORY_STATES = 20_000
"""A factor that holds more than it shows may have too many states to list."""


class TooManyStates(Exception):
    """A search passed its limit."""


class Expectation:
    def __init__(self, task: FiniteTask) -> None:
        self._task, shown, floor = task, task.shown, task.floor_return()
        # For each (observation, action), each (observation, paid) that can follow, with its slot.
        self._slots: dict[tuple[int, int], dict[tuple[int, bool], int]] = {}
        slots = []
        for state, row in enumerate(task.dynamics.outcomes):
            for action, options in enumerate(row):
                known = self._slots.setdefault((shown[state], action), {})
                slots += [
                    known.setdefault((shown[o.state], o.reward > 0), len(known)) for o in options
                ]
        self._tables = *task.dynamics.flat, np.array(slots, np.int64), np.array(shown, np.int64)
        self._width = max(slots) + 1
        starts = task.dynamics.starts
        in_scores = starts / (task.start_optima - floor)
        self._mass = np.column_stack([starts, in_scores, starts])
        self._floor_score = floor * float(in_scores.sum())

    def of(self, policy: Policy, memory: Memory) -> tuple[float, float, float, float]:
        """The score, the discounted and the undiscounted return, and the chance of success."""
        firsts = self._task.shown[: len(self._mass)]
        begins = {o: memory.begin(memory.vocabulary.observation(o)) for o in set(firsts)}
        numbers, actions, following = self._tabulate(policy, memory, list(begins.items()))
        pairs: Ints = np.array(
            [(state, numbers[begins[first]]) for state, first in enumerate(firsts)], np.int64
        )
        mass, totals, time, horizon = self._mass, np.zeros(4), 0, self._task.horizon
        while time < horizon and len(pairs):
            pairs, mass, time = _flow(
                pairs,
                mass,
                time,
                horizon,
                self._task.gamma,
                totals,
                actions,
                following,
                *self._tables,
            )
        discounted, score, success, undiscounted = totals.tolist()
        # Rounding keeps a sum of weights from showing as 0.9999999999999999.
        score = round(score - self._floor_score, 12) + 0.0
        return score, discounted, round(undiscounted, 12) + 0.0, round(success, 12)

    def _tabulate(
        self, policy: Policy, memory: Memory, frontier: list[tuple[int, State]]
    ) -> tuple[dict[State, int], Ints, Ints]:
        """A number q for each state of the memory that the horizon can reach; actions[q,
        observation]; and the next q as following[q, observation, slot]."""
        observations = list(range(len(self._task.observation_names)))
        name = memory.vocabulary.observation
        numbers = {state: q for q, state in enumerate({state for _, state in frontier})}
        seen, entries, chosen = set(frontier), [], dict[int, list[int]]()
        for _ in range(self._task.horizon):
            reached = []
            for observation, state in frontier:
                if (shown := state.shown) not in chosen:
                    states = np.full(len(observations), shown)
                    chosen[shown] = policy(observations, states, None)[0].tolist()
                action, source = chosen[shown][observation], name(observation)
                for (target, paid), slot in self._slots.get((observation, action), {}).items():
                    after, _ = memory.follow(state, source, action, name(target), paid)
                    q = numbers.setdefault(after, len(numbers))
                    entries.append((numbers[state], observation, slot, q))
                    if (target, after) not in seen:
                        seen.add((target, after))
                        reached.append((target, after))
            if len(numbers) > MAX_MEMORY_STATES:
                raise TooManyStates
            if not (frontier := reached):
                break
        idle = [0] * len(observations)
        actions = np.array([chosen.get(state.shown, idle) for state in numbers], np.int64)
        following = np.zeros((*actions.shape, self._width), np.int64)
        *place, after_q = np.array(entries).T
        following[tuple(place)] = after_q
        return numbers, actions, following


_PAIRS, _ROWS, _LIST = i8[:, ::1], f8[:, ::1], i8[::1]


@kernel(
    _PAIRS, _ROWS, i8, i8, f8, f8[::1], _PAIRS, i8[:, :, ::1], _LIST, _LIST, _ROWS, _LIST, _LIST
)
def _flow(
    pairs: Ints,
    mass: Floats,
    time: int,
    horizon: int,
    gamma: float,
    totals: Floats,
    actions: Ints,
    following: Ints,
    first_action: Ints,
    first_outcome: Ints,
    outcomes: Floats,
    slots: Ints,
    shown: Ints,
) -> tuple[Ints, Floats, int]:
    """Move the mass on the (state, q) pairs a slice of steps on, and add what it earns to totals.

    Its columns are probability, probability in units of score, and probability without success.
    """
    # The pairs that were reached with one task state are chained, from the latest.
    latest = np.full(len(shown), -1)
    work, most_outcomes = 0, 0
    for choice in range(len(first_outcome) - 1):
        most_outcomes = max(most_outcomes, first_outcome[choice + 1] - first_outcome[choice])
    while time < horizon and len(pairs) and work < _WORK_PER_SLICE:
        room = len(pairs) * most_outcomes
        reached, arrived, count = np.empty((room, 2), np.int64), np.zeros((room, 3)), 0
        earlier, discount = np.empty(room, np.int64), gamma**time
        for i in range(len(pairs)):
            if mass[i, 0] < _NEGLIGIBLE:
                continue
            state, q = pairs[i, 0], pairs[i, 1]
            choice = first_action[state] + actions[q, shown[state]]
            for k in range(first_outcome[choice], first_outcome[choice + 1]):
                chance, target, reward = outcomes[k, 0], int(outcomes[k, 1]), outcomes[k, 2]
                totals[0] += discount * chance * reward * mass[i, 0]
                totals[1] += discount * chance * reward * mass[i, 1]
                totals[2] += chance * outcomes[k, 4] * mass[i, 2]
                totals[3] += chance * reward * mass[i, 0]
                if outcomes[k, 3]:
                    continue
                after = following[q, shown[state], slots[k]]
                j = latest[target]
                while j >= 0 and reached[j, 1] != after:
                    j = earlier[j]
                if j < 0:
                    reached[count, 0], reached[count, 1] = target, after
                    j, earlier[count], latest[target] = count, latest[target], count
                    count += 1
                arrived[j, 0] += chance * mass[i, 0]
                arrived[j, 1] += chance * mass[i, 1]
                arrived[j, 2] += chance * (1 - outcomes[k, 4]) * mass[i, 2]
        for j in range(count):
            latest[reached[j, 0]] = -1
        pairs, mass, time, work = reached[:count], arrived[:count], time + 1, work + count + 10
    return pairs, mass, time
