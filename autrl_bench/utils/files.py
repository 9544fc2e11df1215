"""Files that are either whole or absent, whenever the process dies."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from autrl_bench.utils.errors import UserError

FORMAT = 3
"""What is written. Every earlier format is read too."""


Arrays = dict[str, Any]
"""NumPy arrays by name."""


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """A scratch path with the same suffix, which takes the place of ``path`` if the block ends."""
    scratch = path.with_name(f".{os.getpid()}.{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        with suppress(OSError):
            scratch.unlink()


@contextmanager
def new_file(path: Path) -> Iterator[None]:
    """Claims a name that nothing has, not even a broken link. It is freed if the block fails."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        path.touch(exist_ok=False)
    except FileExistsError as error:
        raise UserError(f"{path} exists already") from error
    try:
        yield
    except BaseException:
        path.unlink()
        raise


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, "utf-8")


def write_json(path: Path, data: Mapping[str, Any], indent: int | None = None) -> None:
    """Write an object, with the format's version."""
    text = json.dumps({"format": FORMAT, **data}, indent=indent, ensure_ascii=False)
    write_text(path, text + "\n")


def read_json(path: Path) -> dict[str, Any]:
    """What ``write_json`` wrote. A missing or damaged file is a ``UserError`` that names it."""
    try:
        data = json.loads(path.read_bytes())
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from error
    except ValueError as error:
        raise UserError(f"{path} is damaged: {error}") from error
    if not isinstance(data, dict) or data.get("format") not in range(1, FORMAT + 1):
        raise UserError(f"{path} is not in a format from 1 to {FORMAT}, which this release reads")
    return data


def write_arrays(path: Path, arrays: Mapping[str, Any], durable: bool = False) -> None:
    """An archive without pickles. A ``durable`` one is whole even if the machine fails."""
    import numpy as np  # Not at the top, which --help loads.

    with atomic(path) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **arrays)
        if durable:
            file.flush()
            os.fsync(file.fileno())


def read_arrays(path: Path) -> Arrays:
    """What ``write_arrays`` wrote. A missing or damaged file is a ``UserError`` that names it."""
    import numpy as np

    check_archive(path)
    with _reading(path), np.load(path, allow_pickle=False) as archive:
        return dict(archive)


def check_archive(path: Path) -> None:
    """Compare its checksums, which NumPy would reach only after trusting the headers."""
    with _reading(path), ZipFile(path) as archive:
        if name := archive.testzip():
            raise ValueError(f"{name} fails its checksum")


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, PermissionError) as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from error
    except Exception as error:
        # A wrong byte can make zipfile, zlib and NumPy raise nearly anything.
        raise UserError(f"{path} is damaged: {' '.join(str(error).split())[:200]}") from error
