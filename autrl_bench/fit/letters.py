"""Cutting a trace that is written as one text into its letters, and telling letters apart."""

import json
import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from autrl_bench.fit.labels import canonical
from autrl_bench.fit.words import Fault, Parsed, Row, Words, in_order, shown

Alike = Literal["refuse", "merge", "keep"]
Cell = tuple[int, str, str | list[str]]
"""As a ``Row``, but its trace may still be one text."""

_NAMES = {",": "comma", ";": "semicolon", "|": "bar", "->": "arrow", "-->": "-->", "→": "→"}
_MARKS = {name: mark for mark, name in _NAMES.items()}
_QUOTED = re.compile(r""""((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|([^\s,"']+)|[^\s,]""")
_SIGN = re.compile(r"[\W_]+")
_ELLIPSES = ("...", "…")
_LIST = re.compile(r"\[[^\[\]]*\]|\([^()]*\)|<[^<>]*>|⟨[^⟨⟩]*⟩|\[\s*['\"].*['\"]\s*\]")


@dataclass(frozen=True)
class Cutting:
    """How to cut a file's texts. ``known`` are the letters of the file that this one tests."""

    separator: str
    given: bool
    """Whether the user named the separator."""
    known: Collection[str] = ()

    def split(self, cells: Sequence[Cell]) -> Parsed:
        """One separator serves the whole file."""
        texts = _texts(cells)
        if texts:
            _refuse_a_sum(texts)
        lists = all(self._is_list(text) for _, text in texts)
        if lists:
            cells = [(number, name, _unwrapped(number, text)) for number, name, text in cells]
            texts = _texts(cells)
        if not texts:
            return Parsed(rows_of(cells, "space"), split=False)
        separator = self.separator
        if separator == "auto":
            separator = _separator(texts, self.known, lists)
        return Parsed(rows_of(cells, separator), [f"separator={separator}"], separator=separator)

    def _is_list(self, text: str) -> bool:
        """Brackets may be letters, or parts of letters such as ``(0,1)``, if the user says so."""
        spelled = self.given and (self.separator == "characters" or not text.startswith("["))
        return not spelled and text not in self.known and bool(_LIST.fullmatch(text))


def _texts(cells: Sequence[Cell]) -> list[tuple[int, str]]:
    return [(number, text) for number, _, text in cells if isinstance(text, str) and text]


def _refuse_a_sum(texts: list[tuple[int, str]]) -> None:
    *others, (number, last) = texts
    if last.casefold().rstrip("s:") in ("total", "sum") and not any(last in t for _, t in others):
        readings = "a sum (delete the row) or a trace (move it up)"
        raise Fault(number, f"{shown(last)} in the last row could be {readings}")


def rows_of(cells: Sequence[Cell] | Iterator[Cell], separator: str) -> Iterator[Row]:
    mark = _MARKS.get(separator, separator)
    for number, name, text in cells:
        if isinstance(text, list):
            word = text
        elif separator == "space" or not text.strip():
            word = text.split()
        elif separator == "characters":
            word = list("".join(text.split()))
        else:
            word = [letter.strip() for letter in text.split(mark)]
        if "" in word:
            raise Fault(number, "a letter is missing beside a separator")
        yield number, name, word


def check_letters(words: Words, known: Collection[str]) -> None:
    """Refuse a letter that looks like anything else, where the user has named no separator."""
    letters, uncut = {*words.alphabet, *known}, words.lengths.max() == 1
    lengths = words.lengths[words.lengths > 0]
    ends = np.cumsum(lengths)
    outer = {*np.unique(words.symbols[np.r_[ends - lengths, ends - 1]]).tolist()}
    guessed_spaces = words.separator == "space" and words.format != "stamina"
    for symbol, letter in enumerate(words.alphabet):
        if letter in known:
            continue
        parts = [part for part in re.split(r"(?:->|[\s,;|>→])+", letter) if part]
        torn = any(letter.count(a) != letter.count(b) for a, b in ("()", "[]", "{}"))
        if (len(parts) > 1 and letters.issuperset(parts)) or (uncut and set(letter) <= set(known)):
            other = "several letters"
        elif len(letter) > 1 and (torn or letter[0] in ",;\"'" or letter[-1] in ',;"'):
            other = "a trace that was cut in the wrong place"
        elif letter.endswith(_ELLIPSES):
            other = "the mark of a trace that was printed in part"
        elif guessed_spaces and symbol not in outer and _SIGN.fullmatch(letter):
            other = f"the separator (say \"separator='{letter}'\")"
        else:
            continue
        raise Fault(
            words.line_of(letter),
            f"{shown(letter)} could be one letter or {other}. Write every trace whole and alike,"
            " or say what lies between letters, as in separator=space or separator=comma",
        )


