"""The family ``recall``: a stream of fields, with questions about what it showed earlier."""

from dataclasses import dataclass
from typing import Any, Literal

import gymnasium as gym
import numpy as np

from autrl_bench import Floats, Ints, Task

from .episodes import EpisodeEnv
from .seeding import Instance, generator
from .structures import NOT_ASKED, STRUCTURES


@dataclass(kw_only=True)
class Recall(Task):
    """Actions are answers, and change nothing. The right ones of an episode pay 1 between them."""

    instance: Instance
    version: Literal[1]

    follows_gamma = True

    def __post_init__(self) -> None:
        draw = generator("recall", self.version, self.instance)
        self.horizon = 2 * draw.randint(12, 21)
        self.answers = _function(draw) if self.instance // 2 % 2 else [*range(draw.randint(4, 7))]
        """The action that is right for each value that can be recalled."""
        kind = STRUCTURES[self.instance % len(STRUCTURES)]
        self.structure = kind(draw, len(self.answers), self.horizon)
        noise = {f"noise{number}": draw.randint(2, 5) for number in range(draw.randint(1, 4))}
        sizes = self.structure.sizes | noise
        self.sizes = {role: sizes[role] for role in draw.permutation(list(sizes)).tolist()}
        """The fields' roles and sizes, in the order of the observation."""
        self.shown_mark = draw.randint(sizes.get("mark", 1))
        """What the field ``mark`` shows on a marked step."""
        self._question_chances = self.structure.question_chances()
        self.n_questions = round(self._question_chances.sum())

    def make_env(self) -> "RecallEnv":
        return RecallEnv(self)

    def optimal_return(self) -> float:
        return float(self._worths.sum())

    def floor_return(self) -> float:
        """That of the best guess: one answer throughout."""
        by_value = self._worths @ self.structure.value_chances()
        return float(np.bincount(self.answers, by_value).max())

    @property
    def _worths(self) -> Floats:
        """What a right answer at each step adds to the expected return."""
        return self.gamma ** np.arange(self.horizon) * self._question_chances / self.n_questions


def _function(draw: np.random.RandomState) -> list[int]:
    """Six values to three actions, two to each; or a permutation that moves every value."""
    if draw.randint(2):
        return (draw.permutation(6) % 3).tolist()
    cycle = draw.permutation(draw.randint(4, 7))
    return np.roll(cycle, 1)[cycle.argsort()].tolist()


class RecallEnv(EpisodeEnv):
    def __init__(self, task: Recall) -> None:
        super().__init__(task.horizon)
        self._task, self._sizes = task, np.array(list(task.sizes.values()))
        self.observation_space = gym.spaces.MultiDiscrete(self._sizes)
        self.action_space = gym.spaces.Discrete(max(task.answers) + 1)

    def _begin(self) -> None:
        task, rng = self._task, self.np_random
        self._stream = rng.integers(self._sizes, size=(task.horizon + 1, len(self._sizes)))
        fields = dict(zip(task.sizes, self._stream.T, strict=True))
        task.structure.arrange(fields, rng)
        self._recalled, self._right = task.structure.recalled(fields), 0
        if "mark" in fields:
            fields["mark"][:] = (fields["mark"] + task.shown_mark) % task.sizes["mark"]

    def _act(self, action: int) -> tuple[float, bool, dict[str, Any]]:
        task, value = self._task, self._recalled[self._time - 1]
        right = value != NOT_ASKED and task.answers[value] == int(action)
        self._right += right
        return right / task.n_questions, False, {"is_success": self._right == task.n_questions}

    def _observe(self) -> Ints:
        return self._stream[self._time].copy()
