"""From a config's node to its plugin, and from a plain object to a node."""

import inspect
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

from autrl_bench.config.composition import plain
from autrl_bench.config.discovery import allow_imports
from autrl_bench.config.kinds import KINDS
from autrl_bench.utils.blame import PluginError, foreign_packages, history, is_requeueing
from autrl_bench.utils.errors import UserError

if TYPE_CHECKING:
    from autrl_bench.core.task import Task

_OPTION_READERS = {"gymnasium", "numpy", "pydantic", "pydantic_core", "yaml"}


def as_node(plugin: Any) -> dict[str, Any]:
    """A record of a plain object: its class, and those of its public attributes that are data."""
    if isinstance(plugin, list | tuple):
        parts = [as_node(part) for part in plugin]
        name = "+".join(part["_name_"] for part in parts)
        return {"_target_": "builtins.list", "_name_": name, "_object_": True, "parts": parts}
    kind = type(plugin)
    names = [field.name for field in fields(plugin) if field.init] if is_dataclass(plugin) else []
    if not declares_fields(kind):
        names += [name for name in vars(plugin) if not name.startswith("_")]
    options = {name: getattr(plugin, name) for name in names}
    data = json.loads(json.dumps(options, default=lambda x: type(x).__name__, skipkeys=True))
    target = f"{kind.__module__}.{kind.__qualname__}"
    return {"_target_": target, "_name_": kind.__name__, "_object_": True, **data}


def build(node: Mapping[Any, Any], group: str, task: "Task | None" = None) -> Any:
    """The plugin that a group's node describes. ``task`` supplies what it is privileged to know."""
    from autrl_bench.config.options import checked_options, taken_by

    if not isinstance(node, Mapping):
        raise UserError(f"'{group}' must name a plugin, as in {group}=NAME")
    if "_name_" not in node and "_target_" not in node:
        raise UserError(f"'{group}' needs a value, as in {group}=NAME")
    options = plain(node)
    path = options.pop("_target_", None)
    chosen_as = f"{group} '{options.pop('_name_', path)}'"
    with _blamed_on(chosen_as):
        target, kind = locate(path), plugin_kind(group)
        if inspect.isclass(target) and not issubclass(target, kind):
            raise UserError(f"{path} is not a subclass of autrl_bench.{kind.__name__}")
        if inspect.isabstract(target):
            missing = ", ".join(sorted(getattr(target, "__abstractmethods__", ())))
            raise UserError(f"{path} does not define {missing}")
        if inspect.isclass(target) and not declares_fields(target):
            meant = {*inspect.get_annotations(target), *getattr(target, "__dataclass_fields__", ())}
            if lost := sorted(meant & options.keys() - inspect.signature(target).parameters.keys()):
                raise UserError(
                    f"{path} does not take {', '.join(lost)}. Put @dataclass(kw_only=True) on it,"
                    " with its options as fields and no __init__"
                )
        privileges = getattr(target, "privileges", ())
        arguments = checked_options(target, options, f"{group}.", privileges)
        for name in taken_by(target, privileges):
            if task is None:
                raise UserError(f"it needs a task's {name.replace('_', ' ')}, and there is no task")
            arguments[name] = task.privileged(name)
        plugin = of_kind(target(**arguments), group)
    for each in plugin if isinstance(plugin, list | tuple) else [plugin]:
        # For ``called``. Plain assignment would fail on a frozen dataclass.
        object.__setattr__(each, "_chosen_as", chosen_as)
    return plugin


def declares_fields(kind: type) -> bool:
    """Whether the class is itself a dataclass, and not merely derived from one."""
    return "__dataclass_fields__" in vars(kind)


def plugin_kind(group: str) -> type:
    """The class that a group's plugins derive from."""
    kind: type = getattr(import_module("autrl_bench"), KINDS[group])
    return kind


def of_kind(plugin: Any, group: str) -> Any:
    """The plugin, if it suits the group. Alphabets and kinds of memory may come as a list."""
    kind = plugin_kind(group)
    several = isinstance(plugin, list | tuple) and (
        group == "memory" or (group == "alphabet" and len(plugin) > 0)
    )
    for each in plugin if several else [plugin]:
        if not isinstance(each, kind):
            raise UserError(f"expected an autrl_bench.{kind.__name__} object, not {each!r}")
    return plugin


def locate(path: Any) -> Callable[..., Any]:
    """The class or function that a ``_target_`` names."""
    if not isinstance(path, str) or "." not in path:
        raise UserError("its config needs a _target_ of the form module.Class")
    module, _, name = path.rpartition(".")
    allow_imports()
    try:
        target: Callable[..., Any] = getattr(import_module(module), name)
    except (Exception, SystemExit) as error:
        if is_requeueing(error):
            raise
        raise UserError(f"cannot import {path}: {type(error).__name__}: {error}") from error
    if not callable(target):
        raise UserError(f"{path} is neither a class nor a function")
    return target


@contextmanager
def _blamed_on(plugin: str) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        if is_requeueing(error):
            raise
        kind = "" if isinstance(error, UserError) else f"{type(error).__name__}: "
        if culprit := _raised_by_others(error):
            raise PluginError(f"{plugin}: {kind}{error}") from culprit
        raise UserError(f"{plugin}: {kind}{error}") from error


def _raised_by_others(error: BaseException) -> BaseException | None:
    """The error behind ours, unless it is a refusal or a library's answer to a bad option."""
    for each in history(error):
        if foreign_packages(each) - _OPTION_READERS:
            return None if isinstance(each, UserError) else each
    return None
