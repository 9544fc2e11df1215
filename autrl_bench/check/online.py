"""What learners promise that ask for words, or that otherwise learn within a world."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from autrl_bench.automata.automaton import Automaton
from autrl_bench.check.findings import Doubt, Skip, Subject, require
from autrl_bench.check.probes import Errand, Places, new_world, wander
from autrl_bench.core.learner import Limit, Prior
from autrl_bench.inference.active_learner import ActiveLearner
from autrl_bench.inference.inference import Stopwatch
from autrl_bench.inference.online_inference import OnlineInference, checked_answer
from autrl_bench.inference.online_learner import OnlineLearner
from autrl_bench.inference.teachers import Word
from autrl_bench.utils.seeding import seeded_globals

SMALLEST = {
    "no word": ([[0, 0]], [0]),
    "words with an a and later a b": ([[1, 0], [1, 2], [2, 2]], [0, 0, 1]),
    "words whose second last letter is a": ([[1, 0], [3, 2], [1, 0], [3, 2]], [0, 0, 1, 1]),
    "three labels, by the number of a": ([[1, 0], [2, 1], [0, 2]], [0, 1, 2]),
    "words with 4, 9, 14, ... a": ([[1, 0], [2, 1], [3, 2], [4, 3], [0, 4]], [0, 0, 0, 0, 1]),
}
"""Minimal automata over a and b, as transitions and outputs."""


class PerfectTeacher:
    """Knows the target, and gives shortest counterexamples."""

    def __init__(self, target: Automaton) -> None:
        self._target, self.alphabet = target, target.alphabet

    def label(self, word: Sequence[str]) -> int:
        require(set(word) <= set(self.alphabet), f"It asks for {word}: use teacher.alphabet.")
        return self._target.label(word)

    def counterexample(self, automaton: Automaton) -> Word | None:
        target = self._target
        words: dict[tuple[int, int], Word] = {(target.initial, automaton.initial): ()}
        for true, said in (pairs := list(words)):
            if target.outputs[true] != automaton.outputs[said]:
                return words[true, said]
            for letter in self.alphabet:
                if (pair := (target.step(true, letter), automaton.step(said, letter))) not in words:
                    words[pair] = (*words[true, said], letter)
                    pairs.append(pair)
        return None


def _ask(subject: Subject, what: str, **options: Any) -> tuple[Automaton, Limit | None, Any]:
    """The answer, and a word that it gets wrong."""
    learner = subject.make(**options)
    if not isinstance(learner, ActiveLearner):
        raise Skip("it does not ask")
    transitions, outputs = map(np.array, SMALLEST[what])
    teacher = PerfectTeacher(Automaton(("a", "b"), transitions, outputs))
    automaton, limit = checked_answer(learner, "ask", learner.ask(teacher))
    return automaton, limit, teacher.counterexample(automaton)


def learns_from_a_teacher(subject: Subject) -> None:
    """If it asks, a perfect teacher leads it to the smallest right automaton."""
    for what, (_, outputs) in SMALLEST.items():
        automaton, _, wrong = _ask(subject, what, max_states=16, work_limit=None)
        require(wrong is None, f"Taught {what}, it errs on {wrong}. Ask for counterexamples.")
        if automaton.n_states > len(outputs):
            raise Doubt(f"Taught {what}, it has {automaton.n_states} states, not {len(outputs)}.")


def asks_within_limits(subject: Subject) -> None:
    """If it asks, it stops at max_states and at work_limit, and names them."""
    *_, what = SMALLEST
    for limit, value in ("max_states", 3), ("work_limit", 1e-9):
        _, named, _ = _ask(subject, what, **{"max_states": 16, "work_limit": None, limit: value})
        require(
            named == limit,
            f"Taught {what} with {limit}={value}, it names the limit {named}. A run's teacher can"
            f" go on for ever: stop there, and return your best automaton with '{limit}'.",
        )


def learns_in_a_world(subject: Subject) -> None:
    """If it learns within a world, the seed decides its steps and its machines."""
    if not isinstance(subject.make(), OnlineLearner):
        raise Skip("it takes samples")

    def history(outside: int) -> list[object]:
        prior = Prior(Automaton.trivial(), Places())
        learner, found = subject.make(), list[object]()
        size = learner.most_memory_states or 1
        world = new_world(Errand(), prior, max_states=size, budget=10**6, seed=0)
        inference = OnlineInference(world, learner, Stopwatch())
        with seeded_globals(outside):
            for _ in range(3):
                wander(world, 100)
                learner.due(world, True)
                world.adopt(inference.fit(True, False).memory)
                found.append(world.memory.machine())
        return [*found, world.experience.steps["move"].tolist()]

    require(
        history(0) == history(1),
        "Two runs with one seed differ. Draw all randomness from world.rng, and count work.",
    )


CHECKS = (learns_from_a_teacher, asks_within_limits, learns_in_a_world)
