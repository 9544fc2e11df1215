"""What the suite's environments share, where a task is too large to tabulate."""

from abc import abstractmethod
from typing import Any

import gymnasium as gym
from numpy.typing import NDArray

Step = tuple[NDArray[Any], float, bool, bool, dict[str, Any]]


class EpisodeEnv(gym.Env[NDArray[Any], Any]):
    """It counts an episode's steps, truncates it at the horizon, and refuses steps after it."""

    def __init__(self, horizon: int) -> None:
        self._horizon, self._time, self._under_way = horizon, 0, False

    @abstractmethod
    def _begin(self) -> None:
        """Draw an episode from ``np_random``."""

    @abstractmethod
    def _act(self, action: Any) -> tuple[float, bool, dict[str, Any]]:
        """The reward, whether the episode terminates, and the info. The time has moved on."""

    @abstractmethod
    def _observe(self) -> NDArray[Any]:
        """A new array."""

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[NDArray[Any], dict[str, Any]]:
        super().reset(seed=seed)
        self._time, self._under_way = 0, True
        self._begin()
        return self._observe(), {}

    def step(self, action: Any) -> Step:
        if not self._under_way:
            raise gym.error.ResetNeeded("no episode is under way: call reset")
        space = self.action_space
        if isinstance(space, gym.spaces.Discrete) and not 0 <= action < space.n:
            raise gym.error.InvalidAction(f"{action} is not in {space}")
        self._time += 1
        reward, terminated, info = self._act(action)
        truncated = not terminated and self._time == self._horizon
        self._under_way = not (terminated or truncated)
        return self._observe(), reward, terminated, truncated, info
