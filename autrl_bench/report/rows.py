"""A row: the runs that differ only in their seed or suite instance, and what they show together."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from autrl_bench.evaluation.criterion import HOLD_FACTOR
from autrl_bench.report import stats
from autrl_bench.report.names import Settings, printable, spelled
from autrl_bench.report.rules import Rule, lasting_steps, least_steps
from autrl_bench.report.runs import Run
from autrl_bench.report.stats import Estimate
from autrl_bench.runs.schema import Curve, HeldOut, Result
from autrl_bench.utils.arrays import Floats


class Fields(NamedTuple):
    """A measure's field in a result, and its column in a curve."""

    final: str
    curve: str


MEASURES = {
    "score": Fields("final_score", "score"),
    "undiscounted return": Fields("final_undiscounted_return", "undiscounted_return"),
    "discounted return": Fields("final_return", "mean_return"),
}
"""What a run can be judged by, best first."""
RANDOM = {
    "random_score": "Final score",
    "random_undiscounted_return": "Return",
    "random_return": "Discounted return",
    "random_success_rate": "Success rate",
}
"""A random policy's fields in a result, and the columns that they belong in."""


@dataclass(frozen=True)
class Sample:
    """A value for each seed."""

    values: Floats
    measure: str

    @cached_property
    def estimate(self) -> Estimate:
        return stats.interquartile_mean(self.values)


