"""What a sweep's folder was asked for, and which of its results still stand."""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from shutil import copyfile, rmtree
from typing import Any

from autrl_bench.runs.checkpoint import Record, read_checkpoint
from autrl_bench.runs.fingerprint import fingerprint
from autrl_bench.runs.folder import (
    CHECKPOINT,
    MANIFEST,
    RESULT,
    finished,
    job_identity,
    locked,
    refuse_other_jobs,
)
from autrl_bench.runs.staging import settle
from autrl_bench.sweep.jobs import Planned
from autrl_bench.utils.errors import UserError
from autrl_bench.utils.files import atomic, read_json, write_json


def enlist(root: Path, jobs: list[Planned]) -> None:
    """Add the jobs to those of earlier sweeps, so that a report can tell which are missing."""
    runs = _enlisted(root)
    runs |= {job.name: {"overrides": job.overrides, "config": job.config} for job in jobs}
    write_json(root / MANIFEST, {"runs": runs})


def _enlisted(root: Path) -> dict[str, Any]:
    if not (path := root / MANIFEST).exists():
        return {}
    try:
        runs = dict(read_json(path)["runs"])
        return {name: run | {"config": dict(run["config"])} for name, run in runs.items()}
    except (UserError, LookupError, TypeError, ValueError):
        raise UserError(
            f"{path} is damaged or no sweep's. Move it away, or give another hydra.sweep.dir."
        ) from None


def folder_names(root: Path) -> dict[str, str]:
    """By ``job_identity``. A name's digest lacks the settings that came after its release."""
    return {job_identity(run["config"]): name for name, run in _enlisted(root).items()}


def clear(folder: Path, config: dict[str, Any]) -> None:
    """Before a job is tried again. A result stays until the new one replaces it."""
    if folder.exists():
        with locked(folder):
            refuse_other_jobs(folder, config)
            settle(folder)
            if not (folder / RESULT).exists():
                # The new W&B run will hold the same rows.
                rmtree(folder / "wandb", ignore_errors=True)


def pass_checkpoints_on(root: Path, pending: list[Planned], asked: set[str]) -> None:
    """A job goes on from its twin with the largest budget below its own, of an earlier sweep.

    Twins in one sweep stay apart, or their results would hang on which ran first.
    """
    twins = defaultdict(list)
    for name, run in _enlisted(root).items():
        if name not in asked and (root / name / CHECKPOINT).exists():
            config = run["config"]
            twins[job_identity(config, budget=0)].append((float(config["budget"]), root / name))
    for job in pending if twins else ():
        path, kin = root / job.name / CHECKPOINT, twins[job_identity(job.config, budget=0)]
        smaller = [twin for twin in kin if twin[0] <= float(job.config["budget"])]
        if smaller and not path.exists() and _record(source := max(smaller)[1] / CHECKPOINT):
            path.parent.mkdir(exist_ok=True)
            with atomic(path) as scratch:
                copyfile(source, scratch)


def _record(path: Path) -> Record | None:
    """A checkpoint's, unless it is missing or damaged."""
    with suppress(UserError):
        return read_checkpoint(path).record
    return None


def still_to_run(root: Path, jobs: list[Planned]) -> list[Planned]:
    """The jobs without a result. The ``stale`` setting decides about results of other code.

    A command without that setting reads files that may have changed, so it repeats every job.
    """
    policy = jobs[0].config.get("stale")
    if policy is None:
        return jobs
    results = {path.name: result for path in root.iterdir() if (result := finished(path))}
    begun = {}
    for job in jobs:
        if job.name not in results and (path := root / job.name / CHECKPOINT).exists():
            if record := _record(path):
                begun[job.name] = {"config": record.config, "code": record.code}
            else:
                path.unlink()
    # Also results that this sweep does not ask for: its new ones would lie beside them.
    targets = {node["_target_"] for job in jobs for node in _plugins(job.config).values()}
    edits = {name: _edited(result, targets) for name, result in (results | begun).items()}
    stale = {name for name in edits if edits[name]}
    if stale and policy == "stop":
        parts = ", ".join(sorted(set().union(*edits.values())))
        raise UserError(
            f"the code has changed ({parts}) since it made {len(stale)} of the runs in {root}."
            " Give a new hydra.sweep.dir, or add stale=rerun to replace this sweep's, or"
            " stale=keep if the change cannot affect them."
        )
    standing = results.keys() - (stale if policy == "rerun" else set())
    return [job for job in jobs if job.name not in standing]


def _plugins(config: dict[str, Any]) -> dict[str, Any]:
    return {k: node for k, node in config.items() if isinstance(node, dict) and "_target_" in node}


def _edited(result: dict[str, Any], targets: set[str]) -> set[str]:
    """The core and those plugins in use that are not as they were for this result."""
    nodes = {
        g: n for g, n in _plugins(result.get("config", {})).items() if n["_target_"] in targets
    }
    return {
        f"{part} '{nodes[part].get('_name_')}'" if part in nodes else "the core"
        for part, digest in fingerprint(nodes).items()
        if digest != result.get("code", {}).get(part)
    }
