"""Tabular Q-learning on (observation, automaton state)."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge, Gt, Le
from numpy.typing import NDArray

from autrl_bench import Floats, Model, Planner, World, as_key, vector_key

from .tabular import TabularAgent

ROUND_SHARE = 0.02
"""Rounds grow with the experience, so that replaying all of it after each stays linear."""


@dataclass(kw_only=True)
class QLearning(TabularAgent):
    replay: bool
    counterfactual: bool
    learning_rate: Annotated[float, Gt(0), Le(1)]
    initial_value: float
    episodes_per_round: Annotated[int, Ge(1)] | None

    _planned: Model | None = field(default=None, init=False, repr=False)

    @property
    def variant(self) -> str:
        one_step = "one-step updates" if self.exploration.directed else "model-free"
        learning = "planning on a learned model" if self.replay else one_step
        return f"{learning}, {self.exploration.variant}"

    @property
    def plays_cautiously(self) -> bool:
        return self.replay and self.exploration.directed

    def setup(self, world: World) -> None:
        self._set_up(world, "q_learning", in_view=True)
        self._raw, self._round_start = world, 0
        self._enter(world.view)

    def _enter(self, world: World) -> None:
        """Tables and exploration go by the numbers of one view's observations."""
        self._world = world
        self._planner = Planner(world, self.counterfactual)
        self.exploration.setup(world, self._env, self._planner)
        self._rows = {}
        self._forget()

    def train(self) -> None:
        world = self._world
        self._round_start = world.steps
        if self.episodes_per_round is None:
            end = world.steps + max(5, int(ROUND_SHARE * world.steps))
            self._step()
            while world.steps < end and not world.refit_due():
                self._step()
        else:
            end = len(world.experience.returns) + self.episodes_per_round
            while len(world.experience.returns) < end:
                self._step()
        self._plan()

    def automaton_changed(self) -> None:
        if self._raw.view is not self._world:
            self._enter(self._raw.view)
        self._forget()
        self._plan()
        if not self.replay:
            self._relearn_round()
        self.exploration.automaton_changed()

    def load(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        if self._raw.view is not self._world:
            self._enter(self._raw.view)
        keys = map(vector_key, arrays["observations"])
        if self._world is not self._raw:
            keys = map(self._key, self._raw.memory.vocabulary.from_vectors(arrays["observations"]))
        self._rows, self._q = {key: row for row, key in enumerate(keys)}, arrays["q"]
        self._planned = None

    def _key(self, observation: Any) -> Hashable:
        if self._world is self._raw:
            return as_key(observation)
        return self._raw.features.projected(
            self._raw.memory.vocabulary.observation(observation)
        ).name

    def _step(self) -> None:
        env, rng = self._env, self._world.rng
        if not self._running:
            env.reset()
        here, state = env.position, env.state
        action = self.exploration.choose()
        if action is None:
            values = self._values(here, state)
            best = np.flatnonzero(values == values.max())
            action = int(best[0] if len(best) == 1 else best[rng.integers(len(best))])
        _, reward, terminated, truncated, _ = env.step(action)
        self._running = not (terminated or truncated)
        if not self.replay:
            self._update(here, state, action, reward, terminated, env.position, env.state)

    def _values(self, observation: int, state: int) -> Floats:
        while observation >= len(self._q):
            self._q = np.concatenate([self._q, self._blank(len(self._q) + 1)])
        return self._q[observation, state]

    def _update(
        self, here: int, state: int, action: int, reward: float, ended: bool, there: int, then: int
    ) -> None:
        target = reward if ended else reward + self._world.gamma * self._values(there, then).max()
        values = self._values(here, state)
        values[action] += self.learning_rate * (target - values[action])

    def _relearn_round(self) -> None:
        """The poster learns from the round's own traces, crossed with the new automaton."""
        replay = self._planner.model().replay
        traces = replay.traces
        for step in range(self._round_start, len(traces.move)):
            move, state = traces.move[step], replay.step_state[step]
            outcome = traces.reward[step], traces.terminated[step], traces.target[move]
            self._update(
                traces.source[move],
                state,
                traces.action[move],
                *outcome,
                replay.next_state[move, state],
            )

    def _blank(self, rows: int) -> Floats:
        world = self._world
        return np.full((rows, world.memory.n_states, world.n_actions), self.initial_value)

    def _forget(self) -> None:
        self._q, self._planned = self._blank(0), None

    @property
    def _policy(self) -> Floats:
        return self._planned.cautious if self._planned else self._q

    def _plan(self) -> None:
        if not self.replay:
            return
        model = self._planner.model()
        if self.exploration.directed:
            self._q, self._planned = model.q, model
        else:
            # Nothing but their initial value then draws the agent to untried actions.
            untried = np.where(model.tried, -np.inf, self.initial_value)
            self._q = model.solve(model.replay.reward, untried)