@dataclass(eq=False)
class Row:
    task: str
    method: str
    task_settings: Settings
    method_settings: Settings
    budget: int
    runs: list[Run]
    fastest_baseline: "Row | None" = None
    highest_baseline: "Row | None" = None
    """The best baselines of the task, which may be this row."""
    held_out_runs: dict[str, list[HeldOut]] = field(default_factory=dict)

    @cached_property
    def results(self) -> list[Result]:
        return [run.result for run in self.runs if run.result]

    @cached_property
    def scored(self) -> bool:
        return bool(self.results) and all(r.final_score is not None for r in self.results)

    @property
    def solvable(self) -> bool:
        """Without an optimum or a stated target, no run counts as solved or unsolved."""
        return self.scored or bool(self.rule and self.rule.stated)

    @property
    def in_suite(self) -> bool:
        return self.runs[0].family is not None

    @cached_property
    def rule(self) -> Rule | None:
        return Rule.of(self.results[0]) if self.results else None

    @cached_property
    def lasting(self) -> list[int | None]:
        """For each run, the steps from which it was solved to its end."""
        return [lasting_steps(run.result, run.curve) if run.result else None for run in self.runs]

    @property
    def solved(self) -> int:
        return sum(steps is not None for steps in self.lasting)

    @property
    def ever_solved(self) -> int:
        return sum(result.steps_to_solve is not None for result in self.results)

    @cached_property
    def stayed(self) -> list[bool]:
        """For each run that solved and went on, whether its first solve lasted."""
        return [
            steps == run.result.steps_to_solve
            for run, steps in zip(self.runs, self.lasting, strict=True)
            if run.result and run.result.steps_to_solve and not run.result.stopped_early
        ]

    @property
    def stopped_early(self) -> int:
        return sum(result.stopped_early for result in self.results)

    @property
    def continued(self) -> int:
        """The runs that went on from a checkpoint."""
        return sum(bool(result.continued_at) for result in self.results)

    def count(self, *statuses: str) -> int:
        return sum(run.status in statuses for run in self.runs)

    @cached_property
    def privileges(self) -> list[str]:
        told = {name for r in self.results for names in r.privileges.values() for name in names}
        return sorted(name.replace("_", " ") for name in told)

    @cached_property
    def plugins(self) -> list[str]:
        """The learner and the agent as they ran."""
        parts = []
        for key, name_field in (("learner", "learner_variant"), ("rl", "agent_variant")):
            words = getattr(self.results[0], name_field) if self.results else ""
            name = spelled(self.method_settings.get(key))
            parts.append(printable(f"{name} ({words})" if words else name))
        return parts

    @property
    def variant(self) -> str:
        """Those, and what they were told of the task."""
        given = f"; given the {' and '.join(self.privileges)}" if self.privileges else ""
        kind = self.method_settings.get("memory")
        return printable(" + ".join(self.plugins) + f", memory {kind}" * bool(kind) + given)

    @cached_property
    def step_limits(self) -> Floats:
        def limits(run: Run, lasting: int | None) -> tuple[float, float]:
            if run.status == "refused":
                return self.budget / HOLD_FACTOR, np.inf
            if run.result is None:
                # Leaving it out would flatter a method whose slow runs are the ones that die.
                return 0, np.inf
            return (lasting, lasting) if lasting else (least_steps(run.result, run.curve), np.inf)

        return np.array([*map(limits, self.runs, self.lasting)], float).T

    @cached_property
    def samples(self) -> dict[str, Sample]:
        """Each measure that every finished run has, best first."""
        found = {m: [getattr(r, at.final) for r in self.results] for m, at in MEASURES.items()}
        return {m: Sample(np.array(v), m) for m, v in found.items() if v and None not in v}

    @property
    def finals(self) -> Sample | None:
        return next(iter(self.samples.values()), None)

    def estimate(self, measure: str) -> Estimate | None:
        return self.samples[measure].estimate if measure in self.samples else None

    @cached_property
    def held_out(self) -> dict[str, Sample]:
        return {
            name: Sample(
                np.array([each.undiscounted_return for each in runs]), "undiscounted return"
            )
            if any(each.score is None for each in runs)
            else Sample(np.array([each.score for each in runs]), "score")
            for name, runs in self.held_out_runs.items()
        }

    @cached_property
    def steps(self) -> Estimate | None:
        return stats.median(self.step_limits) if self.solvable else None

    @property
    def final(self) -> Estimate | None:
        return self.finals.estimate if self.finals else None

    @cached_property
    def success_rate(self) -> Estimate | None:
        rates = [result.success_rate for result in self.results]
        return stats.interquartile_mean(np.array(rates)) if rates and None not in rates else None

    @cached_property
    def best_memoryless_score(self) -> Estimate | None:
        """A lower bound where it was not proved. A seed may draw its own map, so it is an IQM."""
        pairs = [(r.best_memoryless_score, r.found_memoryless_score) for r in self.results]
        limits = [
            (found, np.inf) if best is None else (best, best)
            for best, found in pairs
            if (best, found) != (None, None)
        ]
        return Estimate(*stats.iqm(np.array(limits).T).tolist()) if limits else None

    @cached_property
    def random(self) -> dict[str, float]:
        """What a uniformly random policy earns, under the fields that every finished run has."""
        found = {name: [getattr(result, name) for result in self.results] for name in RANDOM}
        return {k: float(stats.iqm(np.array(v))) for k, v in found.items() if v and None not in v}

    @cached_property
    def states(self) -> Estimate | None:
        return _median([result.automaton_states for result in self.results])

    @property
    def counters(self) -> int:
        """The runs whose last memory has a counter besides its states."""
        return sum(result.automaton_counters > 0 for result in self.results)

    @cached_property
    def learner_seconds(self) -> Estimate | None:
        return _median([result.learner_seconds for result in self.results])

    @property
    def timed_by_clock(self) -> bool:
        """The first format has the learner's time by the clock, and later ones its CPU time."""
        return any(getattr(result, "format", None) == 1 for result in self.results)

    @cached_property
    def cpu_seconds(self) -> Estimate | None:
        return _median([result.train_cpu_seconds for result in self.results])

    @cached_property
    def step_pair(self) -> tuple[Floats, Floats] | None:
        """The baseline's steps and this row's."""
        base = self.fastest_baseline
        if not (base and base is not self and base.solvable and self.solvable):
            return None
        if base.budget == self.budget and bool(base.stopped_early) == bool(self.stopped_early):
            return base.step_limits, self.step_limits
        # The shorter runs had less time in which to lapse, so a lapse is held against neither.
        return base._limits_from_first_solve, self._limits_from_first_solve

    @property
    def _limits_from_first_solve(self) -> Floats:
        first = [(run.result and run.result.steps_to_solve) or np.inf for run in self.runs]
        return np.array([np.minimum(self.step_limits[0], first), self.step_limits[1]])

    @cached_property
    def final_pair(self) -> tuple[Floats, Floats] | None:
        """This row's final scores and the baseline's, if all were taken after as many steps."""
        base, ours = self.highest_baseline, self.finals
        if not (base and base is not self and ours and ours.measure in base.samples):
            return None
        if self.stopped_early or base.stopped_early or base.budget != self.budget:
            return None
        theirs = base.samples[ours.measure]
        return stats.exact(ours.values.tolist()), stats.exact(theirs.values.tolist())

    @cached_property
    def speed_up(self) -> Estimate | None:
        return self.step_pair and stats.ratio_of_medians(*self.step_pair)

    @cached_property
    def chance_faster(self) -> Estimate | None:
        return self.step_pair and stats.chance_above(self.step_pair)

    @cached_property
    def chance_higher(self) -> Estimate | None:
        return self.final_pair and stats.chance_above(self.final_pair)

    @cached_property
    def curves(self) -> list[Curve]:
        return [run.curve for run in self.runs if run.curve]

    @cached_property
    def typical(self) -> Run | None:
        """The run whose memory is of median size."""
        sizes = [
            (run.result.automaton_states, run.result.automaton_edges, number)
            for number, run in enumerate(self.runs)
            if run.result and run.automaton
        ]
        return self.runs[sorted(sizes)[len(sizes) // 2][2]] if sizes else None


def _median(values: Sequence[float]) -> Estimate | None:
    return stats.median(stats.exact(values)) if values else None
