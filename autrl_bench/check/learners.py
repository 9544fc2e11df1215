"""What every learner promises. Answers are judged by brute force, on small samples."""

import random
from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import replace
from functools import wraps
from itertools import product
from typing import Any

import numpy as np

from autrl_bench.automata.automaton import Automaton
from autrl_bench.automata.sample import Sample
from autrl_bench.check import online
from autrl_bench.check.findings import (
    Doubt,
    Skip,
    Subject,
    Unmet,
    crash,
    limited,
    require,
)
from autrl_bench.check.probes import Errand, Places, new_world, wander
from autrl_bench.core.learner import Fit, Learner, Prior, Status, check_fit, checked_prior
from autrl_bench.inference.online_learner import OnlineLearner
from autrl_bench.inference.reward_sample import RewardSample
from autrl_bench.utils.errors import UserError
from autrl_bench.utils.seeding import seeded_globals

Language = Callable[[str], int]

PATIENCE = 10.0
"""CPU seconds for a fit that is given next to no work."""

ERROR_COSTS = (None, 1.5, 0.51)
"""With the last, a learner that rounds its costs takes two errors for the price of one edge."""

EASY: dict[str, Language] = {
    "words that contain b": lambda word: "b" in word,
    "words with an odd number of a": lambda word: word.count("a") % 2,
    "words with an a and later a b": lambda word: "ab" in word,
}


def _words(longest: int, letters: str = "ab") -> list[str]:
    return ["".join(w) for size in range(longest + 1) for w in product(letters, repeat=size)]


def _complete(language: Language, longest: int = 5) -> Sample:
    return Sample.from_words(_words(longest), map(language, _words(longest)))


def _sparse(seed: int, count: int, longest: int, letters: str = "ab") -> Sample:
    """Random labels on a few words, which leave the learner many choices."""
    rng = random.Random(seed)
    words = {"".join(rng.choices(letters, k=rng.randint(1, longest))) for _ in range(count)}
    return Sample.from_words(sorted(words), [rng.randrange(2) for _ in words])


def _errors(sample: Sample, automaton: Automaton) -> float:
    states, total = list[int](), 0.0
    for node, weights in enumerate(sample.weights.tolist()):
        letter = sample.alphabet[sample.symbol[node]] if node else None
        states.append(
            automaton.initial
            if letter is None
            else automaton.step(states[sample.parent[node]], letter)
        )
        said = automaton.outputs[states[node]]
        total += sum(weight for label, weight in enumerate(weights) if label != said)
    return total


def _learn(learner: Learner, sample: Sample, what: str) -> Fit:
    """The learner's answer, if it keeps the promises that hold on every sample."""
    given = deepcopy(sample)
    try:
        fit = learner.learn(given)
    except UserError:
        raise
    except Exception as error:
        raise Unmet(f"On {what}: {crash(error)}") from error
    check_fit(learner, sample, fit)
    same = (np.array_equal(getattr(given, f), getattr(sample, f)) for f in _ARRAYS)
    require(all(same), "learn changed the sample's arrays. Work on copies.")
    automaton = fit.automaton
    strange = {letter for _, letter, _, _ in automaton.edges()} - set(sample.alphabet)
    require(
        not strange,
        f"On {what}, it has edges on {sorted(strange)[:3]}, which are no letters of the sample."
        " Build the automaton over sample.alphabet.",
    )
    require(
        automaton.outputs.max() < max(2, sample.n_labels),
        f"On {what}, a state has the label {automaton.outputs.max()}, which the sample lacks.",
    )
    require(
        fit.status != Status.BEST_EFFORT or _errors(sample, automaton),
        f"On {what}, it says best_effort of an automaton that fits every label."
        " Fit.unproved(automaton, sample) finds the true status.",
    )
    return fit


_ARRAYS = ("parent", "symbol", "weights", "labels")


def _learning(check: Callable[[Subject], None]) -> Callable[[Subject], None]:
    @wraps(check)
    def unless_fixed(subject: Subject) -> None:
        if subject.make().prior() is not None:
            raise Skip("it has a prior")
        if type(subject.make()).learn is OnlineLearner.learn:
            raise Skip("it learns only in a run")
        check(subject)

    return unless_fixed


def prior_is_usable(subject: Subject) -> None:
    """A prior is an automaton, and the same each time."""
    first, second = (checked_prior(subject.make()) for _ in range(2))
    if first is None:
        raise Skip("it has none")
    require(second and first.automaton == second.automaton, "prior() changed between two calls.")


