"""Studies that cross two factors, such as learners and agents: their cells and main effects."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from math import prod
from typing import NamedTuple

import numpy as np

from autrl_bench.report import stats
from autrl_bench.report.names import Settings, assignments, chosen, printable, spelled
from autrl_bench.report.rows import Row
from autrl_bench.report.rules import AREA_FROM
from autrl_bench.report.runs import Run
from autrl_bench.report.stats import Estimate
from autrl_bench.utils.arrays import Floats

AREA, RETURN = "area", "undiscounted return"
_PLUGINS = ("learner", "rl")


class Effect(NamedTuple):
    task: str
    measure: str
    factor: str
    level: str
    estimate: Estimate


@dataclass(frozen=True)
class Block:
    """One task's rows, by the level of the first factor and then by that of the second."""

    rows: list[list[Row]]

    @cached_property
    def all_rows(self) -> list[Row]:
        return [row for line in self.rows for row in line]

    @cached_property
    def measure(self) -> str:
        rows = [row for row in self.all_rows if row.results]
        return AREA if all(row.scored and row.budget > AREA_FROM for row in rows) else RETURN

    @cached_property
    def limits(self) -> Floats | None:
        """By limit, level, level and draw. Cells are paired, so only draws that all have count."""
        draws = sorted(set.intersection(*({run.draw for run in r.runs} for r in self.all_rows)))
        cells = [[[self._mean(row, d) for d in draws] for row in line] for line in self.rows]
        return np.moveaxis(np.array(cells), -1, 0) if draws and np.isfinite(cells).all() else None

    def _mean(self, row: Row, draw: int) -> Floats:
        return np.asarray(np.mean([self._limits(r) for r in row.runs if r.draw == draw], axis=0))

    def _limits(self, run: Run) -> tuple[float, float]:
        if self.measure == AREA:
            return stats.share_limits(run.area)
        value = run.result.final_undiscounted_return if run.result else None
        return (-np.inf, np.inf) if value is None else (value, value)

    def cell(self, first: int, second: int) -> Estimate | None:
        return None if self.limits is None else stats.mean(self.limits[:, first, second])

    def contrasts(self, factor: int) -> Floats:
        """By limit, level and draw: the level's mean less that of all cells."""
        assert self.limits is not None
        means = self.limits.mean(axis=2 - factor)
        # A level is at its least where the others are at their most.
        others = means[::-1].sum(axis=1, keepdims=True) - means[::-1]
        return np.asarray(means - (means + others) / means.shape[1])


@dataclass(frozen=True)
class Factors:
    keys: tuple[str, str]
    cells: dict[str, tuple[str, str]]
    """Each method's two levels."""
    tasks: dict[str, list[Row]]

    @classmethod
    def of(cls, rows: Sequence[Row]) -> "Factors | None":
        """If the methods are all pairs of two settings, and ran on each task with one budget."""
        methods, tasks = {row.method: row.method_settings for row in rows}, defaultdict(list)
        for row in rows:
            tasks[row.task].append(row)
        if any(len(g) < len(methods) or len({r.budget for r in g}) > 1 for g in tasks.values()):
            return None
        settings = list(methods.values())
        changes = chosen(settings)
        keys = [
            key
            for key in dict.fromkeys([*_PLUGINS, *(key for each in changes for key in each)])
            if any(key in each for each in changes)
            and key != "label"
            and not (key.startswith("code.") or key.endswith("._target_"))
        ]
        for pair in combinations(keys, 2):
            if parts := _crossed(settings, pair, keys):
                levels = [(_level(each, parts[0]), _level(each, parts[1])) for each in changes]
                return cls(pair, dict(zip(methods, levels, strict=True)), dict(tasks))
        return None

    def levels(self, factor: int) -> list[str]:
        return list(dict.fromkeys(pair[factor] for pair in self.cells.values()))

    def marked(self, factor: int, level: str) -> str:
        """With a dagger, if all of the level's runs have privileges."""
        rows = [r for g in self.tasks.values() for r in g if self.cells[r.method][factor] == level]
        return level + "†" * (min((bool(r.privileges) for r in rows if r.results), default=False))

    @cached_property
    def blocks(self) -> dict[str, Block]:
        def block(rows: list[Row]) -> Block:
            at = {self.cells[row.method]: row for row in rows}
            return Block([[at[a, b] for b in self.levels(1)] for a in self.levels(0)])

        return {task: block(rows) for task, rows in self.tasks.items()}

    @cached_property
    def effects(self) -> list[Effect]:
        """On each task, and across all if they are scored by one rule."""
        groups = {task: [block] for task, block in self.blocks.items() if block.limits is not None}
        blocks = list(self.blocks.values())
        rules = {row.rule for block in blocks for row in block.all_rows if row.rule}
        if len(groups) == len(blocks) > 1 == len(rules) and {b.measure for b in blocks} == {AREA}:
            groups[f"all {len(blocks)} tasks"] = blocks
        return [effect for task, group in groups.items() for effect in self._effects(task, group)]

    def _effects(self, task: str, blocks: list[Block]) -> Iterator[Effect]:
        for factor, key in enumerate(self.keys):
            contrasts = [block.contrasts(factor) for block in blocks]
            for number, level in enumerate(self.levels(factor)):
                estimate = stats.mean(*(each[:, number] for each in contrasts))
                yield Effect(task, blocks[0].measure, key, self.marked(factor, level), estimate)


def _crossed(
    methods: Sequence[Settings], pair: tuple[str, str], keys: Sequence[str]
) -> list[list[str]] | None:
    """The keys that go with each of the pair, if it is crossed and nothing else varies."""

    def combinations_of(*names: str) -> int:
        return len({tuple(spelled(each.get(name)) for name in names) for each in methods})

    sizes = [combinations_of(key) for key in pair]
    if min(sizes) < 2 or not combinations_of(*pair) == prod(sizes) == len(methods):
        return None
    parts = [
        [key for key in keys if combinations_of(factor, key) == size]
        for factor, size in zip(pair, sizes, strict=True)
    ]
    return parts if {*parts[0], *parts[1]} == {*keys} else None


def _level(changes: Settings, keys: Sequence[str]) -> str:
    plugins = [spelled(changes[key]) for key in keys if key in _PLUGINS and key in changes]
    options = {key: changes[key] for key in keys if key not in _PLUGINS and key in changes}
    return printable(", ".join([*plugins, *assignments(options)])) or f"no {keys[0]}"
