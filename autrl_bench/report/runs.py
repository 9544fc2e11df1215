"""Finding and reading run folders. What cannot be read is named, and never stops the report."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeVar

import yaml
from pydantic import ValidationError

from autrl_bench.automata.automaton import Automaton
from autrl_bench.report.rules import area_under
from autrl_bench.report.shipped import FAMILIES
from autrl_bench.runs.folder import CONFIG, MANIFEST, RESULT, UNFINISHED
from autrl_bench.runs.migration import upgraded_config, upgraded_result
from autrl_bench.runs.schema import Config, Curve, HeldOut, Result, Stored
from autrl_bench.utils.errors import UserError
from autrl_bench.utils.files import read_json

Status = Literal["finished", "refused", "failed", "damaged", "missing"]
LOST = ("failed", "damaged", "missing")
"""The statuses of a run whose outcome is unknown."""
Content = TypeVar("Content")


class _Job(Stored):
    config: dict[str, Any]


class _Manifest(Stored):
    runs: dict[str, _Job]


@dataclass
class Run:
    """One seed that was asked for. It has a result if and only if its status is ``finished``."""

    folder: Path
    status: Status = "missing"
    config: Config | None = None
    result: Result | None = None
    curve: Curve | None = None
    automaton: Automaton | None = None
    faults: list[str] = field(default_factory=list)
    refusal: str = ""
    """Why the method would not take the task."""

    @property
    def family(self) -> str | None:
        """If the task is of the suite."""
        task = self.config.task if self.config else {}
        group, _, name = str(task.get("_name_")).partition("/")
        drawn = type(task.get("instance")) is type(task.get("version")) is int
        return name if group == "suite" and name in FAMILIES and drawn else None

    @property
    def draw(self) -> int:
        """What makes it a sample of its task: the instance on the suite, and else the seed."""
        assert self.config
        return int(self.config.task["instance"] if self.family else self.config.seed)

    @property
    def area(self) -> float | None:
        """Under its score, and 0 for a task that was refused."""
        if self.status == "refused":
            return 0.0
        return area_under(self.curve, self.config.budget) if self.curve and self.config else None

    @property
    def held_out(self) -> dict[str, HeldOut]:
        return self.result.held_out if self.result else {}


def read_runs(roots: Sequence[Path]) -> tuple[list[Run], list[str]]:
    """The runs, in the order that their sweeps asked for them, and a line for each problem."""
    problems: list[str] = []
    folders: dict[Path, tuple[Path, dict[str, Any] | None]] = {}
    for root in roots:
        if not root.is_dir():
            raise UserError(f"{root} is not a folder")
        before = len(folders)
        for folder, planned in _search(root, problems):
            folders.setdefault(folder.resolve(), (folder, planned))
        if len(folders) == before and not any(f.is_relative_to(root.resolve()) for f in folders):
            problems.append(f"{root}: holds no runs")
    runs = [_read(folder, planned) for folder, planned in folders.values()]
    problems += [f"{run.folder}: {fault}" for run in runs for fault in run.faults]
    runs = [run for run in runs if run.config]
    if not runs:
        raise UserError("; ".join(["found no run to report on", *problems[:3]]))
    return runs, problems


def _search(root: Path, problems: list[str]) -> Iterator[tuple[Path, dict[str, Any] | None]]:
    """Each run's folder, with the config that a sweep planned for it."""

    def unreadable(error: OSError) -> None:
        problems.append(f"{error.filename}: {error.strerror}")

    seen = set()
    for name, children, files in os.walk(root, onerror=unreadable, followlinks=True):
        folder = Path(name)
        if (real := folder.resolve()) in seen:
            children.clear()
            continue
        seen.add(real)
        children[:] = sorted(c for c in children if c != "wandb" and not c.startswith("."))
        if MANIFEST in files:
            faults: list[str] = []
            manifest = _parsed(folder / MANIFEST, _Manifest.model_validate, faults)
            problems += [
                f"{folder}: {fault}; runs that never began are unknown" for fault in faults
            ]
            for job, planned in manifest.runs.items() if manifest else ():
                yield folder / job, planned.config
        if {RESULT, UNFINISHED, CONFIG} & set(files):
            yield folder, None


def _read(folder: Path, planned: dict[str, Any] | None) -> Run:
    run = Run(folder)
    if os.path.lexists(folder / RESULT):
        run.result = _parsed(folder / RESULT, _result, run.faults)
        run.status = "finished" if run.result else "damaged"
    elif os.path.lexists(folder / UNFINISHED):
        stop = _parsed(folder / UNFINISHED, dict, run.faults) or {}
        error = stop.get("error") or stop.get("status")
        if stop.get("status") == "refused":
            run.status, run.refusal = "refused", str(error)
        else:
            run.status = "missing" if stop.get("status") == "interrupted" else "failed"
            run.faults += [f"{run.status}: {error}"] if stop else []
    else:
        begun = os.path.lexists(folder / CONFIG)
        run.faults.append(f"missing: {'still running, or killed' if begun else 'not started'}")
    if run.result:
        run.config = run.result.config
        run.curve = _parsed(folder / "curve.json", Curve.model_validate, run.faults)
        run.automaton = _parsed(folder / "automaton.json", Automaton.from_dict, run.faults)
        return run
    try:
        settings = planned or yaml.safe_load((folder / CONFIG).read_bytes())
        if isinstance(settings, dict) and "budget" not in settings:
            run.faults = ["left out: not a training run"]
        else:
            run.config = Config.model_validate(upgraded_config(settings))
    except (OSError, TypeError, ValueError, yaml.YAMLError):
        run.faults.append(f"in no row, since {CONFIG} cannot be read either")
    return run


def _result(stored: dict[str, Any]) -> Result:
    return Result.model_validate(upgraded_result(stored))


def _parsed(path: Path, parse: Callable[[Any], Content], faults: list[str]) -> Content | None:
    try:
        return parse(read_json(path))
    except UserError as error:
        faults.append(str(error).replace(str(path), path.name))
    except ValidationError as error:
        first = error.errors()[0]
        where = "".join(f"{part}: " for part in first["loc"][:1])
        faults.append(f"{path.name} is damaged: {where}{first['msg']}")
    except (ValueError, LookupError, TypeError, OverflowError) as error:
        faults.append(f"{path.name} is damaged: {type(error).__name__}: {error}")
    return None
