"""Episodes played outside training, side by side, so that an agent acts on all at once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from autrl_bench.core.agent import Policy
from autrl_bench.core.factors import State
from autrl_bench.core.memory import Memory

Move = tuple[str, State, int, str, bool, State]
"""A name and a state of the memory, the action, the next name, if it paid, and the next state."""


class Summary(NamedTuple):
    """A finished episode."""

    discounted_return: float
    undiscounted_return: float
    steps: int
    success: float
    """1 or 0 if the environment says, and else NaN."""
    final_payment: float
    """The reward of the step that terminated it, if positive. Otherwise 0."""
    other_payments: int
    """How many other rewards were positive."""


@dataclass
class Episode:
    """An episode under way in an environment that has just shown ``observation``.

    Without ``follow`` the memory stays in its first state, and only rewards are recorded.
    """

    env: gym.Env[Any, Any]
    memory: Memory
    observation: Any
    follow: bool = True
    rewards: list[float] = field(default_factory=list)
    predicted: list[float] = field(default_factory=list)
    moves: dict[Move, None] = field(default_factory=dict)
    """The distinct ones, in order."""
    over: bool = False
    terminated: bool = False
    success: bool | None = None

    def __post_init__(self) -> None:
        self._vector = self.memory.vector_memory()
        if self._vector:
            self.observation = self._vector.start(self.observation)
        self.seen = self.memory.vocabulary.observation(self.observation)
        self.state = self.memory.begin(self.seen)
        self.named = {self.seen.name: self.seen}

    def step(self, action: int) -> None:
        self.observation, reward, terminated, truncated, info = self.env.step(action)
        self.rewards.append(float(reward))
        if self._vector:
            self.observation = self._vector.step(action, self.observation, reward)
        if self.follow:
            vocabulary, source, state = self.memory.vocabulary, self.seen, self.state
            self.action = vocabulary.actions[action]
            self.seen = target = vocabulary.observation(self.observation)
            self.state, predicted = self.memory.follow(state, source, action, target, float(reward))
            self.predicted.append(predicted)
            self.moves[source.name, state, action, target.name, float(reward) > 0, self.state] = (
                None
            )
            self.named[target.name] = target
        if terminated or truncated:
            verdict = getattr(self.env, "succeeded", info.get("is_success"))
            self.success = None if verdict is None else bool(verdict)
            self.over, self.terminated = True, bool(terminated)

    def summary(self, gamma: float) -> Summary:
        paid = [(time, reward) for time, reward in enumerate(self.rewards) if reward]
        last = max(self.rewards[-1], 0.0) * self.terminated
        return Summary(
            discounted_return=sum(gamma**time * reward for time, reward in paid),
            undiscounted_return=sum(self.rewards),
            steps=len(self.rewards),
            success=np.nan if self.success is None else self.success,
            final_payment=last,
            other_payments=sum(reward > 0 for _, reward in paid) - (last > 0),
        )


def play(
    episodes: Sequence[Episode], policy: Policy, horizon: int, keep_places: bool = True
) -> None:
    """Play to the end. Recurrent policies need finished episodes to keep their places."""
    for _ in stepwise(episodes, policy, horizon, keep_places):
        pass


def stepwise(
    episodes: Sequence[Episode], policy: Policy, horizon: int, keep_places: bool = True
) -> Iterator[None]:
    """As ``play``, with a pause after each step."""
    hidden = None
    for _ in range(horizon):
        states = np.array([episode.state.shown for episode in episodes])
        actions, hidden = policy([episode.observation for episode in episodes], states, hidden)
        running = []
        for episode, action in zip(episodes, np.asarray(actions).tolist(), strict=True):
            if not episode.over:
                episode.step(action)
                running += [] if episode.over else [episode]
        yield
        if not running:
            return
        if not keep_places:
            episodes, hidden = running, None
