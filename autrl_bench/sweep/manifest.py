"""What a sweep's folder was asked for, and which of its results still stand."""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from shutil import copyfile
from typing import Any

from autrl_bench.runs.checkpoint import read_checkpoint
from autrl_bench.runs.fingerprint import fingerprint
from autrl_bench.runs.folder import CHECKPOINT, MANIFEST, extends, finished, identity
from autrl_bench.sweep.jobs import Planned
from autrl_bench.utils.errors import UserError
from autrl_bench.utils.files import atomic, read_json, write_json


def enlist(root: Path, jobs: list[Planned]) -> None:
    """Add the jobs to those of earlier sweeps, so that a report can tell which are missing."""
    runs = _enlisted(root)
    runs |= {job.name: {"overrides": job.overrides, "config": job.config} for job in jobs}
    write_json(root / MANIFEST, {"runs": runs})


def _enlisted(root: Path) -> dict[str, Any]:
    try:
        return dict(read_json(root / MANIFEST)["runs"])
    except (UserError, KeyError):
        return {}


def pass_checkpoints_on(root: Path, pending: list[Planned], asked: set[str]) -> None:
    """A job goes on from its twin with the largest budget below its own, of an earlier sweep.

    Twins in one sweep stay apart, or their results would hang on which ran first.
    """
    twins = defaultdict(list)
    for name, run in _enlisted(root).items():
        if name not in asked and (root / name / CHECKPOINT).exists():
            twins[identity(run["config"] | {"budget": 0})].append((run["config"], root / name))
    for job in pending if twins else ():
        path, kin = root / job.name / CHECKPOINT, twins[identity(job.config | {"budget": 0})]
        smaller = [(float(c["budget"]), folder) for c, folder in kin if extends(job.config, c)]
        if smaller and not path.exists() and _made_by(source := max(smaller)[1] / CHECKPOINT):
            path.parent.mkdir(exist_ok=True)
            with atomic(path) as scratch:
                copyfile(source, scratch)


def _made_by(path: Path) -> dict[str, Any] | None:
    """A checkpoint's ``config`` and ``code``, unless it is missing or damaged."""
    with suppress(UserError):
        return read_checkpoint(path).record.model_dump(include={"config", "code"})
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
            if origin := _made_by(path):
                begun[job.name] = origin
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
