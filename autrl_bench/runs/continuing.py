"""A training turned into a checkpoint, and a checkpoint into a training that goes on."""

from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter

from autrl_bench.core.world import World
from autrl_bench.inference.modeller import Refit
from autrl_bench.runs.assembly import Assembly
from autrl_bench.runs.checkpoint import Checkpoint, Record
from autrl_bench.runs.migration import upgraded_memory
from autrl_bench.utils.errors import UserError


def capture(assembly: Assembly, code: dict[str, str], seconds: dict[str, float]) -> Checkpoint:
    """It only reads: even spelling the experience would renumber the letters."""
    training, world = assembly.training, assembly.training.world
    record = Record(
        config=assembly.config,
        code=code,
        steps=world.steps,
        stopped_early=training.monitor.seen_enough,
        continued_at=list(assembly.continued_at),
        seconds=seconds,
        memory=world.memory.to_dict(),
        mispredictions=int(world.mispredictions),
        surprises=int(world.surprises.count),
        refits=[asdict(refit) for refit in training.modeller.refits],
        monitor=training.monitor.save(),
    )
    return Checkpoint(record, world.experience.save(), training.agent.save_training())


def continued(assembly: Assembly, checkpoint: Checkpoint, path: Path) -> Assembly:
    """The assembly with its training where the checkpoint left it. Episodes begin anew."""
    record = checkpoint.record
    steps_remain = not record.stopped_early and record.steps < assembly.settings.budget
    stages = {*record.continued_at, *[record.steps] * steps_remain}
    assembly = replace(assembly, continued_at=tuple(sorted(stages)))
    training = assembly.training
    world, first_meaning = training.world, training.world.memory.meaning()
    try:
        training.modeller.restore(upgraded_memory(record.memory))
        training.modeller.refits += TypeAdapter(list[Refit]).validate_python(record.refits)
        world.experience.load(checkpoint.experience)
        training.monitor.load(record.monitor)
    except (LookupError, TypeError, ValueError) as error:
        raise UserError(f"{path} does not fit this run: {error!r}") from error
    _recall_outcomes(world)
    world.mispredictions, world.surprises.count = record.mispredictions, record.surprises
    if world.memory.meaning() != first_meaning:
        training.agent.automaton_changed()
    training.agent.load_training(checkpoint.agent)
    return assembly


def _recall_outcomes(world: World) -> None:
    """So that an action still surprises if it does something else than before the checkpoint."""
    moves, steps = world.experience.moves, world.experience.steps
    if world.memory.vocabulary.discrete:
        move, ended = np.divmod(np.unique(2 * steps["move"].astype(int) + steps["terminated"]), 2)
        for row, end in zip(moves.rows(move), ended.tolist(), strict=True):
            source, target = world.number_in_view(row[0]), world.number_in_view(row[2])
            world.surprises.note(0, source, row[1], target, bool(end))
        world.surprises.states_changed()
