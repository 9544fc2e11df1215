"""Pose reward prediction as DFA learning, so that every DFA learner can learn a reward machine.

Where a letter's reward depends on history, the history so far followed by the *question letter*
``letter?`` is a word whose label is the level that was paid. All other prefixes have label 0.
What a learned DFA answers to that question in a state is what the letter pays there. Where an
action leads, and whether it ends the episode, are asked in the same way.
"""

from dataclasses import dataclass

import numpy as np
from numba import b1, i4

from autrl_bench.automata.automaton import Automaton
from autrl_bench.automata.sample import UNKNOWN, Sample, merge_prefixes
from autrl_bench.core.traces import Traces
from autrl_bench.inference.columns import KINDS, NEXT, REWARD, Observed
from autrl_bench.inference.label_weights import PAID_WEIGHT, weigh
from autrl_bench.inference.reward_levels import Levels, find_levels
from autrl_bench.utils.arrays import Bools, Floats, Ints, const, kernel

MOST_OUTCOME_QUESTIONS = 8
"""Outcomes that vary in more places than this are taken for chance, such as slips."""


@dataclass(frozen=True, eq=False)
class RewardSample:
    """A run's traces as a sample. ``nodes`` has each step's question word, or 0 if it has none."""

    traces: Traces
    levels: Levels
    sample: Sample
    nodes: Ints
    evidence: Floats
    """Each step's weight."""
    outcome_nodes: Ints
    """The words that ask about other outcomes."""

    @classmethod
    def of(
        cls,
        traces: Traces,
        step_rewards: bool = True,
        false_alarms: Bools | None = None,
        hint: Automaton | None = None,
        outcomes: bool = False,
    ) -> "RewardSample":
        """``outcomes`` also asks where each step led and whether it ended, wherever that varies."""
        levels = find_levels(traces, step_rewards)
        evidence = weigh(
            traces, levels.labels, np.zeros(0, bool) if false_alarms is None else false_alarms
        )
        observed = Observed(traces, levels)
        rewards = observed.rewards[observed.rewards.kind == REWARD]
        asked = rewards + observed.others if outcomes else rewards
        previous, symbols, tails = _spell(
            traces.previous, traces.move, np.bincount(asked.step, minlength=len(evidence)) > 0,
            traces.source, traces.start_symbols, traces.move_symbols,
        )  # fmt: skip
        columns, question = np.unique(asked.column, return_inverse=True)
        previous = np.append(previous, tails[asked.step])
        used, symbols = np.unique(
            np.append(symbols, len(traces.letters) + question), return_inverse=True
        )
        parent, symbol, node_of = merge_prefixes(previous, symbols.astype(np.int32))
        ends = node_of[len(node_of) - len(asked) :]
        nodes = np.zeros(len(evidence), np.int32)
        nodes[rewards.step] = ends[: len(rewards)]

        weights: Floats = np.zeros(
            (len(parent), max(2, asked.outcome.max(initial=0) + 1)), np.float32
        )
        weights[:, 0] = 1
        weights[ends] = 0
        np.add.at(
            weights,
            (ends, asked.outcome),
            np.where(asked.kind == REWARD, evidence[asked.step], PAID_WEIGHT),
        )
        names = [*traces.letters, *(_question(traces, column) for column in columns.tolist())]
        alphabet = tuple(names[i] for i in used)
        sample = Sample(alphabet, parent, symbol, weights, used >= len(traces.letters), hint)
        return cls(traces, levels, sample, nodes, evidence, np.unique(ends[len(rewards) :]))

    @property
    def outcomes_could_be_sure(self) -> bool:
        """Whether they vary in few places, and never after one and the same history."""
        weights, questions = self.sample.weights, self.sample.symbol[self.outcome_nodes]
        repeatable = ((weights[self.outcome_nodes] > 0).sum(axis=1) == 1).all()
        return bool(repeatable) and len(np.unique(questions)) <= MOST_OUTCOME_QUESTIONS

    def fits_outcomes(self, learned: Automaton) -> bool:
        nodes = self.outcome_nodes
        return not len(nodes) or (self.sample.predict(learned) == self.sample.labels)[nodes].all()

    def wrong(self, learned: Automaton) -> Bools:
        """The steps whose reward level the learned DFA gets wrong."""
        labels = self.levels.labels
        return (labels != UNKNOWN) & (self.sample.predict(learned)[self.nodes] != labels)

    def machine(self, learned: Automaton) -> Automaton:
        """The learned DFA with its answers as rewards on edges, and no question letters."""
        plain = learned.over(self.traces.letters)
        rewards = np.zeros(plain.transitions.shape)
        for letter, payments in self.levels.payments.items():
            for state in range(learned.n_states):
                label = learned.outputs[learned.step(state, f"{letter}?")]
                rewards[state, plain.index[letter]] = (
                    payments[label] if label < len(payments) else 0
                )
        outputs = np.zeros(plain.n_states, int)
        return Automaton(
            plain.alphabet, plain.transitions, outputs, plain.initial, rewards
        ).trimmed()

    def published(self, learned: Automaton) -> Automaton:
        """The automaton as users see it: for a goal, a DFA whose last state accepts."""
        machine = self.machine(learned)
        return machine.as_goal() if self.levels.goal else machine


def _question(traces: Traces, column: int) -> str:
    key, kind = divmod(column, len(KINDS))
    if kind != NEXT:
        return traces.letters[key] + ("?" if kind == REWARD else " ends?")
    source, action = divmod(key, len(traces.action_names))
    return f"{traces.observation_names[source]}+{traces.action_names[action]} leads to?"


@kernel(const(i4[:]), const(i4[:]), const(b1[:]), const(i4[:]), const(i4[:, :]), const(i4[:, :]))
def _spell(
    previous: Ints, move: Ints, asked: Bools, source: Ints, starts: Ints, moves: Ints
) -> tuple[Ints, Ints, Ints]:
    """The letters that lead to a question, as a forest, and the one that each question follows."""
    goes_on = np.zeros(len(move), np.bool_)
    for step in range(len(move) - 1, -1, -1):
        if previous[step] >= 0 and (goes_on[step] or asked[step]):
            goes_on[previous[step]] = True

    room = len(move) * (starts.shape[1] + moves.shape[1])
    before, symbols = np.empty(room, np.int32), np.empty(room, np.int32)
    ends, tails = np.empty(len(move), np.int32), np.empty(len(move), np.int32)
    size = 0
    for step in range(len(move)):
        if not goes_on[step] and not asked[step]:
            continue
        row, first = move[step], previous[step] < 0
        tail = -1 if first else ends[previous[step]]
        for i in range(-starts.shape[1] if first else 0, moves.shape[1] - 1):
            symbol = starts[source[row], i] if i < 0 else moves[row, i]
            if symbol >= 0:
                before[size], symbols[size], tail = tail, symbol, size
                size += 1
        tails[step] = tail
        if goes_on[step]:
            before[size], symbols[size], ends[step] = tail, moves[row, -1], size
            size += 1
    return before[:size], symbols[:size], tails
