"""The main command's job. It imports the rest when called, so that ``--help`` stays quick."""

from pathlib import Path

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig

from autrl_bench.config.composition import plain
from autrl_bench.sweep.jobs import ALLOW_REFUSALS, Verdict


def check(config: DictConfig) -> None:
    from autrl_bench.runs.assembly import assemble, build_plugins

    settings = plain(config)
    # A login node may lack the device that the agent will find on a compute node.
    on_slurm = "slurm" in HydraConfig.get().launcher._target_.lower()
    if settings.pop(ALLOW_REFUSALS, False) or on_slurm:
        build_plugins(settings)
    else:
        assemble(settings).training.world.close()


def train(config: DictConfig, folder: Path) -> Verdict:
    from autrl_bench.runs.assembly import build_plugins
    from autrl_bench.runs.objective import objective
    from autrl_bench.runs.runner import execute
    from autrl_bench.runs.summary import verdict

    alone = HydraConfig.get().mode == RunMode.RUN
    run = execute(build_plugins(config), folder, alone)
    if alone:
        print(run)
    return Verdict(verdict(run.result), objective(run.result, config.objective))
