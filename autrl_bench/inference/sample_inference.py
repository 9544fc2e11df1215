"""One automaton from any ``Learner``, by way of a labelled sample."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from autrl_bench.automata.automaton import Automaton
from autrl_bench.core.alphabet import Alphabet
from autrl_bench.core.features import Features
from autrl_bench.core.learner import Learner, check_fit
from autrl_bench.core.memory import Memory, saved_rewards
from autrl_bench.core.trace_encoder import TraceEncoder
from autrl_bench.core.vocabulary import Vocabulary
from autrl_bench.core.world import World
from autrl_bench.inference.alphabet_selection import AlphabetSelection, Attempt
from autrl_bench.inference.inference import Inference, Inferred, Stopwatch
from autrl_bench.inference.refinement import paid_events
from autrl_bench.inference.reward_levels import find_levels
from autrl_bench.inference.reward_sample import RewardSample
from autrl_bench.inference.schedule import Relearning

RETRY = 2
"""After outcomes that no automaton fitted, the steps grow by this factor before another try."""


class SampleInference(Inference):
    def __init__(
        self,
        world: World,
        learner: Learner,
        alphabets: Sequence[Alphabet],
        options: Relearning,
        stopwatch: Stopwatch,
    ) -> None:
        self._world, self._learner, self._options = world, learner, options
        self._stopwatch, self._fixed = stopwatch, learner.prior() is not None
        self._encoders = [world.encoders(alphabet) for alphabet in alphabets]
        self._learned = dict.fromkeys(self._encoders, Automaton.trivial())
        self._errors, self._false_alarms = 0, np.zeros(0, bool)
        self._selection = AlphabetSelection(lambda e: self._attempt(e, self._sample(e)))
        self._asks_outcomes, self._outcomes_from = False, 0
        self._plain, self._labels = list(self._encoders), world.classes.labels

    def fit(self, rewards: bool, outcomes: bool) -> Inferred:
        world, old = self._world, self._world.memory
        if self._fixed:
            return Inferred(self._with_step_rewards(old))
        self._asks_outcomes |= outcomes and world.steps >= self._outcomes_from
        if not (rewards or self._asks_outcomes):
            return Inferred(old, errors=self._errors)
        encoder = world.encoder if old.vocabulary.discrete else self._refine_alphabet(old)
        if self._labels is not world.classes.labels:
            encoder, rewards = self._with_classes(encoder), True
        learned, sample, fit = self._learned[encoder], self._sample(encoder), None
        sure = len(sample.outcome_nodes) > 0
        if not rewards and sample.fits_outcomes(learned):
            return Inferred(old, errors=self._errors, outcomes_sure=sure)
        # A surprise in the amount alone, or on a move's first use, needs no new automaton.
        news = sample.wrong(learned).sum() > self._errors or not sample.fits_outcomes(learned)
        if news or encoder.alphabet is not old.alphabet:
            attempt = self._best_attempt(encoder, sample)
            encoder, sample, fit = attempt.encoder, attempt.rewards, attempt.fit
            learned = fit.automaton
        wrong, levels = sample.wrong(learned), sample.levels
        self._errors, self._false_alarms = int(wrong.sum()), wrong & (levels.labels == 0)
        memory = Memory.of(
            old.vocabulary,
            encoder.alphabet,
            sample.machine(learned),
            step_rewards=levels.step_rewards,
            goal=levels.goal,
        )
        status, limit = (fit.status, fit.limit) if fit else (None, None)
        return Inferred(
            memory, status, limit, self._errors, outcomes_sure=sure and self._asks_outcomes
        )

    def restore(self, saved: dict[str, Any]) -> Memory:
        if saved["classes"]:
            self._world.classes.labels = saved["classes"]
            self._with_classes(self._encoders[0])
        alphabet = {e.alphabet.name: e.alphabet for e in self._encoders}[saved["alphabet"]]
        return restored(saved, self._world.memory.vocabulary, alphabet)

    def _best_attempt(self, encoder: TraceEncoder, sample: RewardSample) -> Attempt:
        """Outcomes that the learner cannot fit are taken for chance, and left out for a while."""
        before = self._learned[encoder]
        attempt = self._attempt(encoder, sample)
        if not sample.fits_outcomes(attempt.fit.automaton):
            self._leave_outcomes_out()
            self._learned[encoder] = before
            attempt = self._attempt(encoder, self._sample(encoder))
        return self._selection.best(attempt, self._encoders, self._world.steps)

    def _with_classes(self, current: TraceEncoder) -> TraceEncoder:
        """The first alphabet with the world's new classes. It goes first, and the others remain."""
        self._labels = self._world.classes.labels
        new = self._world.encoders(
            Features(classes=self._labels).spelled_by(self._plain[0].alphabet)
        )
        self._encoders = [new, *self._plain]
        self._learned = {e: self._learned[e] for e in self._plain} | {new: self._learned[current]}
        return new

    def _leave_outcomes_out(self) -> None:
        self._asks_outcomes, self._outcomes_from = False, RETRY * self._world.steps

    def _refine_alphabet(self, memory: Memory) -> TraceEncoder:
        """Let the alphabet move its letters, given what the automaton does with them."""
        world, old = self._world, self._world.encoder
        traces = old.traces()
        paid, automaton = paid_events(traces, memory, self._options.step_rewards)
        with self._stopwatch:
            alphabet = old.alphabet.refined(traces, world.experience.points(), paid, automaton)
        if alphabet is None:
            return old
        new = self._encoders[self._encoders.index(old)] = world.encoders(alphabet)
        self._learned[new] = self._learned.pop(old)
        return new

    def _sample(self, encoder: TraceEncoder) -> RewardSample:
        given = (
            encoder.traces(),
            self._options.step_rewards,
            self._false_alarms,
            self._learned[encoder],
        )
        sample = RewardSample.of(*given, outcomes=self._asks_outcomes)
        if not sample.outcomes_could_be_sure:
            self._leave_outcomes_out()
            return RewardSample.of(*given)
        return sample

    def _attempt(self, encoder: TraceEncoder, sample: RewardSample) -> Attempt:
        with self._stopwatch:
            fit = self._learner.learn(sample.sample)
        check_fit(self._learner, sample.sample, fit)
        self._learned[encoder] = fit.automaton
        return Attempt(encoder, sample, fit)

    def _with_step_rewards(self, memory: Memory) -> Memory:
        """A fixed automaton that never pays still predicts what the last step explains."""
        if memory.machine().payments.any():
            return memory
        levels = find_levels(self._world.encoder.traces(), self._options.step_rewards)
        return replace(memory, step_rewards=levels.step_rewards)


def restored(saved: dict[str, Any], vocabulary: Vocabulary, alphabet: Alphabet) -> Memory:
    """The memory whose ``Memory.to_dict`` gave this."""
    alphabet.load(saved["alphabet_state"])
    automaton = Automaton.from_dict(saved["automaton"])
    return Memory.of(vocabulary, alphabet, automaton, **saved_rewards(saved))
