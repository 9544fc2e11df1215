"""The score: the greedy policy's expected discounted return, from floor (0) to optimum (1)."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from autrl_bench.core.agent import Agent, checked_policy
from autrl_bench.core.factors import Factors
from autrl_bench.core.finite_task import FiniteTask
from autrl_bench.core.memory import Memory
from autrl_bench.core.task import Task
from autrl_bench.evaluation.criterion import ROUNDING, Target, reaches
from autrl_bench.evaluation.exact import Expectation, TooManyStates
from autrl_bench.evaluation.sampler import LARGEST_BATCH, Sample, Sampler
from autrl_bench.evaluation.sequential import FULL_ERROR, SequentialTest, standard_error
from autrl_bench.evaluation.success import successes
from autrl_bench.utils.arrays import Floats, Ints
from autrl_bench.utils.errors import UserError

MAX_STEPS = 1_000_000
"""Sampling ends once it has passed this, whatever the error."""
IMPOSSIBLE_SCORE, LEAST_TO_REFUSE = 1.1, 20_000
"""A score clearly above the first, in that many episodes, shows that the optimum is too low."""
RANDOM_EPISODES, RANDOM_STEPS = 1000, 5000
"""The random policy is sampled until it passes either."""
GROWTH = 1.2
"""A sample is tested again once it is this many times as large."""


@dataclass(frozen=True)
class Evaluation:
    """``standard_error`` is that of the score, or of the return where there is no score."""

    score: float | None
    mean_return: float
    undiscounted_return: float
    success_rate: float | None
    """None if the task does not say what success is."""
    standard_error: float = 0.0
    undiscounted_standard_error: float = 0.0
    episodes: int = 0
    """How many were sampled: 0 for an exact result."""
    stream: int = 0
    """Which stream of episodes they came from."""
    passes: bool = False
    """Whether it shows that the policy meets the target."""


class Evaluator:
    """Has its own environments, and replays a stream of episodes until it is given another."""

    def __init__(
        self, task: Task, seed: int, target: Target | None = None, *, as_trained: bool = False
    ) -> None:
        """``as_trained`` scores a finite task itself, in place of its ``scored_task``."""
        self.target, self._seed = target, seed
        self._task = task.scored_task() if isinstance(task, FiniteTask) and not as_trained else task
        self._sampler = Sampler(self._task, seed)
        self._exact: Expectation | None = None
        self._too_large: Factors | None = None
        self._random: Sample | None = None
        self._test = SequentialTest()
        self._floor, optimum = self._task.floor_return(), self._task.optimal_return()
        if optimum is not None and not optimum > self._floor:
            raise UserError(
                f"the task's optimal return ({optimum:g}) must exceed its floor return"
                f" ({self._floor:g}), the return that scores 0"
            )
        self._span = None if optimum is None else optimum - self._floor
        if optimum is not None and isinstance(self._task, FiniteTask):
            _refuse_cases_at_the_floor(self._task, self._floor)

    def evaluate(
        self, agent: Agent, memory: Memory, final: bool = False, allowance: int = MAX_STEPS
    ) -> Evaluation:
        """Sampling goes on until it is clear whether the policy meets the target.

        ``final`` asks for more evidence, and for as full a sample as ``allowance`` steps can give.
        """
        if (result := self._without_sampling(agent, memory)) is not None:
            return result

        def verdict(sample: Sample) -> bool | None:
            too_soon = final and sample["steps"].sum() < allowance and not self._is_full(sample)
            return None if too_soon else self._verdict(sample, final)

        sample = _grown(self._sampler, lambda sample: verdict(sample) is not None)
        return replace(self._summed_up(sample), passes=bool(verdict(sample)))

    def repeat(self, agent: Agent, memory: Memory, episodes: int) -> Evaluation:
        """As an earlier evaluation that sampled this many episodes."""
        if (result := self._without_sampling(agent, memory)) is not None:
            return result
        sample = _grown(self._sampler, lambda sample: len(sample) >= episodes, growth=1)
        return replace(self._summed_up(sample), passes=bool(self._verdict(sample, final=True)))

    def switch_to(self, stream: int) -> None:
        """Sample from now on the episodes of that stream, which no other stream shares."""
        self._sampler.switch_to(stream)

    def allow_for(self, returns: Sequence[float]) -> None:
        """Take note of discounted returns that the task has paid elsewhere."""
        if self._span is not None and len(returns):
            self._test.allow_for((np.array(returns) - self._floor) / self._span)

    def random_policy(self, memory: Memory) -> Evaluation:
        """What uniformly random actions earn. ``memory`` only gives names to what they meet."""
        if self._random_exactly is not None:
            return self._random_exactly
        return replace(self._summed_up(self._random_sample(memory)), stream=0)

    def close(self) -> None:
        self._sampler.close()

    def _without_sampling(self, agent: Agent, memory: Memory) -> Evaluation | None:
        """The evaluation, if it needs no sample of the agent. Otherwise the sampler is ready."""
        task, policy = self._task, checked_policy(agent, len(memory.vocabulary.actions))
        if agent.acts_at_random:
            return self._judged(self.random_policy(memory))
        tabulated = self._span is not None and isinstance(task, FiniteTask)
        if tabulated and not (
            agent.recurrent or memory.vector or memory.factors == self._too_large
        ):
            assert isinstance(task, FiniteTask)
            self._exact = self._exact or Expectation(task)
            try:
                return self._judged(Evaluation(*self._exact.of(policy, memory)))
            except TooManyStates:
                self._too_large = memory.factors
        self._sampler.begin(policy, memory, recurrent=agent.recurrent)
        if tabulated and isinstance(task, FiniteTask) and task.dynamics.deterministic:
            sample = self._sampler.from_every_start()
            columns = ("discounted_return", "undiscounted_return", "success")
            return self._judged(self._over_starts(*(sample[name] for name in columns)))
        self._random_sample(memory)
        return None

    def _judged(self, result: Evaluation) -> Evaluation:
        result = result if self._has_goal else replace(result, success_rate=None)
        target = self.target
        passes = target is not None and reaches(getattr(result, target.measure), target.value)
        return replace(result, passes=passes)

    @cached_property
    def _has_goal(self) -> bool:
        """False for a finite task that marks no outcome as a success."""
        task = self._task
        return not isinstance(task, FiniteTask) or bool(task.dynamics.flat[2][:, 4].any())

    def _over_starts(self, returns: Floats, totals: Floats, success: Floats) -> Evaluation:
        assert isinstance(self._task, FiniteTask)
        weights = self._task.dynamics.starts
        scores = self._scores(returns, np.arange(len(weights)))
        score, rate = (round(float(weights @ x), 12) + 0.0 for x in (scores, success))
        means = float(weights @ returns), float(weights @ totals)
        return Evaluation(score, *means, rate if self._has_goal else None)

    @cached_property
    def _random_exactly(self) -> Evaluation | None:
        task = self._task
        if self._span is None or not isinstance(task, FiniteTask):
            return None
        chain, horizon = task.dynamics.at_random(), task.horizon
        returns, totals = (chain.best_returns(horizon, gamma) for gamma in (task.gamma, 1.0))
        return self._over_starts(returns, totals, chain.best_success(horizon))

    def _random_sample(self, memory: Memory) -> Sample:
        """It also shows losses, gains and payments that the agent's policy seldom meets."""
        if self._random is None:
            rng, n_actions = np.random.default_rng([self._seed, 4]), len(memory.vocabulary.actions)

            def policy(observations: Sequence[Any], states: Ints, hidden: Any) -> tuple[Ints, Any]:
                return rng.integers(n_actions, size=len(observations)), None

            def enough(sample: Sample) -> bool:
                return len(sample) >= RANDOM_EPISODES or sample["steps"].sum() >= RANDOM_STEPS

            with closing(Sampler(self._task, int(rng.integers(2**31)))) as sampler:
                sampler.begin(policy, memory, recurrent=True)
                self._random = _grown(sampler, enough, growth=1)
            if self.target:
                self._test.allow_for(self._values(self._random)[0])
        return self._random

    def _verdict(self, sample: Sample, final: bool) -> bool | None:
        """Whether the policy meets the target, or None if that needs more episodes."""
        if self.target is None:
            return False
        (values, threshold), spent = self._values(sample), sample["steps"].sum() >= MAX_STEPS
        self._test.allow_for(values)
        if self._span and not self._task.optimum_is_pilot and values.mean() > IMPOSSIBLE_SCORE:
            # Luck, as a rule: the sample has too few of a rare loss.
            if len(sample) < LEAST_TO_REFUSE and not spent:
                return None
            if self._test.clearly_above(values, IMPOSSIBLE_SCORE):
                earned, optimum = sample["discounted_return"].mean(), self._floor + self._span
                raise UserError(
                    f"the policy earns a discounted return of {earned:g} in {len(sample):,}"
                    f" episodes, more than the task's optimal return ({optimum:g}). Correct that:"
                    " against too low an optimum, a run counts as solved too soon"
                )
        return self._test.verdict(values, threshold, final=final, must_end=spent)

    def _values(self, sample: Sample) -> tuple[Floats, float]:
        """The target's measure in each episode, and the target, on a scale from about 0 to 1."""
        assert self.target and self._random is not None
        threshold = self.target.value - ROUNDING
        if self.target.measure == "score":
            return self._scores(sample["discounted_return"], sample["start"]), threshold
        if self.target.measure == "success_rate":
            known = self._successes(sample)
            return np.zeros(len(sample)) if known is None else known, threshold
        chance = float(self._random["undiscounted_return"].mean())
        span = abs(self.target.value - chance) or 1.0
        return 1 + (sample["undiscounted_return"] - self.target.value) / span, 1 - ROUNDING

    def _scores(self, returns: Floats, starts: Ints) -> Floats:
        if self._span is None:
            return returns
        if isinstance(self._task, FiniteTask):
            return (returns - self._floor) / (self._task.start_optima[starts] - self._floor)
        return (returns - self._floor) / self._span

    def _successes(self, sample: Sample) -> Floats | None:
        assert self._random is not None
        known = successes(sample, self._random, self._sampler.reward_threshold)
        return known if self._has_goal else None

    def _is_full(self, sample: Sample) -> bool:
        if self._span is None:
            return len(sample) >= LARGEST_BATCH
        # A sample says nothing of episodes rarer than it is large, so count one more that fails.
        scores = self._scores(sample["discounted_return"], sample["start"])
        return standard_error(scores, unseen=1.0) <= FULL_ERROR

    def _summed_up(self, sample: Sample) -> Evaluation:
        returns, totals = sample["discounted_return"], sample["undiscounted_return"]
        scores, success = self._scores(returns, sample["start"]), self._successes(sample)
        return Evaluation(
            score=None if self._span is None else float(scores.mean()),
            mean_return=float(returns.mean()),
            undiscounted_return=float(totals.mean()),
            success_rate=None if success is None else float(success.mean()),
            standard_error=standard_error(scores),
            undiscounted_standard_error=standard_error(totals),
            episodes=len(sample),
            stream=self._sampler.stream,
        )


def _grown(sampler: Sampler, enough: Callable[[Sample], bool], growth: float = GROWTH) -> Sample:
    sample = sampler.batch(0)
    while not enough(sample) and (steps := sample["steps"].sum()) < MAX_STEPS:
        batches, count = [sample], len(sample)
        while count <= growth * len(sample) and steps < MAX_STEPS:
            batches.append(sampler.batch(count))
            count, steps = count + len(batches[-1]), steps + batches[-1]["steps"].sum()
        sample = np.concatenate(batches)
    return sample


def _refuse_cases_at_the_floor(task: FiniteTask, floor: float) -> None:
    """Each case's score is divided by its optimum less the floor."""
    worst = int(task.start_optima.argmin())
    if not task.start_optima[worst] > floor:
        raise UserError(
            f"the case of the start {task.dynamics.states[worst]!r} can earn no more than the"
            f" task's floor return ({floor:g}), so it has no score"
        )
