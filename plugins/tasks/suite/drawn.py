"""What makes a finite task an instance of the suite: shuffled names, a floor, and a fair goal."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from numpy.random import RandomState

from autrl_bench import Automaton, Dynamics, FiniteTask, Outcome, Pixels, needs_memory

from ..labels import Labels

GAMMA = 0.95
"""Candidates are judged at this discount, so that the run's own cannot change what is drawn."""
LEAST_OPTIMUM = 0.2
"""A payment of 1 within 32 steps."""
MOST_FLOOR = 2 / 3
"""As a share of the optimum. A narrower span would magnify small losses."""
MOST_WITHOUT_MEMORY = 0.8


class Shuffled(FiniteTask):
    """A task with its actions and observations in a drawn order, and named by number alone."""

    def __init__(self, rules: FiniteTask, random: RandomState) -> None:
        self.rules, self.horizon = rules, rules.horizon
        # For each of our numbers, the one that the rules use.
        self._actions: list[int] = random.permutation(len(rules.action_names)).tolist()
        self._observations: list[int] = random.permutation(len(rules.observation_names)).tolist()

    @property
    def observation_names(self) -> list[str]:
        return [f"o{number}" for number in range(len(self._observations))]

    @property
    def action_names(self) -> list[str]:
        return [f"a{number}" for number in range(len(self._actions))]

    def starts(self) -> Mapping[Any, float]:
        return self.rules.starts()

    def outcomes(self, state: Any, action: int) -> Iterable[Outcome]:
        return self.rules.outcomes(state, self._actions[action])

    def observe(self, state: Any) -> int:
        return self._observations.index(self.rules.observe(state))

    def case(self, start: Any) -> Hashable:
        return self.rules.case(start)

    def discount_by(self, gamma: float) -> None:
        super().discount_by(gamma)
        self.rules.discount_by(gamma)

    def floor_return(self) -> float:
        """The best of acting at random, repeating one action, and the rules' own floor."""
        actions = range(len(self._actions))
        blind = map(self._return_of_drawing_from, [actions, *([action] for action in actions)])
        return max(self.rules.floor_return(), *blind)

    def labelling(self) -> Labels:
        labels = self.rules.labelling()
        assert isinstance(labels, Labels)
        seen, done = self._observations, self._actions
        return Labels(lambda old, action, new: labels.event(seen[old], done[action], seen[new]))

    def true_automaton(self) -> Automaton | None:
        return self.rules.true_automaton()

    def as_text(self, state: Any) -> str:
        return self.rules.as_text(state)

    def as_image(self, state: Any) -> Pixels:
        return self.rules.as_image(state)

    def draw_observations(self, marks: Mapping[str, str]) -> Pixels | None:
        return self.rules.draw_observations(self._renamed(marks))

    def map_text(self, marks: Mapping[str, str]) -> str | None:
        return self.rules.map_text(self._renamed(marks))

    def _renamed(self, marks: Mapping[str, str]) -> dict[str, str]:
        names = zip(self.observation_names, self._observations, strict=True)
        return {self.rules.observation_names[i]: marks[name] for name, i in names if name in marks}

    def _return_of_drawing_from(self, actions: Sequence[int]) -> float:
        """The exact return of the policy that draws each action uniformly from these."""

        def outcomes(state: int, _: int) -> Iterator[Outcome]:
            for action in actions:
                for outcome in self.dynamics.outcomes[state][action]:
                    yield outcome._replace(probability=outcome.probability / len(actions))

        chain = Dynamics.explore(dict(enumerate(self.dynamics.starts)), 1, outcomes)
        return float(chain.starts @ chain.best_returns(self.horizon, self.gamma))


def first_fair(
    random: RandomState, draw: Callable[[], FiniteTask | None], memory_is_needed: bool = False
) -> Shuffled:
    """Draw until a task has a goal within reach of the discount, which takes memory to reach.

    ``draw`` gives None for a candidate that breaks its family's own rules. Each condition is a
    fact about the task, and not about the code that decides it. ``memory_is_needed`` spares the
    search, for a family whose own rules see to that.
    """
    while True:
        if (rules := draw()) is None:
            continue
        task = Shuffled(rules, random)
        task.discount_by(GAMMA)
        optimum = task.optimal_return()
        worthwhile = optimum >= LEAST_OPTIMUM and task.floor_return() <= MOST_FLOOR * optimum
        if worthwhile and (memory_is_needed or needs_memory(task, MOST_WITHOUT_MEMORY)):
            return task
