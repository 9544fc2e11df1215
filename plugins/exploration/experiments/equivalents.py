"""The observations that do a landmark's job, by excursions in its place."""

from collections.abc import Collection, Generator, Iterator
from itertools import chain

import numpy as np

from autrl_bench import Bools, Floats

from .trials import FAILURES, FORBIDDEN, Programme, Router, Trial

EXCURSION = 0.85
"""The share of an episode's spare steps that an excursion takes."""


class ClassSearch:
    """Completes the class at one place of a tour, or takes it out if the tour pays without it."""

    def __init__(
        self, router: Router, classes: list[list[int]], place: int, control: Trial
    ) -> None:
        self._router, self._classes, self._place = router, classes, place
        self._control = set(router.targets(control.moves))
        self._window = slice(0, 0)
        """The last test's steps in place of the class; none if the test went astray."""

    def programme(self) -> Programme:
        return self._by_bisection() if self._classes[self._place + 1 :] else self._by_payment()

    def _by_payment(self) -> Programme:
        """Whatever does the last landmark's job shows itself by paying."""
        router, members, cleared, known = self._router, self._classes[-1], set[int](), -1
        while known < (known := len(cleared) + len(members)):
            if not (wanted := self._unseen([*cleared, *members])).any():
                break
            trial = yield from self._test(wanted, np.inf, *[router.weights(members)] * 2)
            seen = router.targets(trial.moves[self._window])
            if trial.paid and seen and seen[-1] not in members:
                members.append(seen[-1])
            cleared.update(seen)
        router.world.classes.join(members, cleared)

    def _by_bisection(self) -> Programme:
        """Routes keep off what a paid test crossed, and otherwise prefer what has gone unpaid."""
        router, classes, place = self._router, self._classes, self._place
        members, others = classes[place], {*chain(*classes[:place], *classes[place + 1 :])}
        cleared, harmless, crossed = set[int](), set(others), set[int]()
        suspects, failures = list[int](), 0
        while failures < FAILURES:
            before = len(cleared), len(members), len(suspects)
            wanted = router.mask(suspects[: (len(suspects) + 1) // 2])
            if cleared and not suspects:
                wanted = self._unseen([*cleared, *members, *others])
                if not wanted.any():
                    break
            inside, outside = (
                router.weights(members, crossed - known, known)
                for known in (cleared | others, harmless)
            )
            inside[suspects] *= FORBIDDEN ** (1 / max(1, len(suspects)))
            steps = (router.world.horizon - len(router.best)) * EXCURSION / 2**failures
            trial = yield from self._test(wanted, steps, np.maximum(inside, wanted), outside)
            seen = router.targets(trial.moves)
            instead = seen[self._window]
            if trial.paid and set(seen).isdisjoint(members):
                fresh = [o for o in instead if o not in cleared and o not in others]
                fresh = [*dict.fromkeys(fresh + [o for o in seen if o not in harmless])]
                crossed.update(fresh)
                likely = [o for o in suspects if o in fresh]
                if len(likely) == len(suspects) == 1:
                    members.append(suspects.pop())
                    crossed.clear()
                elif cleared:
                    # Where the route to one half crossed all the other, that other goes next.
                    suspects = (likely[::-1] if likely == suspects else likely) or fresh
            elif self._cleared_by(trial):
                cleared.update(instead)
                harmless.update(seen)
                suspects = [o for o in suspects if o not in cleared]
            failures = 0 if before != (len(cleared), len(members), len(suspects)) else failures + 1
        if not self._control.isdisjoint(members[1:]):
            # The landmark itself may only have lain on a route across another member.
            weights = router.weights(members[1:])
            trial = yield from self._test(router.mask(members[:1]), np.inf, weights, weights)
            if members[0] in self._cleared_by(trial):
                cleared.add(members.pop(0))
        if cleared:
            router.world.classes.join(members, cleared - others)
        else:
            del classes[place]

    def _cleared_by(self, trial: Trial) -> list[int]:
        """What the last test had in place of the class, if it went to its end unpaid."""
        seen = self._router.targets(trial.moves)
        whole = trial.finished or not set(seen[-1:]).isdisjoint(self._classes[-1])
        return seen[self._window] if whole and not trial.paid else []

    def _test(
        self, wanted: Bools, steps: float, inside: Floats, outside: Floats
    ) -> Generator[Trial, None, Trial]:
        fallback = self._router.tour(self._classes[self._place :], self._router.weights())
        yield (trial := Trial(self._excursion(wanted, steps, inside, outside), fallback, "class"))
        return trial

    def _excursion(
        self, wanted: Bools, steps: float, inside: Floats, outside: Floats
    ) -> Iterator[int]:
        router, later = self._router, self._classes[self._place + 1 :]
        path, self._window = router.navigator.env.path, slice(0, 0)
        if not (yield from router.tour(self._classes[: self._place], outside)):
            return
        self._window = slice(begun := len(path), None)
        while len(path) < begun + steps and (yield from router.navigator.to_any(wanted, inside)):
            wanted[router.targets(router.world.experience.steps["move"][path[begun:]])] = False
        arrived = yield from router.tour(later[:1], inside)
        self._window = slice(begun, len(path))
        if not (arrived and (yield from router.tour(later[1:], outside))):
            self._window = slice(0, 0)

    def _unseen(self, seen: Collection[int]) -> Bools:
        """The other observations, of those that have been reached without ending the episode."""
        model = self._router.navigator.model()
        safe = model.replay.traces.target[model.move_ending < 0.5]
        return self._router.mask(safe.tolist()) & ~self._router.mask(seen)
