"""A memory is right if no observer of the history could do better."""

from dataclasses import dataclass

import pytest

from autrl_bench import Alphabet, Automaton, FiniteTask, Outcome
from autrl_bench.core.memory import Memory
from autrl_bench.core.vocabulary import Vocabulary
from autrl_bench.evaluation import observer
from autrl_bench.evaluation.observer import hides_rewards, is_exact, lacks_something, plain_moves


@dataclass
class Coin(FiniteTask):
    """A hidden coin is heads 7 times in 10. Peek at it or not, and bet on heads or give up."""

    horizon: int = 3
    observation_names = ("covered", "heads", "tails", "won or lost", "gave up")
    action_names = ("peek", "bet", "give up")

    def starts(self):
        return {("heads", "covered"): 7, ("tails", "covered"): 3}

    def outcomes(self, state, action):
        side, seen = state
        if action == 0:
            return [Outcome(1.0, (side, side if seen == "covered" else "covered"))]
        won = float(side == "heads") if action == 1 else 0.5
        return [Outcome(1.0, (side, self.observation_names[2 + action]), won, True)]

    def observe(self, state):
        return self.observation_names.index(state[1])


class Sights(Alphabet):
    name = "sights"

    def start(self, observation):
        return ()

    def step(self, observation, action, following):
        return (following.name,)


def memory(before, after_tails, giving_up=0.5):
    tables = [[1, 0, 0], [1, 1, 1]], [0, 0], 0
    rewards = [[0, before, giving_up], [0, after_tails, giving_up]]
    automaton = Automaton(("tails", "won or lost", "gave up"), *tables, rewards)
    return Memory.of(Vocabulary(Coin()), Sights(), automaton)


@pytest.mark.parametrize(("before", "after", "exact"), [(1, 0, True), (1, 1, False), (0, 0, False)])
def test_the_likeliest_reward_given_the_history_is_right(before, after, exact):
    assert hides_rewards(Coin())
    assert is_exact(Coin(), memory(before, after)) is exact


def test_past_the_limit_nothing_is_claimed(monkeypatch):
    monkeypatch.setattr(observer, "MAX_UPDATES", 1)
    assert is_exact(Coin(), memory(1, 0)) is None
    assert lacks_something(Coin(), memory(1, 0)) is None


def test_only_moves_that_always_pay_the_same_can_be_excused():
    plain = plain_moves(Coin())
    assert (0, 2, 4) in plain and (0, 1, 3) not in plain
    assert not is_exact(Coin(), memory(1, 0, giving_up=0))
    assert is_exact(Coin(), memory(1, 0, giving_up=0), plain)


def test_a_memory_that_forgets_the_peek_lacks_something():
    forgetful = Memory.of(Vocabulary(Coin()), Sights(), Automaton.trivial())
    assert lacks_something(Coin(), forgetful) is True
    both = Automaton(("heads", "tails"), [[1, 2], [1, 1], [2, 2]], [0, 0, 0])
    assert lacks_something(Coin(), Memory.of(Vocabulary(Coin()), Sights(), both)) is False
