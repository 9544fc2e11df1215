"""A memory taken apart for users: its automata, its other factors, and names for its states."""

from dataclasses import replace

import numpy as np

from autrl_bench.automata.automaton import Automaton
from autrl_bench.core.factor import Factor
from autrl_bench.core.factors import State
from autrl_bench.core.machines import EdgeList
from autrl_bench.core.memory import Memory
from autrl_bench.pictures.text import accepts
from autrl_bench.utils.arrays import Ints


class FactorView:
    """A memory with one automaton and nothing else is shown as its published automaton."""

    def __init__(self, memory: Memory) -> None:
        self._memory, factors = memory, memory.factors
        self.lone = len(factors.automata) <= 1 and not memory.others
        self.automata: dict[str, Automaton] = {}
        self.others: dict[str, Factor] = {}
        self.parts: dict[str, Ints] = {}
        """For each of those, its own number within each state that an agent sees."""
        if self.lone:
            trimmed = np.arange(memory.n_states) if memory.automaton else _trimmed(memory.machine())
            self.automata["q"], self.parts["q"] = memory.published(), trimmed
            return
        for each in (each for each in factors.automata if each.size > 1):
            name = "q" if each in factors.rewards else "p"
            self.automata[name] = memory.published() if memory.automaton else _automaton(each)
            self.parts[name] = factors.numbers[each]
        for number, each in enumerate(factors.others):
            self.others[f"factor {number}"] = each
            self.parts[f"factor {number}"] = factors.numbers[each]

    def states(self, state: State) -> list[int]:
        """Each automaton's own."""
        return [int(self.parts[name][state.shown]) for name in self.automata]

    def name(self, state: State) -> str:
        """Such as ``q1 p0 count=3``."""
        names = [f"{n}{own}" for n, own in zip(self.automata, self.states(state), strict=True)]
        rest = state.of_factors[len(self._memory.factors.automata) :]
        names += [
            each.name_state(own) for each, own in zip(self.others.values(), rest, strict=True)
        ]
        return " ".join(names)

    def when(self, parts: tuple[str, ...], states: tuple[int, ...]) -> str:
        """Some factors' states, as the start of a sentence."""
        own = dict(zip(parts, states, strict=True))
        rest = [
            self.others[part].name_number(own.pop(part)) for part in parts if part in self.others
        ]
        words = ["in", *(f"{part}{state}" for part, state in own.items())] * bool(own)
        if len(parts) == len(own) == 1:
            automaton = self.automata[parts[0]]
            moving = [e for e in automaton.edges() if e[0] != e[2] and not accepts(automaton, e[2])]
            if len(moving) == 1:
                words = ["before" if states[0] == moving[0][0] else "after", moving[0][1]]
        return " ".join(words + ["with"] * bool(rest) + rest)

    def product(self) -> Automaton:
        """All automata as one. A letter whose payment goes by other factors has them as a guard."""
        memory = self._memory
        if memory.automaton or not self.others:
            return memory.published()
        machine, paying = memory.machine(), memory.paying()
        guards = [
            "".join(
                f" & {f.name_number(self.parts[part][state])}" for part, f in self.others.items()
            )
            for state in range(0, memory.n_states, machine.n_states)
        ]
        letters, symbols, payments = [], [], []
        for symbol, letter in enumerate(machine.alphabet):
            by_guard = np.reshape(paying.get(letter, np.zeros(memory.n_states)), (len(guards), -1))
            guarded = np.ptp(by_guard, axis=0).any()
            for guard, paid in zip(guards if guarded else [""], by_guard, strict=False):
                letters.append(letter + guard)
                symbols.append(symbol)
                payments.append(paid)
        rewards = np.reshape(payments, (len(letters), machine.n_states)).T
        tables = machine.transitions[:, symbols], machine.outputs, 0, rewards
        product = Automaton(tuple(letters), *tables).trimmed()
        return product.as_goal() if memory.goal else product


def _automaton(factor: EdgeList) -> Automaton:
    letters = tuple(dict.fromkeys(letter for _, letter, _ in factor.edges))
    table = [[factor.after(q, (letter,)) for letter in letters] for q in range(factor.n_states)]
    return Automaton(letters, np.array(table), np.zeros(factor.n_states, int))


def _trimmed(automaton: Automaton) -> Ints:
    """Each state's number once the automaton is trimmed."""
    order = replace(automaton, outputs=np.arange(automaton.n_states)).trimmed().outputs
    numbers = np.zeros(automaton.n_states, int)
    numbers[order] = np.arange(len(order))
    return numbers
