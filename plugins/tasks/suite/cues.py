"""A sign at a dead end names the one exit that pays."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from numpy.random import RandomState

from autrl_bench import Automaton, FiniteTask, Outcome

from ..grid_map import MOVES, Cell, GridMap
from ..labels import NO_EVENT, Labels, reward_automaton
from ..map_task import ViewedMapTask
from .drawn import first_fair
from .mazes import HORIZON, Maze
from .seeding import Instance, generator

SIGN, EXITS = "?", "ABCD"


class State(NamedTuple):
    cell: Cell
    paying: str


class Cues(ViewedMapTask):
    """A wrong exit costs so much that a guess is worth 0."""

    horizon, action_names = HORIZON, tuple(MOVES)

    def __init__(self, grid: GridMap, exits: str) -> None:
        self._map, self._exits = grid, exits
        self._signs = {f"sign-{letter}": letter for letter in exits}

    def starts(self) -> dict[State, float]:
        return {State(self._map.cells("S")[0], letter): 1.0 for letter in self._exits}

    def outcomes(self, state: State, action: int) -> Iterator[Outcome]:
        cell = self._map.move(state.cell, self.action_names[action])
        letter = self._map.letters[cell]
        reward = self._reward(letter, state.paying)
        yield Outcome(1.0, State(cell, state.paying), reward, letter in self._exits, reward > 0)

    def details(self, state: State) -> tuple[str]:
        return (f"sign-{state.paying}" if self._map.letters[state.cell] == SIGN else "",)

    def labelling(self) -> Labels:
        exits = {cell: self._map.letters[cell] for cell in self._map.cells(self._exits)}
        events = [sign or exits.get(cell, NO_EVENT) for cell, (sign,) in self.views]
        return Labels(lambda _, __, following: events[following])

    def true_automaton(self) -> Automaton:
        def step(named: str | None, event: str) -> tuple[str | None, float]:
            return self._signs.get(event, named), self._reward(event, named) if named else 0.0

        return reward_automaton([NO_EVENT, *self._signs, *self._exits], None, step)

    def _reward(self, letter: str, paying: str) -> float:
        if letter not in self._exits:
            return 0.0
        return 1.0 if letter == paying else -1 / (len(self._exits) - 1)


def cues(instance: Instance, version: Literal[1]) -> FiniteTask:
    random = generator("cues", version, instance)
    return first_fair(random, lambda: _draw(random, EXITS[: 2 + instance % 3]))


def _draw(random: RandomState, exits: str) -> FiniteTask | None:
    maze = Maze(random, (4, 5))
    start, *others = maze.cells
    dead_ends = [cell for cell in others if len(maze.neighbours[cell]) == 1]
    if len(dead_ends) <= len(exits):
        return None
    return Cues(maze.map({start: "S", **dict(zip(dead_ends, SIGN + exits, strict=False))}), exits)