@_learning
def consistent(subject: Subject) -> None:
    """It fits every label of small, clean samples."""
    for (what, language), objective in product(EASY.items(), ("edges", "states")):
        sample = _complete(language)
        # Runs always set max_states, and files by default do not.
        cap = None if objective == "states" else 16
        learner = subject.make(max_states=cap, objective=objective, error_cost=None)
        fit = _learn(learner, sample, f"{what}, with max_states={cap}")
        for word, label in sample.words():
            require(
                fit.automaton.label(word) == label,
                f"Given all {what}, up to length 5, it gives {''.join(word)!r} the label"
                f" {fit.automaton.label(word)}, not {label} (max_states={cap}, error_cost=None,"
                f" work_limit={learner.work_limit}). Three states would fit them all.",
            )


@_learning
def generalises(subject: Subject) -> None:
    """It labels longer words rightly too."""
    what, language = next(iter(EASY.items()))
    automaton = _learn(subject.make(), _complete(language), what).automaton
    if wrong := [word for word in _words(8) if automaton.label(word) != language(word)]:
        raise Doubt(f"Given all {what}, up to length 5, it gets {wrong[0]!r} wrong.")


def _least_cost(sample: Sample, learner: Learner) -> float:
    """The best of all automata of up to three states over two letters. An optimum is no worse."""
    best = np.inf
    for n in (1, 2, 3):
        tables = np.array(list(product(range(n), repeat=2 * n))).reshape(-1, n, 2)
        each = np.arange(len(tables))
        states = np.zeros((sample.n_nodes, len(tables)), int)
        evidence = np.zeros((len(tables), n, sample.n_labels))
        for node in range(sample.n_nodes):
            if node:
                states[node] = tables[each, states[sample.parent[node]], sample.symbol[node]]
            evidence[each, states[node]] += sample.weights[node]
        errors = (evidence.sum(axis=2) - evidence.max(axis=2)).sum(axis=1)
        edges = (tables != np.arange(n)[:, None]).sum(axis=(1, 2))
        best = min(best, np.min(_cost(learner, n, edges, errors)))
    return float(best)


def _cost(learner: Learner, states: int, edges: Any, errors: Any) -> Any:
    size = edges if learner.objective == "edges" else states
    if learner.tolerant and learner.error_cost is not None:
        return size + learner.error_cost * errors
    return np.where(errors > 0, np.inf, size)


@_learning
def optimal_is_true(subject: Subject) -> None:
    """Where it claims an optimum, no automaton is better."""
    claims = 0
    for seed, objective, error_cost in product(range(6), ("edges", "states"), ERROR_COSTS):
        learner = subject.make(max_states=6, objective=objective, error_cost=error_cost)
        sample = _sparse(seed, 8, 5)
        fit = _learn(learner, sample, "a few words with random labels")
        if fit.status == Status.OPTIMAL:
            claims, found = claims + 1, fit.automaton
            moves = int((found.transitions != np.arange(found.n_states)[:, None]).sum())
            cost = float(_cost(learner, found.n_states, moves, _errors(sample, found)))
            least = _least_cost(sample, learner)
            require(
                cost <= least + 1e-6,
                f"With objective={objective} and error_cost={error_cost} it calls a cost of"
                f" {cost:g} optimal, and {least:g} is possible. Without a proof, return"
                " Fit.unproved(automaton, sample).",
            )
    if not claims:
        raise Skip("it claimed none")


@_learning
def keeps_to_max_states(subject: Subject) -> None:
    """It keeps to max_states, and says when that stopped it."""
    sample, what = _complete(lambda word: word.count("a") % 5 == 4), "words that need 5 states"
    for cap in (1, 2, 4):
        fit = _learn(subject.make(max_states=cap, error_cost=None), sample, what)
        require(
            fit.limit is not None or fit.automaton.n_states < cap,
            f"On {what} with max_states={cap}, it names no limit. Return"
            " Fit.unproved(automaton, sample, 'max_states'), so that results show why it erred.",
        )


@_learning
def keeps_to_work_limit(subject: Subject) -> None:
    """It stops at work_limit, with its best automaton so far."""
    sample, what = _sparse(0, 1500, 16), "1,500 words with random labels"
    learner = subject.make(max_states=200, work_limit=1e-4, error_cost=None)
    advice = (
        "Count your work, and stop at work_limit with Fit.unproved(best, sample, 'work_limit')."
    )
    with limited(PATIENCE, f"That was on {what}, with work_limit=0.0001. {advice}"):
        fit = _learn(learner, sample, what)
    require(
        fit.status != Status.BEST_EFFORT or fit.limit is not None,
        f"On {what} it errs, and names no limit. {advice}",
    )
    # Being quick is not stopping: only an answer that the limit changes shows that it is read.
    sample, what = _complete(lambda word: word.count("a") % 3 == 2, 9), "words that need 3 states"
    stopped, free = (
        _learn(subject.make(max_states=16, work_limit=limit, error_cost=None), sample, what)
        for limit in (1e-9, 1.0)
    )
    if stopped.limit != "work_limit" or stopped.automaton == free.automaton:
        raise Skip("not tested: it was quick, and no work_limit changed its answer")


