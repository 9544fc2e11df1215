"""The memory's side of the loop: when to fit it again, and the record of each fit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from autrl_bench.core.alphabet import Alphabet
from autrl_bench.core.learner import Learner, Limit, Status
from autrl_bench.core.world import World
from autrl_bench.inference.factor_inference import FactorInference
from autrl_bench.inference.factor_learner import FactorLearner
from autrl_bench.inference.inference import Inference, Inferred, Stopwatch
from autrl_bench.inference.online_inference import OnlineInference
from autrl_bench.inference.online_learner import OnlineLearner
from autrl_bench.inference.sample_inference import SampleInference
from autrl_bench.inference.schedule import Relearning, Schedule


@dataclass(frozen=True)
class Refit:
    """One use of the learner. ``errors`` counts the training rewards that stay mispredicted."""

    env_steps: int
    seconds: float
    status: Status
    limit: Limit | None
    states: int
    edges: int
    errors: int
    alphabet: str


class Modeller:
    def __init__(
        self,
        world: World,
        learner: Learner,
        alphabets: Sequence[Alphabet],
        options: Relearning,
        listeners: Sequence[Callable[[Refit], None]],
        cautious_agent: bool = False,
    ) -> None:
        self.refits: list[Refit] = []
        self._world, self._listeners, self._stopwatch = world, listeners, Stopwatch()
        self._schedule, self._errors = Schedule(world, options, learner.prior() is None), 0
        self._inference: Inference
        self._online = learner if isinstance(learner, OnlineLearner) else None
        if self._online:
            self._inference = OnlineInference(world, self._online, self._stopwatch)
        elif isinstance(learner, FactorLearner) and world.memory.vocabulary.discrete:
            self._inference = FactorInference(
                world, learner, alphabets, options, self._stopwatch, cautious_agent
            )
        else:
            self._inference = SampleInference(world, learner, alphabets, options, self._stopwatch)

    @property
    def learner_seconds(self) -> float:
        return self._stopwatch.seconds

    def refit_due(self) -> bool:
        if self._online:
            return self._online.due(self._world, self._rewards_due())
        return self._rewards_due() or self._schedule.outcomes_due()

    def refit(self) -> bool:
        """Fit all traces anew, and say whether the memory's states changed their meaning."""
        world, schedule, seconds = self._world, self._schedule, self.learner_seconds
        outcomes = not self._online and schedule.outcomes_due()
        rewards = self._rewards_due() or not outcomes
        inferred = self._inference.fit(rewards, outcomes)
        changed = inferred.memory.meaning() != world.memory.meaning()
        world.adopt(inferred.memory)
        if changed:
            world.surprises.states_changed()
        if rewards:
            settled = inferred.status is not None and inferred.errors <= self._errors * (
                not inferred.undecided
            )
            # Such a learner sees part of the traces, so fewer errors at its limit are no progress.
            settled &= not (self._online and inferred.limit and inferred.errors)
            schedule.rewards_fitted(settled, changed, inferred.undecided)
        if outcomes:
            schedule.outcomes_fitted(inferred.outcomes_sure)
        self._errors = inferred.errors
        self._record(inferred, self.learner_seconds - seconds)
        return changed

    def restore(self, saved: dict[str, Any]) -> None:
        """Adopt what ``Memory.to_dict`` gave."""
        # A learner that never ran leaves the one-state automaton that every run begins with.
        if "factors" in saved or not isinstance(self._inference, FactorInference):
            self._world.adopt(self._inference.restore(saved))

    def _rewards_due(self) -> bool:
        return self._inference.view_is_stale() or self._schedule.rewards_due()

    def _record(self, inferred: Inferred, seconds: float) -> None:
        if inferred.status is None:
            return
        shown = inferred.memory.published()
        refit = Refit(
            env_steps=self._world.steps,
            seconds=seconds,
            status=inferred.status,
            limit=inferred.limit,
            states=shown.n_states,
            edges=shown.n_edges,
            errors=inferred.errors,
            alphabet=inferred.memory.alphabet.name,
        )
        self.refits.append(refit)
        for listener in self._listeners:
            listener(refit)
