from dataclasses import dataclass, replace
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest

from autrl_bench import GAMMA, Automaton, FiniteTask, Outcome, Task, UserError
from autrl_bench.config.composition import compose
from autrl_bench.config.instantiate import build
from autrl_bench.core.memory import Memory
from autrl_bench.core.vocabulary import Vocabulary
from autrl_bench.evaluation.criterion import Target
from autrl_bench.evaluation.evaluator import Evaluator
from autrl_bench.evaluation.rollout import Episode

SOLVED = Target("score", 0.96)


def load(name, *overrides):
    return build(compose(overrides, f"task/{name}").task, "task")


def true_memory(task):
    return Memory.of(Vocabulary(task), task.labelling(), task.true_automaton())


def table_agent(table, recurrent=False):
    def act(observations, states, hidden):
        return table[np.array(observations), states], hidden

    return SimpleNamespace(act=act, recurrent=recurrent, acts_at_random=False)


def best_table(task, memory):
    """The optimal action for each (observation, true state) that some history reaches."""
    best = task.dynamics.best_actions(task.horizon)
    table = np.zeros((len(task.observation_names), memory.automaton.n_states), int)
    queue = [(state, 0) for state in range(len(task.dynamics.starts))]
    for state, q in queue:
        table[task.shown[state], q] = best[state]
        for action, options in enumerate(task.dynamics.outcomes[state]):
            for outcome in options:
                after, _ = memory.step(q, task.shown[state], action, task.shown[outcome.state])
                if not outcome.terminated and (outcome.state, after) not in queue:
                    queue.append((outcome.state, after))
    return table


class Opaque(Task):
    """A finite task that shows only its environment."""

    def __init__(self, task):
        self.horizon, self._task = task.horizon, task

    def make_env(self):
        return self._task.make_env()

    def optimal_return(self):
        return self._task.optimal_return()

    def floor_return(self):
        return self._task.floor_return()


@dataclass
class Lottery(Task):
    """One step, which pays 1 with some chance."""

    chance: float
    optimum: float | None
    horizon = 1

    def make_env(self):
        task = self

        class Draw(gym.Env):
            observation_space = action_space = gym.spaces.Discrete(1)

            def reset(self, *, seed=None, options=None):
                super().reset(seed=seed)
                return 0, {}

            def step(self, action):
                return 0, float(self.np_random.random() < task.chance), True, False, {}

        return Draw()

    def optimal_return(self):
        return self.optimum

    def evaluate(self, seed, final=False, **options):
        alphabet = SimpleNamespace(start=lambda _: (), step=lambda *_: ("-",))
        memory = Memory.of(Vocabulary(self), alphabet, Automaton.trivial())
        evaluator = Evaluator(self, seed, SOLVED)
        return evaluator.evaluate(table_agent(np.zeros((1, 1), int)), memory, final, **options)


TASKS = ["key_door", "key_door_stochastic", "bandit", "count_balance", "delivery", "patrol_rounds"]


@pytest.mark.parametrize("name", [*TASKS, "hallway", "patrol", "office_both", "t_maze"])
def test_the_optimal_policy_scores_one_by_every_method(name):
    task = load(name)
    memory = true_memory(task)
    table = best_table(task, memory)
    exact = Evaluator(task, 0).evaluate(table_agent(table), memory)
    assert exact.score == pytest.approx(1, abs=1e-4) and exact.episodes == 0
    assert exact.success_rate > 0.98
    for scored in task, Opaque(task):
        played = Evaluator(scored, 0).evaluate(table_agent(table, recurrent=True), memory, True)
        assert played.score == pytest.approx(1, abs=3.5 * played.standard_error + 1e-9)
        assert played.standard_error <= 0.01


@pytest.mark.parametrize("name", TASKS)
@pytest.mark.parametrize("seed", range(3))
def test_the_exact_score_of_a_flawed_policy_agrees_with_playing_it(name, seed):
    task, rng = load(name), np.random.default_rng(seed)
    memory = true_memory(task)
    table = best_table(task, memory)
    flaws = rng.random(table.shape) < 0.08
    table[flaws] = rng.integers(len(task.action_names), size=flaws.sum())
    exact = Evaluator(task, seed).evaluate(table_agent(table), memory)
    played = Evaluator(task, seed).evaluate(table_agent(table, recurrent=True), memory, final=True)
    assert played.score == pytest.approx(exact.score, abs=0.035 if played.episodes else 1e-9)
    assert played.success_rate == pytest.approx(exact.success_rate, abs=0.05)
    error = 4 * played.undiscounted_standard_error + (0.03 if played.episodes else 1e-9)
    assert played.undiscounted_return == pytest.approx(exact.undiscounted_return, abs=error)


@pytest.mark.parametrize("recurrent", [False, True])
def test_each_count_weighs_the_same(recurrent):
    task = load("count_match", "task.max_count=2", "task.eval_max_count=8")
    memory = true_memory(task)
    table = best_table(task, memory)
    result = Evaluator(task, 0).evaluate(table_agent(table, recurrent), memory)
    assert result.score == 1
    four = memory.automaton.run(["tick"] * 4)
    table[:, four] = 1  # Stop too soon on each count from 4 up.
    result = Evaluator(task, 0).evaluate(table_agent(table, recurrent), memory)
    assert result.score == pytest.approx(3 / 8)


def test_idling_scores_zero_where_steps_cost():
    task = load("delivery")
    idle = table_agent(np.ones((len(task.observation_names), 3), int))
    result = Evaluator(task, 0).evaluate(idle, true_memory(task))
    assert result.mean_return == pytest.approx(-0.01 * (1 - GAMMA**40) / (1 - GAMMA))
    assert (result.score, result.success_rate) == (0, 0)


