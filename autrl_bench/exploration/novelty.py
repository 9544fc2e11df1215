"""What is new in a history, for an agent that does not know which events matter."""

from bisect import bisect_right
from collections import Counter

import numpy as np

from autrl_bench.core.world import World
from autrl_bench.planning.value_iteration import Model
from autrl_bench.utils.arrays import Floats, Ints

EVENTS = 2039
"""Events share this many counters, which bounds the table of pairs."""

OPENING = 12
"""The first steps of an episode that are remembered, so as not to be repeated."""

LOOKAHEAD = 5.0
"""About how many events an episode has yet to come."""
SAMPLED = 100
"""About how many events stand for all of those."""

STAYING, MOVING, ENDING = 0.003, 0.2, 0.02
"""The weight, beside 1, of a step that changes nothing; of one that does, when tinkering; and of
one that ends the episode."""


class OrderNovelty:
    """Counts the episodes in which event y came some time after event x.

    An event is an arrival at an observation, or an action that left one unchanged. Seeking rare
    pairs tries every "first this, then that" long before a random walk would.
    """

    def __init__(self, world: World) -> None:
        self._world = world
        self._counts = np.zeros((EVENTS, EVENTS), np.float32)
        self._recorded = -1
        self.tinkering = False
        """Whether steps that change nothing weigh most."""

    def record(self, steps: list[int]) -> None:
        """Count the pairs of an episode's steps, and begin afresh after them."""
        events, first, last, _ = self._timeline(steps)
        self._recorded = steps[-1] if steps else self._recorded
        self._counts[np.ix_(events, events)] += first[:, None] < last

    def bonuses(self, model: Model, steps: list[int]) -> Floats:
        """For each move, the novelty of the pairs that it would add to these steps."""
        events, first, last, weights = self._timeline(steps)
        candidates, candidate_weights = self._events(np.arange(len(model.move_chance)))
        distinct, example, index = np.unique(candidates, return_index=True, return_inverse=True)
        latest = np.full(EVENTS, -1)
        latest[events] = last
        rarity = 1 / np.square(1 + self._counts[events][:, distinct])
        novelty = weights @ (rarity * (first[:, None] >= latest[distinct]))
        # An event that is new to this episode also opens the pairs that begin with it.
        some = slice(None, None, 1 + len(distinct) // SAMPLED)
        onward = 1 / np.square(1 + self._counts[np.ix_(distinct, distinct[some])])
        sampled = candidate_weights[example[some]]
        novelty += LOOKAHEAD * (latest[distinct] < 0) * (onward @ sampled) / sampled.sum()
        return novelty[index] * candidate_weights * np.where(model.move_ending > 0.5, ENDING, 1.0)

    def _events(self, moves: Ints) -> tuple[Ints, Floats]:
        table, width = self._world.experience.moves, self._world.n_actions + 1
        stays = table["source"][moves] == table["target"][moves]
        events = table["target"][moves].astype(int) * width + stays * (table["action"][moves] + 1)
        weights = np.where(stays == self.tinkering, 1.0, MOVING if self.tinkering else STAYING)
        return events % EVENTS, weights

    def _timeline(self, steps: list[int]) -> tuple[Ints, Ints, Ints, Floats]:
        """The distinct events of these steps, when each came first and last, and its weight."""
        steps = steps[bisect_right(steps, self._recorded) :]
        events, weights = self._events(self._world.experience.steps["move"][steps])
        distinct, first = np.unique(events, return_index=True)
        last = len(events) - 1 - np.unique(events[::-1], return_index=True)[1]
        return distinct, first, last, weights[first]


class Openings:
    """Counts how episodes began, so that short action sequences are all tried before any recurs."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._counts: Counter[tuple[int, ...]] = Counter()

    def record(self, steps: list[int]) -> None:
        history = self._history(steps[:OPENING])
        self._counts.update(history[:end] for end in range(2, len(history) + 1, 2))

    def counts(self, steps: list[int], observation: int) -> Ints:
        """How often each action has followed these steps and this observation."""
        history = (*self._history(steps), observation)
        return np.array([self._counts[*history, a] for a in range(self._world.n_actions)])

    def _history(self, steps: list[int]) -> tuple[int, ...]:
        """Each step's observation and action, in turn."""
        experience = self._world.experience
        moves = experience.moves.rows(experience.steps["move"][steps])
        return tuple(part for source, action, _ in moves for part in (source, action))
