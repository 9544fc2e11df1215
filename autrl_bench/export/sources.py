"""What can be exported: a fit's automaton, or a run's memory with the steps that it recorded."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from autrl_bench.automata.automaton import Automaton
from autrl_bench.core.alphabet import Named
from autrl_bench.core.memory import Memory
from autrl_bench.core.traces import Traces, load_traces, move_name
from autrl_bench.runs.folder import RESULT
from autrl_bench.runs.loading import load
from autrl_bench.runs.summary import correctness
from autrl_bench.utils.arrays import Floats
from autrl_bench.utils.errors import UserError
from autrl_bench.utils.files import read_arrays, read_json


class Step(NamedTuple):
    source: Named
    action: Named
    target: Named
    paid: bool

    @property
    def name(self) -> str:
        return move_name(self.source.name, self.action.name, self.target.name)


@dataclass(frozen=True)
class Fit:
    automaton: Automaton
    of_run: bool
    """Whether it was fitted to a run's traces, and not to a file of words."""
    accuracy: str

    @property
    def note(self) -> str:
        if not self.of_run:
            return "It reads the letters of a trace, one at a time."
        return (
            "It reads one letter at a time, as the run spelled its steps and first observations."
            " Rewards that need no history are no part of it."
        )


@dataclass(frozen=True)
class Learned:
    """``points`` has the numbers of each observation of ``traces``. ``accuracy`` is a note."""

    memory: Memory
    traces: Traces
    points: Floats
    accuracy: str

    @cached_property
    def starts(self) -> list[Named]:
        """The distinct first observations."""
        traces = self.traces
        firsts = np.unique(traces.source[traces.move[traces.previous < 0]])
        return list(
            {first.name: first for first in self._observations(self.points[firsts])}.values()
        )

    @cached_property
    def steps(self) -> list[Step]:
        """The distinct ones. Continuous observations never recur, so they give none."""
        traces, actions = self.traces, self.memory.vocabulary.actions
        if not traces.discrete:
            return []
        seen = self._observations(self.points)
        kinds = np.unique(np.column_stack([traces.move, traces.reward > 0]), axis=0).tolist()
        steps = (
            Step(
                seen[traces.source[m]], actions[traces.action[m]], seen[traces.target[m]], paid > 0
            )
            for m, paid in kinds
        )
        return list({(step.name, step.paid): step for step in steps}.values())

    def _observations(self, points: Floats) -> list[Named]:
        memory, vocabulary = self.memory, self.memory.vocabulary
        named = map(vocabulary.observation, vocabulary.from_vectors(points))
        return list(map(memory.features.projected, named))


def read_source(folder: Path, config_dir: str | Path | None = None) -> Fit | Learned:
    if (folder / RESULT).is_file() and "input_format" in (result := read_json(folder / RESULT)):
        path = folder / "automaton.json"
        try:
            automaton = Automaton.from_dict(read_json(path))
        except (ValueError, LookupError, TypeError, OverflowError) as error:
            raise UserError(f"{path} is damaged: {error}") from error
        return Fit(automaton, result["input_format"] == "run", _errors(result))
    run = load(folder, config_dir=config_dir)
    memory, path = run.training.world.memory, folder / "traces.npz"
    accuracy = f"This is the memory that a run learned. {correctness(run.quality)}"
    return Learned(memory, load_traces(path), read_arrays(path)["observations"], accuracy)


def _errors(result: Mapping[str, Any]) -> str:
    counts = (
        f"{score['errors']:,} of {score['rows']:,} {name} examples"
        for name, score in (("training", result["train"]), ("test", result["test"]))
        if score
    )
    return f"It is wrong on {' and on '.join(counts)}."


def refuse_other_factors(source: Fit | Learned, format: str) -> None:
    if isinstance(source, Learned) and source.memory.others:
        name = source.memory.others[0].name
        raise UserError(
            f"the memory has a {name}, and {format} holds only automata."
            f" autrl_bench.load(RUN).wrap(env) keeps the {name}"
        )
