"""All experience, relabelled by the current automaton and replayed from each of its states.

Dynamics do not depend on the automaton, so a move that was seen once tells what it would do, and
pay, in every automaton state.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from autrl_bench.core.code_length import code_lengths, grouped, groupings, split_nats
from autrl_bench.core.memory import Memory
from autrl_bench.core.world import World
from autrl_bench.utils.arrays import Bools, Floats, Ints


class Replay:
    """A snapshot. Tables are indexed by [move, automaton state before the move].

    Without ``counterfactual``, a move counts only in the states in which it was really taken.
    """

    def __init__(
        self, world: World, counterfactual: bool = True, memory: Memory | None = None
    ) -> None:
        self.memory, self.gamma = memory or world.memory, world.gamma
        traces = self.traces = world.encoders(self.memory.alphabet).traces()
        self.n_states, self.n_actions = self.memory.n_states, world.n_actions
        self.n_observations, self.pair = len(traces.start_symbols), traces.pair

        relabelled = self.memory.relabel(world.encoders)
        self.start_state, self.step_state = relabelled.start_state, relabelled.step_state
        self.branches, self.payment = relabelled.branches, relabelled.payment
        self.next_state = self.branches[0][0]
        """If the move is unpaid, and brings no counter back to 0."""
        self.symbol = traces.move_symbols[:, -1]

        self._cell = traces.move.astype(np.int64) * self.n_states + self.step_state
        self.visits = self._total(None)
        by_letter = self.memory.step_rewards.by_letter
        self.questioned = np.array([w in by_letter for w in traces.letters], bool)[self.symbol]
        """The moves whose reward depends on history."""
        self.reward = self._expected_rewards(relabelled.cell, {} if memory else world.deferred)
        self.ending = self._expected_endings(relabelled.cell, relabelled.accepts)
        """The chance that the episode terminates with this move."""
        self.by_state = np.zeros(len(self.pair), bool)
        """The moves whose chance depends on the state."""
        self.weight = self._weights() if counterfactual else self.visits
        """Among the moves of one pair, their chances are in proportion to this."""

    def paid_visits(self) -> Floats:
        """Those of the steps that were paid, or that were followed by a payment in the episode."""
        traces, steps = self.traces, np.arange(len(self.traces.move))
        paid = np.flatnonzero(traces.reward > self.memory.step_rewards.ordinary)
        last = np.full(len(steps), -1)
        last[traces.episode[paid]] = paid
        return self._total(steps <= last[traces.episode])

    def _total(self, values: NDArray[Any] | None) -> Floats:
        """Sum a value of the real steps into a table."""
        totals = np.bincount(self._cell, values, self.payment.size).astype(float)
        return totals.reshape(self.payment.shape)

    def _mean_on_edge(self, totals: Floats, edge: Ints, guess: Floats, trust: float) -> Floats:
        """The mean over the steps that cross the same automaton transition, drawn to a guess."""
        sums = np.bincount(edge.ravel(), totals.ravel())[edge]
        counts = np.bincount(edge.ravel(), self.visits.ravel())[edge]
        return (sums + trust * guess) / (counts + trust)

    def _mean_unpaid(self, totals: Floats, default: Floats | float) -> Floats:
        """Each move's mean over the steps at which the automaton pays nothing, as a column."""
        unpaid = self.payment == 0
        counts = (self.visits * unpaid).sum(axis=1)
        means = (totals * unpaid).sum(axis=1) / np.maximum(counts, 1)
        return np.where(counts > 0, means, default)[:, None]

    def _expected_rewards(self, edge: Ints, deferred: dict[int, float]) -> Floats:
        """The automaton's prediction, corrected by what was really paid where it was tested.

        A ``deferred`` step counts as predicted: its payment would look like a repeatable lottery.
        """
        traces, rewards = self.traces, self.memory.step_rewards
        by_action = np.array([rewards.by_action.get(name, 0.0) for name in traces.action_names])
        by_letter = np.array([rewards.by_letter.get(letter, 0.0) for letter in traces.letters])
        questioned = self.questioned
        plain = by_action[traces.action] + by_letter[self.symbol]
        self.sure_reward = plain[:, None]
        paid = traces.reward.copy()
        paid[list(deferred)] = list(deferred.values())
        totals = self._total(paid)
        base = np.where(questioned[:, None], plain[:, None], self._mean_unpaid(totals, plain))
        extra = self._mean_on_edge(totals - self.visits * base, edge, self.payment, 1.0)
        return base + np.where(questioned[:, None] | (self.payment != 0), extra, 0.0)

    def _expected_endings(self, edge: Ints, accepts: Bools | bool) -> Floats:
        """An episode that ended by being paid does not end where it would not be paid."""
        totals = self._total(self.traces.terminated)
        paid = self._mean_on_edge(totals, edge, np.asarray(accepts, float), 1e-9).round(6)
        guess = np.where(self.payment != 0, paid, self._mean_unpaid(totals, 0.0))
        return np.where(self.visits > 0, totals / np.maximum(self.visits, 1), guess)

    def _weights(self) -> Floats:
        """Pool each pair's counts over the states, as far as that shortens their code."""
        weights = np.repeat(self.visits.sum(axis=1, keepdims=True), self.n_states, axis=1)
        moves = np.flatnonzero(np.bincount(self.pair)[self.pair] > 1)
        if not len(moves) or self.n_states == 1:
            return weights
        pairs, context = np.unique(self.pair[moves], return_inverse=True)
        own, least = self.visits[moves].astype(np.int64), np.full(len(pairs), np.inf)
        for group in groupings(self.memory.factors.digits):
            counts = grouped(own, group)
            nats = code_lengths(counts, context)[0] + group.any() * split_nats(len(pairs))
            tries = np.zeros((len(pairs), counts.shape[1]))
            np.add.at(tries, context, counts)
            shorter, least = (nats < least)[context], np.minimum(least, nats)
            known = shorter[:, None] & (tries[context][:, group] > 0)
            weights[moves] = np.where(known, counts[:, group], weights[moves])
            self.by_state[moves[shorter]] = group.any()
        return weights
