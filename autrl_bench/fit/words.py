"""What every reader of a trace file yields, and the arrays that it is packed into."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from autrl_bench.automata.sample import UNKNOWN
from autrl_bench.utils.arrays import Ints

MAX_LETTERS = 10_000

Row = tuple[int, str, list[str]]
"""A trace's first line, its class as the file spells it, and its letters."""


class Fault(Exception):
    """A line's number, and what is wrong with it."""


@dataclass
class Parsed:
    """A reader's answer. ``notes`` say how it took the file, and ``ids`` name the traces."""

    rows: Iterable[Row]
    notes: list[str] = field(default_factory=list)
    ids: list[str] | None = None
    split: bool = True
    """Whether the letters were cut out of a longer text, and so might be cut wrongly."""
    separator: str | None = None


class Labelling(NamedTuple):
    """What classes mean: ``labels`` has some by their canonical name, and ``rest`` is for others.

    With ``rest`` None, no other class may occur.
    """

    labels: dict[str, int]
    rest: int | None


@dataclass(frozen=True, eq=False)
class Words:
    """A file's traces, laid end to end in ``symbols``, and the line that each begins on.

    ``classes`` has each spelling of a class, with its label and its number of traces.
    ``separator`` and ``labelling`` are what reading the file decided, and hold for its test file.
    """

    format: str
    alphabet: list[str]
    symbols: Ints
    lengths: Ints
    labels: Ints
    lines: Ints
    classes: dict[str, tuple[int, int]]
    notes: list[str]
    ids: list[str] | None
    separator: str | None
    labelling: Labelling | None = None

    def labelled(self) -> "Words":
        """Without the unlabelled traces, or the letters that they alone have."""
        kept = self.labels != UNKNOWN
        if kept.all():
            return self
        used, symbols = np.unique(self.symbols[np.repeat(kept, self.lengths)], return_inverse=True)
        return replace(
            self,
            alphabet=[self.alphabet[symbol] for symbol in used],
            symbols=symbols,
            lengths=self.lengths[kept],
            labels=self.labels[kept],
            lines=self.lines[kept],
            ids=None,
        )

    def line_of(self, letter: str) -> int:
        """Where the first trace with this letter begins."""
        position = (self.symbols == self.alphabet.index(letter)).argmax()
        return int(self.lines[np.cumsum(self.lengths).searchsorted(position, "right")])


class _Numbering(dict[str, int]):
    def __missing__(self, name: str) -> int:
        self[name] = len(self)
        return self[name]


def pack(format: str, parsed: Parsed) -> tuple[Words, list[str]]:
    """The words, and the classes. Until those are understood, a label is an index into them."""
    letters, classes = _Numbering(), _Numbering()
    symbols, lengths, labels, lines = (array("i") for _ in range(4))
    for number, name, word in parsed.rows:
        symbols.fromlist([*map(letters.__getitem__, word)])
        lengths.append(len(word))
        labels.append(classes[name])
        lines.append(number)
        if len(letters) > MAX_LETTERS:
            raise Fault(number, f"the alphabet passes the limit of {MAX_LETTERS:,} letters")
    alphabet = in_order(letters)
    rank = np.argsort([letters[letter] for letter in alphabet]).astype(np.int32)
    arrays = rank[np.asarray(symbols)], np.asarray(lengths), np.asarray(labels), np.asarray(lines)
    words = Words(format, alphabet, *arrays, {}, parsed.notes, parsed.ids, parsed.separator)
    return words, list(classes)


def in_order(letters: Iterable[str]) -> list[str]:
    """Sorted, so that the order of the lines does not matter, and with 9 before 10."""
    return sorted(letters, key=lambda letter: (len(letter), letter))


def shown(text: str) -> str:
    text = text.strip()
    return repr(text if len(text) <= 40 else f"{text[:40]}...")


def some(items: list[str], most: int = 8) -> str:
    """The first few, for a message."""
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more
