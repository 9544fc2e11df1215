"""What each factor of a memory predicts, in words, as the experience shows it."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np

from autrl_bench.core.code_length import code_lengths, grouped, groupings, split_nats
from autrl_bench.core.features import CLASS
from autrl_bench.core.machines import Counter
from autrl_bench.core.task import Task
from autrl_bench.core.world import World
from autrl_bench.pictures.reading import Described, Machine, Reading
from autrl_bench.runs.factor_view import FactorView
from autrl_bench.utils.arrays import Ints

MOST_LINES, MOST_CLAUSES = 6, 4
"""For each factor, and in each line."""
_AS_A_VECTOR = "the agent gets it as a part of each observation, not as a state to plan on"
_DULL = ("stays", "goes on", "pays 0")


class Prediction(NamedTuple):
    subject: str
    outcomes: dict[int, str]
    """For each state in which the subject was met."""


def read_memory(world: World, task: Task) -> Reading:
    view, marks = FactorView(world.memory), world.memory.classes
    said: dict[tuple[str, ...], list[str]] = defaultdict(list)
    if world.memory.n_states > 1 and world.memory.vocabulary.discrete and world.steps:
        for prediction in _Experience(world.view, view).predictions():
            if parts := _deciding(view, prediction):
                said[parts if len(parts) == 1 else ()].append(_sentence(view, parts, prediction))
    automata = [Machine.of(name, automaton) for name, automaton in view.automata.items()]
    for each in automata:
        each.predicts.extend(_first(said[each.name,]))
    classes: dict[str, list[str]] = defaultdict(list)
    for member, label in sorted(marks.items(), key=lambda item: (int(item[1]), item[0])):
        classes[f"{CLASS}={label}"].append(member)
    others = [
        Described(f.describe(), _first(said[part,]), f.name) for part, f in view.others.items()
    ]
    if vector := world.memory.vector:
        others.append(Described(vector.describe(), [_AS_A_VECTOR], vector.name))
    counter = next((each for each in others if each.name == Counter.name), None)
    others = [each for each in others if each is not counter]
    drawn = task.map_text(marks) if marks else None
    return Reading(automata, counter, _first(said[()]), dict(classes), drawn, others)


class _Experience:
    def __init__(self, world: World, view: FactorView) -> None:
        self._memory, self._view = world.memory, view
        self._traces = world.encoder.traces()
        self._states = world.memory.relabel(world.encoders).step_state
        self._visits = self._counts(self._traces.move, len(self._traces.pair))

    def predictions(self) -> Iterator[Prediction]:
        yield from self._payments()
        yield from self._next_observations()
        yield from self._endings()

    def _counts(self, of_step: Ints, size: int) -> Ints:
        n = self._memory.n_states
        return np.bincount(of_step * np.int64(n) + self._states, minlength=size * n).reshape(-1, n)

    def _payments(self) -> Iterator[Prediction]:
        """But for those that a lone automaton's edges already tell."""
        memory, traces = self._memory, self._traces
        met: dict[tuple[str, str], set[int]] = defaultdict(set)
        for move, symbol in enumerate(traces.move_symbols[:, -1].tolist()):
            if (letter := traces.letters[symbol]) in memory.payments:
                name = traces.move_name(move)
                states = np.flatnonzero(self._visits[move]).tolist()
                met[name if name in memory.payments else letter, letter].update(states)
        for (name, letter), seen in met.items():
            likeliest, mean, _ = memory.payments[name]
            base = memory.step_rewards.by_letter.get(letter, 0.0)
            sure = np.isclose(likeliest, mean)
            if base or not sure.all() or not self._view.lone:
                pays = {
                    q: f"pays {base + mean[q]:z.3g}" + " on average" * (not sure[q]) for q in seen
                }
                yield Prediction(name, pays)

    def _next_observations(self) -> Iterator[Prediction]:
        traces, names = self._traces, self._traces.observation_names
        moves = np.flatnonzero(np.bincount(traces.pair)[traces.pair] > 1)

        def words(row: int) -> tuple[str, str]:
            source, target = traces.source[moves[row]], traces.target[moves[row]]
            subject = f"{traces.action_names[traces.action[moves[row]]]} from {names[source]}"
            return subject, "stays" if source == target else f"leads to {names[target]}"

        return self._by_state(self._visits[moves], traces.pair[moves], words)

    def _endings(self) -> Iterator[Prediction]:
        """But for those that come with a goal's payment, and only then."""
        traces = self._traces
        ends, uses = np.bincount(traces.move, traces.terminated), np.bincount(traces.move)
        varies = ((ends > 0) & (ends < uses))[traces.move]
        unpaid = traces.terminated != (traces.reward > self._memory.step_rewards.ordinary)
        symbols = np.unique(traces.symbol[varies & unpaid])
        counts = self._counts(2 * traces.symbol + traces.terminated, 2 * len(traces.letters))
        rows = (2 * symbols[:, None] + np.arange(2)).ravel()

        def words(row: int) -> tuple[str, str]:
            return traces.letters[rows[row] // 2], ("goes on", "ends the episode")[row % 2]

        return self._by_state(counts[rows], rows // 2, words)

    def _by_state(
        self, counts: Ints, key: Ints, words: Callable[[int], tuple[str, str]]
    ) -> Iterator[Prediction]:
        """The keys whose outcomes have a shorter code by some factors' states, as in ``Replay``.

        Each row counts one outcome of its key. Those that save most come first.
        """
        if not len(key):
            return
        keys, context = np.unique(key, return_inverse=True)
        groups = groupings(self._memory.factors.digits)
        nats = np.array(
            [
                code_lengths(grouped(counts, group), context)[0]
                + group.any() * split_nats(len(keys))
                for group in groups
            ]
        )
        saved = nats[0] - nats.min(axis=0)
        for number in np.argsort(-saved, kind="stable")[: (saved > 0).sum()]:
            rows, group = np.flatnonzero(context == number), groups[nats[:, number].argmin()]
            pooled, outcomes = grouped(counts[rows], group)[:, group], {}
            for state in np.flatnonzero(counts[rows].sum(axis=0)).tolist():
                own = pooled[:, state]
                share = min(own.max() / own.sum(), 0.99)
                chance = f" ({share:.0%})" * bool(own.max() < own.sum())
                outcomes[state] = words(rows[own.argmax()])[1] + chance
            yield Prediction(words(rows[0])[0], outcomes)


def _deciding(view: FactorView, prediction: Prediction) -> tuple[str, ...]:
    """The fewest factors whose states tell the outcome."""
    for size in range(len(view.parts)):
        for parts in combinations(view.parts, size):
            cases = _cases(view, parts, prediction)
            if len(cases) == len({states for states, _ in cases}):
                return parts
    return tuple(view.parts)


def _cases(
    view: FactorView, parts: tuple[str, ...], prediction: Prediction
) -> list[tuple[tuple[int, ...], str]]:
    return sorted(
        {
            (tuple(int(view.parts[part][state]) for part in parts), outcome)
            for state, outcome in prediction.outcomes.items()
        }
    )


def _sentence(view: FactorView, parts: tuple[str, ...], prediction: Prediction) -> str:
    whens: dict[str, list[str]] = defaultdict(list)
    for states, outcome in _cases(view, parts, prediction):
        whens[outcome].append(view.when(parts, states))
    dull_last = sorted(whens, key=lambda said: said.partition(" (")[0] in _DULL)
    if len(whens[dull_last[-1]]) > 1:
        whens[dull_last[-1]] = ["otherwise"]
    clauses = [
        " or ".join(_first(whens[said], MOST_CLAUSES))
        + f", {'it' if number else prediction.subject} {said}"
        for number, said in enumerate(dull_last)
    ]
    return "; ".join(_first(clauses, MOST_CLAUSES))


def _first(lines: list[str], most: int = MOST_LINES) -> list[str]:
    rest = f"{len(lines) - most + 1} more like that"
    return lines if len(lines) <= most else [*lines[: most - 1], rest]
