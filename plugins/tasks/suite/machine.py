"""A random reward machine that never ends, over four posts in a maze."""

from typing import Literal

import numpy as np
from numpy.random import RandomState

from autrl_bench import Automaton, FiniteTask

from .drawn import first_fair
from .mazes import Maze, grid_task, pick
from .seeding import Instance, generator

POSTS = "ABCD"
AMOUNTS = (-0.5, 0.0, 0.0, 0.25, 0.5, 1.0)


def machine(instance: Instance, version: Literal[1]) -> FiniteTask:
    random = generator("machine", version, instance)
    return first_fair(random, lambda: _draw(random, n_states=3 + instance % 3))


def _draw(random: RandomState, n_states: int) -> FiniteTask | None:
    states = range(n_states)
    ring = [(state, (state + 1) % n_states) for state in states]
    chords = [tuple(random.permutation(n_states)[:2].tolist()) for _ in range(n_states - 1)]
    edges: list[tuple[int, str, int, float]] = []
    for source, target in ring + chords:
        # No post may take two edges in a row, or standing on it would work the machine.
        taken = {post for old, post, new, _ in edges if old in (source, target) or new == source}
        free = [post for post in POSTS if post not in taken]
        if not free:
            return None
        edges.append((source, pick(random, free), target, pick(random, AMOUNTS)))
    if len({amount for *_, amount in edges if amount > 0}) < 2:
        return None
    maze = Maze(random, (4, 5), loops=0.5)
    letters = maze.placing(["S", *sorted({post for _, post, _, _ in edges})])
    task = grid_task(maze.text(letters), edges=edges)
    automaton = task.true_automaton()
    return task if automaton and _is_minimal(automaton) else None


def _is_minimal(automaton: Automaton) -> bool:
    """Moore's refinement: whether the rewards tell every two states apart."""
    classes = np.zeros(automaton.n_states, int)
    for _ in range(automaton.n_states):
        rows = np.hstack([automaton.payments, classes[automaton.transitions]])
        classes = np.unique(rows, axis=0, return_inverse=True)[1]
    return bool(classes.max() + 1 == automaton.n_states)
