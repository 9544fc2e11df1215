"""What a command hands to a sweep."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from omegaconf import DictConfig

ALLOW_REFUSALS = "allow_refusals"
"""A sweep's own setting, which its checks see and its jobs do not."""
DRAWS = ("seed", "task.instance")
"""Settings that only choose a job's random numbers."""


@dataclass(frozen=True)
class Planned:
    name: str
    """Its folder. The config alone decides it, so order and company make no difference."""
    overrides: list[str]
    config: dict[str, Any]


class Verdict(NamedTuple):
    line: str
    """For the sweep to print."""
    objective: float
    """What the job returns to Hydra."""


Job = Callable[[DictConfig, Path], Verdict | str]
"""Does the work for one config, into one folder."""
Check = Callable[[DictConfig], object]
"""Raises ``UserError`` for a config that cannot work."""
