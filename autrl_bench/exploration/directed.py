"""Directed exploration: find the first reward, then try to refute the memory.

Each behaviour is a generator of actions that reads the environment as it goes. Yielding None
leaves the step to the agent's own policy. docs/exploration.md lists the behaviours.
"""

from collections.abc import Collection, Generator, Iterator
from typing import Literal

from autrl_bench.core.world import ProductEnv, World
from autrl_bench.exploration.action_repeat import ActionRepeater
from autrl_bench.exploration.best_episode import BestEpisode
from autrl_bench.exploration.conformance import ConformanceTests
from autrl_bench.exploration.navigation import Navigator, Timeout
from autrl_bench.exploration.novelty import Openings
from autrl_bench.exploration.searching import Searches
from autrl_bench.planning.value_iteration import Planner

Actions = Iterator[int | None]
Behaviour = Literal[
    "straight", "openings", "tinkering", "runs", "chance", "experiments", "at_once", "shortcuts",
    "rest", "rarity_detour", "chance_detour"
]  # fmt: skip

FIRST_WORK, WORK_PER_STEP = 2e8, 1e5
"""The planner's work that the explorer may ask for: about 0.3 s, and 0.15 ms for each step. While
that is spent, it takes the action that it has tried least."""
USUALLY = 0.85
"""How often a pending job goes first. Not always, since some never run out."""
STALE, MOST_STALE = 30, 0.4
"""Other styles of search take a share of the episodes, up to this, which would be 1 after each
action had been tried that often. Half as soon, they are runs or chance."""
RARITY, RARITY_BY_STATE = 1 / 3, 2 / 3
"""The share of detours that seek rare states; and that where the odds depend on the memory."""
REST = 3
"""A policy that leads nowhere is left alone for this many times the steps that it took."""
SHORTEST_TRIAL = 10
"""The policy is followed through payments that come sooner than this."""
RENEWAL = 16
"""While it is followed, the model is renewed after this many steps."""


class Explorer:
    """Chooses the actions of one environment.

    Once a reward is known and nothing is left to test, ``share`` of the trials take a detour.
    """

    def __init__(
        self,
        world: World,
        env: ProductEnv,
        planner: Planner,
        *,
        share: float,
        shortcuts: bool,
        without: Collection[Behaviour] = (),
    ) -> None:
        self._world, self._env, self._rng, self._share = world, env, world.rng, share
        self._without = {*without, *["shortcuts"] * (not shortcuts)}
        self.navigator = Navigator(world, env, planner)
        self._searches, self._openings = Searches(self.navigator), Openings(world)
        self.best = BestEpisode(world)
        discrete = world.memory.vocabulary.discrete
        self._repeater = None if discrete else ActionRepeater(world, env, share)
        self._planner, self._work = planner, 0
        self._path: list[int] = []
        self._actions: Actions | None = None
        self._renew_tests()

    def automaton_changed(self) -> None:
        self._renew_tests()
        if not self.experimenting:
            self._actions = None

    def experiment(self) -> Iterator[int]:
        """A subclass's actions at an episode's start, before all other behaviours."""
        return iter(())

    @property
    def experimenting(self) -> bool:
        """Whether such an experiment is under way. A new memory does not interrupt it."""
        return False

    def choose(self) -> int | None:
        """The next action, or None for the agent's greedy one."""
        if self._env.path is not self._path:
            if self._repeater is None:
                self.episode_ended(self._path)
            elif self.best.payments(self._path):
                self._repeater.episode_won(self._path)
            self._path, self._actions = self._env.path, None
        if self._actions is None:
            self._actions = self._repeater.episode() if self._repeater else self._episode()
        if self._work > FIRST_WORK + WORK_PER_STEP * self._world.steps:
            return self.navigator.pick(-self.navigator.tries[self._env.position])
        before, action = self._planner.work, next(self._actions)
        self._work += self._planner.work - before
        return action

    def episode_ended(self, steps: list[int]) -> None:
        """``choose`` calls this, where observations are discrete. A subclass may extend it."""
        self._searches.orders.record(steps)
        if not self.navigator.model().is_goal.any():
            self._openings.record(steps)
        self.best.record(steps)

    def _renew_tests(self) -> None:
        self._untested, self._rest_until = "at_once" not in self._without, 0
        self._shortcuts = ConformanceTests(self.navigator)

    def _does(self, behaviour: Behaviour, chance: float = 1.0) -> bool:
        return self._rng.random() < chance and behaviour not in self._without

    def _episode(self) -> Actions:
        navigator, searches = self.navigator, self._searches
        if not self._path and self._does("experiments"):
            yield from self.experiment()
        # Other styles grow common as plain walking goes stale: actions that seem to do nothing;
        # runs of one action, for places that look alike; and chance, which has no blind spot.
        staleness, search = self._world.steps / navigator.tries.size / STALE, searches.novelty
        searches.orders.tinkering = self._does("tinkering", min(MOST_STALE, staleness))
        if self._does("runs", min(MOST_STALE, staleness / 2) / 2):
            search = searches.runs
        elif self._does("chance", min(MOST_STALE, staleness / 2) / 2):
            search = searches.chance
        if navigator.model().is_goal.any():
            yield from self._trials()
        elif not self._path and self._does("openings"):
            while (counts := self._openings.counts(self._path, self._env.position)).any():
                yield navigator.pick(-counts)
        while True:
            yield from navigator.untried(self._does("straight"))
            if self._world.steps < self._rest_until and self._rng.random() < 0.5:
                yield from searches.rarity()
            yield from search()
            if (yield from self._exploit()):
                yield from self._trials()

    def _trials(self) -> Actions:
        """Where payments do not end the episode, each is followed by another test."""
        yield from self._test()
        while (yield from self._exploit()):
            yield from self._test()

    def _test(self) -> Actions:
        """What to do before following the policy."""
        env, navigator, best = self._env, self.navigator, self.best.steps
        # A new memory is tested at once: a wrong one usually fails within a few steps.
        if self._untested:
            reachable = navigator.model().reaches_goal(env.position, env.state)
            self._untested = bool(env.path) and not reachable
            return
        if self._rng.random() < USUALLY:
            yield from navigator.untried(self._does("straight"))
        if self._does("shortcuts", USUALLY) and (test := self._shortcuts.next_test(best)):
            yield from test
        elif self._rng.random() < self._share:
            by_state = navigator.model().replay.by_state.any()
            if self._does("rarity_detour", RARITY_BY_STATE if by_state else RARITY):
                yield from self._searches.rarity()
            elif self._does("chance_detour"):
                yield from self._searches.chance()

    def _exploit(self) -> Generator[None, None, bool]:
        """Follow the agent's policy while a known path leads to a goal, and that is not overdue.

        Returns True after a payment, once the trial has been long enough.
        """
        world, env, model = self._world, self._env, self.navigator.model()
        timeout, first = None, world.steps
        while first >= self._rest_until and (value := model.goal_value(env.position, env.state)):
            if timeout is None:
                began, timeout = world.steps, Timeout(env, value, world.gamma)
            if not timeout.has_time():
                self._rest_until = world.steps + REST * (world.steps - began) * self._does("rest")
                break
            yield None
            if world.experience.steps["reward"][env.path[-1]] > world.memory.step_rewards.ordinary:
                if world.steps - first >= SHORTEST_TRIAL:
                    return True
                timeout = None
            if len(env.path) % RENEWAL == 0:
                model = self.navigator.model()
        return False
