"""A job's folder: whose it is, and the files that every command writes there."""

import json
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from hashlib import blake2b
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml
from filelock import FileLock, Timeout

from autrl_bench.runs.migration import upgraded_config
from autrl_bench.utils.blame import is_requeueing
from autrl_bench.utils.errors import UserError
from autrl_bench.utils.files import check_archive, read_json, write_json, write_text

if TYPE_CHECKING:
    from autrl_bench.automata.automaton import Automaton

RESULT = "result.json"
"""Written last: a folder that has it is complete."""
UNFINISHED = "unfinished.json"
"""Why the last try left no result: it failed, was interrupted or was refused."""
CHECKPOINT = "checkpoint.npz"
"""All that the run needs to go on."""

PREDICTIONS = "predictions.csv"
"""Of a fit that has a test file."""
CONFIG = "config.yaml"
MANIFEST = "sweep.json"
"""In a sweep's folder: ``runs[folder name]`` has the ``overrides`` and ``config`` of each job."""

_RUN_DATA = (
    "automaton.json",
    "curve.json",
    "refits.json",
    "memory.json",
    "policy.npz",
    "traces.npz",
)
NO_BEARING = ("wandb", "stale", "checkpoint_seconds", "objective")
"""Settings that change nothing in a job's results."""


class Refusal(UserError):
    """The plugins were built, and cannot work together."""


def outputs(config: Mapping[str, Any]) -> list[str]:
    """A file that the job would never write is the user's own."""
    names = [RESULT, UNFINISHED, "automaton.json", "automaton.dot"]
    if "budget" in config:
        names += [*_RUN_DATA, "curve.png"]
    wanted = {
        "automaton.png": config.get("picture", True),
        "episode.gif": config.get("animation"),
        PREDICTIONS: config.get("test") is not None,
    }
    return names + [name for name in wanted if wanted[name]]


def identity(config: Mapping[str, Any]) -> str:
    """A digest of every resolved setting that bears on the job's files."""
    settings = {key: value for key, value in config.items() if key not in NO_BEARING}
    text = json.dumps(_canonical(settings), sort_keys=True, default=str)
    return blake2b(text.encode(), digest_size=5).hexdigest()


def _canonical(value: Any) -> Any:
    """1e5 and 100000 are one setting."""
    if isinstance(value, Mapping):
        return {str(key): _canonical(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_canonical(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def job_identity(config: Mapping[str, Any], **settings: Any) -> str:
    """The same whichever release stored the config. ``settings`` replace its own."""
    return identity(upgraded_config(dict(config)) | settings)


def refuse_other_jobs(folder: Path, config: Mapping[str, Any]) -> None:
    """A folder takes its own job again. Whether with another budget is for the runner to say."""
    path = folder / CONFIG
    if not path.exists():
        for name in outputs(config):
            if (folder / name).exists():
                raise UserError(f"{folder} holds a file {name} already. Choose another folder.")
        return
    try:
        earlier = dict(yaml.safe_load(path.read_bytes()))
    except (OSError, yaml.YAMLError, TypeError, ValueError):
        raise UserError(f"{path} is damaged or no run's config. Choose another folder.") from None
    refuse_other_settings(folder, config, earlier)


def refuse_other_settings(
    folder: Path, config: Mapping[str, Any], earlier: Mapping[str, Any]
) -> None:
    ours, theirs = upgraded_config(dict(config)), upgraded_config(dict(earlier))
    keys = sorted((ours.keys() | theirs.keys()) - {"budget"}, key=str)
    if other := [k for k in keys if identity({k: ours.get(k)}) != identity({k: theirs.get(k)})]:
        raise UserError(
            f"{folder} holds a run with other settings ({', '.join(map(str, other))}). Choose"
            " another folder, or delete that one."
        )


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Make the folder, and keep other processes from writing it. The lock dies with its holder."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / ".lock", timeout=0).acquire()
    except Timeout:
        raise UserError(f"another run or sweep is writing to {folder}. Wait for it.") from None
    with held:
        yield


def finished(folder: Path) -> dict[str, Any] | None:
    """The folder's result, unless it or any of a run's data is missing or damaged."""
    try:
        result = read_json(folder / RESULT)
        if "steps_to_solve" in result:
            for name in _RUN_DATA:
                (read_json if name.endswith(".json") else check_archive)(folder / name)
    except UserError:
        return None
    return result


def stop_reason(folder: Path) -> str:
    """Why the folder has no result, in one line."""
    try:
        record = read_json(folder / UNFINISHED)
    except UserError:
        return "it never finished"
    return " ".join(str(record.get("error") or record.get("status")).split())


def record_stop(folder: Path, error: BaseException, **details: Any) -> None:
    """Write why the job has no result."""
    record = {"status": "interrupted", "error": None, "traceback": None}
    if not (isinstance(error, KeyboardInterrupt) or is_requeueing(error)):
        kind = "" if isinstance(error, UserError) else f"{type(error).__name__}: "
        lines = traceback.format_exception(error)
        record = {"status": "failed", "error": f"{kind}{error}", "traceback": "".join(lines)}
    # What stopped the job may be a full disk, and must be the error that shows.
    with suppress(UserError, OSError):
        folder.mkdir(parents=True, exist_ok=True)
        write_json(folder / UNFINISHED, record | details, indent=1)


def was_refused(folder: Path) -> bool:
    with suppress(UserError):
        refused = read_json(folder / UNFINISHED).get("status") == "refused"
        return refused and not (folder / RESULT).exists()
    return False


def save_automaton(folder: Path, automaton: "Automaton", picture: bool = True) -> str | None:
    """Write ``automaton.json``, ``.dot`` and ``.png``. Returns why it was too large to draw."""
    from autrl_bench.pictures.layout import too_large
    from autrl_bench.pictures.reading import Reading

    reading, reason = Reading.of(automaton), too_large(automaton)
    write_json(folder / "automaton.json", automaton.to_dict())
    write_text(folder / "automaton.dot", reading.to_dot())
    if picture and reason is None:
        from autrl_bench.pictures.draw import save_png
        from autrl_bench.pictures.memory import MemoryPicture

        save_png(folder / "automaton.png", MemoryPicture(reading).figure)
    return reason
