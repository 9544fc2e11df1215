"""ε-greedy exploration."""

from dataclasses import dataclass
from typing import Annotated

from annotated_types import Ge, Le

from autrl_bench import Exploration, Planner, ProductEnv, World


@dataclass(kw_only=True)
class EpsilonGreedy(Exploration):
    epsilon: Annotated[float, Ge(0), Le(1)]
    decay_steps: Annotated[int, Ge(1)] | None

    @property
    def variant(self) -> str:
        return "ε-greedy"

    def setup(self, world: World, env: ProductEnv, planner: Planner) -> None:
        self._world = world

    def choose(self) -> int | None:
        world = self._world
        decaying = 1 - world.steps / self.decay_steps if self.decay_steps else 0
        if world.rng.random() < max(self.epsilon, decaying):
            return int(world.rng.integers(world.n_actions))
        return None
