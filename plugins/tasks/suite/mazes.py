"""Random mazes with walls between their cells, and the grid task on one."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any, TypeVar

from numpy.random import RandomState

from ..grid import GridTask
from ..grid_map import FLOOR, MOVES, Cell, GridMap

HORIZON = 100

T = TypeVar("T")


def pick(random: RandomState, items: Sequence[T]) -> T:
    return items[random.randint(len(items))]


def shuffled(random: RandomState, items: Sequence[T]) -> list[T]:
    return [items[index] for index in random.permutation(len(items))]


class Maze:
    """Kruskal's random spanning tree. Each wall that it leaves is then opened with ``loops``."""

    def __init__(self, random: RandomState, sides: Sequence[int], loops: float = 0.0) -> None:
        self._rows, self._columns = pick(random, sides), pick(random, sides)
        cells = list(product(range(self._rows), range(self._columns)))
        self.neighbours: dict[Cell, list[Cell]] = {cell: [] for cell in cells}
        pairs = [(c, n) for c in cells for n in [(c[0], c[1] + 1), (c[0] + 1, c[1])] if n in cells]
        for first, second in shuffled(random, pairs):
            if second not in self.routes(first) or random.rand() < loops:
                self.neighbours[first].append(second)
                self.neighbours[second].append(first)
        self.cells = shuffled(random, cells)
        """In a drawn order, so that the first few are a sample."""

    def routes(self, start: Cell, avoiding: Cell | None = None) -> dict[Cell, list[Cell]]:
        """For each cell that can be reached, the cells that a shortest way to it enters."""
        routes: dict[Cell, list[Cell]] = {start: []}
        queue = [start]
        for cell in queue:
            for other in self.neighbours[cell]:
                if other not in routes and other != avoiding:
                    routes[other] = [*routes[cell], other]
                    queue.append(other)
        return routes

    def placing(self, letters: Sequence[str]) -> dict[Cell, str]:
        """Each letter on a cell of its own."""
        return dict(zip(self.cells, letters, strict=False))

    def text(self, letters: Mapping[Cell, str]) -> str:
        lines = ["+-" * self._columns + "+"]
        for row in range(self._rows):
            middle, below = "|", "+"
            for column in range(self._columns):
                ways = self.neighbours[row, column]
                middle += letters.get((row, column), FLOOR)
                middle += " " if (row, column + 1) in ways else "|"
                below += " +" if (row + 1, column) in ways else "-+"
            lines += middle, below
        return "\n".join(lines)

    def map(self, letters: Mapping[Cell, str]) -> GridMap:
        return GridMap(self.text(letters))


def grid_task(text: str, **options: Any) -> GridTask:
    """Every option is fixed here, since a version must outlast changes to ``grid.yaml``."""
    plain: dict[str, Any] = {
        "horizon": HORIZON,
        "start": "S",
        "posts": [],
        "edges": [],
        "legend": None,
        "fatal": "",
        "cell_rewards": None,
        "step_cost": 0.0,
        "slip": 0.0,
        "unpaid": 0.0,
        "actions": list(MOVES),
        "coordinates": "row_column",
    }
    return GridTask(map=text, **plain | options)
