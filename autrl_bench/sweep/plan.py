"""A sweep's jobs, each composed and checked before any is run."""

import re
from itertools import islice
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from omegaconf import DictConfig, OmegaConf

from autrl_bench.config.composition import (
    job_config,
    load_config,
    plain,
    without_plus,
)
from autrl_bench.config.hydra_internals import BasicSweeper, ConfigLoaderImpl
from autrl_bench.runs.folder import identity, job_identity
from autrl_bench.sweep.jobs import ALLOW_REFUSALS, DRAWS, Check, Planned
from autrl_bench.sweep.manifest import folder_names
from autrl_bench.utils.errors import UserError

MOST_JOBS = 100_000
_DRAW = re.compile(rf"^({'|'.join(map(re.escape, DRAWS))})=(\d{{1,9}})$")


def plan(
    loader: ConfigLoaderImpl, whole: DictConfig, overrides: list[str], check: Check | None
) -> list[Planned]:
    """Jobs that differ only in their seed or their task's instance are composed once."""
    if OmegaConf.to_container(whole.hydra.sweep)["subdir"] != "${hydra.job.num}":  # type: ignore
        raise UserError("hydra.sweep.subdir cannot be set: a job's folder is named by its config")
    root = Path(whole.hydra.sweep.dir).resolve()
    names = folder_names(root)
    templates: dict[tuple[str, ...], DictConfig] = {}
    checked: set[str] = set()
    jobs: dict[str, Planned] = {}
    for row in _rows(loader, whole, overrides):
        draws = [match for override in row if (match := _DRAW.fullmatch(override))]
        key = tuple(_DRAW.sub(r"\1", override) for override in row)
        try:
            if key not in templates:
                templates[key] = job_config(load_config(loader, whole.hydra.job.config_name, row))
                if check is not None and not (parts := _parts(templates[key])) <= checked:
                    check(templates[key])
                    checked |= parts
            for draw in draws:
                OmegaConf.update(templates[key], draw[1], int(draw[2]))
            config = plain(templates[key])
        except UserError as error:
            raise UserError(f"{error} (in the job {' '.join(row)}; nothing was run)") from error
        config.pop(ALLOW_REFUSALS, None)
        if "wandb" in config:
            config["wandb"]["group"] = config["wandb"]["group"] or root.name
        name = names.get(job_identity(config)) or _name(config)
        jobs.setdefault(name, Planned(name, row, config))
    return list(jobs.values())


def _parts(config: DictConfig) -> set[str]:
    """What checking it would cover. Where a refusal is a result, combinations need no check."""
    values: Any = OmegaConf.to_container(config)
    allowed = values.get(ALLOW_REFUSALS, False)
    if not isinstance(allowed, bool):
        raise UserError(f"{ALLOW_REFUSALS}={allowed}: should be true or false")
    return set(map(repr, values.items() if allowed else [values]))


def axes(loader: ConfigLoaderImpl, whole: DictConfig, overrides: list[str]) -> dict[str, Override]:
    """By key: the config's ``hydra.sweeper.params`` and, over them, the overrides."""
    params = [f"{key}={value}" for key, value in (whole.hydra.sweeper.params or {}).items()]
    parsed = OverridesParser.create(loader).parse_overrides(without_plus(params + overrides))
    return {o.get_key_element().lstrip("+"): o for o in parsed if not o.is_hydra_override()}


def _rows(loader: ConfigLoaderImpl, whole: DictConfig, overrides: list[str]) -> list[list[str]]:
    """The cross product of the axes."""
    given = axes(loader, whole, overrides).values()
    # Hydra's sweeper cannot spell a deletion.
    deletions = [str(o.input_line) for o in given if o.is_delete()]
    kept = [o for o in given if not o.is_delete()]
    size = 1
    for axis in kept:
        if axis.is_interval_sweep():
            raise UserError(f"'{axis.input_line}' is a range to tune in: add hydra/sweeper=optuna")
        if axis.is_discrete_sweep():
            size *= len(list(islice(axis.sweep_string_iterator(), MOST_JOBS + 1)))
    if not 0 < size <= MOST_JOBS:
        raise UserError(f"a sweep must have from 1 to {MOST_JOBS:,} jobs")
    return [[*row, *deletions] for row in BasicSweeper.split_arguments(kept, None)[0]]


def _name(config: dict[str, Any]) -> str:
    words = [config.get(group, {}).get("_name_") for group in ("task", "learner", "memory", "rl")]
    if "seed" in config:
        words.append(f"seed{config['seed']}")
    readable = "-".join(re.sub(r"\W+", "_", word)[:40] for word in words if word)
    return f"{readable}-{identity(config)}"
