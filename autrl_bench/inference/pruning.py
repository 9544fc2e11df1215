"""Pruning: a part of the memory is kept only if it raises the return.

A factor may predict observations well and still not matter to the reward. It would then multiply
the states that the agent must learn about, for nothing. So the memory is compared with a smaller
one that lacks the factor. Each gives a policy, and both policies are valued in the model of the
larger memory, which is the more exact one.
"""

import numpy as np

from autrl_bench.core.memory import Memory
from autrl_bench.core.world import World
from autrl_bench.planning.replay import Replay
from autrl_bench.planning.value_iteration import Model
from autrl_bench.utils.arrays import Floats, Ints

WORTH_KEEPING = 0.02
"""The least share of the return that the smaller memory must lose. Less may be sampling error."""
OVERPROMISE = 1.5
"""A model is wrong if it expects this many times the best return that an episode has had."""


def worth_keeping(
    world: World,
    larger: Memory,
    smaller: Memory,
    *,
    smaller_state: Ints,
    optimistic: bool,
    cautious_agent: bool,
) -> bool:
    """Whether the best policy on the larger memory beats the agent's policy on the smaller one.

    ``smaller_state`` maps each state of the larger memory to the smaller one's. ``optimistic`` is
    for a smaller memory that mispredicts rewards, so that the larger one may yet explain them.
    """
    model = Model(Replay(world, memory=larger))
    if not model.best_reward.any():
        # No reward has been found, so nothing shows that the factor is useless.
        return True
    actions = _policy(Model(Replay(world, memory=smaller)), cautious_agent)[:, smaller_state]
    smaller_return = _start_value(model, model.following(actions))
    if smaller_return > OVERPROMISE * max(world.experience.returns, default=0) > 0:
        return False
    larger_return = _start_value(model, _optimal_values(model, optimistic))
    return larger_return - smaller_return > WORTH_KEEPING * abs(larger_return)


def _policy(model: Model, cautious_agent: bool) -> Ints:
    """By [observation, state]. Any but a cautious agent may break each tie the worst way."""
    return (model.cautious if cautious_agent else model.tied(-1)).argmax(axis=2)


def _optimal_values(model: Model, optimistic: bool) -> Floats:
    """With optimism, an action that has paid also pays in the states where it was never tried."""
    assumed = np.where((model.counts == 0) & optimistic, model.best_reward[:, None], 0)
    return model.solve(model.replay.reward, np.where(assumed > 0, assumed, -np.inf))


def _start_value(model: Model, q: Floats) -> float:
    """The return that a Q-table expects, as a mean over the starts of the episodes so far."""
    traces = model.replay.traces
    starts = traces.source[traces.move[traces.previous < 0]]
    return float(q.max(axis=2)[starts, model.replay.start_state[starts]].mean())
