"""The driver of simulated annealing, over a kernel whose results are scripted."""

from itertools import islice

import numpy as np
import pytest
from autrl_bench.plugins.learners.annealing.driver import Annealer, Schedule
from autrl_bench.plugins.learners.work import OutOfWork, Work


class Scripted(Annealer):
    """Each call tries up to 10 moves of 100 events each, and finds one edge at the next cost."""

    draws_per_move, move_seconds, event_seconds = 2, 1.0, 0.01

    def __init__(self, costs):
        self.rng, self.costs, self.calls = np.random.default_rng(0), iter(costs), []
        self.edges, self.cost = np.zeros((0, 3), np.int32), np.array([np.inf])

    def prepare(self, restart):
        return Schedule(2.0, 1.0, moves_per_edge=1, doubling=100)

    def try_moves(self, moves):
        self.calls.append(moves)
        edges, tried = np.array([[0, len(self.calls), 1]]), min(10, len(moves.slack))
        return edges, np.array([next(self.costs)]), -edges, tried, 100 * tried


def test_slices_go_on_from_the_last_edges_and_charge_each_move_once():
    annealer, work = Scripted([5, 3, 4]), Work(100)
    annealer.cool(annealer.edges, np.arange(25.0), work)
    assert [moves.slack[0] for moves in annealer.calls] == [0, 10, 20]
    assert [moves.start[:, 1].tolist() for moves in annealer.calls] == [[], [-1], [-2]]
    assert (annealer.edges[0, 1], annealer.cost[0], work.left) == (2, 3, 50)


def test_the_slice_that_uses_up_the_work_still_counts():
    annealer = Scripted([5, 3, 1])
    with pytest.raises(OutOfWork):
        annealer.cool(annealer.edges, np.zeros(25), Work(30))
    assert [moves.max_events for moves in annealer.calls] == [3001, 1001]
    assert annealer.cost[0] == 3


def test_restarts_take_turns_and_count_from_the_last_gain():
    annealer = Scripted([5, 5, 6, 4, 4])
    assert list(islice(annealer.restarts(Work(None)), 5)) == [0, 1, 2, 0, 1]
    assert [moves.start[:, 1].tolist() for moves in annealer.calls] == [[], [], [1], [], [4]]
