"""A reward-machine file that means the same to any reader.

Toro Icarte et al.'s reader expects at most one of a state's formulas to hold, and takes each line
for code. So no two edges overlap, and comments only follow code. It also keeps just one edge for
each pair of states, so steps that differ only in their rewards lead to copies of a state.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from math import prod
from string import ascii_letters

from autrl_bench.automata.reward_machine import MAX_CHARACTERS, MachineEdge, RewardMachine
from autrl_bench.core.rows import PAID
from autrl_bench.export.rules import Case, MemoryRules, Proposition, Rule, automaton_rules, quoted
from autrl_bench.export.sources import Fit, Learned, refuse_other_factors
from autrl_bench.utils.errors import UserError

FORMAT = "a reward-machine file"


@dataclass(frozen=True)
class _Machine:
    """``rules`` by state. With ``goal``, each payment ends the episode."""

    rules: list[list[Rule]]
    initial: int
    goal: bool
    base: float
    meaning: Callable[[Proposition], str]
    note: str


def as_machine_file(source: Fit | Learned) -> tuple[str, list[str]]:
    """The file's text, and the notes that it has as comments."""
    refuse_other_factors(source, FORMAT)
    machine = _of_fit(source) if isinstance(source, Fit) else _of_run(source)
    names = _names(machine)
    meanings = {name: f"{name}: {machine.meaning(each)}." for each, name in names.items()}
    written, spacing = _written(machine, names), _spacing(machine)
    lines = written.to_text().splitlines()
    notes = [source.accuracy, machine.note]
    if any(edge.target >= spacing for edge in written.edges):
        notes.append(f"States that are equal modulo {spacing} are one state of the memory.")
    lines[0] += f". {' '.join(notes)}"
    for number, edge in enumerate(written.edges, 2):
        new = [meanings.pop(each[-1]) for each in edge.literals if each[-1] in meanings]
        lines[number] += f" # {' '.join(new)}" * bool(new)
        notes += new
    text = "\n".join(lines) + "\n"
    _refuse_length(len(text))
    return text, notes


def _of_fit(fit: Fit) -> _Machine:
    automaton = fit.automaton
    accepts = automaton.outputs == 1
    if automaton.rewards is None and (
        automaton.outputs.max() > 1
        or accepts[automaton.initial]
        or not accepts[automaton.transitions[accepts]].all()
    ):
        raise UserError(
            f"this automaton judges a trace at its end, and {FORMAT} pays on the way. They agree"
            " only if the initial state rejects and an accepted trace stays accepted however it"
            " goes on. Use --format aalpy"
        )
    return _Machine(
        automaton_rules(automaton),
        automaton.initial,
        goal=automaton.rewards is None,
        base=0.0,
        meaning=lambda proposition: f"the letter is {quoted(proposition.names)}",
        note=fit.note,
    )


def _of_run(learned: Learned) -> _Machine:
    memory, instead = learned.memory, "Use --format aalpy"
    if memory.automaton and learned.traces.move_symbols.shape[1] > 1:
        raise UserError(
            f"the alphabet {memory.alphabet.name} gives a step several letters, which the memory"
            f" reads in turn, and {FORMAT} takes one edge a step. {instead}"
        )
    initial = {memory.start(first.value): first.name for first in learned.starts}
    if len(initial) > 1:
        examples = quoted(list(initial.values())[:2])
        raise UserError(
            f"the memory's state depends on the first observation, such as {examples}, and"
            f" {FORMAT} has one initial state. {instead}"
        )
    source = MemoryRules(learned)
    rules = [source.of(state) for state in range(memory.n_states)]
    if Proposition("event", (PAID,)) in _propositions(rules):
        raise UserError(
            f"the memory reads whether a step was paid, and {FORMAT} gives rewards without reading"
            f" them. {instead}"
        )
    note = "An edge pays all the reward that the run's memory predicts for the step."
    return _Machine(rules, next(iter(initial), 0), memory.goal, source.base, source.meaning, note)


