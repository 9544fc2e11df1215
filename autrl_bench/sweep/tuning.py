"""Hydra's Optuna sweeper chooses the trials. Each is an ordinary sweep over seeds and tasks."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from math import prod
from pathlib import Path
from statistics import fmean
from typing import Any, cast

from hydra.core.override_parser.types import Override
from hydra.core.plugins import Plugins
from hydra.core.utils import JobReturn, JobStatus
from hydra.types import HydraContext
from hydra.utils import instantiate
from omegaconf import DictConfig, OmegaConf, read_write

from autrl_bench.config.composition import one_line
from autrl_bench.config.hydra_internals import Callbacks, ConfigLoaderImpl
from autrl_bench.runs.folder import MANIFEST, RESULT
from autrl_bench.runs.objective import objective
from autrl_bench.sweep.jobs import DRAWS, Check, Planned
from autrl_bench.sweep.plan import axes, plan
from autrl_bench.utils.blame import foreign_packages
from autrl_bench.utils.errors import UserError
from autrl_bench.utils.files import read_json

BEST = "optimization_results.yaml"
SEEDS = "seed=range(5)"
"""Unless others are given, or instances."""
_AVERAGED = (*DRAWS, "task")


class _TrialFailed(Exception):
    """A job of the trial has no result."""


def is_tuning(whole: DictConfig) -> bool:
    return str(whole.hydra.sweeper._target_).endswith(".OptunaSweeper")


def tune(
    loader: ConfigLoaderImpl,
    whole: DictConfig,
    overrides: list[str],
    check: Check | None,
    run: Callable[[list[Planned]], list[Planned]],
) -> None:
    """``run`` does the jobs that the folder lacks, and returns those that failed."""
    settings, root = whole.hydra.sweeper, Path(whole.hydra.sweep.dir)
    if "objective" not in whole:
        raise UserError("this command has no objective to tune")
    if str(settings.direction).rpartition(".")[2] != "minimize":
        raise UserError("the objective is a cost: leave hydra.sweeper.direction at minimize")
    for key in ("n_trials", "n_jobs"):
        if settings[key] < 1:
            raise UserError(f"hydra.sweeper.{key}={settings[key]}: should be at least 1")
    if (root / BEST).exists() and not (root / MANIFEST).exists():
        raise UserError(f"{root} holds a file {BEST} already. Choose another folder.")
    given = axes(loader, whole, overrides)
    searched = [k for k, axis in given.items() if axis.is_sweep_override() and k not in _AVERAGED]
    if not searched:
        raise UserError("nothing to tune: give a range, as in 'rl.learning_rate=interval(0.1,1)'")
    shared = [str(axis.input_line) for key, axis in given.items() if key not in searched]
    shared += [SEEDS] * given.keys().isdisjoint(DRAWS)
    with read_write(whole.hydra):
        settings.params = None
        # With the same trials, the same command takes up a tuning that was stopped.
        if OmegaConf.select(settings, "sampler.seed", default=0) is None:
            settings.sampler.seed = 0
        if settings.storage is not None and settings.study_name is not None:
            _take_up_study(settings, [given[key] for key in searched], root)

    sweeper: Any = Plugins.instance().instantiate_sweeper(
        hydra_context=HydraContext(loader, Callbacks(whole)),
        task_function=cast(Any, None),
        config=whole,
    )
    trials = _Trials(root, lambda trial: plan(loader, whole, [*shared, *trial], check), run)
    sweeper.sweeper.launcher = trials
    with suppress(_TrialFailed):
        try:
            sweeper.sweep([str(given[key].input_line) for key in searched])
        except ValueError as error:
            if "optuna" not in foreign_packages(error):
                raise
            raise UserError(f"Optuna stopped: {error}") from error
        best: Any = OmegaConf.load(root / BEST)
        chosen = " ".join(f"{key}={value}" for key, value in best.best_params.items())
        print(f"Best objective {best.best_value:.6g}, with {chosen}")


def _take_up_study(settings: DictConfig, searched: list[Override], root: Path) -> None:
    """Leave Hydra only the trials that a stored study lacks. It would add ``n_trials`` more."""
    import optuna
    from sqlalchemy.exc import SQLAlchemyError

    try:
        storage = instantiate({"storage": settings.storage}).storage
        trials = optuna.load_study(settings.study_name, storage).trials
    except KeyError:
        return
    except (ImportError, SQLAlchemyError) as error:
        raise UserError(f"hydra.sweeper.storage cannot be used: {one_line(error)}") from error
    done = sum(trial.state == optuna.trial.TrialState.COMPLETE for trial in trials)
    print(f"The study {settings.study_name} has {done} of its trials already.")
    if settings.sampler._target_.endswith(".GridSampler"):
        points = prod(len(list(axis.sweep_string_iterator())) for axis in searched)
        settings.n_trials = min(settings.n_trials, points)
    settings.n_trials = max(settings.n_trials - done, 0)
    if "seed" in settings.sampler:
        # The same seed would draw the first trials again.
        settings.sampler.seed += done
    root.mkdir(parents=True, exist_ok=True)


@dataclass
class _Trials:
    """Takes the place of the sweeper's launcher."""

    root: Path
    plan: Callable[[Sequence[str]], list[Planned]]
    run: Callable[[list[Planned]], list[Planned]]

    def launch(self, trials: Sequence[Sequence[str]], initial_job_idx: int) -> list[JobReturn]:
        jobs = [self.plan(trial) for trial in trials]
        failed = self.run(list({job.name: job for some in jobs for job in some}.values()))
        returns = []
        for number, (trial, some) in enumerate(zip(trials, jobs, strict=True), initial_job_idx):
            returns.append(outcome := JobReturn(overrides=trial, status=JobStatus.FAILED))
            outcome.return_value, text = _TrialFailed(), "failed"
            if not any(job in failed for job in some):
                mean = fmean(map(self._objective, some))
                outcome.return_value, outcome.status = mean, JobStatus.COMPLETED
                text = f"objective {mean:.6g} over {len(some)} run{'s' * (len(some) > 1)}"
            print(f"Trial {number + 1} ({' '.join(trial)}): {text}", flush=True)
        return returns

    def _objective(self, job: Planned) -> float:
        return objective(read_json(self.root / job.name / RESULT), job.config["objective"])
