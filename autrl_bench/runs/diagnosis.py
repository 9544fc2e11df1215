"""How good a run's automaton is, and why the run failed if it did."""

from contextlib import closing
from dataclasses import asdict, dataclass
from enum import StrEnum

import numpy as np

from autrl_bench.core.experience import Experience
from autrl_bench.core.finite_task import FiniteTask
from autrl_bench.evaluation.criterion import reaches
from autrl_bench.evaluation.evaluator import Evaluator
from autrl_bench.evaluation.observer import lacks_something
from autrl_bench.evaluation.quality import Quality, measure
from autrl_bench.training import Training

LEAST_EPISODES = 20
"""In fewer, even a fixed map may show most of its places once."""


class Failure(StrEnum):
    UNCONFIRMED = "its last score passes, but the budget ended before that had held for long enough"
    TOO_NOISY = "its returns vary too much for the evaluation to show that it meets the target"
    SUCCESS_UNKNOWN = "the environment does not say what success is: set task.success_return"
    NEW_OBSERVATIONS = (
        "most of what it saw in an episode came in no other, as where the layout is drawn anew,"
        " and a memory is learned only from observations that recur"
    )
    NO_REWARD = "no reward was seen in training"
    NO_ENDING = "every training step paid the same, and no episode ended before the horizon"
    ONLY_ENDINGS = (
        "every training step paid the same, so only the ending of an episode shows progress, and"
        " the policy did not learn what brings it about"
    )
    NO_CARRY_OVER = "it solves the task as trained, but not the variant on which it is scored"
    NO_MEMORY = "it has no automaton, and the last step alone does not explain the rewards"
    HIDDEN = (
        "the observations hide something that it does not remember: histories that look alike to"
        " it call for different actions"
    )
    CAP = "an automaton hit its cap (learner.max_states)"
    PRODUCT_CAP = "the memory's factors together hit their cap (learner.max_product)"
    UNSEEN = (
        "it fits the training rewards, but does not carry over to histories that training missed"
    )
    MISPREDICTIONS = "mispredictions remain"
    POLICY = "the policy did not converge"
    POLICY_OR_HIDDEN = (
        "the policy did not converge, or the observations hide something: some actions had several"
        " outcomes, which may be chance"
    )


@dataclass(frozen=True)
class Assessment(Quality):
    failure: str | None
    """None for a run that is solved, or that has no target and could learn."""


def assess(training: Training) -> Assessment:
    quality = measure(training.task, training.agent, training.world)
    failure = _failure(training, quality.predicts)
    return Assessment(**asdict(quality), failure=None if failure is None else failure.value)


def _failure(training: Training, predicts: bool) -> Failure | None:
    task, world, monitor = training.task, training.world, training.monitor
    if monitor.steps_to_solve is not None:
        return None
    if world.steps >= world.budget and monitor.stretch:
        return Failure.UNCONFIRMED
    rewards = world.experience.steps["reward"]
    if not rewards.any():
        return Failure.NO_REWARD
    constant = rewards.min() == rewards.max()
    # Where every step pays, never ending is the best that can happen.
    if constant and rewards[0] < 0 and not world.experience.steps["terminated"].any():
        return Failure.NO_ENDING
    if _needs_recurring_observations(training) and _share_seen_once(world.view.experience) > 0.5:
        return Failure.NEW_OBSERVATIONS
    if (target := training.evaluator.target) is None:
        return None
    final = monitor.final()
    if (mean := getattr(final, target.measure)) is None:
        return Failure.SUCCESS_UNKNOWN
    if reaches(mean, target.value) and not final.passes:
        return Failure.TOO_NOISY
    if constant:
        return Failure.ONLY_ENDINGS
    if isinstance(task, FiniteTask) and task.scored_task() is not task and not predicts:
        with closing(Evaluator(task, 0, target, as_trained=True)) as evaluator:
            if evaluator.evaluate(training.agent, world.memory).passes:
                return Failure.NO_CARRY_OVER
    refits = training.modeller.refits
    if not refits and world.max_states == 1 and not predicts:
        return Failure.POLICY if training.remembers_beyond_states else Failure.NO_MEMORY
    # Without the tables, fresh episodes may have missed the errors that training met.
    if predicts and (isinstance(task, FiniteTask) or not refits or not refits[-1].errors):
        return _despite_the_rewards(training)
    if not refits:
        return Failure.MISPREDICTIONS
    last = refits[-1]
    # A search for the other outcomes may end at a cap too, which says nothing of the rewards.
    if not last.errors:
        return Failure.MISPREDICTIONS if world.mispredictions else Failure.UNSEEN
    if last.limit == "max_product":
        return Failure.PRODUCT_CAP
    full = world.memory.automaton and last.states >= world.max_states
    return Failure.CAP if full or last.limit == "max_states" else Failure.MISPREDICTIONS


def _needs_recurring_observations(training: Training) -> bool:
    world = training.world
    return world.max_states > 1 and world.memory.vocabulary.discrete


def _share_seen_once(experience: Experience) -> float:
    """Of the steps, those from an observation of one episode alone. 0 if episodes are too few."""
    if len(experience.returns) < LEAST_EPISODES:
        return 0.0
    episodes: list[int] = []
    for step, previous in enumerate(experience.steps["previous"].tolist()):
        episodes.append(step if previous < 0 else episodes[previous])
    seen = experience.moves["source"][experience.steps["move"]].astype(np.int64)
    pairs = np.unique(seen * len(seen) + episodes)
    return float(np.mean(np.bincount(pairs // len(seen))[seen] == 1))


def _despite_the_rewards(training: Training) -> Failure:
    """Why a run failed whose memory predicts the rewards."""
    task, world = training.task, training.world.view
    if training.remembers_beyond_states or not world.memory.vocabulary.discrete:
        return Failure.POLICY
    if isinstance(task, FiniteTask):
        lacks = lacks_something(task.scored_task(), world.memory)
        if lacks is not None:
            return Failure.HIDDEN if lacks else Failure.POLICY
    traces, states = world.encoder.traces(), world.memory.relabel(world.encoders).step_state
    steps = np.column_stack([traces.pair[traces.move], states, traces.move, traces.terminated])
    outcomes = np.unique(steps, axis=0)
    several = len(outcomes) > len(np.unique(outcomes[:, :2], axis=0))
    return Failure.POLICY_OR_HIDDEN if several else Failure.POLICY
