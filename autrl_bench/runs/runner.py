"""One run, from its config to its finished folder."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf

from autrl_bench.config.composition import call_overrides, config_loader, job_config, load_config
from autrl_bench.config.kinds import KINDS
from autrl_bench.runs.assembly import Assembly, build_plugins
from autrl_bench.runs.checkpoint import Checkpoint, read_checkpoint
from autrl_bench.runs.checkpointer import Checkpointer
from autrl_bench.runs.continuing import capture, continued
from autrl_bench.runs.fingerprint import fingerprint
from autrl_bench.runs.folder import (
    CHECKPOINT,
    RESULT,
    Refusal,
    finished,
    locked,
    record_stop,
    refuse_other_jobs,
    refuse_other_settings,
)
from autrl_bench.runs.loading import with_policy
from autrl_bench.runs.progress import note, progress
from autrl_bench.runs.results import outcome, save_data, save_pictures, versions
from autrl_bench.runs.run import Run
from autrl_bench.runs.staging import STAGING, settle, staged
from autrl_bench.runs.wandb_logger import Tracker
from autrl_bench.training import Training
from autrl_bench.utils.errors import UserError
from autrl_bench.utils.files import read_json, write_json
from autrl_bench.utils.interrupts import interruptible


def run(
    *overrides: str,
    folder: str | Path | None = None,
    config_dir: str | Path | None = None,
    **settings: Any,
) -> Run:
    """Train once, as ``python -m autrl_bench`` does, and return the finished run.

    Overrides are the command line's, and a keyword such as ``seed=3`` is one too. The keyword of a
    kind of plugin, such as ``task`` or ``rl``, takes a name or a new object of your own.

    >>> run("learner.max_states=8", task="hallway", seed=3).steps_to_solve  # doctest: +SKIP
    """
    given = {group: settings.pop(group, None) for group in KINDS}
    names = {group: name for group, name in given.items() if isinstance(name, str)}
    objects = {g: plugin for g, plugin in given.items() if plugin is not None and g not in names}
    lines = call_overrides(overrides, names | settings, objects)
    whole = load_config(config_loader(config_dir), "config", lines)
    if OmegaConf.select(whole, "hydra.sweeper.params"):
        raise UserError("this config is a sweep: run it from the command line")
    assembly = build_plugins(job_config(whole), objects)
    return execute(assembly, Path(whole.hydra.run.dir if folder is None else folder).expanduser())


def execute(assembly: Assembly, folder: Path, alone: bool = True) -> Run:
    """Do what the folder lacks: the whole run, the rest after its checkpoint, or nothing."""
    config, code = assembly.config, fingerprint(assembly.config)
    refuse_other_jobs(folder, config)
    if not folder.exists():
        _wired(assembly)
    elif (folder / STAGING / RESULT).exists():
        with locked(folder):
            settle(folder)
    result = finished(folder)
    if (
        result
        and _stands(result.get("code"), code, assembly, f"{folder} holds a result")
        and result["budget"] == assembly.settings.budget
    ):
        note(folder.name, "finished already")
        done: Run = Run(folder, lambda: with_policy(assembly, done))
        return done
    # Importing matplotlib is start-up, which the clocks below leave out.
    import_module("autrl_bench.pictures.draw")
    with locked(folder):
        refuse_other_jobs(folder, config)
        checkpoint = _checkpoint(folder, config)
        _refuse_budget(folder, assembly.settings.budget, checkpoint)
        seconds: dict[str, float] = {}
        what = f"{folder} holds a checkpoint"
        if checkpoint and _stands(checkpoint.record.code, code, assembly, what):
            assembly = continued(assembly, checkpoint, folder / CHECKPOINT)
            seconds = checkpoint.record.seconds
            note(folder.name, f"going on from step {checkpoint.record.steps:,}")
        training = _wired(assembly)
        tracker, result = Tracker(assembly, folder), None
        try:
            with staged(folder, config):
                result = _complete(assembly, folder, code, seconds, alone)
        finally:
            training.evaluator.close()
            tracker.finish(result)
    return Run(folder, lambda: training)


def _wired(assembly: Assembly) -> Training:
    try:
        return assembly.training
    except UserError as error:
        raise Refusal(str(error)) from error


def _checkpoint(folder: Path, config: dict[str, Any]) -> Checkpoint | None:
    path = folder / CHECKPOINT
    if not path.exists():
        return None
    try:
        checkpoint = read_checkpoint(path)
    except UserError as error:
        raise UserError(f"{error}. Delete it to start from the first step.") from error
    refuse_other_settings(folder, config, checkpoint.record.config)
    return checkpoint


def _refuse_budget(folder: Path, budget: int, checkpoint: Checkpoint | None) -> None:
    """No budget takes back steps that the folder holds."""
    result = {}
    with suppress(UserError):
        result = read_json(folder / RESULT)
    if not checkpoint and budget != result.get("budget", budget):
        raise UserError(
            f"{folder} holds a finished run with budget={result['budget']}, and no {CHECKPOINT} to"
            " go on from. Choose another folder, or delete that one."
        )
    steps = max(checkpoint.record.steps if checkpoint else 0, result.get("env_steps", 0))
    if budget < steps:
        raise UserError(
            f"{folder} holds a run that has reached step {steps:,}. Give a budget of at least"
            f" {steps}, or choose another folder."
        )


def _stands(made_by: object, code: dict[str, str], assembly: Assembly, what: str) -> bool:
    """Whether earlier work is to be used. The ``stale`` setting decides about other code's."""
    if made_by != code and assembly.settings.stale == "stop":
        raise UserError(
            f"{what} from other code. Choose another folder, replace it with stale=rerun, or add"
            " stale=keep if the change cannot affect it."
        )
    return made_by == code or assembly.settings.stale == "keep"


