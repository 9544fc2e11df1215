"""A given memory: whether each of the last few observations has been seen in this episode."""

from dataclasses import dataclass
from typing import Annotated, Any

from annotated_types import Ge
from gymnasium import spaces

from autrl_bench import Event, Factor, MemoryKind, UserError, Vocabulary


@dataclass(frozen=True)
class Checklist(Factor):
    """Its state, which agents see as it is, has a 0 or 1 for each place."""

    places: tuple[int, ...]

    @property
    def space(self) -> spaces.Space[Any]:
        return spaces.MultiDiscrete([2] * len(self.places))

    def start(self, event: Event) -> tuple[int, ...]:
        return self.step((0,) * len(self.places), event)

    def step(self, state: tuple[int, ...], event: Event) -> tuple[int, ...]:
        here = event.observation.value
        return tuple(seen | int(here == p) for seen, p in zip(state, self.places, strict=True))

    def describe(self) -> str:
        return f"which of the observations {', '.join(map(str, self.places))} it has seen"


@dataclass(kw_only=True)
class MyMemory(MemoryKind):
    last: Annotated[int, Ge(1)]

    def given(self, vocabulary: Vocabulary) -> Factor:
        space = vocabulary.observation_space
        if not isinstance(space, spaces.Discrete):
            raise UserError(f"my_memory needs Discrete observations, not {space}")
        numbers = range(space.start, space.start + space.n)
        return Checklist(tuple(numbers[-self.last :]))
