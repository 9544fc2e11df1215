"""A memory from an ``OnlineLearner``, whose machine predicts the whole of each reward."""

from dataclasses import replace
from typing import Any, get_args

import numpy as np

from autrl_bench.automata.automaton import Automaton
from autrl_bench.core.learner import Limit, Status
from autrl_bench.core.memory import Memory, StepRewards
from autrl_bench.core.world import World
from autrl_bench.inference.inference import Inference, Inferred, Stopwatch
from autrl_bench.inference.online_learner import OnlineLearner
from autrl_bench.inference.sample_inference import restored
from autrl_bench.utils.errors import UserError, brief, called


class OnlineInference(Inference):
    def __init__(self, world: World, learner: OnlineLearner, stopwatch: Stopwatch) -> None:
        self._world, self._learner, self._stopwatch = world, learner, stopwatch

    def fit(self, rewards: bool, outcomes: bool) -> Inferred:
        world, old = self._world, self._world.memory
        with self._stopwatch:
            machine, limit = checked_answer(
                self._learner, "learn_in", self._learner.learn_in(world)
            )
        traces, pays = world.encoder.traces(), machine.payments != 0
        goal = bool(np.isin(machine.payments, (0, 1)).all())
        goal &= bool(traces.terminated[traces.reward != 0].all())
        # Nothing follows a goal's payment, so the states after it would only cost the agent steps.
        table = np.where(goal & pays, np.arange(machine.n_states)[:, None], machine.transitions)
        shown = replace(
            machine, transitions=table, outputs=0 * machine.outputs, rewards=machine.payments
        )
        paying = {machine.alphabet[symbol]: 0.0 for symbol in np.flatnonzero(pays.any(axis=0))}
        memory = Memory.of(
            old.vocabulary,
            old.alphabet,
            shown.trimmed(),
            step_rewards=StepRewards(by_letter=paying),
            goal=goal,
        )
        run = memory.relabel(world.encoders)
        misses = np.abs(run.payment[traces.move, run.step_state] - traces.reward)
        errors = int((misses > memory.step_rewards.noise).sum())
        return Inferred(memory, Status.BEST_EFFORT if errors else Status.CONSISTENT, limit, errors)

    def restore(self, saved: dict[str, Any]) -> Memory:
        return restored(saved, self._world.memory.vocabulary, self._world.memory.alphabet)


def checked_answer(
    learner: OnlineLearner, method: str, answer: Any
) -> tuple[Automaton, Limit | None]:
    match answer:
        case (Automaton() as automaton, limit) if limit in (None, *get_args(Limit)):
            if (
                learner.most_memory_states is None
                or automaton.n_states <= learner.most_memory_states
            ):
                return automaton, limit
            problem = f"returned {automaton.n_states} states; max_states is {learner.max_states}"
        case _:
            problem = f"must return (automaton, limit or None), not {brief(answer)}"
    raise UserError(f"{called(learner)}.{method} {problem}")
