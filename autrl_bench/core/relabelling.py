"""A memory run over all traces at once."""

from dataclasses import dataclass

import numpy as np

from autrl_bench.automata.automaton import Automaton
from autrl_bench.automata.walk import walk
from autrl_bench.core.traces import Traces
from autrl_bench.utils.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False)
class Relabelling:
    """States are those that agents see. Tables are indexed by [move, state before the move]."""

    start_state: Ints
    """For each observation, the state after it has begun an episode."""
    step_state: Ints
    """The state before each real step."""
    branches: list[tuple[Ints, Floats | float]]
    """The next states, each with its chance. A payment or a counter can leave several open."""
    payment: Floats
    """The expected part of the reward that depends on history."""
    cell: Ints
    """The same number for all entries whose payment is one prediction."""
    accepts: Bools | bool = False

    @classmethod
    def of(cls, traces: Traces, automaton: Automaton) -> "Relabelling":
        # The extra last column is a self-loop, which the padding -1 selects.
        automaton = automaton.over([*traces.letters, ""])
        start_state: Ints = np.full(len(traces.start_symbols), automaton.initial, np.int32)
        for symbols in traces.start_symbols.T:
            start_state = automaton.transitions[start_state, symbols]
        asked = np.tile(np.arange(automaton.n_states), (len(traces.source), 1))
        for symbols in traces.move_symbols.T[:-1]:
            asked = automaton.transitions[asked, symbols[:, None]]
        last = traces.move_symbols[:, -1:]
        following = automaton.transitions[asked, last]
        return cls(
            start_state,
            states_before(traces, start_state, traces.move, following),
            [(following, 1.0)],
            automaton.payments[asked, last],
            asked * len(automaton.alphabet) + last,
            automaton.outputs[following] == 1,
        )


def states_before(traces: Traces, start_state: Ints, rows: Ints, following: Ints) -> Ints:
    """For each step, where step ``i`` leads from a state to ``following[rows[i], state]``."""
    first, table = traces.previous < 0, following.astype(np.int32, copy=False)
    begun = start_state[traces.source[traces.move[first]]]
    # An episode's first step reads a letter of its own, which leads straight to its next state.
    symbols = rows.astype(np.int32)
    targets, jump = np.unique(table[rows[first], begun], return_inverse=True)
    symbols[first] = len(table) + jump
    jumps = np.repeat(targets[:, None], table.shape[1], axis=1)
    states = walk(traces.previous, symbols, np.vstack([table, jumps]).T, 0)[traces.previous]
    states[first] = begun
    return states
