"""When fields are dropped as noise, and when one comes back for the sake of the memory.

A cue is drawn by chance and predicts nothing about the next step, just as noise does. So while
anything is left to chance, a candidate memory is fitted that may read all fields.
"""

import numpy as np

from autrl_bench.core.code_length import MOVE_NATS
from autrl_bench.core.factors import Factors
from autrl_bench.core.features import Features
from autrl_bench.core.rows import Rows
from autrl_bench.core.world import World
from autrl_bench.inference.columns import Columns, nats_by_context
from autrl_bench.inference.noise import Fields
from autrl_bench.utils.arrays import Ints

CHECK_SPACING, CANDIDATE_SPACING = 1.2, 1.5
"""How much the experience grows between looks for noise, and between fits of the candidate."""


class Dropping:
    def __init__(self, world: World) -> None:
        self.candidate = Factors()
        self._world, self._fields = world, Fields(world.experience)
        self._next_check = self._next_try = 0.0
        self._pending: Features | None = None

    def stale(self) -> bool:
        world = self._world
        if world.steps > self._next_check:
            self._next_check, needed = CHECK_SPACING * world.steps, world.features.needed
            noise = self._fields.noise(needed)
            self._pending = Features(noise, needed) if noise != world.features.dropped else None
        return self._pending is not None

    def update(self, factors: Factors) -> bool:
        """Change the world's view if that is due. The candidate starts from ``factors``."""
        if self._pending is None:
            return False
        self._world.project(self._pending)
        self._pending, self.candidate, self._next_try = None, factors, 0.0
        return True

    def try_due(self) -> bool:
        world = self._world
        due = bool(world.features.dropped) and world.steps >= self._next_try
        if due:
            self._next_try = CANDIDATE_SPACING * world.steps
        return due

    def candidate_wins(self, rows: Rows, columns: Columns, factors: Factors, states: Ints) -> bool:
        """If its code is the shorter, the dropped fields that it reads are due to come back.

        ``rows`` are those of the raw experience, and ``states`` those of ``factors``.
        """
        old, candidate_states = self._world.features, self.candidate.run(rows)[1]
        gain = _nats(columns, factors, states) - _nats(columns, self.candidate, candidate_states)
        read = old.dropped & self._fields_read(rows) if gain > MOVE_NATS else None
        if read:
            self._pending = Features(old.dropped - read, old.needed | read)
        return bool(read)

    def _fields_read(self, rows: Rows) -> set[str]:
        """Those that have one value wherever some letter of the candidate comes."""
        named, target, read = self._world.experience.observations, rows.traces.target, set[str]()
        seen = np.concatenate([np.arange(rows.n_starts), target, target])
        for letter in set(_letters(self.candidate)):
            if fields := [set(named[o].fields) for o in np.unique(seen[rows.holding(letter)])]:
                read.update(name for name, _ in set.intersection(*fields))
        return read


def _letters(factors: Factors) -> list[str]:
    return [letter for each in factors.all for letter in each.letters]


def _nats(columns: Columns, factors: Factors, states: Ints) -> float:
    """Of the factors, and of each column by their states or pooled."""
    column, before = np.unique(columns.column, return_inverse=True)[1], states[columns.step]
    codes = (nats_by_context(column, known, columns.outcome) for known in (before, 0 * before))
    return float(np.minimum(*codes).sum()) + MOVE_NATS * len(_letters(factors))
