"""Digests of the code behind a result, so that edited code cannot pass off old results."""

import ast
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from hashlib import blake2b
from importlib.machinery import ModuleSpec
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any
from uuid import uuid4

from autrl_bench.config.kinds import KINDS

_PLUGINS = "autrl_bench.plugins"
_ONLY_PRESENT = {
    *("pictures", "cli", "sweep", "fit", "report", "export", "check", "list.py", "play.py"),
    *("conf", "plugins"),
}
"""What cannot change a run's numbers, and what a wheel puts beside the core. All else counts."""


def fingerprint(config: Mapping[str, Any]) -> dict[str, str]:
    """A digest for the core, and one for each plugin with the modules of its own that it imports.

    Other libraries are left out: a result lists their versions.
    """
    code = {"core": _core()}
    for group in KINDS:
        node = config.get(group)
        if not isinstance(node, Mapping):
            continue
        if node.get("_object_"):
            # Neither its class nor its state need be in any file, so it equals nothing.
            code[group] = uuid4().hex[:12]
            continue
        modules = [node["_target_"].rpartition(".")[0]]
        # Gymnasium's "module:Name-v0" names code too.
        modules += [m[1] for v in node.values() if (m := re.match(r"([\w.]+):\w", str(v)))]
        code[group] = _plugin(*modules)
    return code


@cache
def _core() -> str:
    root = Path(__file__).parents[1]
    files = sorted(root.rglob("*.py"))
    return _digest(path for path in files if path.relative_to(root).parts[0] not in _ONLY_PRESENT)


@cache
def _plugin(*roots: str) -> str:
    packages = {root.partition(".")[0] for root in roots}
    files: dict[str, Path] = {}
    waiting = list(roots)
    while waiting:
        name = waiting.pop()
        if name not in files and (path := _own_source(name, packages)):
            files[name] = path
            if path.suffix == ".py":
                waiting += _imports(name, path)
    return _digest(files[name] for name in sorted(files))


def _own_source(name: str, packages: set[str]) -> Path | None:
    """A module's file, if it lies in the plugin's package or is the user's own."""
    package = name.partition(".")[0]
    if package in sys.stdlib_module_names:
        return None
    if package == "autrl_bench" and not name.startswith(_PLUGINS):
        return None
    if package not in packages:
        home = _source(package)
        if home is None or _is_installed(home):
            return None
    return _source(name)


@cache
def _is_installed(home: Path) -> bool:
    """Whether a package is a library. ``pip --target`` puts them anywhere, with their records."""
    if {"site-packages", "dist-packages"} & set(home.parts):
        return True
    root = home.parents[home.name == "__init__.py"]
    line = f"{home.relative_to(root).as_posix()},".encode()
    records = (path.read_bytes() for path in root.glob("*.dist-info/RECORD"))
    return any(each.startswith(line) for record in records for each in record.splitlines())


def _source(name: str) -> Path | None:
    spec = _spec(name)
    return Path(spec.origin) if spec and spec.has_location and spec.origin else None


@cache
def _spec(name: str) -> ModuleSpec | None:
    """As ``find_spec``, but a module that is no package is not imported to look inside it."""
    parent = name.rpartition(".")[0]
    if parent and not getattr(_spec(parent), "submodule_search_locations", None):
        return None
    with suppress(ImportError, ValueError):
        return find_spec(name)
    return None


def _imports(name: str, path: Path) -> Iterator[str]:
    package = name if path.name == "__init__.py" else name.rpartition(".")[0]
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):
                module = resolve_name("." * node.level + (node.module or ""), package)
                yield module
                yield from (f"{module}.{alias.name}" for alias in node.names)


def _digest(paths: Iterable[Path]) -> str:
    digest = blake2b(digest_size=6)
    for path in paths:
        digest.update(path.read_bytes().replace(b"\r\n", b"\n") + b"\0")
    return digest.hexdigest()
