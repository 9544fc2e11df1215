"""Our reimplementation of LRM (Toro Icarte et al., "Learning Reward Machines for Partially
Observable Reinforcement Learning", 2019).

It minimises the sum, over changes of label, of ln |labels ever seen next after that label in that
state|, over a random warm-up and the later episodes that contradicted its machine.
"""

from dataclasses import dataclass, field, replace
from types import SimpleNamespace
from typing import Annotated, Any

import numpy as np
from annotated_types import Ge, Gt

from autrl_bench import (
    Alphabet,
    Automaton,
    Bools,
    Columns,
    EdgeList,
    Floats,
    Ints,
    Limit,
    OnlineLearner,
    Rows,
    Traces,
    World,
    walk,
)

from .factored.automata import AutomatonSearch
from .factored.coding import Coding
from .factored.letters import Letters
from .work import Work

GROWTH = 0.05
"""Contradictions are looked for each time that the steps have grown by this share."""
COPIES = 3
"""The agent's states for each of the search's: see ``ignoring_repeats``."""


@dataclass(kw_only=True)
class LrmLearner(OnlineLearner):
    warm_up: Annotated[int, Ge(0)]
    shows_payment: bool
    edge_scale: Annotated[float, Gt(0)]

    _edges: EdgeList = field(default=EdgeList(), init=False, repr=False)
    _kept: list[int] = field(default_factory=list, init=False, repr=False)
    """The first step of each episode that it learns from."""
    _looked_at: int = field(default=0, init=False, repr=False)
    _contradicted: bool = field(default=True, init=False, repr=False)

    @property
    def variant(self) -> str:
        return "our reimplementation"

    @property
    def most_memory_states(self) -> int | None:
        return self.max_states and COPIES * self.max_states

    def due(self, world: World, mispredicted: bool) -> bool:
        if not self._contradicted and world.steps > (1 + GROWTH) * self._looked_at:
            self._keep_contradictions(world)
        return self._contradicted or mispredicted

    def learn_in(self, world: World) -> tuple[Automaton, Limit | None]:
        """A mispredicted reward alone renews only the machine's rewards."""
        if not self._kept:
            _wander(world, self.warm_up)
        traces = letter_by_letter(world.encoder.traces())
        self._kept = self._kept or np.unique(traces.episode).tolist()
        limit = self._search(traces, world.memory.alphabet) if self._contradicted else None
        self._contradicted, self._looked_at = False, world.steps
        return _with_mean_rewards(ignoring_repeats(self._edges, traces.letters), traces), limit

    def _search(self, traces: Traces, alphabet: Alphabet) -> Limit | None:
        assert self.max_states and self.most_memory_states
        changes, columns = label_changes(
            traces, np.isin(traces.episode, self._kept), self.shows_payment
        )
        encoder: Any = SimpleNamespace(traces=lambda: changes)
        rows, work = Rows(encoder), Work(self.work_limit)
        coding = Coding(changes, columns, np.zeros(len(columns), int), support=True)
        letters = Letters(rows, alphabet)
        search = AutomatonSearch(rows, letters, coding, self.max_states, self.edge_scale)
        edges = search.best(self._edges, work)
        if ignoring_repeats(edges, traces.letters).n_states > self.most_memory_states:
            return "max_states"
        self._edges = edges
        return "work_limit" if work.left <= 0 else None

    def _keep_contradictions(self, world: World) -> None:
        """A label contradicts the machine where none of the kept episodes has it next."""
        traces = letter_by_letter(world.encoder.traces())
        states = _states_before(world.memory.machine(), traces)
        before, outcome = _labels(traces, self.shows_payment)
        seen = (before * world.max_states + states) * (outcome.max() + 1) + outcome
        kept, changed = np.isin(traces.episode, self._kept), before != traces.symbol + 1
        new = np.flatnonzero(changed & ~np.isin(seen, seen[kept]))
        firsts = new[np.unique(seen[new], return_index=True)[1]]
        self._kept += np.unique(traces.episode[firsts]).tolist()
        self._contradicted, self._looked_at = len(new) > 0, world.steps


