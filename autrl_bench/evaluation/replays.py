"""Sampled episodes that need not be played again, since a policy would repeat them."""

from collections.abc import Iterable
from functools import cache

import numpy as np

from autrl_bench.core.agent import Policy
from autrl_bench.core.alphabet import Named
from autrl_bench.core.factors import Factors, State
from autrl_bench.core.memory import Memory
from autrl_bench.evaluation.rollout import Episode, Move, Summary


class Replays:
    """Episodes of a policy without hidden state, by the number that fixes their chance events."""

    def __init__(self) -> None:
        self.summaries: dict[int, Summary] = {}
        self._paths: dict[tuple[Move, ...], list[int]] = {}
        self._named: dict[str, Named] = {}
        self._factors = Factors()

    def add(
        self, numbers: Iterable[int], episodes: Iterable[Episode], summaries: Iterable[Summary]
    ) -> None:
        shared: dict[Move, Move] = {}
        for number, episode, summary in zip(numbers, episodes, summaries, strict=True):
            path = tuple(shared.setdefault(move, move) for move in episode.moves)
            self._paths.setdefault(path, []).append(number)
            self.summaries[number] = summary
            self._named |= episode.named

    def keep_repeated_by(self, policy: Policy, memory: Memory) -> None:
        """Forget the episodes in which this policy or memory would differ."""
        old, new = self._factors, memory.factors
        hidden = any(each.hides_state for each in (*old.all, *new.all))
        if hidden and old != new:
            self.summaries, self._paths = {}, {}
        self._factors = new
        moves = list(dict.fromkeys(move for path in self._paths for move in path))
        names = {name for source, _, _, target, *_ in moves for name in (source, target)}
        named = self._named = {name: self._named[name] for name in names}
        if not moves:
            return

        showing = cache(new.showing)

        def now(state: State) -> State:
            """Where nothing is hidden, a number says as much under any factors."""
            return state if hidden else showing(state.shown % new.n_states)

        def same(state: State, recorded: State) -> bool:
            return state == recorded if hidden else state.shown == recorded.shown

        places = list(dict.fromkeys((name, now(state).shown) for name, state, *_ in moves))
        seen, states = [named[name].value for name, _ in places], [state for _, state in places]
        chosen = dict(zip(places, policy(seen, np.array(states), None)[0], strict=True))
        changed = {
            (source, state, action, target, paid, after)
            for source, state, action, target, paid, after in moves
            if chosen.get((source, state.shown)) != action
            or not same(
                memory.follow(now(state), named[source], action, named[target], paid)[0], after
            )
        }
        starts = {path[0][:2] for path in self._paths}
        starts = {(name, state) for name, state in starts if same(memory.begin(named[name]), state)}
        for path in list(self._paths):
            if path[0][:2] not in starts or not changed.isdisjoint(path):
                for number in self._paths.pop(path):
                    del self.summaries[number]
