"""R-max (Brafman and Tennenholtz, 2002) on (observation, automaton state).

It plans on the model of its experience, in which an action pays the most for ever until known.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from annotated_types import Ge, Le

from autrl_bench import Planner, World

from .tabular import EpsilonAgent

ROUND_SHARE = 0.011
"""Just over the growth at which the planner renews its model."""


@dataclass(kw_only=True)
class RMax(EpsilonAgent):
    """Evaluations follow the model without that optimism."""

    known_after: Annotated[int, Ge(1)]
    pooled: bool
    max_reward: float
    epsilon: Annotated[float, Ge(0), Le(1)]

    @property
    def variant(self) -> str:
        named = f", {self._named.variant}" if self._named else ""
        return f"planning on a learned model, optimistic{named}"

    def setup(self, world: World) -> None:
        self._set_up(world, "r_max")
        self._planner, self._hopeful = Planner(world), self._q

    def train(self) -> None:
        world = self._world
        end = world.steps + ROUND_SHARE * world.steps
        self._take(self._hopeful)
        while world.steps < end and not world.refit_due():
            self._take(self._hopeful)
        self._plan()

    def automaton_changed(self) -> None:
        super().automaton_changed()
        self._plan()

    def _plan(self) -> None:
        model, most = self._planner.model(), self.max_reward / (1 - self._world.gamma)
        counts = model.counts.sum(axis=1, keepdims=True) if self.pooled else model.counts
        unknown = np.broadcast_to(counts < self.known_after, model.shape)
        self._hopeful = model.solve(model.replay.reward, np.where(unknown, most, -np.inf))
        self._q = model.q
