"""The family ``layouts``: visits on a grid whose things lie elsewhere in each episode."""

from typing import Any

import gymnasium as gym
import numpy as np

from autrl_bench import Ints

from .visits import LOST, PILOT_EPISODES, ROLES, Visits, VisitsEnv

MOVES = ((-1, 0), (0, 1), (1, 0), (0, -1))


class Layouts(Visits):
    """The agent and the things start on cells of their own.

    Coordinates are those of the agent and of each thing, in a room with walls. Planes show one
    thing each, centred on the agent, on a torus.
    """

    family = "layouts"
    horizon = 75

    def _choose(self, draw: np.random.RandomState) -> None:
        self.planes = bool(self.instance % 2)
        # The largest on which random steps are paid about once in 1,000, or more often.
        self.side = 5 if self.goal.returns else 7 if self.planes else 6
        self.n_things = draw.randint(4, 7)
        self.moves = draw.permutation(MOVES)
        """Each action's change of row and column."""
        self.places = draw.permutation(self.n_things + (not self.planes))
        """Each thing's plane or pair of coordinates, by role. The agent's pair is the last."""
        self.coordinates = np.indices((self.side, self.side)).reshape(2, -1).T
        ends = self.coordinates[:, None] + self.moves
        ends = ends % self.side if self.planes else ends.clip(0, self.side - 1)
        self.neighbours = ends @ (self.side, 1)
        """The cell to which each action leads from each cell."""

    def make_env(self) -> "LayoutsEnv":
        return LayoutsEnv(self)

    def touched(self, observation: Ints) -> int:
        if self.planes:
            here = observation[self.places, self.side // 2, self.side // 2]
        else:
            points = observation.reshape(-1, 2)[self.places]
            here = (points == points[-1]).all(axis=1)
        return sum(1 << role for role in range(len(ROLES)) if here[role])

    def _fly_pilot(self, draw: np.random.RandomState) -> Ints:
        """Breadth-first search back from the goal, in all the layouts at once."""
        n_cells, n_stages = len(self.neighbours), len(self.goal.order)
        episodes = np.arange(PILOT_EPISODES)
        cells = draw.random((n_cells, PILOT_EPISODES)).argsort(axis=0)
        touched = np.zeros((n_cells, PILOT_EPISODES), int)
        for role in range(len(ROLES)):
            touched[cells[role], episodes] = 1 << role
        after = self.goal.transitions[:, touched]
        stays, advances = after == np.arange(n_stages)[:, None, None], after != LOST
        advances &= ~stays
        # wins[stage, cell, episode]: whether the goal is within so many steps.
        wins, steps = np.zeros((n_stages + 1, *touched.shape), bool), np.zeros(len(episodes), int)
        wins[-1] = True
        for step in range(1, self.horizon + 1):
            on_entering = (stays & wins[:-1]) | (advances & wins[1:])
            wins[:-1] = on_entering[:, self.neighbours].any(axis=2)
            steps[(steps == 0) & wins[0, cells[-1], episodes]] = step
        return steps


class LayoutsEnv(VisitsEnv):
    def __init__(self, task: Layouts) -> None:
        super().__init__(task)
        self._task, self._neighbours = task, task.neighbours.tolist()
        self.action_space = gym.spaces.Discrete(len(MOVES))
        side, n_places = task.side, len(task.places)
        if task.planes:
            self.observation_space = gym.spaces.Box(0, 1, (n_places, side, side), np.uint8)
        else:
            self.observation_space = gym.spaces.MultiDiscrete([side] * 2 * n_places)

    def _lay_out(self) -> None:
        task = self._task
        cells = self.np_random.permutation(len(self._neighbours))[: task.n_things + 1]
        *things, self._cell = cells.tolist()
        self._touched = {things[role]: 1 << role for role in range(len(ROLES))}
        points = task.coordinates[cells]
        if task.planes:
            planes = np.zeros((task.n_things, task.side, task.side), np.uint8)
            planes[task.places, *((points[:-1] + task.side // 2) % task.side).T] = 1
            # In two copies each way, the view from any cell is a slice.
            self._seen: Ints = np.tile(planes, (2, 2))
        else:
            self._seen = points[task.places.argsort()]

    def _move(self, action: Any) -> int:
        self._cell = self._neighbours[self._cell][action]
        return self._touched.get(self._cell, 0)

    def _observe(self) -> Ints:
        side = self._task.side
        row, column = divmod(self._cell, side)
        if self._task.planes:
            return self._seen[:, row : row + side, column : column + side].copy()
        self._seen[self._task.places[-1]] = row, column
        return self._seen.flatten()
