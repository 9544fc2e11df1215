"""Interpolations that put a file's content or the environment into the config."""

import os

from omegaconf import OmegaConf

from autrl_bench.automata.reward_machine import RewardMachine, file_text, without_comments
from autrl_bench.utils.errors import UserError


def register_resolvers() -> None:
    OmegaConf.register_new_resolver("reward_machine_copy", _reward_machine_copy, replace=True)
    OmegaConf.register_new_resolver("wandb_mode", _wandb_mode, replace=True)


def under_wandb_agent() -> bool:
    """Whether ``wandb agent`` started this process. It sets no mode."""
    return all(os.environ.get(name) for name in ("WANDB_SWEEP_ID", "WANDB_RUN_ID"))


def _wandb_mode() -> str:
    mode = os.environ.get("WANDB_MODE") or ("online" if under_wandb_agent() else "offline")
    return {"dryrun": "offline", "run": "online"}.get(mode, mode)


def _reward_machine_copy(path: object) -> list[str] | None:
    """The file's name and text. Without a copy the task reads the file, and names any fault."""
    if not isinstance(path, str):
        return None
    try:
        RewardMachine.read(path)
        return [path, without_comments(file_text(path))]
    except UserError:
        return None
