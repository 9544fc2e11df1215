"""From Hydra overrides to a config."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from hydra import version
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.utils import setup_globals
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf, open_dict
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from autrl_bench.config.discovery import (
    BUILT_IN,
    allow_imports,
    config_folders,
    missing_hint,
    refuse_clashes,
)
from autrl_bench.config.hydra_internals import ConfigLoaderImpl, create_config_search_path
from autrl_bench.config.kinds import KINDS, OPTIONAL
from autrl_bench.config.loader import Loader
from autrl_bench.config.quoting import as_typed, quoted
from autrl_bench.config.resolvers import register_resolvers
from autrl_bench.utils.errors import UserError, did_you_mean
from autrl_bench.utils.paths import CONF

_AGENTS_EXPLORATION = {
    "autrl_bench.plugins.rl.q_learning.QLearning": "epsilon",
    "autrl_bench.plugins.rl.dqn.DQN": "epsilon_decay",
}
"""The agents under which exploration's options can be set, with what ``epsilon`` means there."""
_UNDER_THE_AGENT = {key: key for key in ("detour_share", "shortcuts", "without", "epsilon")} | {
    "epsilon_steps": "decay_steps"
}


def compose(
    overrides: Sequence[str] = (),
    config_name: str = "config",
    config_dir: str | Path | None = None,
) -> DictConfig:
    """The config that the command line would make. It neither needs nor disturbs a Hydra app."""
    return job_config(load_config(config_loader(config_dir), config_name, overrides))


def config_loader(config_dir: str | Path | None = None) -> ConfigLoaderImpl:
    """Hydra's loader, over the built-in configs, those of installed packages and the user's."""
    setup_globals()
    register_resolvers()
    search_path = create_config_search_path(f"file://{CONF}")
    folders = config_folders(config_dir)
    for folder, provider in folders.items():
        if provider != BUILT_IN:
            search_path.prepend(provider, f"file://{folder}", SearchPathQuery(provider="schema"))
    allow_imports(folders)
    return Loader(search_path)


def without_plus(overrides: Sequence[str]) -> list[str]:
    """No defaults list takes both ``+learner=sat`` and ``learner=sat``, so drop the plus."""
    return [re.sub(rf"^\++(?=({'|'.join(KINDS)})=)", "", override) for override in overrides]


def as_override(key: str, value: Any) -> list[str]:
    """A Python value in Hydra's syntax. A dictionary gives an override for each of its items."""
    if isinstance(value, Mapping):
        return [line for name in value for line in as_override(f"{key}.{name}", value[name])]
    if isinstance(value, str | Path):
        return [f"{key}={quoted(str(value))}"]
    return [f"{key}={'null' if value is None else value}"]


def call_overrides(
    overrides: Sequence[str], keywords: Mapping[str, Any], objects: Collection[str]
) -> list[str]:
    """A Python call's arguments as one list. ``objects`` are the groups given as objects."""
    for override in overrides:
        if not isinstance(override, str):
            raise UserError(f"give each override as a string of its own, not as {override!r}")
        if (group := group_of(override)) in objects:
            raise UserError(f"'{override}' cannot change the object given as {group}")
    lines = [*overrides, *(line for item in keywords.items() for line in as_override(*item))]
    # An object has no file to choose defaults, and must not get those of the plugin it replaces.
    named = set(map(group_of, lines))
    return lines + [f"~{g}" for g, owner in OPTIONAL.items() if owner in objects and g not in named]


def group_of(override: str) -> str:
    """The first part of its key."""
    return override.lstrip("+~").partition("=")[0].partition(".")[0]


