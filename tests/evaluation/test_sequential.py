"""The test's errors, on draws whose means are known."""

import numpy as np
import pytest

from autrl_bench.evaluation.sequential import SequentialTest


def passes(values, chances, seed, final):
    """Nothing is known beforehand of how far the values range."""
    rng, test, sample = np.random.default_rng(seed), SequentialTest(), np.zeros(0)
    while True:
        sample = np.append(sample, rng.choice(values, max(16, len(sample) // 2), p=chances))
        test.allow_for(sample)
        if (verdict := test.verdict(sample, 0.96, final, must_end=False)) is not None:
            return verdict


def with_loss(mean, chance, loss):
    return [(mean + chance * loss) / (1 - chance), -loss], [1 - chance, chance]


@pytest.mark.parametrize(
    ("mean", "chance", "loss"),
    [(0.66, 0.1, 7), (0.79, 0.01, 20), (0.9, 0.1, 0), (0.94, 0.03, 1), (0.5, 0.01, 49)],
)
def test_a_poor_policy_with_a_rare_loss_is_not_confirmed(mean, chance, loss):
    assert sum(passes(*with_loss(mean, chance, loss), seed, True) for seed in range(200)) <= 1


@pytest.mark.parametrize(("chance", "loss"), [(0.0, 0), (0.05, 3), (0.01, 5), (0.3, 0)])
@pytest.mark.parametrize("final", [False, True])
def test_an_optimal_policy_passes(chance, loss, final):
    assert sum(passes(*with_loss(1, chance, loss), seed, final) for seed in range(100)) >= 99


def test_values_that_vary_too_much_to_tell_do_not_pass():
    values, test = np.tile([-50.0, 52.2], 1000), SequentialTest()
    test.allow_for(values)
    assert values.mean() > 1 and test.verdict(values, 0.96, True, must_end=True) is False