def letter_by_letter(traces: Traces) -> Traces:
    """A step for each letter. Labels come one to a step, but other alphabets need not."""
    starts = np.where(
        traces.previous[:, None] < 0, traces.start_symbols[traces.source[traces.move]], -1
    )
    spelled = np.hstack([starts, traces.move_symbols[traces.move]])
    counts = (spelled >= 0).sum(axis=1)
    last = np.cumsum(counts) - 1
    previous, reward = np.arange(last[-1] + 1) - 1, np.zeros(last[-1] + 1)
    previous[last + 1 - counts] = np.where(traces.previous < 0, -1, last[traces.previous])
    reward[last] = traces.reward
    return _of_letters(traces, spelled[spelled >= 0], previous, reward)


def label_changes(traces: Traces, among: Bools, shows_payment: bool) -> tuple[Traces, Columns]:
    """Some episodes without their repeated labels, and each label as an outcome of the last."""
    before, outcome = _labels(traces, shows_payment)
    steps = np.flatnonzero(among & (before != traces.symbol + 1))
    steps = steps[np.argsort(traces.episode[steps], kind="stable")]
    before, outcome = before[steps], outcome[steps]
    pairs, first, pair = np.unique(before * (outcome.max() + 1) + outcome, True, True)
    rank = np.arange(len(pairs)) - np.searchsorted(before[first], before[first])
    order = np.arange(len(steps))
    previous = np.where(before == 0, -1, order - 1)
    changes = _of_letters(traces, traces.symbol[steps], previous, np.zeros(len(steps)))
    return changes, Columns(order, Columns.N_KINDS * before + Columns.NEXT, rank[pair])


def _of_letters(traces: Traces, symbols: Ints, previous: Ints, reward: Floats) -> Traces:
    """Traces whose moves are the letters, at one observation."""
    nothing, never = np.zeros(len(traces.letters), np.int32), np.zeros(len(symbols), bool)
    return replace(
        traces,
        start_symbols=np.zeros((1, 0), np.int32),
        move_symbols=np.arange(len(nothing), dtype=np.int32)[:, None],
        source=nothing,
        action=nothing,
        target=nothing,
        move=symbols.astype(np.int32),
        previous=previous.astype(np.int32),
        reward=reward,
        terminated=never,
        truncated=never,
    )


def ignoring_repeats(edges: EdgeList, letters: list[str]) -> Automaton:
    """The machine that reads every step as ``edges`` read the changes of label alone.

    Where an edge's label would move its target again, it leads to a copy that stays on that label.
    """
    states: list[tuple[int, str | None]] = [(0, None)]
    transitions = []
    for state, last in states:
        for letter in letters:
            target = state if letter == last else edges.after(state, (letter,))
            copy = target, letter if edges.after(target, (letter,)) != target else None
            if copy not in states:
                states.append(copy)
            transitions.append(states.index(copy))
    table = np.reshape(transitions, (len(states), len(letters)))
    return Automaton(tuple(letters), table, np.zeros(len(states), int))


def _labels(traces: Traces, shows_payment: bool) -> tuple[Ints, Ints]:
    """For each step, 1 + the label before it or else 0, and its own label as an outcome."""
    symbol = traces.symbol.astype(int)
    before = (symbol[traces.previous] + 1) * (traces.previous >= 0)
    return before, 2 * symbol + shows_payment * (traces.reward > 0)


def _states_before(machine: Automaton, traces: Traces) -> Ints:
    after = walk(traces.previous, traces.symbol, machine.over(traces.letters).transitions, 0)
    return after[traces.previous] * (traces.previous >= 0)


def _with_mean_rewards(machine: Automaton, traces: Traces) -> Automaton:
    edge = _states_before(machine, traces) * len(traces.letters) + traces.symbol
    sums, counts = (np.bincount(edge, w, machine.transitions.size) for w in (traces.reward, None))
    return replace(machine, rewards=(sums / np.maximum(counts, 1)).reshape(machine.n_states, -1))


def _wander(world: World, steps: int) -> None:
    """Take random steps until the run has that many."""
    env, over = world.make_env(), True
    while world.steps < steps:
        if over:
            env.reset()
        over = any(env.step(int(world.rng.integers(world.n_actions)))[2:4])
