"""The memory's side of the loop: when to fit it again, and the record of each fit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from autrl_bench.core.alphabet import Alphabet
from autrl_bench.core.learner import Learner, Limit, Status
from autrl_bench.core.memory import Memory
from autrl_bench.core.memory_kind import MemoryKind
from autrl_bench.core.rows import Rows
from autrl_bench.core.world import World
from autrl_bench.inference.factor_inference import FactorInference
from autrl_bench.inference.factor_learner import FactorLearner
from autrl_bench.inference.inference import Inference, Inferred, Stopwatch
from autrl_bench.inference.online_inference import OnlineInference
from autrl_bench.inference.online_learner import OnlineLearner
from autrl_bench.inference.payments import fit_payments
from autrl_bench.inference.reward_levels import find_levels
from autrl_bench.inference.sample_inference import SampleInference
from autrl_bench.inference.schedule import Relearning, Schedule
from autrl_bench.utils.errors import UserError, called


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
        kinds: Sequence[MemoryKind] = (),
    ) -> None:
        """``kinds`` are the learned kinds of memory that the user chose."""
        self.refits: list[Refit] = []
        self._world, self._listeners, self._stopwatch = world, listeners, Stopwatch()
        self._schedule, self._errors = Schedule(world, options, learner.prior() is None), 0
        self._given, self._options = world.memory.factors.given, options
        self._inference: Inference
        self._online = learner if isinstance(learner, OnlineLearner) else None
        if isinstance(learner, FactorLearner) and world.memory.vocabulary.discrete:
            learner.kinds = kinds
            self._inference = FactorInference(
                world, learner, alphabets, options, self._stopwatch, cautious_agent
            )
        elif kinds:
            raise UserError(
                f"{called(kinds[0])} is learned, which takes discrete observations and a learner"
                " that chooses among factors, such as learner=mdl"
            )
        elif self._online:
            self._inference = OnlineInference(world, self._online, self._stopwatch)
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
        if self._given and inferred.memory.automaton:
            inferred = self._paying_by_all_factors(inferred)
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
            self._world.adopt(self._with_given(self._inference.restore(saved)))

    def _with_given(self, memory: Memory) -> Memory:
        return replace(memory, factors=replace(memory.factors, given=self._given))

    def _paying_by_all_factors(self, inferred: Inferred) -> Inferred:
        """A word learner knows nothing of the given factors, by which rewards may go too."""
        memory = self._with_given(inferred.memory)
        rows = Rows(self._world.encoders(memory.alphabet))
        levels, states = (
            find_levels(rows.traces, self._options.step_rewards),
            memory.factors.run(rows)[1],
        )
        payments, errors = fit_payments(rows.traces, levels, memory.factors, states)
        memory = replace(
            memory, payments=payments, step_rewards=levels.step_rewards, goal=levels.goal
        )
        return replace(inferred, memory=memory, errors=errors)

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
