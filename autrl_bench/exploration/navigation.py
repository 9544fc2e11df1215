"""Getting about in one environment, by what the experience says of its dynamics."""

import math
from collections import Counter
from collections.abc import Generator, Iterator

import numpy as np

from autrl_bench.core.world import ProductEnv, World
from autrl_bench.planning.value_iteration import Model, Planner
from autrl_bench.utils.arrays import Bools, Floats, Ints

Walk = Generator[int, None, bool]
"""Actions, read off the environment as it goes; and whether the walk got where it was going."""

OVERDUE, SPARE_STEPS = 3, 10
"""A walk is given up after that many times the steps that the model expected, and these."""
RETURNS = 3
"""A walk that comes back to one place more often is going in circles."""
LOST = 0.1
"""After a walk to an untried action fails, the next waits for this share of the steps so far."""


class Timeout:
    """Ends a walk that is overdue. Where places look alike, a model has paths that do not exist."""

    def __init__(self, env: ProductEnv, discount: float, gamma: float) -> None:
        """``discount`` is that by which the goal is expected."""
        self._env, self._last = env, -1
        self._deadline = len(env.path) + SPARE_STEPS + OVERDUE * math.log(discount, gamma)
        self._arrivals: Counter[tuple[int, int]] = Counter()

    def has_time(self) -> bool:
        """Call it before each step."""
        here, state = self._env.position, self._env.state
        self._arrivals[here, state] += here != self._last
        self._last = here
        return len(self._env.path) <= self._deadline and self._arrivals[here, state] <= RETURNS


class Navigator:
    def __init__(self, world: World, env: ProductEnv, planner: Planner) -> None:
        self.world, self.env, self.model = world, env, planner.model
        self._tries = np.zeros((64, world.n_actions))
        self._counted, self._all_tried, self._lost_until = 0, 0, 0.0

    @property
    def tries(self) -> Floats:
        """How often each [observation, action] was taken."""
        experience = self.world.experience
        while len(self._tries) < len(experience.observations):
            self._tries = np.vstack([self._tries, np.zeros_like(self._tries)])
        moves = experience.steps["move"][self._counted :]
        if len(moves):
            pairs = experience.moves["source"][moves], experience.moves["action"][moves]
            np.add.at(self._tries, pairs, 1)
            self._counted += len(moves)
        return self._tries[: len(experience.observations)]

    def pick(self, values: Floats | Ints) -> int:
        """A best action, at random among equals."""
        numbers = values.tolist()
        top = max(numbers)
        best = [action for action, value in enumerate(numbers) if value >= top - 1e-9 * abs(top)]
        return best[0] if len(best) == 1 else best[self.world.rng.integers(len(best))]

    def walk(self, model: Model, goals: Floats, weights: Floats | None = None) -> Walk:
        """Take the best goal, by [observation, action] or [observation, state, action].

        Each arrival at an observation on the way multiplies the goal by its entry in ``weights``.
        """
        env, by_move = self.env, self._move_weights(model)
        if weights is not None:
            by_move = by_move * weights[model.replay.traces.target]
        routes, timeout = model.routes(goals, by_move), None
        goals = goals if goals.ndim == 3 else np.broadcast_to(goals[:, None], model.shape)
        # An experiment goes on walking when the memory changes under it.
        while (here := (env.position, min(env.state, model.shape[1] - 1)))[0] < len(routes):
            if (value := routes[here].max()) <= 0:
                break
            timeout = timeout or Timeout(env, value / goals.max(), self.world.gamma)
            if not timeout.has_time():
                break
            action = self.pick(routes[here])
            yield action
            if goals[*here, action] >= routes[*here, action]:
                return True
        return False

    def to_moves(self, model: Model, goals: Floats, weights: Floats | None = None) -> Walk:
        """The same for goals on moves."""
        by_pair = np.bincount(
            model.replay.pair,
            goals * model.move_chance * self._move_weights(model),
            model.shape[0] * model.shape[2],
        )
        return self.walk(model, by_pair.reshape(model.shape[::2]).astype(float), weights)

    def to_any(self, wanted: Bools, weights: Floats) -> Walk:
        """Arrive at the nearest of these observations, whatever slips on the way."""
        for _ in range(RETURNS + 1):
            model = self.model()
            goals = wanted[model.replay.traces.target] & (model.move_chance > 0.5)
            near = model.moves_from(self.env.position)
            if len(near := near[goals[near]]):
                yield int(model.replay.traces.action[self._straightest(near)])
            elif not (yield from self.to_moves(model, goals * 1.0, weights)):
                break
            if wanted[self.env.position : self.env.position + 1].any():
                return True
        return False

    def through(self, moves: Ints) -> Iterator[int]:
        """Take the actions of these moves in turn, each at its own observation.

        Where one slipped, the action that is known to lead there takes its place.
        """
        for source, action, target in self.world.experience.moves.rows(moves):
            model = self.model()
            near, traces = model.moves_from(source), model.replay.traces
            sure = near[(traces.target[near] == target) & (model.move_chance[near] > 0.5)]
            if len(sure) and action not in traces.action[sure]:
                action = int(traces.action[sure[0]])
            if self.env.position == source:
                yield action
            elif source < model.shape[0]:
                goals = np.zeros(model.shape[::2])
                goals[source, action] = 1
                yield from self.walk(model, goals)

    def untried(self, straight_on: bool = True) -> Iterator[int]:
        """Take every action that was never tried at a known observation, nearest first."""
        env, experience = self.env, self.world.experience
        while self._all_tried < len(experience.observations):
            if not (tries := self.tries)[env.position].all():
                # Keeping to one action, where that is untried too, covers more ground than turning.
                last = self._last_action()
                straight = last >= 0 and tries[env.position, last] == 0 and straight_on
                yield last if straight else self.pick(-tries[env.position])
            elif tries.all():
                self._all_tried = len(tries)
            elif self.world.steps < self._lost_until:
                return
            else:
                model, before = self.model(), self.world.steps
                if not (yield from self.walk(model, (tries[: model.shape[0]] == 0) * 1.0)):
                    self._lost_until = (1 + LOST * (self.world.steps > before)) * self.world.steps
                    return

    def _last_action(self) -> int:
        experience, path = self.world.experience, self.env.path
        return int(experience.moves["action"][experience.steps["move"][path[-1]]]) if path else -1

    def _straightest(self, moves: Ints) -> int:
        same = self.world.experience.moves["action"][moves] == self._last_action()
        return int(moves[self.pick(same * 1)])

    def _move_weights(self, model: Model) -> Floats:
        """For each move, 1 unless it is unlikely and has failed to come in this episode.

        A step that stays put may be progress that cannot be seen, so it counts for less.
        """
        chance, pair, traces = model.move_chance, model.replay.pair, model.replay.traces
        if chance.min(initial=1) > 0.5:
            return np.ones(len(chance))
        path = self.world.experience.steps["move"][self.env.path]
        made = np.bincount(path[path < len(pair)], minlength=len(pair))
        stays = np.bincount(pair, made * (traces.source == traces.target))[pair]
        decayed = 0.5 ** (np.bincount(pair, made)[pair] - stays) * (1 - chance) ** stays
        return np.where((chance > 0.5) | (made > 0), 1.0, decayed)