def _complete(
    assembly: Assembly, folder: Path, code: dict[str, str], earlier: dict[str, float], alone: bool
) -> dict[str, Any]:
    """Train, and stage the run's files. Returns the result."""
    training, staging = assembly.training, folder / STAGING
    wall, cpu = time.perf_counter(), time.process_time()

    def seconds() -> dict[str, float]:
        spent = {
            "learner_seconds": training.modeller.learner_seconds,
            "train_seconds": time.perf_counter() - wall,
            "train_cpu_seconds": time.process_time() - cpu,
        }
        return {name: earlier.get(name, 0.0) + spent[name] for name in spent}

    checkpointer = Checkpointer(
        folder / CHECKPOINT,
        training,
        lambda: capture(assembly, code, seconds()),
        assembly.settings.checkpoint_seconds,
    )
    with _kept_if_stopped(folder, training), interruptible():
        with checkpointer.watching(), progress(training, folder.name, alone), interruptible():
            training.run()
            timings = seconds()
        facts = outcome(assembly, training.monitor.final())
        save_data(staging, training)
        try:
            save_pictures(staging, assembly, facts)
        except Exception as error:
            # Hours of training must not be lost to a picture.
            print(f"warning: a picture could not be drawn: {error}", file=sys.stderr)
    whole = seconds()
    timings |= {"wall_seconds": whole["train_seconds"], "cpu_seconds": whole["train_cpu_seconds"]}
    origin = {"versions": versions(), "code": code, "config": assembly.config}
    result = facts | timings | origin
    write_json(staging / RESULT, result, indent=1)
    return result


@contextmanager
def _kept_if_stopped(folder: Path, training: Training) -> Iterator[None]:
    """After a signal or an error, save what was recorded, and why there is no result."""
    try:
        yield
    except BaseException as error:
        # What stopped the run may also stop the saving, and must be the error that shows.
        with suppress(Exception):
            save_data(folder / STAGING, training)
        record_stop(folder, error, env_steps=training.world.steps)
        if isinstance(error, KeyboardInterrupt):
            advice = f"The record of {training.world.steps:,} steps is in {folder}"
            if (folder / RESULT).exists():
                advice = f"The earlier result in {folder} stands"
            if (folder / CHECKPOINT).exists():
                advice += f"\nTo go on, run the same command with hydra.run.dir={folder}"
            raise type(error)(advice) from None
        raise