@_learning
def tolerates_noise(subject: Subject) -> None:
    """If it is tolerant, it does not fit a wrong label at any price."""
    if not subject.make().tolerant:
        raise Skip("it does not say that it is")
    sample = _complete(lambda word: ("b" in word) != (word == "ababa"))
    fit = _learn(subject.make(max_states=16, error_cost=0.5), sample, "words with one wrong label")
    require(
        _errors(sample, fit.automaton) == 1 and fit.automaton.trimmed().n_states <= 3,
        f"With error_cost=0.5 and one wrong label in 63, it returns {fit.automaton.n_states} states"
        f" and {_errors(sample, fit.automaton):g} errors, where 2 states and 1 error would do."
        " Trade errors against size, or set tolerant = False.",
    )


@_learning
def deterministic(subject: Subject) -> None:
    """The same calls give the same answers."""
    samples = [_sparse(0, 10, 4, "abcd"), _sparse(1, 24, 5, "abc")]

    def answers(seed: int, suffix: str = "") -> list[object]:
        learner, found = subject.make(), list[object]()
        for sample in samples:
            letters = tuple(letter + suffix for letter in sample.alphabet)
            with seeded_globals(seed):
                fit = _learn(learner, replace(sample, alphabet=letters), "random labels")
            table = fit.automaton.over(letters).trimmed()
            found.append((table.transitions.tolist(), table.outputs.tolist(), fit.status))
        return found

    first = answers(0)
    require(
        answers(1) == first,
        "Two new learners gave different automata for the same samples. Draw from a generator of"
        " your own with a fixed seed, and count work, never time.",
    )
    # New names have new hashes, as the old ones would in another process.
    require(
        answers(0, "_") == answers(0, "__") == first,
        "Renaming the letters, in the same order, changed the automaton. If it loops over a set of"
        " strings, it will differ from one process to the next: sort the set.",
    )


def _edge_cases() -> Iterator[tuple[str, Sample]]:
    many = [(f"s{number}",) for number in range(12)]
    odd = [("é",), ("a b",), ("(0,1)",), ("0",), ("é", "0")]
    yield "a sample with no words", Sample.from_words([], [])
    yield "the empty word alone", Sample.from_words([""], [1])
    yield "accepted words alone", Sample.from_words(["a", "ab", "b"], [1, 1, 1])
    yield "rejected words alone", Sample.from_words(["a", "ab", "b"], [0, 0, 0])
    yield "twelve letters", Sample.from_words(many, [word == ("s10",) for word in many])
    yield "letters with spaces and accents", Sample.from_words(odd, [1, 0, 0, 0, 1])
    yield "three labels", Sample.from_words(["", "a", "b"], [0, 1, 2])
    yield "a word of 1,200 letters", Sample.from_words(["a", "a" * 1199 + "b"], [0, 1])
    unused = Sample.from_words(["", "a"], [0, 1])
    yield "a letter that no word has", replace(unused, alphabet=("a", "b"))


@_learning
def edge_cases(subject: Subject) -> None:
    """It fits odd samples: empty, of one class, with many letters, with a long word."""
    for what, sample in _edge_cases():
        fit = _learn(subject.make(max_states=16, error_cost=None), sample, what)
        require(
            not _errors(sample, fit.automaton) or fit.limit == "work_limit",
            f"On {what}, it contradicts a label, though three states would fit them all.",
        )


@_learning
def serves_a_run(subject: Subject) -> None:
    """One learner serves a whole run: growing samples, new letters, contradictions."""
    learner, hint = subject.make(), Automaton.trivial()
    world = new_world(Errand(), Prior(hint, Places()), max_states=1, budget=1000, seed=0)
    for _ in range(3):
        wander(world, 60)
        sample = RewardSample.of(world.encoder.traces(), hint=hint).sample
        hint = _learn(learner, sample, "a run's sample").automaton
    torn = Sample.from_words(["x", "x", "x", "xy", "y"], [1, 1, 0, 0, 0])
    _learn(learner, torn, "a word with two labels, as noisy rewards give")


CHECKS = (
    prior_is_usable,
    consistent,
    generalises,
    optimal_is_true,
    keeps_to_max_states,
    keeps_to_work_limit,
    tolerates_noise,
    deterministic,
    edge_cases,
    serves_a_run,
    *online.CHECKS,
)
