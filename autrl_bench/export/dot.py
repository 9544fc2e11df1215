"""The DOT that AALpy loads: a DFA, a Moore machine or a Mealy machine."""

import re
from collections import Counter

import numpy as np

from autrl_bench.automata.automaton import Automaton
from autrl_bench.core.memory import Memory
from autrl_bench.export.rules import MemoryRules, Proposition, quoted
from autrl_bench.export.sources import Fit, Learned, refuse_other_factors
from autrl_bench.utils.errors import UserError

FORMAT = "AALpy's DOT"
OTHER = "(other)"
"""The input of a step on which no proposition is true."""


def as_dot(source: Fit | Learned) -> tuple[str, list[str]]:
    """The file's text, and the notes that it has as comments."""
    refuse_other_factors(source, FORMAT)
    if isinstance(source, Fit):
        automaton, notes = source.automaton, [source.note]
    else:
        automaton, notes = (_by_letter if source.memory.automaton else _by_step)(
            source, source.memory
        )
        notes.append("Rewards that need no history are no part of it.")
    kind = "moore" if automaton.outputs.max() > 1 else "dfa"
    kind = kind if automaton.rewards is None else "mealy"
    notes[:0] = f"Load it with aalpy.load_automaton_from_file(FILE, '{kind}').", source.accuracy
    for letter in automaton.alphabet:
        _refuse_letter(letter, kind)

    lines = [f"// {_comment(note)}" for note in notes] + ["digraph learned {"]
    for state, output in enumerate(automaton.outputs.tolist()):
        label = f"s{state}|{output}" if kind == "moore" else f"s{state}"
        shape = ", shape=doublecircle" * (kind == "dfa" and output == 1)
        lines.append(f's{state} [label="{label}"{shape}];')
    for (state, symbol), target in np.ndenumerate(automaton.transitions):
        label = automaton.alphabet[symbol]
        if kind == "mealy":
            label += f"/{float(automaton.payments[state, symbol]) + 0.0!r}".removesuffix(".0")
        lines.append(f's{state} -> s{target} [label="{label}"];')
    lines += ['__start0 [shape=none, label=""];', f'__start0 -> s{automaton.initial} [label=""];']
    return "\n".join([*lines, "}\n"]), notes


def _by_letter(learned: Learned, memory: Memory) -> tuple[Automaton, list[str]]:
    alphabet, traces, automaton = memory.alphabet, learned.traces, memory.published()
    early = {traces.letters[s] for s in np.unique(traces.move_symbols[:, :-1]) if s >= 0}
    paying = {letter for _, letter, _, payment in memory.machine().edges() if payment}
    begins_done = any(automaton.label(alphabet.start(first)) for first in learned.starts)
    if memory.goal and (early & paying or begins_done):
        # A DFA would accept on a letter that the memory reads without paying.
        automaton = memory.machine()
    notes = [
        f"A word has the letters that the alphabet {alphabet.name} gives an episode's first"
        " observation, and then each of its steps. Only a step's last letter pays. Leave out the"
        " letters that are not inputs: they change nothing."
    ]
    legend = {key: text for key, text in alphabet.legend().items() if key in automaton.index}
    return automaton, notes + [f"{quoted([key])}: {quoted([legend[key]])}" for key in legend]


def _by_step(learned: Learned, memory: Memory) -> tuple[Automaton, list[str]]:
    """Factors read a step's letters at once, so an input stands for all that are true of it."""
    source = MemoryRules(learned)
    rules = [
        [[c for c in rule if c.payment or c.proposition.kind == "event"] for rule in source.of(q)]
        for q in range(memory.n_states)
    ]
    propositions = list(dict.fromkeys(c.proposition for each in rules for r in each for c in r))
    inputs = dict.fromkeys(tuple(source.true_of(step, propositions)) for step in learned.steps)
    for first in learned.starts:
        events = [Proposition("event", (letter,)) for letter in memory.events.start(first)]
        inputs[tuple(each for each in propositions if each in events)] = None
    inputs[()] = None

    transitions = np.tile(np.arange(memory.n_states)[:, None], len(inputs))
    rewards = np.zeros(transitions.shape)
    for symbol, true in enumerate(inputs):
        for state, of_state in enumerate(rules):
            for rule in of_state:
                if case := next((c for c in rule if c.proposition in true), None):
                    transitions[state, symbol] += case.shift
                    rewards[state, symbol] += case.payment

    uses = Counter(each.names for each in propositions)
    names = {
        each: each.names[0] + f" [{each.kind}]" * (uses[each.names] > 1 and each.kind != "event")
        for each in propositions
    }
    letters = tuple(" & ".join(names[each] for each in true) or OTHER for true in inputs)
    letter, count = Counter(letters).most_common(1)[0]
    if count > 1:
        raise UserError(f"two kinds of step would both be the input {quoted([letter])}")
    automaton = Automaton(letters, transitions, np.zeros(memory.n_states, int), 0, rewards)
    notes = [
        "A word has one input for an episode's first observation, and one for each step. An input"
        f" names all of the following that are true of it, or is {OTHER}. The inputs are those that"
        " the run met."
    ]
    for each, name in names.items():
        never = "" if each.kind == "event" else "; never of a first observation"
        notes.append(f"{quoted([name])}: {source.meaning(each)}{never}.")
    return automaton.as_goal() if memory.goal and rewards.any() else automaton, notes


def _refuse_letter(letter: str, kind: str) -> None:
    """AALpy's reader knows no escapes, and turns digits into an int."""
    plain_number = re.fullmatch("0|[1-9][0-9]{0,17}", letter)
    for wrong, cause in (
        (not letter, "is empty"),
        (re.search(r'["\\\r\n]', letter), "has a quote, a backslash or a line break"),
        (letter.startswith("{") and letter.endswith("}"), "is in braces, which AALpy drops"),
        ("__start0" in letter, "has AALpy's name for the start"),
        (kind == "mealy" and "/" in letter, "has a '/', after which AALpy reads the output"),
        (letter.isdigit() and not plain_number, "is a number that AALpy would spell differently"),
    ):
        if wrong:
            raise UserError(f"{FORMAT} cannot hold the letter {quoted([letter])}, which {cause}")


def _comment(note: str) -> str:
    """AALpy takes even a comment for a state or an edge if it has one of these words."""
    return re.sub("label|->|__start0", lambda word: f"\\u{ord(word[0][0]):04x}{word[0][1:]}", note)
