"""When the automaton is learned again."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from annotated_types import Ge, Gt, Le

from autrl_bench.core.world import World

FIRST_WAIT, LONGEST_WAIT = 0.005, 0.2
"""The wait after a refit that leaves more errors, as a share of the steps so far. Any other
waits the first of these, which bounds the passes that refits make over the experience."""

GROWTH = 0.15
"""The same after a refit that leaves other outcomes to chance."""


@dataclass(frozen=True, kw_only=True)
class Relearning:
    """The ``relearn`` keys of ``config.yaml``, which says what each means."""

    predict: Literal["outcomes", "rewards"]
    trigger: Literal["misprediction", "poor_return"]
    poor_share: Annotated[float, Gt(0), Le(1)]
    window: Annotated[int, Ge(1)]
    back_off: bool
    step_rewards: bool


class Schedule:
    def __init__(self, world: World, options: Relearning, learns: bool) -> None:
        self._world, self._options = world, options
        self._wait, self._not_before, self._again = 0.0, 0.0, np.inf
        self._outcomes_from = 0.0 if learns and options.predict == "outcomes" else np.inf
        self._labels = world.classes.labels
        self._best_return, self._poor, self._episodes = -np.inf, True, 0

    def rewards_due(self) -> bool:
        world = self._world
        if world.view.classes.labels != self._labels:
            return True
        if (
            not (world.mispredictions or world.steps > self._again)
            or world.steps < self._not_before
        ):
            return False
        return self._options.trigger == "misprediction" or self._returns_are_poor()

    def outcomes_due(self) -> bool:
        world = self._world
        if not world.surprises.count or world.steps < self._outcomes_from:
            return False
        return self._options.trigger == "misprediction" or self._returns_are_poor()

    def outcomes_fitted(self, sure: bool) -> None:
        self._world.surprises.count = 0
        self._outcomes_from = self._world.steps * (1 + (FIRST_WAIT if sure else GROWTH))

    def rewards_fitted(self, settled: bool, changed: bool, undecided: bool) -> None:
        """After a refit: unless it settled the errors, make the next one wait longer."""
        self._world.mispredictions, self._labels = 0, self._world.view.classes.labels
        self._again = self._world.steps * (1 + 2 * GROWTH) if undecided else np.inf
        if settled or not self._options.back_off:
            self._wait = 0.0
        else:
            self._wait = min(LONGEST_WAIT, max(FIRST_WAIT, self._wait * (1.15 if changed else 1.5)))
        self._not_before = self._world.steps * (
            1 + max(self._wait, FIRST_WAIT * self._options.back_off)
        )

    def _returns_are_poor(self) -> bool:
        """Whether the latest returns fall well short of the best that training has seen."""
        returns, options = self._world.experience.returns, self._options
        if len(returns) > self._episodes:
            self._best_return = max(self._best_return, *returns[self._episodes :])
            best, self._episodes = self._best_return, len(returns)
            shortfall = best - np.mean(returns[-options.window :])
            self._poor = bool(shortfall >= (1 - options.poor_share) * abs(best))
        return self._poor
