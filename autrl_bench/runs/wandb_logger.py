"""A run's record in Weights & Biases. Whatever goes wrong here, the run and its files go on."""

import os
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from autrl_bench.config.kinds import KINDS
from autrl_bench.config.resolvers import under_wandb_agent
from autrl_bench.evaluation.monitor import CurvePoint
from autrl_bench.inference.modeller import Refit
from autrl_bench.runs.assembly import Assembly
from autrl_bench.runs.objective import objective

FLUSH_SECONDS = 5
"""Rows wait this long, so that logging stays out of a short run's training time."""


class Tracker:
    def __init__(self, assembly: Assembly, folder: Path) -> None:
        self._run: Any = None
        self._folder, self._objective = folder, assembly.settings.objective
        self._warned = False
        self._rows: list[dict[str, Any]] = []
        self._flushed = time.monotonic()
        if assembly.wandb.mode != "disabled":
            with self._survived():
                self._start(assembly)

    def finish(self, result: Mapping[str, Any] | None) -> None:
        """End the W&B run: as failed, if there is no result."""
        if self._run is None:
            return
        self._flush()
        with self._survived():
            if result is not None:
                import wandb

                summary = {key: value for key, value in result.items() if key != "config"}
                self._run.summary.update(
                    summary | {"objective": objective(result, self._objective)}
                )
                picture = self._folder / "automaton.png"
                if picture.exists():
                    image = wandb.Image(str(picture))
                    self._run.log({"env_steps": result["env_steps"], "automaton": image})
        with self._survived():
            self._run.finish(exit_code=int(result is None))

    def _start(self, assembly: Assembly) -> None:
        settings, config, names = assembly.wandb, assembly.config, assembly.names
        if settings.mode == "offline":
            # Crash reports would leave the machine even offline.
            os.environ["WANDB_ERROR_REPORTING"] = "false"
        import wandb

        general = {key: config[key] for key in config if key not in (*KINDS, "wandb")}
        options = {group: config[group] for group in KINDS if group in config}
        method = config["label"] or f"{names['learner']}-{names['agent']}"
        # W&B takes these from a sweep's agent, and warns if they are given.
        place = {"project": None, "entity": None} if under_wandb_agent() else {}
        self._run = wandb.init(
            **asdict(settings) | place,
            dir=self._folder,
            name=f"{names['task']}-{method}-{config['seed']}",
            # Plain names are what W&B can group by.
            config={**general, **names, "options": options},
            reinit="create_new",
            settings=wandb.Settings(
                console="off",
                silent=settings.mode == "offline",
                # The system monitor and the machine's description probe for a cloud.
                x_disable_stats=True,
                x_disable_meta=True,
                x_disable_machine_info=True,
                x_save_requirements=False,
                disable_git=True,
            ),
        )
        # W&B's own step must rise with every call, and a refit may share one with an evaluation.
        self._run.define_metric("*", step_metric="env_steps")
        # A run that goes on from a checkpoint is a new W&B run, which starts with the earlier rows.
        for point in assembly.training.monitor.curve:
            self._log("eval", point)
        for refit in assembly.training.modeller.refits:
            self._log("refit", refit)
        assembly.training.on_evaluation.append(lambda point: self._log("eval", point))
        assembly.training.on_refit.append(lambda refit: self._log("refit", refit))

    def _log(self, section: str, event: CurvePoint | Refit) -> None:
        values = {key: value for key, value in asdict(event).items() if key != "env_steps"}
        row = {f"{section}/{key}": value for key, value in values.items() if value is not None}
        self._rows.append({"env_steps": event.env_steps, **row})
        if time.monotonic() > self._flushed + FLUSH_SECONDS:
            self._flush()

    def _flush(self) -> None:
        rows, self._rows, self._flushed = self._rows, [], time.monotonic()
        with self._survived():
            for row in rows:
                self._run.log(row)

    @contextmanager
    def _survived(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not self._warned:
                print(f"warning: W&B failed, and the run goes on: {error}", file=sys.stderr)
            self._warned = True
