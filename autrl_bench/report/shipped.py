"""What the package's own configs say, for telling a user's choices from the defaults."""

from functools import cache
from typing import Any

from autrl_bench.config.composition import compose, plain
from autrl_bench.utils.paths import CONF

FAMILIES = sorted(path.stem for path in (CONF / "task" / "suite").glob("*.yaml"))
"""Of the suite."""
TEST = range(1000, 1008)
"""The suite's test instances. Those below are for tuning."""


@cache
def shipped(group: str, name: str) -> dict[str, Any] | None:
    """The config with that option chosen and nothing else, unless the option is someone else's."""
    folder = CONF / group
    options = {path.relative_to(folder).as_posix() for path in folder.rglob("*.yaml")}
    return plain(compose([f"{group}={name}"])) if f"{name}.yaml" in options else None


def standard(family: str) -> dict[str, Any]:
    """The defaults' config on a family of the suite."""
    config = shipped("task", f"suite/{family}")
    assert config
    return config


def split(instance: int) -> str:
    return "test" if instance in TEST else "tuning" if instance < TEST.start else "other"
