"""The family ``drift``: visits to moving discs, seen as floats."""

from typing import Any

import gymnasium as gym
import numpy as np

from autrl_bench import Floats, Ints

from .arena import JITTER, RADIUS, SPEED, STRIDE, fly, view, within
from .visits import PILOT_EPISODES, Visits, VisitsEnv

DISCS = (4, 6, 9, 12)
"""How many there are. The fewest are seen without their velocities: 12, 28, 40 or 52 floats."""
MOVES = ((1, 0), (0, 1), (-1, 0), (0, -1))
PILOT_STEERING = [(x / 2, y / 2) for x in range(-2, 3) for y in range(-2, 3) if 4 in (x * x, y * y)]
"""Sixteen directions at full speed, which the pilot chooses from where it steers."""


class Drift(Visits):
    """The agent sees pairs of floats, in a drawn order and all within -1 and 1.

    They are its position, the current that carries it, and each disc's offset and velocity.
    """

    family = "drift"
    horizon = 150

    def _choose(self, draw: np.random.RandomState) -> None:
        self.steered = bool(self.instance % 2)
        # Reversed where it is steered, so that no size is tied to one goal.
        self.n_discs = DISCS[:: -1 if self.steered else 1][self.instance // 2 % len(DISCS)]
        self.moves = STRIDE * draw.permutation(MOVES)
        """Each action's move. Where it is steered, that of each of the action's two numbers."""
        if self.steered:
            self.moves = STRIDE * draw.permutation(np.diag(draw.choice((-1, 1), 2)))
        n_bodies = self.n_discs + 1
        pairs = [(body, part) for body in draw.permutation(n_bodies).tolist() for part in (0, 1)]
        if self.n_discs == min(DISCS):
            pairs = [(body, part) for body, part in pairs if not part or body == self.n_discs]
        self.pairs = pairs
        """Each pair's body, by role and with the agent last, and 0 for place or 1 for velocity."""

    def make_env(self) -> "DriftEnv":
        return DriftEnv(self)

    def touched(self, observation: Floats) -> int:
        places = [self.pairs.index((disc, 0)) for disc in range(self.n_discs)]
        return within(observation.reshape(-1, 2)[places].astype(float), 0.0, 0.0, RADIUS)

    def draw_episode(
        self, rng: np.random.Generator | np.random.RandomState
    ) -> tuple[Floats, Floats]:
        """Each body's first (x, y, vx, vy), with the agent last, and the jitter of each move."""
        bodies = rng.random((self.n_discs + 1, 4))
        bodies[:, 2:] = SPEED * (2 * bodies[:, 2:] - 1)
        bodies[-1, 2:] /= 2
        while within(bodies, bodies[-1, 0], bodies[-1, 1], RADIUS + STRIDE / 2):
            bodies[-1, :2] = rng.random(2)
        return bodies, JITTER * (2 * rng.random((self.horizon, 2)) - 1)

    def _fly_pilot(self, draw: np.random.RandomState) -> Ints:
        moves = STRIDE * np.array(PILOT_STEERING if self.steered else MOVES)
        rules = moves, np.array(self.goal.order), self.goal.transitions
        episodes = (self.draw_episode(draw) for _ in range(PILOT_EPISODES))
        return np.array([fly(bodies, jitters, *rules) for bodies, jitters in episodes])


class DriftEnv(VisitsEnv):
    def __init__(self, task: Drift) -> None:
        super().__init__(task)
        self._task, self._moves = task, task.moves.tolist()
        self.observation_space = gym.spaces.Box(-1, 1, (2 * len(task.pairs),), np.float32)
        if task.steered:
            self.action_space = gym.spaces.Box(-1, 1, (2,), np.float32)
        else:
            self.action_space = gym.spaces.Discrete(len(MOVES))
        self._picks = np.array(
            [4 * body + 2 * part + x for body, part in task.pairs for x in (0, 1)]
        )

    def _lay_out(self) -> None:
        self._bodies, self._jitters = self._task.draw_episode(self.np_random)
        self._x, self._y, *self._current = self._bodies[-1].tolist()
        self._look()

    def _move(self, action: Any) -> int:
        move_x, move_y = self._steer(action) if self._task.steered else self._moves[action]
        jitter_x, jitter_y = self._jitters[self._time - 1].tolist()
        self._x = min(max(self._x + self._current[0] + move_x + jitter_x, 0.0), 1.0)
        self._y = min(max(self._y + self._current[1] + move_y + jitter_y, 0.0), 1.0)
        return self._look()

    def _steer(self, action: Floats) -> tuple[float, float]:
        """Numbers beyond the space's bounds are clipped, as a Gaussian policy needs."""
        numbers = np.asarray(action, float)
        if numbers.shape != (2,) or np.isnan(numbers).any():
            raise gym.error.InvalidAction(f"{action} is not in {self.action_space}")
        first, second = (min(max(number, -1.0), 1.0) for number in numbers.tolist())
        (first_x, first_y), (second_x, second_y) = self._moves
        return first * first_x + second * second_x, first * first_y + second * second_y

    def _look(self) -> int:
        """Work out what the agent sees now, and return the roles that it touches."""
        self._view, touched = view(self._bodies, self._time, self._x, self._y)
        return touched

    def _observe(self) -> Floats:
        return self._view.take(self._picks)
