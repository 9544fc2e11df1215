from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from autrl_bench.plugins.tasks.labels import goal_automaton, in_order

from autrl_bench.config.composition import compose
from autrl_bench.core.memory import Memory
from autrl_bench.evaluation.observer import is_exact
from autrl_bench.runs.assembly import assemble
from autrl_bench.runs.diagnosis import Failure, assess


def prepared(*overrides):
    return assemble(compose(overrides)).training


def trained(*overrides):
    training = prepared(*overrides)
    training.run()
    return training


def with_posts(*posts):
    training = prepared("task=key_door", "learner=oracle")
    automaton = goal_automaton(["key", "door"], in_order(posts))
    old = training.world.memory
    training.world.memory = Memory.of(old.vocabulary, old.alphabet, automaton)
    return assess(training)


@pytest.mark.parametrize("task", ["key_door", "office_both", "delivery", "count_balance", "t_maze"])
def test_the_true_automaton_is_exact_even_before_training(task):
    quality = assess(prepared(f"task={task}", "learner=oracle"))
    assert (quality.precision, quality.recall, quality.exact) == (1, 1, True)
    assert quality.events >= 100


def test_unpaid_completions_lower_precision_but_not_exactness():
    quality = assess(prepared("task=key_door_stochastic", "learner=oracle"))
    assert quality.exact and quality.recall == 1 and 0.8 < quality.precision < 0.98


def test_an_automaton_that_pays_too_readily_loses_precision():
    quality = with_posts("door")
    assert (quality.states, quality.edges, quality.exact) == (2, 1, False)
    assert quality.precision < 0.99


def test_an_automaton_that_never_pays_has_no_precision_and_no_recall():
    quality = assess(prepared("task=key_door", "learner=none"))
    assert (quality.precision, quality.recall, quality.exact) == (None, 0, False)


@pytest.mark.parametrize("seed", range(40))
def test_exactness_agrees_with_trying_every_history(seed):
    training, rng = prepared("task=bandit", "learner=oracle"), np.random.default_rng(seed)
    task, truth = training.task, training.task.true_automaton()
    transitions = truth.transitions.copy()
    transitions[rng.integers(truth.n_states), rng.integers(3)] = rng.integers(truth.n_states)
    memory = Memory.of(
        training.world.memory.vocabulary, task.labelling(), replace(truth, transitions=transitions)
    )
    env, right = task.make_env(), True
    for actions in product(range(2), repeat=6):
        state = memory.start(env.reset()[0])
        for action in actions:
            state, predicted = memory.step(state, 0, action, 0)
            right &= predicted == env.step(action)[1]
    assert is_exact(task, memory) == right


@pytest.mark.parametrize(
    ("overrides", "failure"),
    [
        ("task=count_match task.max_count=2", None),
        ("task=patrol budget=20", Failure.NO_REWARD),
        ("task=hallway learner=none budget=3000", Failure.NO_MEMORY),
        (
            "task=bandit alphabet=action learner=sat learner.max_states=3 learner.error_cost=null"
            " budget=2000",
            Failure.CAP,
        ),
        (
            "task=count_match task.max_count=2 task.eval_max_count=9 budget=3000 learner=rpni",
            Failure.NO_CARRY_OVER,
        ),
        ("task=gym budget=3000", None),
        ("task=locked_door learner=none budget=2000", Failure.HIDDEN),
        ("task=locked_door relearn.predict=rewards task.slip=0.1 budget=2000", Failure.HIDDEN),
        ("task=bandit learner.max_states=2 learner.counters=false budget=3000", Failure.CAP),
        (
            "task=gym task.optimal_return=0.9 learner=none budget=4000",
            Failure.POLICY_OR_HIDDEN,
        ),
    ],
)
def test_an_unsolved_run_says_why(overrides, failure):
    assert assess(trained(*overrides.split())).failure == failure


def test_a_run_that_fits_its_few_counts_is_told_apart_from_one_that_mispredicts():
    training = trained("task=count_match", "task.max_count=10", "budget=2000", "learner=rpni")
    training.modeller.refits[-1] = replace(training.modeller.refits[-1], errors=0, limit=None)
    training.world.max_states, training.world.mispredictions = 100, 0
    assert assess(training).failure == Failure.UNSEEN
    training.world.mispredictions = 1
    assert assess(training).failure == Failure.MISPREDICTIONS


def test_an_unsolved_run_with_an_exact_automaton_blames_the_policy():
    training = trained("task=hallway", "learner=oracle")
    training.monitor.steps_to_solve = None
    assert assess(training).failure == Failure.POLICY
    training.world.budget = training.world.steps
    assert assess(training).failure == Failure.UNCONFIRMED


@pytest.mark.parametrize("task", ["locked_door", "heaven_hell", "count_match"])
def test_a_memory_that_holds_what_is_hidden_leaves_the_blame_to_the_policy(task):
    training = trained(f"task={task}", "budget=5000")
    training.monitor.steps_to_solve = None
    assert assess(training).failure == Failure.POLICY


def test_the_cap_on_the_product_is_named():
    training = trained(
        "task=count_two",
        "task.eval_max_count=3",
        "learner.max_states=3",
        "learner.max_product=3",
        "budget=2000",
    )
    assert "max_product" in {refit.limit for refit in training.modeller.refits}
    training.modeller.refits[-1] = replace(training.modeller.refits[-1], limit="max_product")
    assert assess(training).failure == Failure.PRODUCT_CAP