def test_a_policy_always_gets_the_same_sampled_score():
    task = load("key_door_stochastic")
    memory, evaluator = true_memory(task), Evaluator(Opaque(task), 1)
    table = best_table(task, memory)
    first = evaluator.evaluate(table_agent(table), memory)
    assert evaluator.evaluate(table_agent(0 * table), memory).score == 0
    assert evaluator.evaluate(table_agent(0 * table), memory, final=True).episodes == 128
    assert evaluator.evaluate(table_agent(table), memory) == first
    assert Evaluator(Opaque(task), 2).evaluate(table_agent(table), memory) != first


def test_a_clearly_unsolved_policy_takes_few_episodes_until_the_end():
    assert Lottery(0.0, 1.0).evaluate(0).episodes == 16
    final = Lottery(0.1, 1.0).evaluate(0, final=True)
    assert final.standard_error <= 0.01 and final.score == pytest.approx(0.1, abs=0.03)


def test_rare_failures_are_not_taken_for_a_solution():
    assert not any(Lottery(0.91, 1.0).evaluate(seed).passes for seed in range(20))


def test_an_optimal_policy_that_is_rarely_paid_counts_as_solved():
    assert all(Lottery(0.2, 0.2).evaluate(seed).passes for seed in range(3))


def test_without_an_optimum_there_is_a_return_and_no_score():
    result = Lottery(1.0, None).evaluate(0)
    assert (result.score, result.mean_return, result.success_rate) == (None, 1, 1)


def test_an_optimum_at_the_floor_is_refused():
    with pytest.raises(UserError, match="must exceed its floor"):
        Evaluator(Lottery(1.0, 0.0), 0)


@pytest.mark.parametrize("name", ["key_door_stochastic", "bandit", "delivery"])
def test_the_random_policys_exact_return_agrees_with_playing_it(name):
    task = load(name)
    memory = true_memory(task)
    exact, played = (Evaluator(each, 0).random_policy(memory) for each in (task, Opaque(task)))
    assert exact.episodes == 0 < played.episodes
    assert played.score == pytest.approx(exact.score, abs=4 * played.standard_error + 0.01)
    error = 4 * played.undiscounted_standard_error + 0.01
    assert played.undiscounted_return == pytest.approx(exact.undiscounted_return, abs=error)


def test_an_action_that_the_task_lacks_is_refused():
    task = load("bandit")
    with pytest.raises(UserError, match="action that the task does not have"):
        Evaluator(task, 0).evaluate(table_agent(np.full((1, 8), 2)), true_memory(task))


class Raffle(FiniteTask):
    """One step, which pays what the start says."""

    horizon, observation_names, action_names = 1, ("ticket",), ("draw",)

    def starts(self):
        return {0: 1.0, 1: 1.0}

    def outcomes(self, state, action):
        return [Outcome(1.0, state, float(state), terminated=True)]

    def observe(self, state):
        return 0


def test_a_case_that_can_earn_nothing_is_refused():
    task = Raffle()
    task.case = lambda start: start
    with pytest.raises(UserError, match="the start 0 can earn no more"):
        Evaluator(task, 0)


def test_a_finite_task_that_states_no_optimum_has_no_score():
    task, agent = Raffle(), table_agent(np.zeros((1, 1), int))
    task.optimal_return = lambda: None
    memory = Memory.of(Vocabulary(task), load("bandit").labelling(), Automaton.trivial())
    result = Evaluator(task, 0).evaluate(agent, memory, final=True)
    assert (result.score, result.mean_return) == (None, pytest.approx(0.5, abs=0.02))


def test_a_finite_task_that_marks_no_success_has_no_success_rate():
    task, agent = Raffle(), table_agent(np.zeros((1, 1), int))
    memory = Memory.of(Vocabulary(task), load("bandit").labelling(), Automaton.trivial())
    result = Evaluator(task, 0).evaluate(agent, memory)
    assert (result.score, result.undiscounted_return, result.success_rate) == (1, 0.5, None)


def test_only_the_episodes_that_a_change_touches_are_played_again(monkeypatch):
    task, rng, steps = load("key_door_stochastic"), np.random.default_rng(0), []
    memory, step = true_memory(task), Episode.step
    best, evaluator = best_table(task, memory), Evaluator(Opaque(task), 0, SOLVED)
    monkeypatch.setattr(Episode, "step", lambda *args: steps.append(step(*args)))
    forgetful = Memory.of(memory.vocabulary, memory.alphabet, Automaton.trivial())
    for each in (memory, memory, memory, forgetful, memory, memory):
        agent = table_agent(np.where(rng.random(best.shape) < 0.05, 0, best))
        afresh = Evaluator(Opaque(task), 0, SOLVED).evaluate(agent, each)
        assert evaluator.evaluate(agent, each) == afresh
    steps.clear()
    assert evaluator.evaluate(agent, replace(memory)) == afresh and not steps


def test_stopping_early_gives_the_verdict_of_the_full_sample():
    early, full = (
        [
            Lottery(chance, 0.8).evaluate(seed, final)
            for chance in (0.7, 0.74, 0.8)
            for seed in (0, 1)
        ]
        for final in (False, True)
    )
    assert [each.passes for each in early] == [each.passes for each in full]
    assert sum(each.episodes for each in early) < 0.7 * sum(each.episodes for each in full)


def test_an_allowance_limits_the_final_precision_but_not_the_verdict():
    assert Lottery(0.3, 1.0).evaluate(0, final=True, allowance=200).episodes == 256
    assert Lottery(0.48, 0.5).evaluate(0, final=True, allowance=200).episodes > 2000
