"""How well a memory predicts a task's rewards."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from autrl_bench.core.agent import Agent
from autrl_bench.core.finite_task import FiniteEnv, FiniteTask
from autrl_bench.core.memory import Memory
from autrl_bench.core.task import Task
from autrl_bench.core.world import World
from autrl_bench.evaluation.observer import TOLERANCE, Move, hides_rewards, is_exact, plain_moves
from autrl_bench.evaluation.rollout import Episode, play
from autrl_bench.utils.arrays import Floats, Ints
from autrl_bench.utils.seeding import seeded_globals

RANDOM_SHARES = np.tile([0.0, 0.1, 0.3, 1.0], 8)
"""For each episode of a batch, the share of its actions that is random."""
ENOUGH_EVENTS = 100
LEAST_STEPS, MAX_STEPS = 2_000, 10_000


@dataclass(frozen=True)
class Quality:
    """Precision and recall count *events*: steps whose reward is not the usual one."""

    states: int
    edges: int
    precision: float | None
    recall: float | None
    events: int
    """How many the fresh episodes held."""
    amounts_vary: bool
    """Whether a payment that changes with time or chance was counted as one kind of event."""
    exact: bool | None
    """Whether every reward of every possible history is predicted, as well as any observer can.
    None if that is not known."""
    exact_but_for_untried: bool
    """Whether it errs only on moves that training never took, and that always pay the same."""
    hidden_rewards: bool
    """Whether a finite task's rewards go by state that the history may not reveal."""

    @property
    def predicts(self) -> bool:
        """Whether no misprediction is known."""
        if self.exact is not None:
            return self.exact or self.exact_but_for_untried
        return self.precision in (1, None) and self.recall in (1, None)


def measure(task: Task, agent: Agent, world: World) -> Quality:
    """Where steps may be costly, the fresh episodes take about as many as training did."""
    memory, steps = world.memory, int(np.clip(world.steps, LEAST_STEPS, MAX_STEPS))
    if isinstance(task, FiniteTask):
        task, steps = task.scored_task(), MAX_STEPS
    paid, predicted, times = _fresh_rewards(task, agent, memory, steps)
    noise, usual = max(memory.step_rewards.noise, TOLERANCE), _usual(paid)
    events, claims = (abs(rewards - usual) > noise for rewards in (paid, predicted))
    foreseen = events & claims & ((paid > usual) == (predicted > usual))
    close, varying = abs(paid - predicted) <= noise, np.zeros(len(paid), bool)
    for amount in np.unique(predicted[foreseen & ~close]):
        alike = foreseen & (predicted == amount)
        varying[alike] = _one_varying_payment(paid[alike], times[alike], amount)
    hits = int((foreseen & (close | varying)).sum())
    published = memory.published()
    exact, nearly, hidden = None, False, False
    if isinstance(task, FiniteTask) and not memory.vector:
        exact, hidden = is_exact(task, memory), hides_rewards(task)
        if exact is False and world.steps and (untried := plain_moves(task) - _tried(world)):
            nearly = bool(is_exact(task, memory, untried))
    return Quality(
        states=published.n_states,
        edges=published.n_edges,
        precision=hits / int(claims.sum()) if claims.any() else None,
        recall=hits / int(events.sum()) if events.any() else None,
        events=int(events.sum()),
        amounts_vary=bool(varying.any()),
        exact=exact,
        exact_but_for_untried=nearly,
        hidden_rewards=hidden,
    )


def _tried(world: World) -> set[Move]:
    experience = world.experience
    seen = [int(observation.value) for observation in experience.observations]
    moves = experience.moves.rows(np.unique(experience.steps["move"]))
    return {(seen[source], action, seen[target]) for source, action, target in moves}


def _one_varying_payment(paid: Floats, times: Ints, predicted: float) -> bool:
    """Whether amounts near the prediction follow the clock or seldom recur, as no levels do."""
    amounts = np.unique(paid)
    spread = amounts[-1] - amounts[0]
    if len(amounts) < 3 or not amounts[0] - spread <= predicted <= amounts[-1] + spread:
        return False
    by_the_clock = len(set(zip(times, paid, strict=True))) == len(set(times))
    return by_the_clock or 2 * len(amounts) > len(paid)


def _fresh_rewards(
    task: Task, agent: Agent, memory: Memory, steps: int
) -> tuple[Floats, Floats, Ints]:
    """Each step's reward, prediction and time, in episodes that range from skilled to random.

    The skill is the optimal policy's where that is known, so that rewards occur even if the agent
    finds none.
    """
    rng = np.random.default_rng([0, 3])
    n_actions = len(memory.vocabulary.actions)
    best = (
        task.dynamics.best_actions(task.horizon, task.gamma)
        if isinstance(task, FiniteTask)
        else None
    )

    def policy(observations: Sequence[Any], states: Ints, hidden: Any) -> tuple[Ints, Any]:
        if best is None:
            skilled, hidden = agent.act(observations, states, hidden)
        else:
            skilled = np.array([best[cast(FiniteEnv, env).state] for env in envs])
        astray = rng.random(len(envs)) < RANDOM_SHARES
        return np.where(astray, rng.integers(n_actions, size=len(envs)), skilled), hidden

    paid: list[float] = []
    predicted: list[float] = []
    times: list[int] = []
    with ExitStack() as stack:
        stack.enter_context(seeded_globals(0))
        envs = [stack.enter_context(task.make_eval_env()) for _ in RANDOM_SHARES]
        while True:
            firsts = [env.reset(seed=int(rng.integers(2**31)))[0] for env in envs]
            episodes = [
                Episode(env, memory, first) for env, first in zip(envs, firsts, strict=True)
            ]
            play(episodes, policy, task.horizon)
            for episode in episodes:
                paid += episode.rewards
                predicted += episode.predicted
                times += range(len(episode.rewards))
            rewards = np.array(paid)
            if len(paid) >= steps or (rewards != _usual(rewards)).sum() >= ENOUGH_EVENTS:
                return rewards, np.array(predicted), np.array(times)


def _usual(rewards: Floats) -> float:
    """0 if any step pays that, and else the median: the step cost, as a rule."""
    return float(np.quantile(rewards, 0.5, method="lower")) if rewards.all() else 0.0
