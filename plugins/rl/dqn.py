"""DQN (Mnih et al., 2015): Stable-Baselines3's networks and update, on relabelled experience."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import ceil
from typing import Annotated, Any

import numpy as np
import stable_baselines3
import torch
from annotated_types import Ge, Le
from numpy.typing import NDArray

from autrl_bench import ExploringAgent, Floats, Ints, Planner, UserError, World

from .deep import Count, DeepAgent
from .relabelled import RelabelledBuffer

SHORTEST_ROUND, ROUND_SHARE = 20, 0.05
"""Rounds grow with the experience, so that relabelling all of it after each stays linear."""
_BUFFER = ("observations", "next_observations", "actions", "rewards", "dones", "timeouts")


@dataclass(kw_only=True)
class DQN(DeepAgent, ExploringAgent):
    replay: bool
    counterfactual: bool
    buffer_size: Annotated[int, Ge(1), Le(10**7)]
    updates_per_round: Count
    updates_per_step: Annotated[float, Ge(0), Le(1000)]
    target_interval: Count

    def _traits(self) -> list[str]:
        kind = "counterfactual" if self.counterfactual else "relabelled"
        return [
            f"{kind} replay" if self.replay else "plain buffer",
            self.exploration.variant,
            *super()._traits(),
        ]

    def setup(self, world: World) -> None:
        if self.frames and self.replay:
            raise UserError("rl.frames needs rl.replay=false: replayed moves have no past")
        super().setup(world)
        self._relabelled = RelabelledBuffer(world, self._inputs, self.counterfactual, self._device)
        self._updates = 0
        (env,) = self._batch.envs
        self.exploration.setup(world, env, Planner(world, self.counterfactual))

    def save_training(self) -> dict[str, NDArray[Any]]:
        arrays = super().save_training() | {"dqn:updates": np.array(self._updates)}
        if not self.replay:
            buffer = self._model.replay_buffer
            oldest_first = np.arange(buffer.pos - buffer.size(), buffer.pos)
            arrays |= {f"dqn:{name}": getattr(buffer, name)[oldest_first] for name in _BUFFER}
        return arrays

    def load_training(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        super().load_training(arrays)
        self._updates = int(arrays["dqn:updates"])
        if not self.replay:
            buffer, size = self._model.replay_buffer, len(arrays["dqn:actions"])
            for name in _BUFFER:
                getattr(buffer, name)[:size] = arrays[f"dqn:{name}"]
            buffer.pos, buffer.full = size % buffer.buffer_size, size == buffer.buffer_size

    def _new_model(self, **shared: Any) -> Any:
        size = 1 if self.replay else min(self.buffer_size, self._world.budget)
        return stable_baselines3.DQN("MlpPolicy", buffer_size=size, **shared)

    def _round(self) -> None:
        world, batch, model = self._world, self._batch, self._model
        start, seen = world.steps, batch.observe() if batch.running else batch.reset()
        length = max(SHORTEST_ROUND, ceil(ROUND_SHARE * start))
        for _ in range(min(length, world.budget - start)):
            actions = np.array([self._choose(seen)])
            following, rewards, over, infos = batch.step(actions)
            assert isinstance(following, np.ndarray)
            if not self.replay:
                last = infos[0].get("terminal_observation", following)
                model.replay_buffer.add(seen, last, actions, rewards, over, infos)
            seen = following
        self._update(
            max(self.updates_per_round, int(self.updates_per_step * (world.steps - start)))
        )

    def _choose(self, seen: Floats) -> int:
        action = self.exploration.choose()
        return int(self._greedy(seen)[0][0]) if action is None else action

    def _greedy(self, inputs: Floats, lstm: Any = None) -> tuple[Ints, Any]:
        # The library's predict spends most of its time on checks.
        with torch.no_grad():
            values = self._model.q_net.q_net(torch.as_tensor(inputs, device=self._device))
        return values.cpu().numpy().argmax(axis=1), None

    def _update(self, count: int) -> None:
        """The library ties its target network to environment steps; here it follows updates."""
        model, world = self._model, self._world
        if not (world.experience.steps["reward"].any() or world.memory.published().payments.any()):
            count = 1  # There is nothing to learn yet.
        if self.replay:
            self._relabelled.refill(self._batch.potential)
            model.replay_buffer = self._relabelled
        while count:
            some = min(count, self.target_interval - self._updates % self.target_interval)
            model.train(some, self.batch_size)
            count, self._updates = count - some, self._updates + some
            if self._updates % self.target_interval == 0:
                model.q_net_target.load_state_dict(model.q_net.state_dict())

    def _drop_stale(self) -> None:
        self.exploration.automaton_changed()
        if not self.replay:
            self._model.replay_buffer.reset()
        elif self._world.steps:
            self._update(self.updates_per_round)
