"""The columns that the main table can have, each with the notes that explain it."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from autrl_bench.report import cells
from autrl_bench.report.cells import BASELINE, NOTHING, UNKNOWN, UNTESTED
from autrl_bench.report.rows import Row
from autrl_bench.report.rules import solved_means
from autrl_bench.report.runs import LOST
from autrl_bench.report.stats import FEWEST_SEEDS, Estimate
from autrl_bench.report.study import Study
from autrl_bench.utils.errors import UserError, did_you_mean

STOPPED = "* Runs stopped on being solved: this is their value then, which need not last."
CONTINUED = (
    "Some runs were continued from a checkpoint, and may differ from unbroken runs of their seeds."
)
_IQM = "Scores, returns and rates are interquartile means."


@dataclass(frozen=True)
class Column:
    cells: Callable[[Row], dict[str, str]]
    """A row's text under each header."""
    notes: Callable[[Study], list[str]] = lambda _: []


def _tally(text: str, row: Row) -> str:
    counts = {kind: row.count(kind) for kind in ("refused", *LOST)}
    return cells.tally(text, counts | {"continued": row.continued})


def solved_count(row: Row) -> str:
    return _tally(f"{row.solved}/{len(row.runs)}", row)


def _solved(row: Row) -> dict[str, str]:
    if row.results and not row.solvable:
        return {"Runs": _tally(str(len(row.results)), row)}
    return {"Solved": solved_count(row)}


def _rule_notes(study: Study) -> list[str]:
    rules = [row.rule for row in study.rows if row.solvable and row.rule]
    return [solved_means(rules)] if rules else []


def _step_notes(study: Study) -> list[str]:
    notes = [*_rule_notes(study), "Steps are medians."]
    if any(row.solvable and len(row.runs) == FEWEST_SEEDS for row in study.rows):
        notes.append("For five seeds their interval is the range, which covers 94%.")
    if any(row.solvable and row.solved < len(row.results) for row in study.rows):
        notes.append(
            "An unsolved run counts as beyond the last step from which a solve could have held"
            " within its budget. That can leave only a bound."
        )
    return notes


def _speed_up(row: Row) -> dict[str, str]:
    base = row.fastest_baseline is row and row.solvable
    return {"Speed-up": BASELINE if base else cells.ratio(row.speed_up)}


def _final(row: Row, estimate: Estimate | None) -> str:
    if estimate is None:
        return UNKNOWN if row.results else NOTHING
    return cells.amount(estimate) + "*" * bool(row.stopped_early)


def _held_out(row: Row) -> dict[str, str]:
    return {
        f"Held-out {'score' if sample.measure == 'score' else 'return'}: {name}": (
            _final(row, sample.estimate)
            + f" ({len(sample.values)}/{len(row.results)} runs)"
            * (len(sample.values) < len(row.results))
        )
        for name, sample in row.held_out.items()
    }


def _stayed(row: Row) -> dict[str, str]:
    untried = UNTESTED if row.ever_solved else NOTHING
    return {"Stayed solved": f"{sum(row.stayed)}/{len(row.stayed)}" if row.stayed else untried}


def counters(row: Row) -> str:
    """What follows a number of states."""
    runs = Counter(name for result in row.results for name in set(result.other_factors))
    every = len(row.results)
    return "".join(
        f" + {name}" + f" in {count}/{every}" * (count < every)
        for name, count in [("counter", row.counters), *sorted(runs.items())]
        if count
    )


def learner_seconds(row: Row) -> str:
    return cells.seconds(row.learner_seconds) + " (clock)" * row.timed_by_clock


def _time_notes(study: Study) -> list[str]:
    note = "Learner s: the median CPU seconds in the learner"
    if any(row.timed_by_clock for row in study.rows):
        note += ", or where marked the seconds by the clock, which include any wait for a core"
    return [f"{note}."]


def _discount_notes(study: Study) -> list[str]:
    gammas = sorted({row.rule.gamma for row in study.rows if row.rule})
    return [_IQM, f"The discount is {' or '.join(f'{gamma:g}' for gamma in gammas)}."]


COLUMNS = {
    "budget": Column(lambda row: {"Budget": f"{row.budget:,}"}),
    "solved": Column(_solved, _rule_notes),
    "steps": Column(lambda row: {"Steps to solve": cells.steps(row.steps)}, _step_notes),
    "speed_up": Column(
        _speed_up,
        lambda study: [
            *_step_notes(study),
            f"Speed-up: the steps of {study.baseline_words} over the row's.",
        ],
    ),
    "score": Column(
        lambda row: {"Final score": _final(row, row.final) if row.scored else NOTHING},
        lambda _: [_IQM],
    ),
    "return": Column(
        lambda row: {"Return": _final(row, row.estimate("undiscounted return"))},
        lambda _: [_IQM, "Return is the final policy's, undiscounted."],
    ),
    "discounted_return": Column(
        lambda row: {"Discounted return": _final(row, row.estimate("discounted return"))},
        _discount_notes,
    ),
    "success_rate": Column(
        lambda row: {"Success rate": _final(row, row.success_rate)}, lambda _: [_IQM]
    ),
    "held_out": Column(
        _held_out,
        lambda _: [_IQM, "Held-out: the final policy on a task that it was not trained on."],
    ),
    "stayed": Column(
        _stayed,
        lambda _: ["Stayed solved: the runs with no lapse, of those that solved and went on."],
    ),
    "states": Column(
        lambda row: {"States": cells.count(row.states) + counters(row)},
        lambda study: [
            "States: the median size of the last memory."
            + " A counter has no bound, and is not in that size."
            * any(r.counters for r in study.rows)
            + " Factors after a + are no automata, and add to that size."
            * any(result.other_factors for r in study.rows for result in r.results)
        ],
    ),
    "learner_seconds": Column(lambda row: {"Learner s": learner_seconds(row)}, _time_notes),
    "variant": Column(lambda row: {"Variant": row.variant}),
}


def default_columns(study: Study, paper: bool = False) -> list[str]:
    """For a paper, few enough to fit the width of a page."""
    measures = {row.finals.measure for row in study.rows if row.finals}
    wanted = {
        "budget": False,
        "return": not paper or "undiscounted return" in measures,
        "discounted_return": "discounted return" in measures,
        "success_rate": "score" not in measures
        or any(row.rule and row.rule.solved_success is not None for row in study.rows),
        "stayed": not paper,
        "learner_seconds": not paper,
        "variant": False,
    }
    return [name for name in COLUMNS if wanted.get(name, True)]


def checked_columns(columns: str | Sequence[str]) -> list[str]:
    """From a list, or from names with commas or spaces between them."""
    names = columns.replace(",", " ").split() if isinstance(columns, str) else columns
    for name in names:
        if name not in COLUMNS:
            hint = did_you_mean(name, COLUMNS)
            raise UserError(f"there is no column '{name}'.{hint} Choose from: {', '.join(COLUMNS)}")
    return list(names)
