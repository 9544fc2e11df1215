"""What an alphabet that learns its letters is shown before a refit."""

from dataclasses import replace

import numpy as np

from autrl_bench.automata.automaton import Automaton
from autrl_bench.core.memory import Memory
from autrl_bench.core.traces import Traces
from autrl_bench.inference.reward_levels import find_levels
from autrl_bench.utils.arrays import Bools


def paid_events(traces: Traces, memory: Memory, step_rewards: bool) -> tuple[Bools, Automaton]:
    """The last two arguments of ``Alphabet.refined``."""
    usual = find_levels(traces, step_rewards).step_rewards
    by_action = np.array([usual.by_action[name] for name in traces.action_names])
    paid = np.abs(traces.reward - by_action[traces.action[traces.move]]) > usual.noise
    automaton = memory.machine().over(traces.letters)
    by_letter = np.array([memory.step_rewards.by_letter.get(w, 0.0) for w in traces.letters])
    by_letter[np.abs(by_letter) <= usual.noise] = 0
    return paid, replace(automaton, rewards=automaton.payments + by_letter)