def with_one_spelling(words: Words, alike: Alike, known: Collection[str]) -> Words:
    """Letters that look the same are one. ``alike`` decides for ``Pay`` and ``PAY.``"""
    plain = [unicodedata.normalize("NFC", letter.replace("\xa0", " ")) for letter in words.alphabet]
    folded = [*map(_folded, plain)]
    first = {_folded(letter): letter for letter in known}
    for spelled, letter, key in zip(words.alphabet, plain, folded, strict=True):
        if first.setdefault(key, letter) != letter and alike == "refuse":
            raise Fault(
                words.line_of(spelled),
                f"{shown(letter)} and {shown(first[key])} could be one letter (say"
                " alike_letters=merge) or two (say alike_letters=keep)",
            )
    letters = folded if alike == "merge" else plain
    if letters == words.alphabet:
        return words
    index = {letter: symbol for symbol, letter in enumerate(in_order(set(letters)))}
    symbols = np.array([index[letter] for letter in letters], np.int32)[words.symbols]
    return replace(words, alphabet=list(index), symbols=symbols)


def _folded(letter: str) -> str:
    """Alphabets of single characters do use both cases."""
    if len(letter) == 1 and not letter.isdigit():
        return letter
    return canonical(letter).rstrip(".") or letter


def _unwrapped(number: int, text: str | list[str]) -> str | list[str]:
    """A list as Python, NumPy or JSON prints it: its items if they are quoted, else its inside."""
    if isinstance(text, list):
        return text
    inside = text[1:-1].strip()
    if any(mark in inside for mark in _ELLIPSES) and any(
        item[3] in _ELLIPSES for item in _QUOTED.finditer(inside)
    ):
        raise Fault(number, f"{shown(text)} was printed in part. Save every letter of each trace")
    if not inside.startswith(("'", '"')):
        return inside.removesuffix(",")
    items = []
    for item in _QUOTED.finditer(inside):
        if item.lastindex is None:
            raise Fault(number, f"a quote is not closed in {shown(text)}")
        try:
            items.append(json.loads(item[0]) if item.lastindex == 1 else item[item.lastindex])
        except ValueError:
            raise Fault(number, f"cannot read {shown(item[0])} as a letter") from None
    return items


def _separator(texts: list[tuple[int, str]], known: Collection[str], lists: bool) -> str:
    """In a list, a text that has no separator is surely one letter."""
    whole = "\0".join(text for _, text in texts)
    marks = [mark for mark in _NAMES if mark in whole]
    if len(marks) > 1:
        number, text = next(pair for pair in texts if marks[1] in pair[1])
        readings = " or ".join(f"at '{m}' (say separator={_NAMES[m]})" for m in marks[:2])
        raise Fault(number, f"traces such as {shown(text)} could be cut {readings}")
    if marks:
        marked = [pair for pair in texts if marks[0] in pair[1]]
        spaced = sum(
            marks[0] not in text and " " in text and text not in known for _, text in texts
        )
        if spaced > len(marked) or any(marks[0] in letter for letter in known):
            readings = f"'{marks[0]}' (say separator={_NAMES[marks[0]]}) or at spaces"
            raise Fault(marked[0][0], f"traces could be cut at {readings} (say separator=space)")
        return _NAMES[marks[0]]
    if any(" " in letter for letter in known):
        return "comma"
    if not lists and not re.search(r"\s", whole):
        long = [(number, text) for number, text in texts if len(text) > 1]
        if long and not any(text in known for _, text in long):
            number, text = long[0]
            raise Fault(
                number,
                f"{shown(text)} could be one letter (say separator=space) or several (say"
                " separator=characters, or name the text between them)",
            )
    return "space"
