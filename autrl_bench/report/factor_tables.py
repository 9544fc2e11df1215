"""Tables by factor and of main effects: in words, and in numbers for their CSV files."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from autrl_bench.report import cells
from autrl_bench.report.columns import COLUMNS, solved_count
from autrl_bench.report.factors import AREA, RETURN, Block, Factors
from autrl_bench.report.records import fields
from autrl_bench.report.rules import AREA_MEANS
from autrl_bench.report.study import Study, mark_notes
from autrl_bench.report.tables import Table, general_notes, setup_notes, variants

EFFECT = (
    "A main effect is the mean of a level's cells less the mean of all cells. Runs are paired by"
    " seed, and tasks weigh the same."
)


def factor_tables(study: Study) -> list[Table]:
    if not (factors := study.factors):
        return []
    down, across = ([factors.marked(f, level) for level in factors.levels(f)] for f in (0, 1))
    several_budgets = len({row.budget for row in study.rows}) > 1

    def table(
        title: str, name: str, header: list[str], lines: list[list[str]], notes: list[str]
    ) -> Table:
        texts = [text for line in lines for text in line[2:]]
        notes = [*notes, *setup_notes(study), *general_notes(study, texts)]
        notes += mark_notes(down + across)
        return Table(
            title,
            ["Factor" if name == "effects" else "Task", *header],
            lines,
            notes,
            name,
            variants(study),
        )

    def by_factor(text: Callable[[Block, int, int], str]) -> list[list[str]]:
        return [
            [
                task + f", budget {block.all_rows[0].budget:,}" * several_budgets,
                level,
                *(text(block, first, second) for second in range(len(across))),
            ]
            for task, block in factors.blocks.items()
            for first, level in enumerate(down)
        ]

    words = {key: "agent" if key == "rl" else key for key in factors.keys}
    header, by = [words[factors.keys[0]], *across], " and ".join(words.values())
    notes = [f"Means by {by}.", *measure_notes(factors)]
    found = [table(f"Means by {by}", "factors", header, by_factor(_mean), notes)]
    if any(row.steps for row in study.rows):
        notes = [f"Steps to solve by {by}, and the runs solved.", *COLUMNS["steps"].notes(study)]
        found.append(table(f"Steps by {by}", "factors_steps", header, by_factor(_steps), notes))
    if factors.effects:
        effects = defaultdict(list)
        for each in factors.effects:
            effects[words[each.factor], each.level].append(cells.difference(each.estimate))
        tasks = list(dict.fromkeys(each.task for each in factors.effects))
        lines = [[*key, *texts] for key, texts in effects.items()]
        notes = [EFFECT, *measure_notes(factors)]
        found.append(table("Main effects", "effects", ["Level", *tasks], lines, notes))
    return found


def measure_notes(factors: Factors) -> list[str]:
    areas = [block for block in factors.blocks.values() if block.measure == AREA]
    rows = [row for block in areas for row in block.all_rows]
    others = [task for task, block in factors.blocks.items() if block.measure == RETURN]
    where = f"On {' and '.join(others)} it" if areas else "A run's measure"
    notes = {
        f"A run's measure is {AREA_MEANS}.": bool(areas),
        f"{where} is the final {RETURN}.": bool(others),
        "A run that stopped on being solved keeps its last score to the budget, though that need"
        " not have lasted.": any(row.stopped_early for row in rows),
        "A refused run scores 0.": any(row.count("refused") for row in rows),
    }
    return [note for note, applies in notes.items() if applies]


def _mean(block: Block, first: int, second: int) -> str:
    show = cells.chance if block.measure == AREA else cells.amount
    return show(block.cell(first, second))


def _steps(block: Block, first: int, second: int) -> str:
    row = block.rows[first][second]
    if row.results and not row.solvable:
        return cells.NOTHING
    return f"{cells.steps(row.steps)} ({solved_count(row)})"


def factor_records(factors: Factors) -> list[dict[str, Any]]:
    """As the tables: a line for each level of one factor, and columns for those of the other."""
    return [
        {
            "task": task,
            "measure": measure,
            factors.keys[0]: level,
            **{
                key: value
                for second, (name, row) in enumerate(zip(factors.levels(1), line, strict=True))
                for key, value in fields(
                    name, block.cell(first, second) if measure == block.measure else row.steps, True
                ).items()
            },
        }
        for task, block in factors.blocks.items()
        for measure in (block.measure, "steps to solve")
        for first, (level, line) in enumerate(zip(factors.levels(0), block.rows, strict=True))
    ]


def effect_records(factors: Factors) -> list[dict[str, Any]]:
    return [
        {"task": task, "measure": measure, "factor": factor, "level": level}
        | fields("effect", estimate, bounded=True)
        for task, measure, factor, level, estimate in factors.effects
    ]
