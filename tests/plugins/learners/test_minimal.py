import itertools
import os
import random
import signal
import threading
import time

import pytest
from autrl_bench.plugins.learners.exact import minimal, upper_bound
from autrl_bench.plugins.learners.exact.backtracking import Backtracking
from autrl_bench.plugins.learners.exact.minimal import fewest_states
from autrl_bench.plugins.learners.work import Work

from autrl_bench import Sample, Status

warm_or_not = pytest.mark.parametrize("warm_start", [True, False])


def coin_flips(seed, n_words, letters="ab", n_labels=2, longest=5):
    rng = random.Random(seed)
    words = ["".join(rng.choices(letters, k=rng.randint(0, longest))) for _ in range(n_words)]
    return {word: rng.randrange(n_labels) for word in words}


def sample_of(labelled):
    return Sample.from_words(labelled, labelled.values())


def brute_force_size(labelled):
    """Walk the words, trying every target for each transition that is met unset."""
    words = list(labelled)

    def extend(size, table, used):
        outputs = {}
        for word in words:
            state = 0
            for letter in word:
                if (state, letter) not in table:
                    return any(
                        extend(size, table | {(state, letter): target}, max(used, target + 1))
                        for target in range(min(size, used + 1))
                    )
                state = table[state, letter]
            if outputs.setdefault(state, labelled[word]) != labelled[word]:
                return False
        return True

    return next(size for size in itertools.count(1) if extend(size, {}, 1))


@pytest.mark.parametrize("seed", range(40))
def test_each_search_matches_brute_force(seed):
    labelled = coin_flips(seed, seed % 14, "abc"[: 1 + seed % 3], 2 + seed % 2)
    sample, size = sample_of(labelled), brute_force_size(labelled)
    for warm_start in True, False:
        fit = fewest_states(sample, None, Work(None), warm_start)
        assert (fit.automaton.n_states, fit.status, fit.limit) == (size, Status.OPTIMAL, None)
        assert {word: fit.automaton.label(word) for word in labelled} == labelled
    assert sample.error_weight(Backtracking(sample, size).solve(Work(None))) == 0


@pytest.mark.parametrize("seed", range(8))
def test_searches_that_are_cut_short_at_every_turn_agree_with_sat_alone(seed, monkeypatch):
    sample = sample_of(coin_flips(seed, 35))
    size = fewest_states(sample, None, Work(None), False).automaton.n_states
    monkeypatch.setattr(minimal, "BACKTRACKING_TURN", 1e-4 if seed % 2 else 1e-2)
    monkeypatch.setattr(minimal, "SAT_TURN", 1e-3)
    fit = fewest_states(sample, None, Work(None), True)
    assert (fit.automaton.n_states, sample.error_weight(fit.automaton)) == (size, 0)


@warm_or_not
def test_too_small_a_cap_holds_and_is_named(warm_start):
    labelled = {"a" * n: int(n % 4 == 0) for n in range(9)}
    fit = fewest_states(sample_of(labelled), 3, Work(None), warm_start)
    assert (fit.status, fit.limit) == (Status.BEST_EFFORT, "max_states")
    assert fit.automaton.n_states <= 3
    assert fewest_states(sample_of(labelled), 4, Work(None), warm_start).status == Status.OPTIMAL


@warm_or_not
@pytest.mark.parametrize("limit", [1e-9, 0.35])
def test_an_unfinished_proof_is_not_called_optimal_and_gets_no_label_wrong(warm_start, limit):
    labelled = coin_flips(0, 300, longest=12)
    fit = fewest_states(sample_of(labelled), None, Work(limit), warm_start)
    assert (fit.status, fit.limit) == (Status.CONSISTENT, "work_limit")
    assert {word: fit.automaton.label(word) for word in labelled} == labelled


def x_then_y_among_noise(n_letters):
    rng = random.Random(n_letters)
    letters = [f"n{i}" for i in range(n_letters)] + ["x", "y"] * (n_letters // 4)
    words = [rng.choices(letters, k=9) for _ in range(6000)]
    return Sample.from_words(words, ["x" in w and "y" in w[w.index("x") :] for w in words])


def test_a_small_target_is_proved_without_waiting_for_edsm():
    fit = fewest_states(x_then_y_among_noise(12), None, Work(0.5), True)
    assert (fit.automaton.n_states, fit.status) == (3, Status.OPTIMAL)


def test_a_slow_proof_of_an_automaton_that_compresses_the_labels_is_cut_short(monkeypatch):
    """Refuting two states over many letters is a parity problem, far beyond SAT."""
    turns, solve = [], Backtracking.solve
    monkeypatch.setattr(Backtracking, "solve", lambda *call: turns.append(1) or solve(*call))
    monkeypatch.setattr(upper_bound, "PROOF_SECONDS", 0.1)
    fit = fewest_states(x_then_y_among_noise(300), None, Work(6), True)
    assert (fit.automaton.n_states, fit.status, fit.limit) == (3, Status.CONSISTENT, "work_limit")
    assert [fit.automaton.label(word) for word in ("xy", "yx", "xxyx")] == [1, 0, 1]
    assert len(turns) <= 3


@warm_or_not
def test_ctrl_c_ends_a_search_that_has_no_limit(warm_start):
    sample = sample_of(coin_flips(0, 300, longest=12))
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        fewest_states(sample, None, Work(60), warm_start)
    with pytest.raises(KeyboardInterrupt):
        os.kill(os.getpid(), signal.SIGINT)
        time.sleep(5)
