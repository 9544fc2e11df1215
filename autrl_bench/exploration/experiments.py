"""Asking by experiment what a paid path needs, where countless automata would fit it.

The learner sees these episodes like any others, and gets the classes that they find as letters.
"""

from collections.abc import Iterator
from itertools import chain, groupby, permutations

import numpy as np

from autrl_bench.core.memory import AutomatonMemory
from autrl_bench.exploration.equivalents import ClassSearch
from autrl_bench.exploration.landmarks import find_landmarks
from autrl_bench.exploration.navigation import Navigator
from autrl_bench.exploration.trials import Programme, Router, Trial
from autrl_bench.utils.arrays import Floats

MAP_SIZE, POWER, MOST_STEPS = 120, 6, 50.0
"""With that many observations, experiments take a step to each other step. The ratio goes with this
power of their number, up to a most: on small maps, chance asks the same questions for less."""
AGAIN, SOON_AGAIN = 2.0, 1.2
"""How much the experience grows between programmes; and after a control went unpaid."""
LIKELY = 0.6
"""The least chance of a move that a test can count on."""
REFUTATIONS, WHEN_LOST = 6, 2.0
"""Once that many automata of labelled words have failed in a row, tests for landmarks take this
many. Exact solvers need their short words; a factored memory does better without."""


def programme(router: Router) -> Programme:
    """Find the landmarks, their classes and better orders. The last landmark's class comes last."""
    moves = yield from find_landmarks(router)
    if not len(moves) or not router.navigator.model().replay.questioned[moves[-1] :][:1].all():
        return
    classes = [[landmark] for landmark, _ in groupby(router.targets(moves))]
    # Classes are of observations, which do not suffice where it takes an action at one.
    fallback = router.navigator.through(router.best)
    yield (control := Trial(router.tour(classes, router.weights()), fallback, "control"))
    if not control.paid:
        return
    for place in reversed(range(len(classes) - 1)):
        yield from ClassSearch(router, classes, place, control).programme()
    for old, new in permutations(range(len(classes) - 1), 2):
        if new != old - 1:
            rest, weights = classes[:old] + classes[old + 1 :], router.weights([*chain(*classes)])
            order = [*rest[:new], classes[old], *rest[new:]]
            yield Trial(router.tour(order, weights), router.tour(classes, weights), "order")
    yield from ClassSearch(router, classes, len(classes) - 1, control).programme()


class Experiments:
    """Which episodes the programme gets, and how each of its tests went."""

    def __init__(self, navigator: Navigator) -> None:
        self.best: list[int] = []
        """The steps of the episode that won most kinds of payment soonest."""
        self.trial: Trial | None = None
        self._refutations = 0
        self._navigator, self._world, self._env = navigator, navigator.world, navigator.env
        self._router = Router(navigator)
        self._programme: Programme | None = None
        self._kinds, self._credit, self._again_from, self._sought = 0, 0.0, 0.0, "landmark"

    def payments(self, steps: list[int]) -> list[int]:
        """When each amount above the ordinary was first paid."""
        rewards = self._world.experience.steps["reward"][steps]
        won = np.flatnonzero(rewards > self._world.memory.step_rewards.ordinary)
        return sorted(won[np.unique(rewards[won], return_index=True)[1]].tolist())

    def episode_ended(self, steps: list[int]) -> None:
        experience, won = self._world.experience, self.payments(steps)
        if won and (len(won), -won[-1]) > (self._kinds, 1 - len(self.best)):
            self._kinds, self.best = len(won), steps[: won[-1] + 1]
            self._router.best = experience.steps["move"][self.best]
        if self.trial:
            self._judge(self.trial, steps)
            self.trial, self._credit = None, self._credit - len(steps)
        elif self.best:
            lost = self._sought == "landmark" and self._refutations >= REFUTATIONS
            size = len(experience.observations) / MAP_SIZE
            rate = max(min(MOST_STEPS, size**POWER), WHEN_LOST * lost)
            self._credit = min(self._credit + rate * len(steps), max(1, rate) * self._world.horizon)
        self._refutations *= not won

    def automaton_changed(self) -> None:
        """Once the landmarks are known, a new memory is worth an episode to try it."""
        self._refutations += isinstance(self._world.memory, AutomatonMemory)
        if self._sought != "landmark":
            self._credit = min(self._credit, 0.0)

    def experiment(self) -> Iterator[int]:
        """The next one, if it is due."""
        world, path = self._world, self._env.path
        if not self.best or self._credit < len(self.best) or world.steps < self._again_from:
            return
        if not self._ready():
            return
        self._programme = self._programme or programme(self._router)
        if (trial := next(self._programme, None)) is None:
            self._again_from = (SOON_AGAIN if self._sought == "control" else AGAIN) * world.steps
            self._programme, self._sought = None, "landmark"
            return
        self._credit *= self._sought != "landmark" or trial.seeks == "landmark"
        self.trial, self._sought = trial, trial.seeks
        # On a small map most steps go on other things, which need the memory up to date.
        if trial.seeks == "class" and len(world.experience.observations) > MAP_SIZE:
            self._env.defer_mispredictions()
        yield from trial.actions
        trial.finished = True
        self._judge(trial, path)
        yield from trial.fallback
        self.trial, self._credit = None, self._credit - len(path)

    def _ready(self) -> bool:
        """Whether likely moves lead to the best episode's payment, since luck cannot be tested;
        and, before classes are sought, to no action that is untried."""
        model, last, here = self._navigator.model(), self._router.best[-1], self._env.position
        if last >= len(model.move_chance) or here >= model.shape[0]:
            return False
        traces, payment = model.replay.traces, np.zeros(model.shape[::2])
        payment[traces.source[last], traces.action[last]] = 1

        def reachable(goals: Floats) -> bool:
            return bool(model.routes(goals, (model.move_chance > LIKELY) * 1.0)[here, 0].max() > 0)

        unmapped = self._sought == "control" and reachable(
            np.where(model.tried.any(axis=1), 0.0, 1.0)
        )
        return not unmapped and reachable(payment)

    def _judge(self, trial: Trial, steps: list[int]) -> None:
        if not len(trial.moves):
            won = self.payments(steps)
            trial.paid = len(won) >= self._kinds
            trial.moves = self._world.experience.steps["move"][
                steps[: won[-1] + 1 if trial.paid else None]
            ]
