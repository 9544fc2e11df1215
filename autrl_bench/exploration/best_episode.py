"""The best episode so far, which shortcuts and experiments start from."""

import numpy as np

from autrl_bench.core.world import World
from autrl_bench.utils.arrays import Ints


class BestEpisode:
    """The episode that won the most different amounts of reward, and among those did so soonest."""

    def __init__(self, world: World) -> None:
        self._world = world
        self.steps: list[int] = []
        """Up to the last of those payments."""
        self.moves: Ints = np.zeros(0, int)
        self.amounts = 0

    def payments(self, steps: list[int]) -> list[int]:
        """When each amount above the ordinary was first paid."""
        rewards = self._world.experience.steps["reward"][steps]
        won = np.flatnonzero(rewards > self._world.memory.step_rewards.ordinary)
        return sorted(won[np.unique(rewards[won], return_index=True)[1]].tolist())

    def record(self, steps: list[int]) -> None:
        won = self.payments(steps)
        if won and (len(won), -won[-1]) > (self.amounts, 1 - len(self.steps)):
            self.amounts, self.steps = len(won), steps[: won[-1] + 1]
            self.moves = self._world.experience.steps["move"][self.steps]
