"""LRM's objective and machines, against plain definitions of them."""

from collections import defaultdict
from itertools import groupby
from math import log

import numpy as np
import pytest
from autrl_bench.plugins.learners.factored.coding import Coding
from autrl_bench.plugins.learners.lrm import ignoring_repeats, label_changes, letter_by_letter

from autrl_bench import EdgeList
from autrl_bench.config.composition import compose
from autrl_bench.runs.assembly import assemble


def trained(overrides):
    training = assemble(compose(["+method=lrm", *overrides.split()])).training
    training.run()
    return training


def objective(machine, traces):
    """The sum of ln |labels seen next|, by state and last label."""
    following = defaultdict(list)
    for episode in np.unique(traces.episode):
        state, last = machine.initial, None
        for symbol in traces.symbol[traces.episode == episode].tolist():
            if symbol != last:
                following[state, last].append(symbol)
            state, last = machine.step(state, traces.letters[symbol]), symbol
    return sum(len(seen) * log(len(set(seen))) for seen in following.values())


def test_the_search_scores_the_papers_objective():
    traces = trained("task=office_both budget=3000 learner.warm_up=9999").world.encoder.traces()
    changes, columns = label_changes(traces, traces.move >= 0, shows_payment=False)
    coding = Coding(changes, columns, np.zeros(len(columns), int), support=True)
    expected = objective(ignoring_repeats(EdgeList(), traces.letters), traces)
    assert expected > 100 and sum(coding.null_nats) == pytest.approx(expected)


def test_a_machine_reads_repeated_labels_once():
    rng, letters = np.random.default_rng(0), ["a", "b", "c"]
    for _ in range(20):
        edges = EdgeList(tuple((q, w, int(rng.integers(4))) for q in range(4) for w in letters))
        machine, meaning = ignoring_repeats(edges, letters), {}
        for word in rng.choice(letters, (30, 8)).tolist():
            once, state = [letter for letter, _ in groupby(word)], 0
            for letter in once:
                state = edges.after(state, [letter])
            assert machine.run(word) == machine.run(once)
            assert meaning.setdefault(machine.run(word), state) == state


def test_on_cookie_its_machine_predicts_as_well_as_the_perfect_one():
    training = trained("task=cookie learner.warm_up=60000 budget=60001")
    traces = training.world.encoder.traces()
    perfect = objective(training.task.true_automaton(), traces)
    assert objective(training.world.memory.machine(), traces) <= perfect
    assert perfect < 0.9 * objective(ignoring_repeats(EdgeList(), traces.letters), traces)


def test_the_warm_up_counts_and_contradictions_make_it_search_again():
    refits = trained("task=locked_door learner.warm_up=30 budget=3000").modeller.refits
    assert refits[0].env_steps == 30
    assert max(refit.states for refit in refits) > refits[0].states


def test_it_reads_alphabets_with_several_letters_to_a_step():
    training = trained("task=key_door alphabet=action_observation budget=2000")
    traces, memory = training.world.encoder.traces(), training.world.memory
    letters, run = letter_by_letter(traces), memory.relabel(training.world.encoders)
    assert len(letters.move) == 2 * len(traces.move) + (traces.previous < 0).sum()
    assert run.payment[traces.move, run.step_state].sum() > 0
    assert letters.symbol[letters.reward > 0].tolist() == traces.symbol[traces.reward > 0].tolist()