def _propositions(rules: list[list[Rule]]) -> list[Proposition]:
    cases = (case for of_state in rules for rule in of_state for case in rule)
    return list(dict.fromkeys(case.proposition for case in cases))


def _names(machine: _Machine) -> dict[Proposition, str]:
    """A name of one character stays as it is. The others take a, b, c and so on."""
    propositions = _propositions(machine.rules)
    if len(propositions) > len(ascii_letters):
        raise UserError(
            f"its edges and rewards need {len(propositions):,} propositions, and {FORMAT} has"
            f" {len(ascii_letters)} letters for them. Use --format aalpy"
        )
    kept = {
        each.names[0]: each
        for each in reversed(propositions)
        if len(each.names) == 1 and re.fullmatch("[A-Za-z0-9]", each.names[0])
    }
    names = {each: name for name, each in kept.items()}
    free = (letter for letter in ascii_letters if letter not in kept)
    return {each: names.get(each) or next(free) for each in propositions}


def _spacing(machine: _Machine) -> int:
    """Between the numbers of a state's copies: a power of ten above all the states' own."""
    return int(10 ** len(str(len(machine.rules))))


def _written(machine: _Machine, names: dict[Proposition, str]) -> RewardMachine:
    """States keep their numbers, and the next is terminal."""
    terminal, spacing = len(machine.rules), _spacing(machine)
    # Each combination of cases takes two characters at the least.
    _refuse_length(2 * sum(prod(len(rule) + 1 for rule in each) for each in machine.rules))
    edges: list[MachineEdge] = []
    states, seen, size = [machine.initial], {machine.initial, terminal}, 0
    for state in states:
        copies: Counter[int] = Counter()
        for (own, reward), terms in _formulas(machine, state % spacing, names).items():
            if own == terminal and copies[own]:
                raise UserError(
                    f"steps that reach the goal differ in their rewards, and {FORMAT} has one edge"
                    " from a state to the end. Use --format aalpy"
                )
            target = own + spacing * copies[own]
            copies[own] += 1
            edges.append(MachineEdge(state, target, tuple(terms), reward))
            _refuse_length(size := size + sum(map(len, terms)))
            if target not in seen:
                seen.add(target)
                states.append(target)
    reached = frozenset(edge.target for edge in edges)
    return RewardMachine(machine.initial, reached & {terminal}, tuple(edges))


def _formulas(
    machine: _Machine, state: int, names: dict[Proposition, str]
) -> dict[tuple[int, float], list[tuple[str, ...]]]:
    """For each target and reward, the conjunctions that give them. The plainest step is first."""
    formulas = defaultdict(list)
    for term, cases in reversed(list(_combinations(machine.rules[state], names))):
        payment = sum(case.payment for case in cases)
        ends = machine.goal and payment != 0
        target = len(machine.rules) if ends else state + sum(case.shift for case in cases)
        reward = machine.base + sum(case.step_reward for case in cases) + payment
        formulas[target, float(f"{reward:.15g}") + 0.0].append(term)
    return formulas


def _combinations(
    rules: list[Rule], names: dict[Proposition, str]
) -> Iterator[tuple[tuple[str, ...], list[Case]]]:
    """Each choice of a case, or of none, from every rule, with the conjunction that makes it."""
    for places in product(*(range(len(rule) + 1) for rule in rules)):
        chosen = list(zip(rules, places, strict=True))
        cases = [rule[place] for rule, place in chosen if place < len(rule)]
        true = dict.fromkeys(names[case.proposition] for case in cases)
        false = dict.fromkeys(names[c.proposition] for rule, place in chosen for c in rule[:place])
        letters = {case.proposition for case in cases if case.proposition.kind == "letter"}
        if true.keys().isdisjoint(false) and len(letters) < 2:
            yield (*true, *(f"!{name}" for name in false)) or ("True",), cases


def _refuse_length(characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise UserError(
            f"it takes more than {MAX_CHARACTERS:,} characters, the limit of {FORMAT}. Use --format"
            " aalpy"
        )
