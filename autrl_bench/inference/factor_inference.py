"""A factored memory from a ``FactorLearner``, without the factor that earns nothing."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from autrl_bench.core.alphabet import Alphabet
from autrl_bench.core.factors import Factors
from autrl_bench.core.features import Features
from autrl_bench.core.learner import Limit, Status
from autrl_bench.core.memory import Memory, saved_rewards
from autrl_bench.core.rows import Rows
from autrl_bench.core.world import World
from autrl_bench.inference.columns import Columns, Observed
from autrl_bench.inference.dropping import Dropping
from autrl_bench.inference.factor_learner import FactorLearner
from autrl_bench.inference.inference import Inference, Inferred, Stopwatch
from autrl_bench.inference.payments import fit_payments
from autrl_bench.inference.pruning import worth_keeping
from autrl_bench.inference.reward_levels import find_levels
from autrl_bench.inference.schedule import Relearning
from autrl_bench.utils.arrays import Ints


class FactorInference(Inference):
    def __init__(
        self,
        world: World,
        learner: FactorLearner,
        alphabets: Sequence[Alphabet],
        options: Relearning,
        stopwatch: Stopwatch,
        cautious_agent: bool,
    ) -> None:
        self._world, self._learner, self._options = world, learner, options
        self._plain = self._alphabet, self._events = alphabets[0], learner.events(alphabets)
        self._spelled_for: tuple[object, ...] = world.classes.labels, world.features
        self._stopwatch, self._cautious_agent = stopwatch, cautious_agent
        self._factors = Factors(given=world.memory.factors.given)
        """The factors before pruning, from which the next search starts."""
        self._dropping = Dropping(world)
        # An alphabet or a kind of memory that the user chose may read any field.
        self._may_drop = not (self._events is alphabets[0] or learner.kinds or self._factors.given)

    def view_is_stale(self) -> bool:
        return self._may_drop and self._dropping.stale()

    def fit(self, rewards: bool, outcomes: bool) -> Inferred:
        if self._dropping.update(self._factors):
            self._factors = replace(self._factors, outcomes=())
        inferred, observed, states = self._fit(rewards, outcomes)
        if self._dropping.try_due() and _mixed(observed.rewards + observed.others, states):
            self._try_dropped_fields(observed, states)
            if self._dropping.update(self._factors):
                return self._fit(True, outcomes)[0]
        return inferred

    def _try_dropped_fields(self, observed: Observed, states: Ints) -> None:
        """Search with the letters of all fields, and take a memory that does better by them."""
        dropping, columns = self._dropping, observed.rewards + observed.others
        rows = Rows(self._world.encoders(self._plain[1]))
        with self._stopwatch:
            if _mixed(observed.rewards, states):
                dropping.candidate, _ = self._learner.fit_rewards(
                    rows, observed.rewards, dropping.candidate
                )
            if self._options.predict == "outcomes" and _mixed(observed.others, states):
                dropping.candidate, _ = self._learner.fit_outcomes(
                    rows, columns, dropping.candidate
                )
        if dropping.candidate_wins(rows, columns, self._factors, states):
            self._factors = dropping.candidate

    def _fit(self, rewards: bool, outcomes: bool) -> tuple[Inferred, Observed, Ints]:
        """With what it was fitted to, and the state of the unpruned factors before each step."""
        world = self._world.view
        relabelled = self._relabel()
        traces = world.encoders(self._alphabet).traces()
        observed = Observed(traces, find_levels(traces, self._options.step_rewards))
        rows = Rows(world.encoders(self._events))
        limits: list[Limit | None] = []
        memory, errors, states = self._memory(observed, rows, self._factors)
        # A surprise in the amount alone, or on a move's first use, needs no new factors.
        if (rewards and _mixed(observed.rewards, states)) or (relabelled and len(observed.rewards)):
            with self._stopwatch:
                self._factors, limit = self._learner.fit_rewards(
                    rows, observed.rewards, self._factors
                )
            limits.append(limit)
        if outcomes and _mixed(observed.others, states):
            with self._stopwatch:
                columns = observed.rewards + observed.others
                self._factors, limit = self._learner.fit_outcomes(rows, columns, self._factors)
            limits.append(limit)
        if self._factors != memory.factors:
            memory, errors, states = self._memory(observed, rows, self._factors)
        sure = outcomes and len(observed.others) > 0 and not _mixed(observed.others, states)
        if self._factors.outcomes:
            smaller = replace(self._factors, outcomes=())
            pruned, more_errors, _ = self._memory(observed, rows, smaller)
            if not worth_keeping(
                world,
                memory,
                pruned,
                smaller_state=smaller.within(self._factors),
                optimistic=more_errors > 0,
                cautious_agent=self._cautious_agent,
            ):
                memory, errors, sure = pruned, more_errors, False
        status = Status.BEST_EFFORT if errors else Status.CONSISTENT
        limit = next(filter(None, limits), None)
        inferred = Inferred(memory, status if limits else None, limit, errors, errors > 0, sure)
        return inferred, observed, states

    def restore(self, saved: dict[str, Any]) -> Memory:
        self._plain[1].load(saved["events_state"])
        fields = (saved[key] for key in ("dropped_fields", "needed_fields"))
        self._world.project(Features(*fields))
        classes = self._world.view.classes
        classes.labels = saved["classes"] or classes.labels
        self._relabel()
        kinds = [kind.factor for kind in self._learner.kinds if kind.factor]
        self._factors = self._factors.restored(saved["factors"], kinds)
        spelling = self._world.memory.vocabulary, self._alphabet, self._events
        return Memory(*spelling, self._factors, **saved_rewards(saved))

    def _relabel(self) -> bool:
        """Take on the world's classes and dropped fields, and say whether either was new."""
        labels, features = self._world.view.classes.labels, self._world.features
        if labels is self._spelled_for[0] and features is self._spelled_for[1]:
            return False
        self._spelled_for, (alphabet, events) = (labels, features), self._plain
        features = features.with_classes(labels)
        self._alphabet = features.spelled_by(alphabet)
        self._events = features.spelled_by(events, class_as_field=True)
        return True

    def _memory(self, observed: Observed, rows: Rows, factors: Factors) -> tuple[Memory, int, Ints]:
        """With the number of rewards that it gets wrong, and its state before each step."""
        levels, states = observed.levels, factors.run(rows)[1]
        payments, errors = fit_payments(observed.traces, levels, factors, states)
        spelling = self._world.memory.vocabulary, self._alphabet, self._events
        memory = Memory(*spelling, factors, payments, levels.step_rewards, levels.goal)
        return memory, errors, states


def _mixed(columns: Columns, states: Ints) -> bool:
    """Whether some column has had two outcomes in one state."""
    cell = columns.column * (states.max() + 1) + states[columns.step]
    _, first, cell = np.unique(cell, return_index=True, return_inverse=True)
    return bool((columns.outcome != columns.outcome[first][cell]).any())
