"""Planned jobs handed to whichever Hydra launcher is configured."""

import json
import os
from contextlib import nullcontext, suppress
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from shlex import quote
from typing import cast

from hydra.core.config_loader import ConfigLoader
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from joblib import effective_n_jobs
from joblib.externals.loky.process_executor import TerminatedWorkerError
from omegaconf import DictConfig, OmegaConf

from autrl_bench.config.composition import plain
from autrl_bench.config.hydra_internals import Callbacks
from autrl_bench.runs.folder import RESULT, UNFINISHED, Refusal, locked, record_stop, stop_reason
from autrl_bench.runs.staging import STAGING, staged
from autrl_bench.sweep.jobs import Job, Planned, Verdict
from autrl_bench.sweep.pool import start_worker, stopping_workers_first, working
from autrl_bench.utils.blame import exits_as_errors
from autrl_bench.utils.errors import UserError
from autrl_bench.utils.files import write_json
from autrl_bench.utils.interrupts import interruptible


def launch(whole: DictConfig, callbacks: Callbacks, job: Job, pending: list[Planned]) -> None:
    """Each job leaves a new result or the reason why not, even if its process dies."""
    root, size = Path(whole.hydra.sweep.dir), _batch_size(whole) or len(pending) or 1
    context = HydraContext(cast(ConfigLoader, _Unpacker()), callbacks)
    launcher = Plugins.instance().instantiate_launcher(context, _Worker(job, len(pending)), whole)
    pool = getattr(launcher, "joblib", {})
    in_pool = bool(pool) and effective_n_jobs(pool["n_jobs"]) > 1
    if in_pool:
        pool |= {"initializer": start_worker, "initargs": (os.getpid(),)}

    before = {each.name: _ending(root / each.name) for each in pending}

    def unsettled(jobs: list[Planned]) -> list[Planned]:
        return [each for each in jobs if _ending(root / each.name) == before[each.name]]

    def under_way(jobs: list[Planned]) -> list[Planned]:
        return [each for each in jobs if (root / each.name / STAGING).exists()]

    batches = [pending[start : start + size] for start in range(0, len(pending), size)][::-1]
    while batches:
        if not (batch := unsettled(batches.pop())):
            continue
        first = len(pending) - len(batch) - sum(map(len, batches))
        try:
            with stopping_workers_first(partial(under_way, batch)) if in_pool else nullcontext():
                launcher.launch([[json.dumps(asdict(e))] for e in batch], initial_job_idx=first)
        except TerminatedWorkerError:
            # joblib ends all its workers when one dies. Those under way are tried one at a time.
            if len(batch) == 1:
                death = UserError("its process died, as by a crash or for lack of memory")
                record_stop(root / batch[0].name, death)
                continue
            left = unsettled(batch)
            suspects = under_way(left) or left[:1]
            batches += [[each for each in left if each not in suspects], *([s] for s in suspects)]
        except BrokenPipeError:
            raise
        except Exception as error:
            raise UserError(
                f"the launcher stopped: {type(error).__name__}: {str(error).strip()}\nOnce any jobs"
                f" that it started have ended, run the same command with"
                f" hydra.sweep.dir={quote(str(root))}"
            ) from error


def _ending(folder: Path) -> list[tuple[int, int]]:
    """Changes when a job ends, though an earlier result may stand in its folder until then."""
    found = []
    for name in (RESULT, UNFINISHED):
        with suppress(FileNotFoundError):
            status = (folder / name).stat()
            found.append((status.st_ino, status.st_mtime_ns))
    return found


def _batch_size(whole: DictConfig) -> int | None:
    size: int | None = OmegaConf.select(whole, "hydra.sweeper.max_batch_size")
    if size is not None and size < 1 and size != -1:
        raise UserError(f"hydra.sweeper.max_batch_size={size}: should be at least 1")
    return None if size == -1 else size


class _Unpacker:
    """Stands in for Hydra's loader in the workers.

    A job travels with its resolved config in place of overrides, so a config file that is edited
    while the job waits cannot change it, and nothing is composed twice.
    """

    def load_sweep_config(self, master_config: DictConfig, packed: list[str]) -> DictConfig:
        job = Planned(**json.loads(packed[0]))
        whole = OmegaConf.create(job.config)
        whole.hydra = master_config.hydra
        OmegaConf.set_readonly(whole.hydra, False)
        whole.hydra.sweep.subdir = job.name
        whole.hydra.overrides.task = job.overrides
        return whole


def recording_refusals(job: Job, config: DictConfig, folder: Path) -> Verdict | str:
    """The job, for a sweep in which a refusal is a result."""
    try:
        return job(config, folder)
    except Refusal as refusal:
        with locked(folder), staged(folder, plain(config)):
            write_json(folder / UNFINISHED, {"status": "refused", "error": str(refusal)}, indent=1)
        return f"refused: {stop_reason(folder)}"


@dataclass(frozen=True)
class _Worker:
    job: Job
    total: int

    def __call__(self, config: DictConfig) -> float | None:
        hydra = HydraConfig.get()
        folder = Path(hydra.runtime.output_dir)

        def report(line: str) -> None:
            print(f"[{hydra.job.num + 1}/{self.total}] {folder.name}: {line}\n", end="", flush=True)

        try:
            with working(), interruptible(), exits_as_errors():
                verdict = self.job(config, folder)
        except Exception as error:
            if not (folder / UNFINISHED).exists():
                record_stop(folder, error)
            report(f"failed: {(reason := stop_reason(folder))}")
            # Hydra sends it back from the worker, and the job's own error may not survive that.
            raise RuntimeError(reason) from error
        line, value = verdict if isinstance(verdict, Verdict) else (verdict, None)
        report(line)
        return value
