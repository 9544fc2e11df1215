"""Asking by experiment what a paid path needs, where countless automata would fit it.

The learner sees these episodes like any others, and gets the classes that they find as letters.
"""

from collections.abc import Iterator
from itertools import chain, groupby, permutations
from typing import Any

import numpy as np

from autrl_bench import Explorer, Floats, Planner, ProductEnv, World

from .equivalents import ClassSearch
from .landmarks import find_landmarks
from .trials import Programme, Router, Trial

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


class Experimenter(Explorer):
    """Decides which episodes the programme gets, and judges how each of its tests went."""

    def __init__(self, world: World, env: ProductEnv, planner: Planner, **options: Any) -> None:
        super().__init__(world, env, planner, **options)
        self.trial: Trial | None = None
        self._refutations = int(world.memory.automaton is not None)
        self._router = Router(self)
        self._programme: Programme | None = None
        self._credit, self._again_from, self._sought = 0.0, 0.0, "landmark"

    @property
    def experimenting(self) -> bool:
        return self.trial is not None

    def episode_ended(self, steps: list[int]) -> None:
        super().episode_ended(steps)
        world = self.navigator.world
        if self.trial:
            self._judge(self.trial, steps)
            self.trial, self._credit = None, self._credit - len(steps)
        elif self.best.steps:
            lost = self._sought == "landmark" and self._refutations >= REFUTATIONS
            size = len(world.experience.observations) / MAP_SIZE
            rate = max(min(MOST_STEPS, size**POWER), WHEN_LOST * lost)
            self._credit = min(self._credit + rate * len(steps), max(1, rate) * world.horizon)
        self._refutations *= not self.best.payments(steps)

    def automaton_changed(self) -> None:
        """Once the landmarks are known, a new memory is worth an episode to try it."""
        super().automaton_changed()
        self._refutations += self.navigator.world.memory.automaton is not None
        if self._sought != "landmark":
            self._credit = min(self._credit, 0.0)

    def experiment(self) -> Iterator[int]:
        """The next one, if it is due."""
        world, path, best = self.navigator.world, self.navigator.env.path, self.best.steps
        if not best or self._credit < len(best) or world.steps < self._again_from:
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
            self.navigator.env.defer_mispredictions()
        yield from trial.actions
        trial.finished = True
        self._judge(trial, path)
        yield from trial.fallback
        self.trial, self._credit = None, self._credit - len(path)

    def _ready(self) -> bool:
        """Whether likely moves lead to the best episode's payment, since luck cannot be tested;
        and, before classes are sought, to no action that is untried."""
        model, last, here = self.navigator.model(), self.best.moves[-1], self.navigator.env.position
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
            won = self.best.payments(steps)
            trial.paid = len(won) >= self.best.amounts
            trial.moves = self.navigator.world.experience.steps["move"][
                steps[: won[-1] + 1 if trial.paid else None]
            ]
