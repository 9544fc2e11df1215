"""Strategies that look for something new, each for a few steps."""

from collections.abc import Iterator
from itertools import repeat

import numpy as np

from autrl_bench.exploration.navigation import Navigator
from autrl_bench.exploration.novelty import OrderNovelty

LARGE_MAP, SHARED_RECKONING = 200, 0.02
"""Beyond that many observations, novelty is reckoned once for this share of them as steps."""
JITTER, SPREAD = 0.8, 3
"""Novelty is scaled by a draw from that up to 1, and rarity by a uniform draw to this power."""
RANDOM_ACTIONS = 5
"""How many come in a row, on average."""
UNPAYING = 0.5
"""The weight of a rare action that has never paid, beside 1 for one that has."""


class Searches:
    def __init__(self, navigator: Navigator) -> None:
        self._navigator, self._env, self._world = navigator, navigator.env, navigator.world
        self._rng = navigator.world.rng
        self.orders = OrderNovelty(navigator.world)

    def novelty(self) -> Iterator[int]:
        """Walk to the event that would come in the rarest order after this episode's so far."""
        navigator, env, before = self._navigator, self._env, self._world.steps
        model = navigator.model()
        goals, traces = self.orders.bonuses(model, env.path), model.replay.traces
        goals *= self._rng.uniform(JITTER, 1.0, len(goals))
        yield from navigator.to_moves(model, goals)
        for _ in range(int(model.shape[0] * SHARED_RECKONING) * (model.shape[0] > LARGE_MAP)):
            goals[traces.target == env.position] = 0
            near = model.moves_from(env.position)
            worth = goals[near] * model.move_chance[near]
            if worth.max(initial=0) > goals.max() / 2:
                yield int(traces.action[near[worth.argmax()]])
            else:
                yield from navigator.to_moves(model, goals)
        if self._world.steps == before:
            self.orders.record(env.path)
            yield navigator.pick(-navigator.tries[env.position])

    def rarity(self) -> Iterator[int]:
        """Walk to a random (observation, state, action), the likelier the less it was tried."""
        model = self._navigator.model()
        goals = self._rng.random(model.shape) ** SPREAD / np.sqrt(1 + model.counts)
        goals *= np.where(model.best_reward > 0, 1.0, UNPAYING)[:, None]
        return self._navigator.walk(model, goals)

    def runs(self) -> Iterator[int]:
        """One action: for a log-uniform time, or else until the observation has changed twice.

        Each scale is as likely as the next, so this also finds long exact answers.
        """
        env, action = self._env, int(self._rng.integers(self._world.n_actions))
        if self._rng.random() < 0.5:
            yield from repeat(action, int(self._world.horizon ** self._rng.random()))
            return
        for _ in range(2):
            here = env.position
            while env.position == here:
                yield action

    def chance(self) -> Iterator[int]:
        """A few random actions, often only those that stay in place; then maybe a walk."""
        rng, model = self._rng, self._navigator.model()
        traces, near = model.replay.traces, model.moves_from(self._env.position)
        stays = traces.action[near[traces.target[near] == self._env.position]]
        actions = stays if len(stays) > 1 and rng.random() < 0.5 else self._world.n_actions
        yield from rng.choice(actions, rng.geometric(1 / RANDOM_ACTIONS)).tolist()
        if rng.random() < 0.5 and len(traces.target):
            arrivals = traces.target == rng.choice(traces.target)
            yield from self._navigator.to_moves(model, arrivals.astype(float))
