"""A job's folder: whose it is, and the files that every command writes there."""

import json
import shutil
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from hashlib import blake2b
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml
from filelock import FileLock, Timeout

from autrl_bench.utils.blame import is_requeueing
from autrl_bench.utils.errors import UserError
from autrl_bench.utils.files import check_archive, read_json, write_json, write_text

if TYPE_CHECKING:
    from autrl_bench.automata.automaton import Automaton

RESULT = "result.json"
"""Written last: a folder that has it is complete."""
UNFINISHED = "unfinished.json"
"""Why a folder has no result: the job failed, was interrupted or was refused."""
CHECKPOINT = "checkpoint.npz"
"""All that the run needs to go on."""

PREDICTIONS = "predictions.csv"
"""Of a fit that has a test file."""
CONFIG = "config.yaml"
MANIFEST = "sweep.json"
"""In a sweep's folder: ``runs[folder name]`` has the ``overrides`` and ``config`` of each job."""

_OUTPUTS = (
    *(RESULT, UNFINISHED, "automaton.json", "automaton.dot", "automaton.png", "curve.json"),
    *("curve.png", "refits.json", "memory.json", "policy.npz", "traces.npz", "episode.gif"),
)
NO_BEARING = ("wandb", "stale", "checkpoint_seconds", "objective")
"""Settings that change nothing in a job's results."""


class Refusal(UserError):
    """The plugins were built, and cannot work together."""


def _outputs(config: Mapping[str, Any]) -> tuple[str, ...]:
    """A file that the job would never write is the user's own."""
    return _OUTPUTS if config.get("test") is None else (*_OUTPUTS, PREDICTIONS)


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


def extends(config: Mapping[str, Any], earlier: Mapping[str, Any]) -> bool:
    """Whether the job is the earlier one, with the same budget or a larger one."""
    budget = earlier.get("budget", 0)
    return identity({**config, "budget": budget}) == identity(earlier) and (
        float(config["budget"]) >= float(budget)
    )


def refuse_other_jobs(folder: Path, config: Mapping[str, Any]) -> None:
    """A folder with a checkpoint also takes its own job with a larger budget."""
    path = folder / CONFIG
    if not path.exists():
        for name in _outputs(config):
            if (folder / name).exists():
                raise UserError(f"{folder} holds a file {name} already. Choose another folder.")
        return
    with suppress(OSError, yaml.YAMLError, AttributeError, TypeError, ValueError):
        earlier = yaml.safe_load(path.read_bytes())
        if identity(earlier) == identity(config):
            return
        if (folder / CHECKPOINT).exists() and extends(config, earlier):
            return
    raise other_settings(folder)


def other_settings(folder: Path) -> UserError:
    return UserError(
        f"{folder} holds a run with other settings. Choose another folder, or delete that one."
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


def claim(folder: Path, config: Mapping[str, Any]) -> None:
    """Make a locked folder this job's, and write ``config.yaml``. Only a checkpoint stays."""
    refuse_other_jobs(folder, config)
    _remove_outputs(folder, _outputs(config))
    write_text(folder / CONFIG, yaml.safe_dump(dict(config), sort_keys=False, allow_unicode=True))


def finished(folder: Path) -> dict[str, Any] | None:
    """The folder's result, unless it or any of a run's data is missing or damaged."""
    try:
        result = read_json(folder / RESULT)
        if "steps_to_solve" in result:
            for name in ("automaton.json", "curve.json", "refits.json", "memory.json"):
                read_json(folder / name)
            for name in ("policy.npz", "traces.npz"):
                check_archive(folder / name)
    except UserError:
        return None
    return result


def clear(folder: Path) -> None:
    """Remove what an earlier try at the same job wrote, but for its checkpoint."""
    if folder.exists():
        with locked(folder):
            _remove_outputs(folder, _OUTPUTS)
            (folder / CONFIG).unlink(missing_ok=True)
            shutil.rmtree(folder / "wandb", ignore_errors=True)


def _remove_outputs(folder: Path, outputs: tuple[str, ...]) -> None:
    """With the scratch files of a process that was killed as it wrote."""
    ours = (*outputs, CONFIG, CHECKPOINT)
    scratch = [path for path in folder.glob(".[0-9]*.*.*") if path.name.split(".", 2)[2] in ours]
    for path in (*(folder / name for name in outputs), *scratch):
        path.unlink(missing_ok=True)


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


def record_refusal(folder: Path, config: Mapping[str, Any], refusal: Refusal) -> None:
    with locked(folder):
        claim(folder, config)
        write_json(folder / UNFINISHED, {"status": "refused", "error": str(refusal)}, indent=1)


def was_refused(folder: Path) -> bool:
    with suppress(UserError):
        return read_json(folder / UNFINISHED).get("status") == "refused"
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
