"""Our reimplementation of QRM (Toro Icarte et al., 2018), which in a table is also their CRM.

Each step updates every state of the reward machine once, by what the machine would pay there.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import numpy as np
from annotated_types import Ge, Gt, Le
from numba import b1, f8, i8
from numpy.typing import NDArray

from autrl_bench import Automaton, Bools, Floats, Ints, UserError, World, kernel

from .tabular import EpsilonAgent

ROUND_SHARE = 0.02


@dataclass(kw_only=True)
class Qrm(EpsilonAgent):
    updates: Literal["all", "possible", "real"]
    transfer: Literal["equivalent", "same"]
    epsilon: Annotated[float, Ge(0), Le(1)]
    learning_rate: Annotated[float, Gt(0), Le(1)]
    half_life: Annotated[float, Gt(0)] | None
    initial_value: float

    @property
    def variant(self) -> str:
        named = self._named and f"one-step updates, {self._named.variant}"
        return (named or "model-free, ε-greedy") + ", counterfactual" * (self.updates != "real")

    def setup(self, world: World) -> None:
        self._set_up(world, "qrm")
        self._counts: Floats = np.zeros(self._q.shape)
        """How often each value was updated."""
        self._read_memory()

    def train(self) -> None:
        world = self._world
        if self._memory is not world.memory:
            self._read_memory()
        end = world.steps + max(5, int(ROUND_SHARE * world.steps))
        self._step()
        while world.steps < end and not world.refit_due():
            self._step()

    def automaton_changed(self) -> None:
        super().automaton_changed()
        old, new, values, counts = self._memory, self._world.memory, self._q, self._counts
        self._q, self._counts = self._blank(len(values))
        if not (old.others or new.others) and old.alphabet is new.alphabet:
            twins = equivalent_states if self.transfer == "equivalent" else same_states
            for state, twin in twins(new.machine(), old.machine()).items():
                self._q[:, state], self._counts[:, state] = values[:, twin], counts[:, twin]
        self._read_memory()

    def save_training(self) -> dict[str, NDArray[Any]]:
        policy = self.save()
        return policy | {"counts": self._counts[: len(policy["q"])]}

    def load_training(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        self.load(arrays)
        self._counts = arrays["counts"]

    def _blank(self, rows: int) -> tuple[Floats, Floats]:
        shape = rows, self._world.memory.n_states, self._world.n_actions
        return np.full(shape, self.initial_value), np.zeros(shape)

    def _read_memory(self) -> None:
        world = self._world
        self._memory = world.memory
        self._moves: dict[tuple[int, int, int, bool], tuple[Ints, Floats, Bools, int]] = {}
        self._possible: dict[tuple[int, int], Bools] = {}
        """The states in which one letter has come after another."""
        self._letter, self._states = -1, []
        # Where a factor's number does not tell its state, only the real state is updated.
        with suppress(UserError):
            self._states = [*map(world.memory.factors.showing, range(world.memory.n_states))]
        if self.updates == "possible" and world.steps:
            traces, states = world.encoder.traces(), world.memory.relabel(world.encoders).step_state
            before = np.where(traces.previous < 0, -1, traces.symbol[traces.previous])
            seen = np.column_stack([before, traces.symbol, states])[before != traces.symbol]
            for first, second, state in np.unique(seen, axis=0).tolist():
                self._states_of(first, second)[state] = True
            self._letter = int(traces.symbol[self._env.path[-1]]) if self._env.path else -1

    def _step(self) -> None:
        world, env = self._world, self._env
        if not self._running:
            env.reset()
            self._running, self._letter = True, -1
        here = env.position
        state, action, reward, terminated = self._take(self._q)
        if len(world.experience.observations) > len(self._q):
            values, counts = self._blank(len(world.experience.observations))
            self._q, self._counts = np.vstack([self._q, values]), np.vstack([self._counts, counts])
        key = here, action, env.position, reward > 0
        if key not in self._moves:
            self._moves[key] = self._imagine(here, action, env.position, reward)
        following, predicted, ends, letter = self._moves[key]
        states = self._states_of(self._letter, letter)
        self._letter = letter
        states[state] |= self.updates == "possible"
        if not self._states:
            states = np.zeros_like(states)
        _update(
            self._q, self._counts, following, predicted, ends, states,
            here, state, action, env.position, env.state, reward, terminated,
            world.gamma, self.learning_rate, self.half_life or np.inf,
        )  # fmt: skip

    def _imagine(
        self, here: int, action: int, there: int, reward: float
    ) -> tuple[Ints, Floats, Bools, int]:
        """By state: where this move leads, what it pays and whether it ends; and its letter."""
        memory, named = self._memory, self._world.experience.observations
        following, predicted = np.arange(memory.n_states), np.zeros(memory.n_states)
        for state in self._states:
            after, paid = memory.follow(state, named[here], action, named[there], reward)
            following[state.shown], predicted[state.shown] = after.shown, paid
        ends = np.isin(following, np.flatnonzero(memory.machine().outputs == 1))
        ends |= memory.goal & (predicted > memory.step_rewards.ordinary)
        move = self._world.experience.steps["move"][-1]
        return following, predicted, ends, int(self._world.encoder.letters().moves[move, -1])

    def _states_of(self, first: int, second: int) -> Bools:
        """The states that a step updates besides the real one, given its letter and the last."""
        if (first, second) not in self._possible:
            every = self.updates == "all" or (self.updates == "possible" and first == second)
            self._possible[first, second] = np.full(self._memory.n_states, every)
        return self._possible[first, second]


def equivalent_states(new: Automaton, old: Automaton) -> dict[int, int]:
    """A state of ``old`` that pays every word alike, for each of ``new`` that has one."""
    letters = sorted({*new.alphabet, *old.alphabet})
    new, old = new.over(letters), old.over(letters)
    same = (new.payments[:, None] == old.payments).all(axis=2)
    while True:
        still = same & same[new.transitions[:, None], old.transitions].all(axis=2)
        if np.array_equal(still, same):
            return {int(state): int(twin) for state, twin in np.argwhere(same)}
        same = still


def same_states(new: Automaton, old: Automaton) -> dict[int, int]:
    """Every state if only the rewards have changed, and otherwise none."""
    same = np.array_equal(new.transitions, old.over(new.alphabet).transitions)
    return {state: state for state in range(new.n_states * same)}


@kernel(
    f8[:, :, ::1], f8[:, :, ::1], i8[::1], f8[::1], b1[::1], b1[::1],
    i8, i8, i8, i8, i8, f8, b1, f8, f8, f8,
)  # fmt: skip
def _update(
    q: Floats, counts: Floats, following: Ints, predicted: Floats, ends: Bools, states: Bools,
    here: int, real: int, action: int, there: int, then: int, reward: float, terminated: bool,
    gamma: float, learning_rate: float, half_life: float,
) -> None:  # fmt: skip
    """Q += rate * (r + gamma * max Q' - Q), with the real reward in the real state.

    No machine says where episodes end. A move is taken to end alike in all states that pay alike.
    """
    for state in range(len(states)):
        if predicted[state] == predicted[real]:
            ends[state] = terminated
        if state == real or states[state]:
            paid, target = (reward, then) if state == real else (predicted[state], following[state])
            onward = 0.0 if ends[state] else gamma * q[there, target].max()
            rate = learning_rate / (1 + counts[here, state, action] / half_life)
            q[here, state, action] += rate * (paid + onward - q[here, state, action])
            counts[here, state, action] += 1
