"""A run's folder read back, without running code that the folder names and you do not have."""

import inspect
import json
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser

from autrl_bench.config.composition import as_override, compose, config_loader, plain
from autrl_bench.config.instantiate import plugin_kind
from autrl_bench.config.kinds import KINDS, groups_of, refuse_other_kinds
from autrl_bench.config.quoting import as_typed
from autrl_bench.runs.assembly import Assembly, build_plugins
from autrl_bench.runs.folder import RESULT, UNFINISHED
from autrl_bench.runs.migration import upgraded_memory
from autrl_bench.runs.run import Run
from autrl_bench.training import Training
from autrl_bench.utils.errors import UserError
from autrl_bench.utils.files import read_arrays, read_json

_CHOICE = ("_name_", "_target_")


def load(
    folder: str | Path, *overrides: str, config_dir: str | Path | None = None, **objects: Any
) -> Run:
    """A finished run. Its plugins are built when first needed, by ``evaluate`` or ``play``.

    Overrides change options, as in ``task.eval_max_count=12``. For each plain object that the run
    was given, pass a new one under the same keyword.
    """
    folder = Path(folder).expanduser()
    if not (folder / RESULT).is_file():
        why = "did not finish" if (folder / UNFINISHED).exists() else f"has no {RESULT}"
        raise UserError(f"{folder} {why}: give the folder of one finished run")
    refuse_other_kinds(objects)
    run = Run(folder, lambda: _restored(run, overrides, config_dir, objects))
    if not {"config", "final_score"} <= run.result.keys():
        raise UserError(f"{folder} holds no trained policy")
    return run


def _restored(
    run: Run, overrides: Sequence[str], config_dir: str | Path | None, objects: Mapping[str, Any]
) -> Training:
    # Settings and options that came after the run take their defaults.
    groups, defaults = groups_of(run.result["config"]), _defaults(run.result["config"], config_dir)
    config = {key: value for key, value in defaults.items() if key in groups or key not in KINDS}
    config |= deepcopy(run.result["config"])
    for group in groups:
        defaults.setdefault(group, {})
        if all(defaults[group].get(key) == config[group].get(key) for key in _CHOICE):
            config[group] = defaults[group] | config[group]
    stored = {(group, key): value for group in groups for key, value in config[group].items()}
    for override in OverridesParser.create().parse_overrides(as_typed(overrides)):
        group, _, key = override.key_or_group.partition(".")
        if group not in groups or not key or override.is_sweep_override():
            raise UserError(f"'{override.input_line}': only a plugin's option can be changed here")
        config[group] = _changed(config[group], key, override.value(), group)
        stored.pop((group, key), None)
    for (group, key), value in stored.items():
        if group not in objects and key not in _CHOICE and value != defaults[group].get(key):
            _refuse_bundled_code(f"{group}.{key}", value, run.folder)
    for group in set(groups) - objects.keys():
        _refuse_strangers(group, config[group], defaults[group].get("_target_"), config_dir)
    return with_policy(build_plugins(config | {"held_out": {}}, objects), run)


def _changed(node: Any, key: str, value: Any, name: str) -> dict[str, Any]:
    """A copy of the node of this name, with a value at a dotted key."""
    if not isinstance(node, dict | None):
        raise UserError(f"{name} has no key '{key}': give all of {name}")
    node, (first, _, rest) = node or {}, key.partition(".")
    inner = _changed(node.get(first), rest, value, f"{name}.{first}") if rest else value
    return node | {first: inner}


def with_policy(assembly: Assembly, run: Run) -> Training:
    """The assembly's training, with the run's memory and policy."""
    training = replace(assembly, continued_at=tuple(run.continued_at)).training
    for name, read, adopt in (
        ("memory.json", lambda path: upgraded_memory(read_json(path)), training.modeller.restore),
        ("policy.npz", read_arrays, training.agent.load),
    ):
        saved = read(run.folder / name)
        try:
            adopt(saved)
        except (LookupError, ValueError, TypeError, UserError) as error:
            raise UserError(
                f"{run.folder / name} is damaged, or does not fit these plugins: {error}"
            ) from error
    return training


def _defaults(config: Mapping[str, Any], config_dir: str | Path | None) -> dict[str, Any]:
    """Today's config, with those of the run's plugins that can still be chosen by their names."""
    names = {group: str(config[group].get("_name_")) for group in groups_of(config)}
    choices = [line for choice in names.items() for line in as_override(*choice)]

    def composed(*overrides: str) -> dict[str, Any] | None:
        with suppress(UserError):
            return plain(compose(overrides, config_dir=config_dir))
        return None

    return composed(*choices) or plain(compose([*filter(composed, choices)], config_dir=config_dir))


def _refuse_strangers(
    group: str, node: Mapping[str, Any], likeliest: object, config_dir: str | Path | None
) -> None:
    """Allow what one of your configs names, or an imported class of the right kind."""
    target = str(node.get("_target_"))
    if node.get("_object_"):
        raise UserError(f"the run's {group} was a Python object: pass load() one as {group}=")
    module, _, name = target.rpartition(".")
    known = vars(sys.modules[module]).get(name) if module in sys.modules else None
    if inspect.isclass(known) and issubclass(known, plugin_kind(group)):
        return
    if target != likeliest and target not in _configured_targets(group, config_dir):
        raise UserError(
            f"the run's {group} is {target}, which none of your configs names. If you trust it,"
            " install it or give its config folder"
        )


def _refuse_bundled_code(option: str, value: Any, folder: Path) -> None:
    """An option such as ``task.id=download.env:Name-v0`` is imported, and any folder is a package.

    So none may name a package that holds the run, unless the caller has imported it.
    """
    places = {folder.absolute(), folder.resolve()}
    for package, rest in re.findall(
        r'"([^".:/]+)([.:][^"]+)"', json.dumps(value, ensure_ascii=False)
    ):
        homes = (Path(root, package).absolute() for root in sys.path)
        if package not in sys.modules and any(
            p.is_relative_to(home) for home in homes for p in places
        ):
            raise UserError(
                f"the run's {option} names {package}{rest}, which may be code that came with the"
                f" run. If you trust it, give {option} as an override, or move the run out of"
                f" {package}"
            )


def _configured_targets(group: str, config_dir: str | Path | None) -> Iterator[str]:
    loader = config_loader(config_dir)
    for option in loader.get_group_options(group):
        with suppress(UserError):
            yield compose([f"{group}={option}"], config_dir=config_dir)[group].get("_target_")
