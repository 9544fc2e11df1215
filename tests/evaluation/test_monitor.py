from types import SimpleNamespace

import pytest

from autrl_bench import Automaton
from autrl_bench.evaluation.criterion import reaches
from autrl_bench.evaluation.evaluator import Evaluation
from autrl_bench.evaluation.monitor import Monitor


def watched(rounds, spacing=1.0, solved_score=0.96, last=None):
    """A monitor after rounds of (steps, episodes, score), and a final evaluation at ``last``."""
    memory = SimpleNamespace(published=Automaton.trivial)
    world = SimpleNamespace(memory=memory, experience=SimpleNamespace(), budget=10**6)
    evaluator = SimpleNamespace(
        target=rounds[0][2] is not None, allow_for=lambda _: None, switch_to=lambda _: None
    )
    evaluator.evaluate = lambda *_: Evaluation(
        world.score, 0.0, 0.0, 0.0, passes=reaches(world.score, solved_score)
    )
    options = {"spacing": spacing, "stop_when_solved": False}
    monitor = Monitor(world, None, evaluator, listeners=[], **options)

    def reach(steps, episodes, score):
        world.steps, world.experience.returns, world.score = steps, [0.0] * episodes, score

    for row in rounds:
        reach(*row)
        monitor.after_round()
    reach(*last or rounds[-1])
    monitor.final()
    return monitor


def verdict(monitor):
    return monitor.steps_to_solve, monitor.stayed_solved, monitor.lasting_steps_to_solve


@pytest.mark.parametrize(
    ("rounds", "expected"),
    [
        ([(100, 10, 1), (150, 15, 1)], (100, True, 100)),
        ([(100, 10, 1), (110, 20, 1), (120, 30, 1), (149, 40, 1)], (None, None, None)),
        ([(100, 10, 1), (200, 11, 1), (300, 12, 1), (400, 14, 1)], (None, None, None)),
        (
            [(40, 2, 1), (50, 3, 1), (60, 4, 1), (70, 7, 0), (80, 8, 1), (120, 13, 1)],
            (80, True, 80),
        ),
        ([(100, 10, 1), (150, 15, 1), (200, 20, 0.9)], (100, False, None)),
        ([(10, 1, 1), (20, 6, 1), (30, 7, 0), (40, 8, 1), (50, 20, 1)], (10, False, None)),
        ([(10, 1, 1), (20, 6, 1), (30, 7, 0), (40, 8, 1), (60, 13, 1)], (10, False, 40)),
        ([(100, 10, 0.95), (900, 90, 0.95)], (None, None, None)),
        ([(100, 10, None), (900, 90, None)], (None, None, None)),
    ],
)
def test_a_score_must_hold_for_both_steps_and_episodes(rounds, expected):
    assert verdict(watched(rounds)) == expected


@pytest.mark.parametrize("threshold", [0.81, 0.95, 1.0])
@pytest.mark.parametrize(("off", "steps"), [(-2e-6, 10), (2e-6, 10), (-1e-3, None)])
def test_rounding_does_not_decide_at_any_threshold(threshold, off, steps):
    rounds = [(10, 1, threshold + off), (90, 9, threshold + off)]
    assert watched(rounds, solved_score=threshold).steps_to_solve == steps


def test_confirmation_does_not_wait_for_the_schedule():
    monitor = watched([(steps, steps // 10, 1) for steps in range(100, 160, 10)], spacing=10)
    assert [(point.env_steps, point.episodes) for point in monitor.curve] == [(100, 10), (150, 15)]
    assert monitor.steps_to_solve == 100


def test_the_final_evaluation_can_end_a_stretch_but_not_confirm_one():
    assert verdict(watched([(100, 10, 1)], last=(190, 19, 1))) == (None, None, None)
    for steps in (150, 160):
        monitor = watched([(100, 10, 1), (150, 15, 1)], last=(steps, 15, 0.9))
        assert verdict(monitor) == (100, False, None)


def test_without_a_score_evaluations_wait_for_two_more_episodes():
    rounds = [(5, 0), (10, 0), (20, 1), (40, 2), (80, 3), (160, 9)]
    for score, expected in (None, [5, 40, 160]), (0.0, [5, 10, 20, 40, 80, 160]):
        curve = watched([(*each, score) for each in rounds]).curve
        assert [point.env_steps for point in curve] == expected


def test_a_sampled_stretch_must_also_pass_on_fresh_episodes():
    memory = SimpleNamespace(published=Automaton.trivial)
    world = SimpleNamespace(memory=memory, experience=SimpleNamespace(), budget=10**6)
    evaluator = SimpleNamespace(target=True, allow_for=lambda _: None, stream=0)
    evaluator.switch_to = lambda stream: setattr(evaluator, "stream", stream)
    evaluator.evaluate = lambda *_: Evaluation(
        1.0, 0.0, 0.0, 0.0, episodes=16, passes=evaluator.stream == 0
    )
    monitor = Monitor(world, None, evaluator, listeners=[], spacing=1, stop_when_solved=True)
    for world.steps in (10, 100, 1000):
        world.experience.returns = [0.0] * world.steps
        monitor.after_round()
    assert monitor.steps_to_solve is None and evaluator.stream == 100
