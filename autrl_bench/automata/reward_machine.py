"""Reward machines in the text format of Toro Icarte et al., read without running any of it."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from math import isfinite
from pathlib import Path

from autrl_bench.utils.errors import UserError, brief

MAX_CHARACTERS = 1_000_000
_END = -1
"""The one state into which the format's own reader merges all listed terminal states."""

_STATE = r"-?[0-9]{1,18}"
_NUMBER = r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_TERMINAL = rf"\[(?:{_STATE}(?:,{_STATE})*,?)?\]"
_EDGE = rf"""\(({_STATE}),({_STATE}),('[^']*'|"[^"]*"),ConstantRewardFunction\(({_NUMBER})\),?\)"""
_LITERAL = r"!?(?:True|False|[^\W_])"

Formula = tuple[tuple[str, ...], ...]
"""A disjunction of conjunctions of literals, such as ``a``, ``!a`` or ``True``."""


@dataclass(frozen=True)
class MachineEdge:
    source: int
    target: int
    formula: Formula
    reward: float
    line: int = field(default=0, compare=False)

    def matches(self, true: Collection[str]) -> bool:
        def holds(literal: str) -> bool:
            name = literal.removeprefix("!")
            return (name == "True" or name in true) == (name == literal)

        return any(all(map(holds, term)) for term in self.formula)

    @property
    def literals(self) -> list[str]:
        """All but the constants."""
        return [each for term in self.formula for each in term if len(each.lstrip("!")) == 1]


@dataclass(frozen=True)
class RewardMachine:
    """The first edge that matches is taken. If none does, the episode ends with 0."""

    initial: int
    terminal: frozenset[int]
    edges: tuple[MachineEdge, ...]

    def edge(self, state: int, true: Collection[str]) -> MachineEdge | None:
        """The edge that is taken when just these propositions are true."""
        return next((edge for edge in self._leaving[state] if edge.matches(true)), None)

    def to_text(self) -> str:
        """A file's content, in the dialect that lists its terminal states."""
        lines = [f"{self.initial} # initial state", f"{sorted(self.terminal)} # terminal states"]
        for edge in self.edges:
            formula = "|".join("&".join(term) for term in edge.formula)
            reward = repr(float(edge.reward)).removesuffix(".0")
            lines += [f"({edge.source},{edge.target},'{formula}',ConstantRewardFunction({reward}))"]
        return "\n".join(lines) + "\n"

    @classmethod
    def read(cls, path: str | Path) -> "RewardMachine":
        """Refuses a file that the format's own reader would take for another machine."""
        text = file_text(path)
        machine = cls.parse(text, str(path))
        _refuse_ambiguity(machine, str(path), listed="[" in without_comments(text))
        return machine

    @classmethod
    def parse(cls, text: str, name: str = "the reward machine") -> "RewardMachine":
        """Either dialect. ``name`` is what errors call the text."""
        numbered = enumerate(without_comments(text).split("\n"), 1)
        lines = [(number, line.strip()) for number, line in numbered if line.strip()]
        if not lines:
            raise UserError(f"{name} is empty")
        first, *rest = lines
        initial = int(_match(_STATE, "the initial state, such as 0", name, *first)[0])
        terminal = None
        if rest and rest[0][1].startswith("["):
            listed = _match(_TERMINAL, "the terminal states, such as [2]", name, *rest.pop(0))[0]
            terminal = frozenset(map(int, re.findall(_STATE, listed)))
        edges = tuple(_edge(name, *line) for line in rest)
        if all(edge.source != initial for edge in edges):
            raise UserError(f"{name}, line {first[0]}: no edge leaves the initial state {initial}")
        return cls(initial, _dead_ends(edges) if terminal is None else terminal, edges)

    @cached_property
    def _leaving(self) -> dict[int, list[MachineEdge]]:
        return _by_source(self.edges)


def file_text(path: str | Path) -> str:
    try:
        with Path(path).expanduser().open(encoding="utf-8-sig") as file:
            text = file.read(MAX_CHARACTERS + 1)
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeError as error:
        raise UserError(f"{path} is not saved as UTF-8") from error
    if len(text) > MAX_CHARACTERS:
        raise UserError(f"{path} has more than {MAX_CHARACTERS:,} characters, the limit")
    return text


def without_comments(text: str) -> str:
    return re.sub("#.*", "", text)


def _match(pattern: str, expected: str, name: str, number: int, line: str) -> re.Match[str]:
    """Space around punctuation means nothing."""
    tight = re.sub(r" ?([][(),'\"&|!]) ?", r"\1", " ".join(line.split()))
    if match := re.fullmatch(pattern, tight):
        return match
    raise UserError(f"{name}, line {number}: expected {expected}, not {brief(line)}")


def _edge(name: str, number: int, line: str) -> MachineEdge:
    form = "an edge, such as (0,1,'a&!b',ConstantRewardFunction(1))"
    source, target, quoted, reward = _match(_EDGE, form, name, number, line).groups()
    formula = tuple(tuple(term.split("&")) for term in quoted[1:-1].split("|"))
    for literal in (literal for term in formula for literal in term):
        _match(_LITERAL, "a one-letter proposition, True or False", name, number, literal)
    if not isfinite(float(reward)):
        raise UserError(f"{name}, line {number}: the reward {brief(reward)} is too large")
    return MachineEdge(int(source), int(target), formula, float(reward), number)


def _refuse_ambiguity(machine: RewardMachine, name: str, listed: bool) -> None:
    """``listed`` says that the file has a line of terminal states."""
    if listed and machine.initial in machine.terminal:
        raise UserError(f"{name}: the initial state {machine.initial} is listed as terminal")
    merged = machine.terminal if listed else frozenset()
    lines: dict[tuple[int, int], int] = {}
    for edge in (edge for edge in machine.edges if edge.source not in machine.terminal):
        if listed and edge.target == _END and _END not in merged:
            raise UserError(
                f"{name}, line {edge.line}: the format's own reader takes the state {_END} for"
                " terminal. List it as terminal, or give it another number"
            )
        ends = edge.target in merged
        first = lines.setdefault((edge.source, _END if ends else edge.target), edge.line)
        if first != edge.line:
            target, remedy = f"state {edge.target}", "lead one to a copy of that state"
            if ends:
                target = "a terminal state"
                remedy = "lead them to two states, and drop the line of terminal states"
            raise UserError(
                f"{name}, lines {first} and {edge.line} both lead from state {edge.source} to"
                f" {target}, and the format's own reader keeps only the later. Join their formulas"
                f" with '|' or, if their rewards differ, {remedy}"
            )


def _by_source(edges: Collection[MachineEdge]) -> dict[int, list[MachineEdge]]:
    leaving = defaultdict(list)
    for edge in edges:
        leaving[edge.source].append(edge)
    return leaving


def _dead_ends(edges: Collection[MachineEdge]) -> frozenset[int]:
    """The older dialect's terminal states: those with no edge but a self-loop on ``True``."""
    leaving = _by_source(edges)
    return frozenset(
        state
        for state in {edge.target for edge in edges}
        if all((edge.target, edge.formula) == (state, (("True",),)) for edge in leaving[state])
    )
