"""Four posts in a partial order, and then the exit."""

from itertools import combinations, pairwise
from typing import Literal

from numpy.random import RandomState

from autrl_bench import FiniteTask

from ..labels import DONE
from .drawn import first_fair
from .mazes import Maze, grid_task
from .seeding import Instance, generator

POSTS = "ABCD"


def chores(instance: Instance, version: Literal[1]) -> FiniteTask:
    random = generator("chores", version, instance)
    return first_fair(random, lambda: _draw(random))


def _draw(random: RandomState) -> FiniteTask | None:
    order = {pair for pair in combinations(POSTS, 2) if random.rand() < 0.4}
    if not order or order.issuperset(pairwise(POSTS)):
        return None
    # A state spells the posts that are done.
    states, edges = [""], []
    for done in states:
        for post in POSTS:
            if post not in done and all(first in done for first, then in order if then == post):
                after = "".join(sorted(done + post))
                edges.append((done, post, after))
                if after not in states:
                    states.append(after)
    maze = Maze(random, [5], loops=0.5)
    return grid_task(maze.text(maze.placing(f"S{POSTS}E")), edges=[*edges, (POSTS, "E", DONE)])
