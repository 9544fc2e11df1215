"""Episodes of a policy in environments of their own, from numbered streams of chance events."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from autrl_bench.core.agent import Policy
from autrl_bench.core.finite_task import FiniteTask
from autrl_bench.core.memory import Memory
from autrl_bench.core.task import Task
from autrl_bench.evaluation.replays import Replays
from autrl_bench.evaluation.rollout import Episode, Summary, play
from autrl_bench.utils.arrays import Ints
from autrl_bench.utils.seeding import seeded_globals

FIRST_BATCH, LARGEST_BATCH = 16, 128
"""Episodes that are played side by side. Batches double from the first size to the largest."""
GOLDEN_RATIO = (1 + 5**0.5) / 2

Sample = NDArray[np.void]
"""A row for each episode, with the fields of ``Summary`` and, in a finite task, its ``start``."""
_ROW = np.dtype([(name, float) for name in Summary._fields] + [("start", int)])


class Sampler:
    """Within a stream, an episode's number fixes its chance events."""

    def __init__(self, task: Task, seed: int) -> None:
        self._task, self._seed = task, seed
        self._envs: list[gym.Env[Any, Any]] = []
        self._replays = Replays()
        self.stream = 0

    def switch_to(self, stream: int) -> None:
        if stream != self.stream:
            self.stream, self._replays = stream, Replays()

    def begin(self, policy: Policy, memory: Memory, *, recurrent: bool) -> None:
        """Take this policy from now on."""
        self._policy, self._memory, self._recurrent = policy, memory, recurrent
        self._repeats = memory.vocabulary.discrete and not recurrent
        self._first_seed = int(np.random.default_rng([self._seed, 2, self.stream]).integers(2**30))
        if self._repeats:
            self._replays.keep_repeated_by(policy, memory)
        else:
            self._replays = Replays()

    def batch(self, first: int) -> Sample:
        """The batch that follows this many episodes of the stream."""
        numbers = range(first, first + min(max(first, FIRST_BATCH), LARGEST_BATCH))
        starts, known = self._starts(np.array(numbers)).tolist(), self._replays.summaries
        played: dict[int, Summary] = {}
        if new := [number for number in numbers if number not in known]:
            played = self._play(new, [starts[number - first] for number in new])
        summaries = [played.get(number) or known[number] for number in numbers]
        return _as_sample(summaries, starts)

    def from_every_start(self) -> Sample:
        assert isinstance(self._task, FiniteTask)
        starts, self._repeats = range(len(self._task.dynamics.starts)), False
        return _as_sample(list(self._play(starts, starts).values()), starts)

    @property
    def reward_threshold(self) -> float | None:
        """The one that the environment is registered with."""
        spec = self._environments(1)[0].unwrapped.spec
        return None if spec is None else spec.reward_threshold

    def close(self) -> None:
        while self._envs:
            self._envs.pop().close()

    def _play(self, numbers: Sequence[int], starts: Sequence[int]) -> dict[int, Summary]:
        task, memory, episodes = self._task, self._memory, []
        follow, envs = self._repeats or memory.n_states > 1, self._environments(len(numbers))
        with seeded_globals(self._first_seed, numbers[0]) as drew_from_globals:
            for number, start, env in zip(numbers, starts, envs, strict=False):
                options = {"start": start} if isinstance(task, FiniteTask) else None
                observation, _ = env.reset(seed=self._first_seed + number, options=options)
                episodes.append(Episode(env, memory, observation, follow))
            play(episodes, self._policy, task.horizon, keep_places=self._recurrent)
            summaries = [episode.summary(task.gamma) for episode in episodes]
            # Episodes that share a generator depend on each other, so none can be kept alone.
            if self._repeats and not drew_from_globals():
                self._replays.add(numbers, episodes, summaries)
        return dict(zip(numbers, summaries, strict=True))

    def _environments(self, count: int) -> list[gym.Env[Any, Any]]:
        task = self._task
        make_env = task.make_env if isinstance(task, FiniteTask) else task.make_eval_env
        if count > len(self._envs):
            with seeded_globals(self._seed, len(self._envs)):
                self._envs += [make_env() for _ in range(len(self._envs), count)]
        return self._envs

    def _starts(self, numbers: Ints) -> Ints:
        """A finite task's start for each episode. Any run of them is spread evenly."""
        if not isinstance(self._task, FiniteTask):
            return np.zeros_like(numbers)
        thresholds = np.cumsum(self._task.dynamics.starts)[:-1]
        return np.searchsorted(thresholds, (self._first_seed + numbers) * GOLDEN_RATIO % 1, "right")


def _as_sample(summaries: Sequence[Summary], starts: Sequence[int]) -> Sample:
    return np.array([(*each, start) for each, start in zip(summaries, starts, strict=True)], _ROW)
