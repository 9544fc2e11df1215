"""A memory beside the best observer of a finite task: one who knows the tables and the history."""

from collections import defaultdict, deque
from collections.abc import Container, Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from autrl_bench.core.beliefs import Belief, normalised
from autrl_bench.core.factors import State
from autrl_bench.core.finite_task import FiniteTask
from autrl_bench.core.memory import Memory
from autrl_bench.evaluation.exact import MAX_MEMORY_STATES, TooManyStates

TOLERANCE = 1e-6
MAX_UPDATES = 300_000
"""Of beliefs that leave several states possible. An update carries a state through an outcome."""

Move = tuple[int, int, int]
"""The numbers of an observation, an action and the next observation."""


class History(NamedTuple):
    """It stands for all with the same belief and the same state of the memory."""

    belief: Belief
    remembered: State
    predicts: bool
    """Whether the memory is right about the reward of every next step."""


def is_exact(task: FiniteTask, memory: Memory, ignored: Container[Move] = ()) -> bool | None:
    """Whether it predicts each reward as well as that observer. None if the search is too large."""
    try:
        # What is right in each hidden state is right for each belief, and is a far smaller search.
        told = _histories(task, memory, ignored, told=True)
        if (wrong := next((history for history in told if not history.predicts), None)) is None:
            return True
        classes = task.beliefs.classes
        if (classes == classes[wrong.belief[0][0]]).sum() == 1:
            return False
        return all(history.predicts for history in _histories(task, memory, ignored))
    except TooManyStates:
        return None


def plain_moves(task: FiniteTask) -> set[Move]:
    """Those that always pay the same, and so need no memory."""
    amounts: dict[Move, set[float]] = defaultdict(set)
    for here, row in zip(task.shown, task.dynamics.outcomes, strict=True):
        for action, options in enumerate(row):
            for option in options:
                amounts[here, action, task.shown[option.state]].add(option.reward)
    return {move for move, paid in amounts.items() if len(paid) == 1}


def hides_rewards(task: FiniteTask) -> bool:
    """Whether some step's likeliest reward differs between states that may look alike."""
    classes, shown = task.beliefs.classes, task.shown
    amounts: dict[Hashable, float] = {}
    for state in np.flatnonzero(np.bincount(classes)[classes] > 1).tolist():
        for action, options in enumerate(task.dynamics.outcomes[state]):
            by_chance = sorted(options, key=lambda option: option.probability)
            for sight, amount in {shown[o.state]: o.reward for o in by_chance}.items():
                if amounts.setdefault((classes[state], action, sight), amount) != amount:
                    return True
    return False


def lacks_something(task: FiniteTask, memory: Memory) -> bool | None:
    """Whether histories that look alike to the agent share no best action. None if unknown.

    An action's worth is its mean over the belief, were the state known from then on.
    """
    (worth,) = deque(task.dynamics.action_values(task.horizon, task.gamma), maxlen=1)
    shared: dict[tuple[int, int], set[int]] = {}
    try:
        for belief, remembered, _ in _histories(task, memory):
            values = np.sum([chance * worth[state] for state, chance in belief], axis=0)
            best = set(np.flatnonzero(values >= values.max() - 1e-9 * abs(values.max())).tolist())
            seen = shared.setdefault((task.shown[belief[0][0]], remembered.shown), best)
            seen &= best
            if not seen:
                return True
    except TooManyStates:
        return None
    return False


def _histories(
    task: FiniteTask, memory: Memory, ignored: Container[Move] = (), told: bool = False
) -> Iterator[History]:
    """Breadth first, to the horizon. With ``told``, the observer is told each hidden state."""
    dynamics, shown = task.dynamics, task.shown
    named = [memory.vocabulary.observation(o) for o in range(len(task.observation_names))]
    signal: Sequence[int] = range(len(shown)) if told else shown
    firsts: dict[int, dict[int, float]] = defaultdict(dict)
    for state in np.flatnonzero(dynamics.starts).tolist():
        firsts[signal[state]][state] = dynamics.starts[state]
    frontier = [(normalised(b), memory.begin(named[shown[min(b)]])) for b in firsts.values()]
    seen, states, updates = set(frontier), set[State](), 0
    for _ in range(task.horizon):
        reached = []
        for belief, remembered in frontier:
            right, here = True, shown[belief[0][0]]
            for action in range(len(task.action_names)):
                chances: dict[int, dict[float, float]] = defaultdict(lambda: defaultdict(float))
                onward: dict[tuple[int, float, int], dict[int, float]] = defaultdict(dict)
                for state, prior in belief:
                    for chance, target, reward, ends, _ in dynamics.outcomes[state][action]:
                        updates += len(belief) > 1
                        chances[shown[target]][reward] += prior * chance
                        weights = onward[shown[target], reward, -1 if ends else signal[target]]
                        weights[target] = weights.get(target, 0.0) + prior * chance
                for (sight, reward, heard), weights in onward.items():
                    after, said = memory.follow(
                        remembered, named[here], action, named[sight], reward
                    )
                    right &= (here, action, sight) in ignored or _is_right(said, chances[sight])
                    if heard >= 0 and (node := (normalised(weights), after)) not in seen:
                        seen.add(node)
                        reached.append(node)
            yield History(belief, remembered, right)
            states.add(remembered)
            if updates > MAX_UPDATES or len(states) > MAX_MEMORY_STATES:
                raise TooManyStates
        if not (frontier := reached):
            return


def _is_right(predicted: float, chances: Mapping[float, float]) -> bool:
    """Where chance decides a reward, the prediction must lie nearest to a likeliest one."""
    nearest = min(chances, key=lambda reward: abs(reward - predicted))
    within = min(chances) - TOLERANCE <= predicted <= max(chances) + TOLERANCE
    return within and chances[nearest] >= max(chances.values()) * (1 - TOLERANCE)
