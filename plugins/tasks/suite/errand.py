"""Visits in order, in a maze that may have a harmful cell and slips."""

from typing import Literal

from numpy.random import RandomState

from autrl_bench import FiniteTask

from ..grid_map import Cell
from ..labels import in_order
from .drawn import first_fair
from .mazes import Maze, grid_task, pick
from .seeding import Instance, generator

HORIZON = 150
SLIPS = (0.0, 0.1)
HARMS = (None, "kills", None, "undoes")


def errand(instance: Instance, version: Literal[1]) -> FiniteTask:
    random = generator("errand", version, instance)
    slip, harm = SLIPS[instance % 2], HARMS[instance // 2 % 4]
    # Drawn once, or small mazes and short errands would be kept more often than the others.
    side, n_visits = pick(random, (5, 6, 7)), pick(random, (3, 4, 5))
    return first_fair(
        random, lambda: _draw(random, side, n_visits, slip, harm), memory_is_needed=slip > 0
    )


def _draw(
    random: RandomState, side: int, n_visits: int, slip: float, harm: str | None
) -> FiniteTask | None:
    maze, visits = Maze(random, [side], loops=0.5), ["A"]
    while len(visits) < n_visits:
        visits.append(pick(random, [post for post in "ABC" if post != visits[-1]]))
    letters, edges = maze.placing(["S", *sorted(set(visits))]), in_order(visits)
    cells = {letter: cell for cell, letter in letters.items()}
    if slip and not _turns_back(maze, [cells[post] for post in visits]):
        return None
    if harm:
        harmful = maze.cells[-1]
        if len(maze.routes(maze.cells[0], avoiding=harmful)) < len(maze.cells) - 1:
            return None
        letters[harmful] = "X"
    if harm == "undoes":
        edges += [(progress, "X", 0) for progress in range(1, n_visits)]
    fatal = "X" if harm == "kills" else ""
    return grid_task(maze.text(letters), horizon=HORIZON, edges=edges, fatal=fatal, slip=slip)


def _turns_back(maze: Maze, visits: list[Cell]) -> bool:
    """Whether a visit is to a dead end, and a later one lies beyond the cell that leads there.

    A policy without memory has one action for that cell, so it waits for a slip to get in or
    out, and loses about half of the return. With slips, a search of such policies can take minutes.
    """
    return any(
        len(maze.neighbours[cell]) == 1 and set(visits[index:]) - {cell, *maze.neighbours[cell]}
        for index, cell in enumerate(visits)
    )
