"""A sweep: plan every job, run those that its folder lacks, and list those that failed."""

import sys
from collections import Counter
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from shlex import quote

from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf, read_write

from autrl_bench.config.hydra_internals import Callbacks, ConfigLoaderImpl
from autrl_bench.config.resolvers import under_wandb_agent
from autrl_bench.runs.folder import RESULT, UNFINISHED, locked, stop_reason, was_refused
from autrl_bench.sweep.jobs import ALLOW_REFUSALS, Check, Job, Planned
from autrl_bench.sweep.launch import launch, recording_refusals
from autrl_bench.sweep.manifest import clear, enlist, pass_checkpoints_on, still_to_run
from autrl_bench.sweep.plan import plan
from autrl_bench.sweep.tuning import is_tuning, tune
from autrl_bench.utils.errors import UserError
from autrl_bench.utils.files import read_json

REQUEUES = 10
"""How often Slurm may take a job up again after its time limit."""
_REQUEUES = "hydra.launcher.max_num_timeout"


def sweep(
    loader: ConfigLoaderImpl, whole: DictConfig, overrides: list[str], job: Job, check: Check | None
) -> None:
    """Exits with status 1 if a job failed."""
    given = {override.partition("=")[0] for override in overrides}
    if "hydra.run.dir" in given and "hydra.sweep.dir" not in given:
        raise UserError("this is a sweep: give its folder as hydra.sweep.dir, not hydra.run.dir")
    if not (is_tuning(whole) or whole.hydra.sweeper._target_.endswith(".BasicSweeper")):
        raise UserError("only Hydra's basic and Optuna sweepers are supported")
    if OmegaConf.select(whole, "hydra.launcher.n_jobs") == 0:
        raise UserError("hydra.launcher.n_jobs=0: should be at least 1, or -1 for all cores")
    if under_wandb_agent():
        raise UserError("a W&B sweep agent expects one run, and this command is a sweep of its own")
    whole.hydra.mode = RunMode.MULTIRUN
    HydraConfig.instance().set_config(whole)
    root = Path(whole.hydra.sweep.dir)
    # Workers must not read the clock for a folder of their own.
    with read_write(whole.hydra):
        whole.hydra.sweep.dir = str(root.resolve())
        # Hydra requeues nothing by default, as it cannot know that a job will go on.
        never = OmegaConf.select(whole, _REQUEUES) == 0 and _REQUEUES not in given
        if never and "checkpoint_seconds" in whole:
            OmegaConf.update(whole, _REQUEUES, REQUEUES)
    if whole.get(ALLOW_REFUSALS) and not is_tuning(whole):
        job = partial(recording_refusals, job)
    with ExitStack() as stack:
        folder = _Folder(whole, root, job, stack)
        try:
            if is_tuning(whole):
                tune(loader, whole, overrides, check, folder.run)
            else:
                folder.run(plan(loader, whole, overrides, check))
        except KeyboardInterrupt as stop:
            raise type(stop)(
                f"To go on, run the same command with hydra.sweep.dir={quote(str(root))}"
            ) from None
        folder.callbacks.on_multirun_end(config=whole, config_name=whole.hydra.job.config_name)

    jobs, failed = folder.asked, folder.failed.values()
    refused = [name for name in sorted(jobs) if was_refused(root / name)]
    done = jobs - folder.failed.keys() - set(refused)
    print(f"{len(done)} of {len(jobs)} finished, in {root}")
    for reason, count in Counter(stop_reason(root / name) for name in refused).items():
        print(f"{count} refused: {reason}")
    if continued := sum(bool(read_json(root / name / RESULT).get("continued_at")) for name in done):
        print(
            f"{continued} of them continued from a checkpoint, of a smaller budget or a stopped"
            " job. Runs from the first step, in a new hydra.sweep.dir, give other figures."
        )
    sys.stdout.flush()
    if failed:
        lines = [
            f"  {each.name} ({' '.join(each.overrides)}): {stop_reason(root / each.name)}"
            for each in failed
        ]
        advice = (
            f"Each folder's {UNFINISHED} has the traceback. To retry them, run the same command"
            f" with hydra.sweep.dir={quote(str(root))}"
        )
        print(f"{len(failed)} failed:", *lines, advice, sep="\n", file=sys.stderr)
        sys.exit(1)
    if whole.hydra.job.config_name == "config":
        print(f"For tables and figures: python -m autrl_bench.report {root}")


def _failed(folder: Path) -> bool:
    """A result beside the record of a failure is an earlier one."""
    if (folder / UNFINISHED).exists():
        return not was_refused(folder)
    return not (folder / RESULT).exists()


class _Folder:
    """It is made and locked when the first jobs have passed their checks."""

    def __init__(self, whole: DictConfig, root: Path, job: Job, stack: ExitStack) -> None:
        self.asked: set[str] = set()
        self.failed: dict[str, Planned] = {}
        self.callbacks = Callbacks(whole)
        self._whole, self._root, self._job, self._stack = whole, root, job, stack

    def run(self, jobs: list[Planned]) -> list[Planned]:
        """Run those that it lacks, and return those that failed."""
        whole, root, first = self._whole, self._root, not self.asked
        if first:
            self._stack.enter_context(locked(root))
        self.asked |= {each.name for each in jobs}
        pending = still_to_run(root, jobs)
        pass_checkpoints_on(root, pending, self.asked)
        enlist(root, jobs)
        for each in pending:
            clear(root / each.name, each.config)
        done = len(jobs) - len(pending)
        print(f"Sweep in {root}: {len(pending)} to run, {done} done already.", flush=True)
        if first:
            self.callbacks.on_multirun_start(config=whole, config_name=whole.hydra.job.config_name)
        launch(whole, self.callbacks, self._job, pending)
        failed = [each for each in pending if _failed(root / each.name)]
        self.failed |= {each.name: each for each in failed}
        return failed
