"""The letters that edges and counters can read, with what each costs to name."""

import numpy as np
from numba import i4, i8

from autrl_bench import PAID, Alphabet, EdgeList, Floats, Ints, Rows, const, kernel

from .events import ACTION, ACTION_THEN_OBSERVATION, ARRIVAL, FIELD, PAYMENT, STAY, Events, Kind

ENDPOINT_NATS = 1.5
"""An edge's two ends. Its letter takes ln(3 n) more, among the n letters of its kind."""
KNOWN_LETTER_NATS = 4.0
"""A whole edge on a letter that another edge has."""
BACK_NATS = 2.0
"""More for an edge back to an earlier state: goals tend to make progress, and loops fit chance."""
RARITY = {ACTION: 2, ARRIVAL: 8, STAY: 8, ACTION_THEN_OBSERVATION: 50}
"""How many times less likely than an observation a letter is to matter, before any evidence."""


class Letters:
    """Numbered from general to specific. Of letters that have always come together, the cheapest
    stands for all."""

    def __init__(self, rows: Rows, events: Alphabet) -> None:
        known = events.kind if isinstance(events, Events) else {}
        kinds = [
            known.get(name, (PAYMENT if name == PAID else ACTION, "")) for name in rows.letters
        ]
        families = {each: number for number, each in enumerate(sorted(set(kinds)))}
        kind = np.array([families[each] for each in kinds])
        sizes = _sizes(list(families), np.bincount(kind), rows)
        nats = ENDPOINT_NATS + np.log(3 * np.maximum(sizes, 2))[kind]

        seen = np.bincount(rows.of_step, minlength=len(rows.symbols)) > 0
        seen[rows.traces.source[rows.traces.move[rows.traces.previous < 0]]] = True
        marks = np.random.default_rng(0).random(len(seen)) * seen
        starts, members = invert(rows.symbols, np.arange(len(seen)), len(kind))
        signature = np.add.reduceat(np.append(marks[members], 0), starts[:-1])
        cheapest = np.argsort(nats, kind="stable")
        _, first, duplicate = np.unique(signature[cheapest], return_index=True, return_inverse=True)
        kept = cheapest[first]
        order = np.lexsort((kept, kind[kept]))
        number = np.empty(len(kind), np.int32)
        number[cheapest] = np.argsort(order)[duplicate]
        kept = kept[order]

        self.names = [rows.letters[symbol] for symbol in kept.tolist()]
        self.number = dict(zip(rows.letters, number.tolist(), strict=True))
        self.nats = nats[kept]
        self.same_kind = np.column_stack(
            [kind[kept].searchsorted(kind[kept], side) for side in ("left", "right")]
        )
        """Where the letters of each letter's kind begin and end."""
        own = np.append(np.where(kept[number] == np.arange(len(kind)), number, -1), -1)
        self.of_row: Ints = own[rows.symbols].astype(np.int32)
        """Each row's letters, padded with -1."""

    def __len__(self) -> int:
        return len(self.names)

    def size(self, automaton: EdgeList) -> float:
        """The nats of its edges."""
        read = [self.number.get(letter, 0) for _, letter, _ in automaton.edges]
        back = sum(target < source for source, _, target in automaton.edges)
        firsts = list(set(read))
        return float(
            self.nats[firsts].sum()
            + KNOWN_LETTER_NATS * (len(read) - len(firsts))
            + BACK_NATS * back
        )


def _sizes(kinds: list[Kind], seen: Ints, rows: Rows) -> Floats:
    """Among how many letters each kind's are named: those that it could have, times its rarity."""
    observations, actions = rows.n_starts, len(rows.traces.action_names)
    fields = sum(kind == FIELD for kind, _ in kinds)
    if all(kind <= ACTION for kind, _ in kinds):  # The user's own alphabet.
        return np.full(len(kinds), float(seen.sum()))
    sizes = []
    for (kind, _), n in zip(kinds, seen, strict=True):
        possible = observations * (actions if kind in (STAY, ACTION_THEN_OBSERVATION) else 1)
        sizes.append(n * fields if kind == FIELD else max(n, possible * RARITY.get(kind, 1)))
    return np.array(sizes, float)


@kernel(const(i4[:, :]), const(i8[:]), i8)
def invert(letters: Ints, rows: Ints, n_letters: int) -> tuple[Ints, Ints]:
    """The places in ``rows`` that hold each letter, letter by letter, and where each begins."""
    starts = np.zeros(n_letters + 2, np.int64)
    for row in rows:
        for letter in letters[row]:
            starts[letter + 2] += letter >= 0
    starts = np.cumsum(starts)
    places = np.empty(starts[-1], np.int32)
    for place in range(len(rows)):
        for letter in letters[rows[place]]:
            if letter >= 0:
                places[starts[letter + 1]] = place
                starts[letter + 1] += 1
    return starts[:-1], places
