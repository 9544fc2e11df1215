"""What tabular agents share: a Q-table by [observation, automaton state, action], and its use."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from autrl_bench import (
    Exploration,
    ExploringAgent,
    Floats,
    Ints,
    Planner,
    UserError,
    World,
    as_key,
    is_discrete,
    vector_key,
)


class TabularAgent(ExploringAgent):
    """Observations are numbered as in the experience. Those beyond ``_q`` get action 0."""

    _q: Floats

    def _set_up(self, world: World, name: str, in_view: bool = False) -> None:
        if (vector := world.memory.vector) and not is_discrete(vector.space):
            raise UserError(
                f"the {vector.name} shows real numbers, which the table of rl={name} cannot take;"
                " use rl=dqn or rl=ppo"
            )
        if not is_discrete(world.observation_space):
            raise UserError(
                f"rl={name} needs discrete observations; for continuous ones use rl=dqn"
            )
        self._world, self._env, self._running = world, world.make_env(in_view), False
        self._rows: dict[Hashable, int] = {}
        self._q = np.zeros((0, world.memory.n_states, world.n_actions))

    def act(self, observations: Sequence[Any], states: Ints, hidden: Any) -> tuple[Ints, Any]:
        for named in self._world.experience.observations[len(self._rows) :]:
            self._rows[self._key(named.value)] = len(self._rows)
        q = self._policy
        rows = np.array([self._rows.get(self._key(o), len(q)) for o in observations], int)
        known = rows < len(q)
        actions = np.zeros(len(rows), int)
        actions[known] = q[rows[known], np.asarray(states)[known]].argmax(axis=1)
        return actions, None

    def save(self) -> dict[str, NDArray[Any]]:
        seen = self._world.experience.points()[: len(self._policy)]
        return {"observations": seen, "q": self._policy[: len(seen)]}

    def load(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self._rows = {vector_key(vector): row for row, vector in enumerate(arrays["observations"])}
        self._q = arrays["q"]

    @property
    def _policy(self) -> Floats:
        """The table that is played outside training, and stored."""
        return self._q

    def _key(self, observation: Any) -> Hashable:
        """Equal for the observations that share a row."""
        return as_key(observation)


class EpsilonAgent(TabularAgent):
    """It is ε-greedy as its paper has it, unless the run names an exploration."""

    epsilon: float
    _named: Exploration | None = None

    def explore_by(self, exploration: Exploration | None) -> None:
        self._named = exploration

    def _set_up(self, world: World, name: str, in_view: bool = False) -> None:
        super()._set_up(world, name, in_view)
        if self._named:
            self._named.setup(world, self._env, Planner(world))

    def automaton_changed(self) -> None:
        if self._named:
            self._named.automaton_changed()

    def _take(self, table: Floats) -> tuple[int, int, float, bool]:
        """One step, with ties drawn. Returns its state, action, reward and termination."""
        env, rng = self._env, self._world.rng
        if not self._running:
            env.reset()
        state, choices = env.state, list(range(self._world.n_actions))
        if self._named and (chosen := self._named.choose()) is not None:
            choices = [chosen]
        elif env.position < len(table) and (self._named or rng.random() >= self.epsilon):
            values = table[env.position, state].tolist()
            best = max(values)
            choices = [action for action in choices if values[action] == best]
        action = choices[int(rng.random() * len(choices))]
        _, reward, terminated, truncated, _ = env.step(action)
        self._running = not (terminated or truncated)
        return state, action, reward, terminated
