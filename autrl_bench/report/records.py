"""A study in numbers: the lines of ``results.csv`` and ``runs.csv``."""

from collections.abc import Iterator
from typing import Any

from autrl_bench.report.names import varied
from autrl_bench.report.rows import RANDOM, Row
from autrl_bench.report.rules import RULE_KEYS
from autrl_bench.report.runs import LOST
from autrl_bench.report.stats import Estimate
from autrl_bench.report.study import Study
from autrl_bench.runs.schema import HeldOut

_BOUNDED = ("steps", "speed_up", "chance_faster", "chance_higher", "best_memoryless_score")
_ESTIMATES = (*_BOUNDED, "final", "success_rate", "states", "learner_seconds", "cpu_seconds")
_RUN_FIELDS = (
    *("steps_to_solve", "final_score", "final_return", "final_undiscounted_return"),
    *("success_rate", "env_steps", "stopped_early", "automaton_states", "automaton_edges"),
    *("automaton_counters", "learner_seconds", "train_cpu_seconds", "failure", *RANDOM),
)


def row_records(study: Study) -> list[dict[str, Any]]:
    """The rows in numbers, with a column for each setting that varied."""
    settings = varied([row.task_settings | row.method_settings for row in study.rows])
    keys = [k for k in dict.fromkeys(k for each in settings for k in each) if k != "task"]
    held_out = list(dict.fromkeys(name for row in study.rows for name in row.held_out))
    return [
        {
            "task": row.task,
            "method": row.method,
            "variant": row.variant,
            "privileges": ", ".join(row.privileges),
            "baseline": row.fastest_baseline and row.fastest_baseline.method,
            "score_baseline": row.highest_baseline and row.highest_baseline.method,
            **{key: row.task_settings.get(key) for key in RULE_KEYS},
            "budget": row.budget,
            "seeds": len(row.runs),
            **{status: row.count(status) for status in ("finished", "refused", *LOST)},
            "solved": row.solved if row.solvable else None,
            "ever_solved": row.ever_solved if row.solvable else None,
            "went_on": len(row.stayed),
            "stayed_solved": sum(row.stayed) if row.stayed else None,
            "stopped_early": row.stopped_early,
            "continued": row.continued,
            "with_counter": row.counters,
            "final_is": row.finals and row.finals.measure,
            **dict(_numbers(row)),
            "learner_seconds_by_clock": row.timed_by_clock,
            **dict(item for name in held_out for item in _held_out(row, name)),
            **{key: (row.task_settings | row.method_settings).get(key) for key in keys},
        }
        for row in study.rows
    ]


def _numbers(row: Row) -> Iterator[tuple[str, float | None]]:
    for name in _ESTIMATES:
        yield from fields(name, getattr(row, name), name in _BOUNDED).items()
    for measure in ("undiscounted return", "discounted return"):
        yield from fields(measure.replace(" ", "_"), row.estimate(measure)).items()
    yield from ((name, row.random.get(name)) for name in RANDOM)


def _held_out(row: Row, name: str) -> Iterator[tuple[str, Any]]:
    sample = row.held_out.get(name)
    yield from fields(f"held_out.{name}", sample.estimate if sample else None).items()
    yield f"held_out.{name}_is", sample and sample.measure
    yield f"held_out.{name}_runs", len(sample.values) if sample else 0


def fields(name: str, estimate: Estimate | None, bounded: bool = False) -> dict[str, float | None]:
    """A value that is only bounded stays empty, so that no script takes the bound for it."""
    found = {name: estimate.low if estimate and estimate.low == estimate.high else None}
    if bounded:
        found[f"{name}_at_least"] = estimate.low if estimate else None
        found[f"{name}_at_most"] = estimate.high if estimate else None
    low, high = (estimate and estimate.interval) or (None, None)
    return found | {f"{name}_ci_low": low, f"{name}_ci_high": high}


def run_records(study: Study) -> list[dict[str, Any]]:
    held_out = dict.fromkeys(
        name for row in study.rows for run in row.runs for name in run.held_out
    )
    return [
        {
            "task": row.task,
            "method": row.method,
            "seed": run.config and run.config.seed,
            "instance": run.draw if run.family else None,
            "status": run.status,
            "budget": row.budget,
            **{name: run.result and getattr(run.result, name) for name in _RUN_FIELDS},
            "lasting_steps_to_solve": lasting,
            "continued_at": run.result and " ".join(map(str, run.result.continued_at)),
            **{
                f"held_out.{name}.{field}": getattr(run.held_out.get(name), field, None)
                for name in held_out
                for field in HeldOut.model_fields
            },
            "folder": str(run.folder),
        }
        for row in study.rows
        for run, lasting in zip(row.runs, row.lasting, strict=True)
    ]