def load_config(
    loader: ConfigLoaderImpl,
    config_name: str,
    overrides: Sequence[str],
    mode: RunMode = RunMode.RUN,
) -> DictConfig:
    """The whole config, with its ``hydra`` node. Hydra's errors become ``UserError``."""
    shorthand = rf"^(?=rl\.({'|'.join([*_UNDER_THE_AGENT, 'exploration'])})=)"
    overrides = as_typed([re.sub(shorthand, "++", each) for each in without_plus(overrides)])
    try:
        with _current_hydra():
            return loader.load_configuration(config_name, overrides, mode)
    except MissingConfigException as error:
        group, _, name = (error.missing_cfg_file or "").rpartition("/")
        if not error.options:
            raise UserError(one_line(error).partition(" Config search path")[0]) from error
        options = f"The options are: {', '.join(error.options)}."
        hint = did_you_mean(name, error.options)
        if name.startswith("submitit") and not hint:
            hint = " It needs the extra autrl_bench[slurm]."
        if name == "optuna":
            hint = " It needs the extra autrl_bench[tune]."
        hint += missing_hint((Path(s.path) for s in loader.get_sources()), group, name)
        raise UserError(f"unknown {group} '{name}'.{hint} {options}") from error
    except UnicodeDecodeError as error:
        chosen = " ".join(overrides) or config_name
        raise UserError(f"a config file for '{chosen}' is not saved as UTF-8: {error}") from error
    except (HydraException, OmegaConfBaseException, YAMLError, ValueError) as error:
        message = one_line(error)
        unknown = re.match(r"Could not override '(.+?)'\. To append to your config", message)
        key = unknown[1] if unknown else None
        others = [override for override in overrides if override.partition("=")[0] != key]
        if key and others != overrides:
            whole = load_config(loader, config_name, others, mode)
            keys = set(_keys(whole if key.startswith("hyd") else job_config(whole))) - {key}
            message = f"unknown key '{key}'.{did_you_mean(key, keys)}"
        elif override := getattr(error, "override", None):
            message = f"cannot read '{override}' as key=value: {message.partition(' See http')[0]}"
        raise UserError(message) from error


def master_config(
    loader: ConfigLoaderImpl, config_name: str, overrides: list[str], multirun: bool
) -> DictConfig:
    """The config before any sweep is expanded."""
    try:
        return load_config(loader, config_name, overrides, RunMode.MULTIRUN)
    except UserError as error:
        # A sweep may set an option that its plugins have and the default plugin lacks.
        general = [o for o in overrides if o.lstrip("+~").partition(".")[0] not in KINDS]
        with suppress(UserError):
            whole = load_config(loader, config_name, general, RunMode.MULTIRUN)
            if multirun or whole.hydra.mode == RunMode.MULTIRUN:
                return whole
        raise error


def job_config(whole: DictConfig) -> DictConfig:
    """The config without its ``hydra`` node. Each plugin's ``_name_`` is the option chosen."""
    refuse_clashes(whole.hydra)
    config = OmegaConf.masked_copy(whole, [str(key) for key in whole if key != "hydra"])
    OmegaConf.set_struct(config, True)
    for group in KINDS:
        name, node = whole.hydra.runtime.choices.get(group), config.get(group)
        if name is not None and isinstance(node, DictConfig):
            with open_dict(node):
                node["_name_"] = name
    if isinstance(agent := config.get("rl"), DictConfig):
        with open_dict(config):
            _move_exploration(agent, config)
    return config


def _move_exploration(agent: DictConfig, config: DictConfig) -> None:
    """Such as ``rl.epsilon`` to ``exploration.epsilon``, if that exploration has the option."""
    greedy = _AGENTS_EXPLORATION.get(agent.get("_target_"))
    if greedy is None:
        return
    if (kind := agent.pop("exploration", None)) is not None:
        if kind not in ("directed", "epsilon"):
            raise UserError(f"rl.exploration is directed or epsilon. Try exploration={kind}")
        name = greedy if kind == "epsilon" else "experiments"
        config.exploration = compose([f"exploration={name}"]).exploration
    for key, option in _UNDER_THE_AGENT.items():
        if key in agent:
            value = agent.pop(key)
            if option in config.get("exploration", ()):
                config.exploration[option] = value


def plain(node: Mapping[Any, Any]) -> dict[str, Any]:
    """A config as dictionaries and lists, with its interpolations resolved."""
    if not isinstance(node, DictConfig):
        return dict(node)
    try:
        values: Any = OmegaConf.to_container(node, resolve=True, throw_on_missing=True)
    except OmegaConfBaseException as error:
        raise UserError(f"{error.full_key}: {str(error).splitlines()[0]}") from error
    return dict(values)


def one_line(error: BaseException) -> str:
    """Hydra's message, or else its cause's, without the line breaks."""
    text = str(error) or str(error.__cause__)
    return " ".join(text.partition("\n    full_key:")[0].split())


@contextmanager
def _current_hydra() -> Iterator[None]:
    """Hydra 1.3's rules, whichever a surrounding app has chosen."""
    base = version.VersionBase.instance()
    before = base.version_base
    version.setbase("1.3")
    try:
        yield
    finally:
        base.version_base = before


def _keys(node: DictConfig, prefix: str = "") -> Iterator[str]:
    for key in node:
        yield f"{prefix}{key!s}"
        with suppress(OmegaConfBaseException):
            if isinstance(node[key], DictConfig):
                yield from _keys(node[key], f"{prefix}{key!s}.")
