"""A job's files are written aside, and take their places only once they are all whole."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import yaml

from autrl_bench.runs.folder import CHECKPOINT, CONFIG, RESULT, UNFINISHED, outputs
from autrl_bench.utils.errors import UserError
from autrl_bench.utils.files import write_text

STAGING = ".staging"
"""In a job's folder, for as long as the job is under way."""


@contextmanager
def staged(folder: Path, config: Mapping[str, Any]) -> Iterator[None]:
    """Around a job that writes its files to a locked folder's ``STAGING``, ``result.json`` last.

    What a job wrote before it was stopped is kept only where no result stands.
    """
    settle(folder)
    staging = folder / STAGING
    text = yaml.safe_dump(dict(config), sort_keys=False, allow_unicode=True)
    if not (folder / RESULT).exists():
        write_text(folder / CONFIG, text)
    staging.mkdir()
    write_text(staging / CONFIG, text)
    try:
        yield
    except BaseException:
        # What stopped the job may be a full disk, and must be the error that shows.
        with suppress(UserError, OSError):
            _publish(folder)
        raise
    _publish(folder)


def settle(folder: Path) -> None:
    """Tidy a locked folder after an earlier try, which may have been killed at any moment."""
    if (folder / STAGING / RESULT).exists():
        _publish(folder)
    shutil.rmtree(folder / STAGING, ignore_errors=True)
    (folder / UNFINISHED).unlink(missing_ok=True)
    for name in (CONFIG, CHECKPOINT, UNFINISHED):
        for scratch in folder.glob(f".[0-9]*.{name}"):
            scratch.unlink()


def _publish(folder: Path) -> None:
    """No result ever lies beside another's files, and ``settle`` can take up from any line."""
    staging = folder / STAGING
    new = {path.name for path in staging.glob("[!.]*")}
    if RESULT in new and (folder / RESULT).exists():
        old = outputs(yaml.safe_load((staging / CONFIG).read_bytes()))
        for name in [*(set(old) - new), RESULT]:
            (folder / name).unlink(missing_ok=True)
    if not (folder / RESULT).exists():
        for name in sorted(new, key=lambda name: name == RESULT):
            (staging / name).replace(folder / name)
    shutil.rmtree(staging)
