"""From classes, as files spell them, to the labels 1, 0 and none."""

import re
import unicodedata
from dataclasses import replace
from functools import lru_cache

import numpy as np

from autrl_bench.automata.sample import UNKNOWN
from autrl_bench.fit.words import Fault, Labelling, Words, shown, some

_PAIRS = (
    "1/0 true/false t/f yes/no y/n accept/reject accepted/rejected positive/negative pos/neg +/-"
)
TRUTH = {name: 1 - i for pair in _PAIRS.split() for i, name in enumerate(pair.split("/"))}
MISSING = {"", "?", "na", "n/a", "#n/a", "<na>", "nan", "null"}
_MISSING_BESIDE_A_PAIR = {"none", "unknown", "-"}
"""Elsewhere these may well be classes."""


@lru_cache(4096)
def canonical(name: str) -> str:
    """``Yes`` is ``yes`` and ``+1.0`` is ``1``, but ``007`` is not ``7``."""
    name = unicodedata.normalize("NFKC", name).strip().casefold()
    whole = re.fullmatch(r"\+?(-?\d+)(,00?|\.0+)?(e\+0+)?", name)
    return whole[1] if whole else name


Positive = str | list[str] | None
"""A class, which may be any spelling of a yes or a no, or a list of exactly the positive ones."""


def labelling_of(
    words: Words, classes: list[str], positive: Positive, unlabelled: str | None
) -> Labelling:
    """Decided on the training file. Each of its labels is still an index into ``classes``."""
    names = [*map(canonical, classes)]
    chosen = [*map(canonical, [positive] if isinstance(positive, str) else positive or [])]
    missing = _missing(set(names), words.format, chosen, unlabelled)
    labels = dict.fromkeys(missing, UNKNOWN)
    present = [name for name in names if name not in missing]
    if not chosen:
        return Labelling(TRUTH | labels, None)
    if isinstance(positive, list) or not TRUTH.keys() >= {*present, *chosen}:
        return Labelling(dict.fromkeys(present, 0) | labels | dict.fromkeys(chosen, 1), 0)
    truth = {name: int(value == TRUTH[chosen[0]]) for name, value in TRUTH.items()}
    twins = [names.index(name) for name in present if truth[name] and name != chosen[0]]
    if twins and chosen[0] in present:
        twin, own = classes[twins[0]], classes[names.index(chosen[0])]
        raise Fault(
            _line(words, twins[0]),
            f"{shown(twin)} could be the same class as {shown(own)} (say"
            f" 'positive=[{own},{twin}]') or another (say 'positive=[{own}]')",
        )
    return Labelling(truth | labels, 0)


def shared_labelling(words: Words, classes: list[str], training: Words) -> Labelling:
    """The training file's, and the marks of the test's own format where training has none such."""
    assert training.labelling
    labels, rest = training.labelling
    names, trained = [*map(canonical, classes)], {*map(canonical, training.classes)}
    marks = {}
    if words.format == "abbadingo" and "-1" not in trained:
        marks["-1"] = UNKNOWN
    if "+" in labels and (words.format == "stamina" or "+" in names):
        marks["-"] = 1 - labels["+"]
    labels = labels | marks
    given = [name for name in names if labels.get(name) != UNKNOWN]
    if given and rest is not None and labels.keys().isdisjoint(given):
        theirs = some([shown(name) for name in training.classes])
        raise Fault(
            _line(words, names.index(given[0])),
            f"none of this file's classes is one of the training file's, which are {theirs}",
        )
    return Labelling(labels, rest)


def with_labels(words: Words, classes: list[str], labelling: Labelling) -> Words:
    """Replace each index into ``classes`` by its label."""
    meanings = [labelling.labels.get(canonical(name), labelling.rest) for name in classes]
    labels = [label for label in meanings if label is not None]
    if None in meanings:
        odd = meanings.index(None)
        present = [name for name, label in zip(classes, meanings, strict=True) if label != UNKNOWN]
        raise Fault(_line(words, odd), _neither(classes[odd], present))
    counts = np.bincount(words.labels, minlength=len(classes)).tolist()
    return replace(
        words,
        labels=np.array(labels, np.int32)[words.labels],
        classes=dict(zip(classes, zip(labels, counts, strict=True), strict=True)),
        labelling=labelling,
    )


def _neither(odd: str, present: list[str]) -> str:
    if {*map(canonical, present)} <= {"1", "0", "-1"}:
        readings = "a negative trace (say positive=1) or one with no label (say unlabelled=-1)"
        return f"the label -1 could mark {readings}"
    return (
        f"the class is {shown(odd)}, which is neither a yes nor a no. Of"
        f" {some([*map(shown, present)])}, choose one to learn against the rest with"
        " positive=CLASS, or leave one out with unlabelled=CLASS"
    )


def _line(words: Words, index: int) -> int:
    return int(words.lines[(words.labels == index).argmax()])


def _missing(names: set[str], format: str, chosen: list[str], unlabelled: str | None) -> set[str]:
    missing = MISSING | ({canonical(unlabelled)} if unlabelled is not None else set())
    if {TRUTH.get(name) for name in names - missing - _MISSING_BESIDE_A_PAIR} == {0, 1}:
        missing |= _MISSING_BESIDE_A_PAIR
    # Abbadingo's own mark for no label, unless it is all that could stand against the 1s.
    if format == "abbadingo" and ("0" in names or ("1" not in names and not chosen)):
        missing.add("-1")
    return missing - set(chosen)
