"""A memory as users read it: each factor with what it predicts, and the classes."""

from dataclasses import dataclass, field
from typing import Any

from autrl_bench.automata.automaton import Automaton
from autrl_bench.pictures.text import OTHERWISE, describe, dot_lines, quoted

TOGETHER = "Together"


@dataclass(frozen=True)
class Machine:
    """An automaton whose states are ``name`` and a number."""

    name: str
    tables: dict[str, Any]
    """As in ``automaton.json``."""
    predicts: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, name: str, automaton: Automaton) -> "Machine":
        letters = {letter for _, letter, _, _ in automaton.edges()}
        return cls(name, automaton.over([w for w in automaton.alphabet if w in letters]).to_dict())

    @property
    def automaton(self) -> Automaton:
        return Automaton.from_dict(self.tables)


@dataclass(frozen=True)
class Described:
    """A factor that is no automaton."""

    rule: str
    predicts: list[str] = field(default_factory=list)
    name: str = "counter"

    @property
    def title(self) -> str:
        return f"{self.name.capitalize()}: {self.rule}"


@dataclass(frozen=True)
class Reading:
    """The ``memory`` field of ``result.json``. A lone automaton is that of ``automaton.json``."""

    automata: list[Machine]
    counter: Described | None = None
    together: list[str] = field(default_factory=list)
    """What takes several factors to predict."""
    classes: dict[str, list[str]] = field(default_factory=dict)
    """The members of each class, by its letter."""
    map: str | None = None
    """The task's map, with each member's class."""
    others: list[Described] = field(default_factory=list)

    @classmethod
    def of(cls, automaton: Automaton) -> "Reading":
        return cls([Machine.of("q", automaton)])

    @property
    def lone(self) -> bool:
        return len(self.automata) == 1 and not self.described

    @property
    def described(self) -> list[Described]:
        return [*filter(None, [self.counter]), *self.others]

    def title(self, machine: Machine) -> str:
        return "" if self.lone else f"Automaton {machine.name}"

    def notes(self) -> list[tuple[str, list[str]]]:
        """The titles and lines of all but the automata."""
        members = [f"{w} is any of {', '.join(names)}" for w, names in self.classes.items()]
        notes = [(each.title, each.predicts) for each in self.described]
        return notes + [n for n in ((TOGETHER, self.together), ("Classes", members)) if n[1]]

    def lines(self) -> list[str]:
        blocks = [
            (self.title(each), describe(each.automaton, prefix=each.name) + each.predicts)
            for each in self.automata
        ]
        blocks += self.notes()
        if self.map:
            blocks.append(("The classes on the map", self.map.splitlines()))
        return [
            line
            for title, lines in blocks
            for line in ([title, *(f"  {each}" for each in lines)] if title else lines)
        ]

    def to_dot(self) -> str:
        lines = ["rankdir=LR", f"label={quoted(OTHERWISE)}"]
        for each in self.automata:
            own = dot_lines(each.automaton, each.name)
            if not self.lone:
                label = f"label={quoted(self.title(each), *each.predicts)}"
                own = [f"subgraph cluster_{each.name} {{ {'; '.join([label, *own])} }}"]
            lines += own
        for number, (title, said) in enumerate(self.notes()):
            lines.append(f"note{number} [shape=box, label={quoted(title, *said)}]")
        return "digraph automaton {\n" + "".join(f"  {line};\n" for line in lines) + "}\n"
