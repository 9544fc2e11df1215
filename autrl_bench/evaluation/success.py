"""Which sampled episodes succeeded, where that can be known."""

import numpy as np

from autrl_bench.evaluation.sampler import Sample
from autrl_bench.utils.arrays import Floats


def successes(sample: Sample, others: Sample, reward_threshold: float | None) -> Floats | None:
    """1 or 0 for each episode of ``sample``. ``others`` show more of what the task pays."""
    every = np.concatenate([sample, others])
    if not np.isnan(every["success"]).all():
        return np.nan_to_num(sample["success"])
    if _pays_for_one_goal(every):
        return (sample["final_payment"] > 0).astype(float)
    if reward_threshold is not None:
        return (sample["undiscounted_return"] >= reward_threshold).astype(float)
    return None


def _pays_for_one_goal(episodes: Sample) -> bool:
    """Whether payments come only as an episode terminates, in amounts that the time decides."""
    paid = episodes[episodes["final_payment"] > 0]
    if episodes["other_payments"].any() or not len(paid):
        return False
    return len(set(paid[["steps", "final_payment"]].tolist())) == len(np.unique(paid["steps"]))
