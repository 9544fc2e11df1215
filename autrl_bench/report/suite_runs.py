"""A line for each run on the suite: ``suite_runs.csv``, and the published tables that copy it."""

import csv
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, PositiveInt, ValidationError

from autrl_bench.report.names import assignments, flatten, printable, spelled
from autrl_bench.report.rows import Row
from autrl_bench.report.rules import RULE_KEYS
from autrl_bench.report.runs import Run, Status
from autrl_bench.report.shipped import standard
from autrl_bench.runs.folder import identity
from autrl_bench.runs.schema import Stored
from autrl_bench.utils.errors import UserError

PUBLISHED = Path(__file__).parent / "published"
_DRAWN_BY = ("task.instance", "task.version", "task._target_")


class SuiteRun(Stored):
    format: Annotated[int, Field(ge=1, le=1)] = 1
    method: str
    family: str
    version: int
    instance: int
    seed: int | None = None
    status: Status | Literal["nonstandard"]
    """``nonstandard``: not run as the suite asks, and so without a suite score."""
    suite_score: Annotated[float, Field(ge=0, le=1)] | None = None
    lasting_steps_to_solve: PositiveInt | None = None
    final_score: float | None = None
    cpu_seconds: float = 0
    continued: bool = False
    privileged: bool = False
    package_version: str = ""
    code: str = ""
    """A digest of the fingerprints of the core and the plugins."""
    reason: str = ""
    """Why it was refused, or is not standard."""


def suite_runs(rows: Sequence[Row]) -> list[SuiteRun]:
    return [
        _line(row, run, lasting)
        for row in rows
        for run, lasting in zip(row.runs, row.lasting, strict=True)
        if run.family
    ]


def _line(row: Row, run: Run, lasting: int | None) -> SuiteRun:
    assert run.config and run.family
    line = SuiteRun(
        method=row.method,
        family=run.family,
        version=run.config.task["version"],
        instance=run.draw,
        seed=run.config.seed,
        status=run.status,
        reason=printable(run.refusal),
    )
    if result := run.result:
        line.lasting_steps_to_solve, line.final_score = lasting, result.final_score
        line.cpu_seconds = round(result.train_cpu_seconds, 2)
        line.continued, line.privileged = bool(result.continued_at), bool(row.privileges)
        line.package_version = result.versions.get("autrl_bench", "")
        line.code = identity(result.code)
    if departures := ", ".join(_departures(run)):
        line.status, line.reason = "nonstandard", printable(departures)
    elif run.area is not None:
        line.suite_score = round(run.area, 6)
    elif result:
        line.status = "damaged"
    return line


def _departures(run: Run) -> Iterator[str]:
    """How the run differs from what the suite asks."""
    assert run.config and run.family
    asked = flatten(standard(run.family))
    yield from assignments(
        {
            key: value
            for key, value in flatten(run.config.model_dump()).items()
            if (key in ("budget", *RULE_KEYS) or key.startswith("task.")) and key not in _DRAWN_BY
            if spelled(value) != spelled(asked.get(key))
        }
    )
    if run.result and run.result.stopped_early:
        yield "stopped early"


def published_runs() -> list[SuiteRun]:
    """Each method's name says that it is published, and by which version of the package."""
    runs = [run for path in sorted(PUBLISHED.glob("*.csv")) for run in _read(path)]
    versions = defaultdict(set)
    for run in runs:
        versions[run.method, run.version].add(run.package_version)
    for run in runs:
        words = ["published", *sorted(versions[run.method, run.version] - {""})]
        run.method = f"{run.method} ({' '.join(words)})"
    return runs


def _read(path: Path) -> list[SuiteRun]:
    with path.open(encoding="utf-8", newline="") as file:
        lines = [{key: text for key, text in line.items() if text} for line in csv.DictReader(file)]
    try:
        return [SuiteRun.model_validate(line) for line in lines]
    except ValidationError as error:
        first = error.errors()[0]
        raise UserError(f"{path} is damaged: {first['loc'][0]}: {first['msg']}") from None
