"""Directed exploration, with and without the experiments for large maps."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

from annotated_types import Ge, Le

from autrl_bench import Behaviour, Exploration, Explorer, Planner, ProductEnv, World

from .experiments.explorer import Experimenter


@dataclass(kw_only=True)
class Directed(Exploration):
    detour_share: Annotated[float, Ge(0), Le(1)]
    shortcuts: bool
    without: list[Behaviour]

    directed = True
    explorer_class: ClassVar[type[Explorer]] = Explorer

    @property
    def variant(self) -> str:
        return "directed exploration without experiments"

    def setup(self, world: World, env: ProductEnv, planner: Planner) -> None:
        self._explorer = self.explorer_class(
            world,
            env,
            planner,
            share=self.detour_share,
            shortcuts=self.shortcuts,
            without=self.without,
        )

    def choose(self) -> int | None:
        return self._explorer.choose()

    def automaton_changed(self) -> None:
        self._explorer.automaton_changed()


@dataclass(kw_only=True)
class WithExperiments(Directed):
    explorer_class = Experimenter

    @property
    def variant(self) -> str:
        return "directed exploration"
