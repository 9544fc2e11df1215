"""Deterministic worlds whose places look alike."""

from collections.abc import Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from numpy.random import RandomState

from autrl_bench import Automaton, FiniteTask, Outcome

from ..grid_map import FLOOR, MOVES, Cell, GridMap
from ..labels import DONE, Labels, reward_automaton
from ..map_task import MapTask
from .drawn import first_fair
from .mazes import HORIZON, Maze, grid_task
from .seeding import Instance, generator

KINDS = ("walls", "bumps", "corridor")


class State(NamedTuple):
    cell: Cell
    view: str


class UnmarkedMaze(MapTask):
    """The agent sees the walls around it, or else only whether it bumped. The goal shows too."""

    horizon, action_names = HORIZON, tuple(MOVES)

    def __init__(self, grid: GridMap, sees_walls: bool) -> None:
        self._map, self._sees_walls = grid, sees_walls
        (self._start,), (self._goal,) = grid.cells("S"), grid.cells("G")

    @cached_property
    def observation_names(self) -> list[str]:
        return sorted({state.view for state in self.dynamics.states})

    def starts(self) -> dict[State, float]:
        return {self._on(self._start, bumped=False): 1.0}

    def outcomes(self, state: State, action: int) -> Iterator[Outcome]:
        cell = self._map.move(state.cell, self.action_names[action])
        won = cell == self._goal
        yield Outcome(1.0, self._on(cell, bumped=cell == state.cell), float(won), won, won)

    def observe(self, state: State) -> int:
        return self.observation_names.index(state.view)

    def labelling(self) -> Labels:
        return Labels(lambda _, action, __: self.action_names[action])

    def true_automaton(self) -> Automaton:
        """The maze itself, which follows the agent's cell from its moves."""

        def step(cell: Cell, direction: str) -> tuple[Cell | str, float]:
            after = self._map.move(cell, direction)
            return (DONE, 1.0) if after == self._goal else (after, 0.0)

        return reward_automaton(self.action_names, self._start, step)

    def _on(self, cell: Cell, bumped: bool) -> State:
        if cell == self._goal:
            return State(cell, "goal")
        if self._sees_walls:
            return State(cell, "&".join(way for way in MOVES if self._map.move(cell, way) != cell))
        return State(cell, "bumped" if bumped else "moved")


def alike(instance: Instance, version: Literal[1]) -> FiniteTask:
    random, kind = generator("alike", version, instance), KINDS[instance % 3]
    if kind == "corridor":
        return first_fair(random, lambda: _draw_corridor(random))
    distance = random.randint(7, 15)
    return first_fair(random, lambda: _draw_maze(random, distance, sees_walls=kind == "walls"))


def _draw_maze(random: RandomState, distance: int, sees_walls: bool) -> FiniteTask | None:
    maze = Maze(random, (4, 5))
    start, goal = maze.cells[:2]
    if len(maze.routes(start)[goal]) != distance:
        return None
    return UnmarkedMaze(maze.map(maze.placing("SG")), sees_walls)


def _draw_corridor(random: RandomState) -> FiniteTask:
    gaps = {"K": (0, 3), "S": (1, 5), "D": (1, 5), "G": (0, 3)}
    text = "".join(
        FLOOR * random.randint(least, most + 1) + letter for letter, (least, most) in gaps.items()
    )
    return grid_task(text, posts=["G"], doors={"D": "K"}, sees="letter", actions=["left", "right"])
