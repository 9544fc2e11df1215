"""Whole runs on environments whose score, success or chance could mislead."""

import random
from dataclasses import dataclass

import gymnasium as gym
import numpy as np
import pytest

import autrl_bench
from autrl_bench import GAMMA, Task, UserError
from autrl_bench.evaluation import evaluator


@dataclass
class Scripted(Task):
    """``rule(first observation, actions so far, rng)`` gives the reward, and whether it ends."""

    rule: object
    first: object = lambda rng: 0
    optimum: float | None = None
    size: int = 3
    threshold: float | None = None
    horizon = 4

    def make_env(self):
        task = self

        class Env(gym.Env):
            observation_space = gym.spaces.Discrete(task.size)
            action_space = gym.spaces.Discrete(2)
            spec = gym.envs.registration.EnvSpec("S-v0", reward_threshold=task.threshold)

            def reset(self, *, seed=None, options=None):
                super().reset(seed=seed)
                self.shown, self.taken = int(task.first(self.np_random)), []
                return self.shown, {}

            def step(self, action):
                self.taken.append(action)
                reward, ends = task.rule(self.shown, self.taken, self.np_random)
                return 2, float(reward), ends, len(self.taken) == task.horizon, {}

        return Env()

    def optimal_return(self):
        return self.optimum


def recall(wrong, accident=0.0, loss=0.0):
    """The second action must repeat the first observation. An accident costs whatever is done."""

    def rule(shown, taken, rng):
        if len(taken) == 1:
            return 0, False
        return -loss if rng.random() < accident else 1 if taken[1] == shown else wrong, True

    return rule


def seldom(chance):
    return lambda rng: rng.random() < chance


@pytest.fixture
def run(tmp_path_factory, monkeypatch):
    monkeypatch.setattr("autrl_bench.evaluation.monitor.LEAST_ALLOWANCE", 1)
    monkeypatch.setattr("autrl_bench.runs.runner.save_pictures", lambda *_: None)

    def run(task, **settings):
        return autrl_bench.run(task=task, folder=tmp_path_factory.mktemp("run"), **settings)

    return run


@pytest.mark.parametrize("seed", range(4))
def test_lucky_episodes_neither_solve_a_task_nor_refute_its_optimum(run, seed):
    """Without memory the score is at most 0.64, but most sets of 16 episodes score 1.18."""
    optimum = GAMMA * (0.99 - 0.01 * 14)
    task = Scripted(recall(-30, accident=0.01, loss=14), seldom(0.01), optimum)
    done = run(task, learner="none", budget=100, seed=seed)
    assert done.steps_to_solve is None and done.final_score < 0.96


def test_a_policy_at_the_optimum_is_solved_on_episodes_that_play_repeats(run):
    task = Scripted(recall(-1, accident=0.05, loss=0.5), seldom(0.3), GAMMA * 0.925)
    done = run(task, budget=3000)
    assert done.steps_to_solve and done.evaluation_episodes >= 1000
    again = autrl_bench.load(done.folder, task=task).evaluate()
    assert (again.score, again.episodes) == (done.final_score, done.evaluation_episodes)


def test_a_pilot_may_be_passed_but_an_optimum_may_not(run, monkeypatch):
    monkeypatch.setattr(evaluator, "LEAST_TO_REFUSE", 1000)
    task = Scripted(recall(0), optimum=0.5)
    with pytest.raises(UserError, match="more than the task's optimal return"):
        run(task, budget=200)
    task.optimum_is_pilot = True
    assert run(task, budget=200).final_score == pytest.approx(GAMMA / 0.5)


@pytest.mark.parametrize(
    ("rule", "threshold", "rate"),
    [
        (lambda _, taken, rng: (rng.random() < 0.5, len(taken) == 4), None, None),
        (lambda _, taken, rng: (rng.integers(5) * (len(taken) == 4), len(taken) == 4), None, None),
        (lambda _, taken, rng: (0, False), None, None),
        (lambda _, taken, rng: (-1, taken[-1] == 1), None, None),
        (lambda _, taken, rng: (1 / len(taken) if taken[-1] else -0.1, taken[-1] == 1), None, 1),
        (lambda _, taken, rng: (1, False), 4, 1),
        (lambda _, taken, rng: (1, False), 5, 0),
    ],
    ids=["quiz", "quiz paid at the end", "no pay", "costs", "goal", "threshold", "under it"],
)
def test_success_is_known_only_for_a_goal_or_a_threshold(run, rule, threshold, rate):
    done = run(Scripted(rule, threshold=threshold), learner="none", budget=100)
    assert done.success_rate == rate


@pytest.mark.parametrize("draw", [lambda _: np.random.randint(2), lambda _: random.randrange(2)])
def test_one_seed_gives_one_result_though_the_environment_draws_from_a_global_generator(run, draw):
    task, results = Scripted(recall(0), draw), []
    for outer in (1, 2):
        np.random.seed(outer)
        random.seed(outer)
        done = run(task, learner="none", budget=100)
        results.append((done.curve, done.final_return, done.quality, done.play()))
        assert np.random.random() == np.random.RandomState(outer).random_sample()
    assert results[0] == results[1] and 0.2 < results[0][1] < 0.8


@pytest.mark.parametrize("target", [{"solved_success": 0.9}, {"solved_return": 0.9}])
def test_a_stated_target_solves_a_task_without_an_optimum(run, target):
    task = Scripted(recall(0), seldom(0.5))
    solved, unsolved = (run(task, learner=name, budget=300, **target) for name in ("mdl", "none"))
    assert solved.final_score is None and solved.stopped_early and "Solved after" in repr(solved)
    assert unsolved.steps_to_solve is None and "no automaton" in unsolved.failure
    assert solved.random_success_rate == pytest.approx(0.5, abs=0.07)
    assert "A random policy earns" in repr(solved)


def test_a_stated_target_is_refused_beside_another(run):
    with pytest.raises(UserError, match="without an optimum"):
        run("key_door", solved_success=0.9)
    with pytest.raises(UserError, match="not both"):
        run(Scripted(recall(0)), solved_success=0.9, solved_return=1)


def test_a_run_says_so_if_its_success_cannot_be_known(run):
    quiz = Scripted(lambda _, taken, rng: (taken[-1], False))
    assert "task.success_return" in run(quiz, budget=100, solved_success=0.9).failure


def test_a_run_says_so_if_its_observations_do_not_recur(run):
    def guess(shown, taken, rng):
        return taken[0] == shown % 2, True

    task = Scripted(guess, lambda rng: rng.integers(3, 10**6), size=10**6)
    assert "came in no other" in run(task, budget=100).failure


def test_the_random_baseline_scores_what_the_summary_says_of_it(run):
    done = run("bandit", rl="random", learner="none", budget=100)
    assert done.final_score == done.random_score > 0 and done.standard_error == 0
