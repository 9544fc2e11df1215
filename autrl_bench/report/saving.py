"""Putting a report's files in its folder, where they replace nothing but an earlier report's."""

import os
from collections.abc import Mapping
from contextlib import ExitStack
from hashlib import blake2b
from pathlib import Path

from pydantic import BaseModel, ValidationError

from autrl_bench.utils.errors import UserError
from autrl_bench.utils.files import atomic, read_json, write_json

LISTING = "report.json"


class _Listing(BaseModel):
    files: set[str]
    digests: set[str] | None = None
    """Of their contents. Earlier releases listed only the names."""


def save(out: Path, files: Mapping[str, bytes]) -> None:
    """Every file is whole before the first takes its place, and the stale ones go last."""
    earlier = _ours(out)
    for name in files:
        if name not in earlier and os.path.lexists(out / name):
            raise _not_ours(out / name)
    (out / "figures").mkdir(parents=True, exist_ok=True)
    digests = {name: _digest(content) for name, content in files.items()}
    with ExitStack() as scratches:
        for name, content in files.items():
            scratches.enter_context(atomic(out / name)).write_bytes(content)
        # Should the process die among the renames, the files of both reports are known as ours.
        _list(out, earlier, digests)
    for name in earlier.keys() - files.keys():
        (out / name).unlink()
    _list(out, digests)


def _ours(out: Path) -> dict[str, str]:
    """The digest of each file that is as an earlier report left it."""
    if not os.path.lexists(out / LISTING):
        return {}
    try:
        listing = _Listing.model_validate(read_json(out / LISTING))
    except (UserError, ValidationError):
        raise _not_ours(out / LISTING) from None
    there = {path.relative_to(out).as_posix() for path in (*out.glob("*"), *out.glob("figures/*"))}
    found = {name: _digest((out / name).read_bytes()) for name in listing.files & there}
    return {k: v for k, v in found.items() if listing.digests is None or v in listing.digests}


def _list(out: Path, *reports: dict[str, str]) -> None:
    names = sorted({name for report in reports for name in report})
    digests = sorted({digest for report in reports for digest in report.values()})
    write_json(out / LISTING, {"files": names, "digests": digests}, indent=1)


def _digest(content: bytes) -> str:
    # Git may change line endings, which is no edit.
    return blake2b(content.replace(b"\r\n", b"\n"), digest_size=8).hexdigest()


def _not_ours(path: Path) -> UserError:
    return UserError(
        f"{path} is not as a report wrote it, and would be overwritten."
        " Move it, or choose another folder with --out."
    )
