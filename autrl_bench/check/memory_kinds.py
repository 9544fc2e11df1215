"""What every kind of memory promises, tried on random episodes in several spaces."""

import json
from collections.abc import Iterator
from copy import deepcopy
from itertools import islice
from math import isfinite
from typing import Any, NamedTuple

import numpy as np

from autrl_bench.check.findings import Doubt, Skip, Subject, Unmet, require
from autrl_bench.check.probes import errands, random_actions, steps
from autrl_bench.core.factor import Factor
from autrl_bench.core.factors import Factors
from autrl_bench.core.memory_kind import MemoryKind, Search, given_factors, shows_a_number
from autrl_bench.core.rows import Event
from autrl_bench.core.task import Task
from autrl_bench.core.vocabulary import Vocabulary
from autrl_bench.utils.errors import UserError, brief
from autrl_bench.utils.seeding import seeded_globals

EPISODES, MOST_STEPS, MOST_CANDIDATES = 20, 100, 50


class _Case(NamedTuple):
    kind: MemoryKind
    factor: Factor
    episodes: list[list[Event]]
    search: Search | None
    """That for which it was proposed. None for a given factor."""


def _episodes(task: Task, vocabulary: Vocabulary) -> Iterator[list[Event]]:
    name = vocabulary.observation
    with task.make_env() as env:
        for seed in range(EPISODES):
            played = list(islice(steps(env, seed, random_actions(env, seed)), MOST_STEPS))
            yield [Event(name(played[0].observation))] + [
                Event(
                    name(s.following),
                    name(s.observation),
                    vocabulary.actions[s.action],
                    s.reward > 0,
                )
                for s in played
            ]


def _cases_on(subject: Subject, task: Task) -> Iterator[_Case]:
    made, vocabulary = subject.make(task), Vocabulary(task)
    episodes = list(_episodes(task, vocabulary))
    seen = {event.observation.name: event.observation for each in episodes for event in each}
    search = Search(vocabulary, list(seen.values()), "rewards")
    for kind in made if isinstance(made, list | tuple) else [made]:
        yield from (_Case(kind, each, episodes, None) for each in given_factors([kind], vocabulary))
        proposals = islice(kind.propose(search), MOST_CANDIDATES) if vocabulary.discrete else ()
        for proposal in proposals:
            for factor in proposal if isinstance(proposal, tuple) else [proposal]:
                require(
                    type(factor) is kind.factor,
                    f"propose() gave {brief(factor)}. Its class must be the kind's `factor`.",
                )
                yield _Case(kind, factor, episodes, search)


def _cases(subject: Subject) -> list[_Case]:
    """On the task that was named, or else on each form of the errand that it does not refuse."""
    if subject.make() == []:
        raise Skip("it has no kind of memory")
    cases, refusals = list[_Case](), []
    for task in [subject.chosen_task] if subject.chosen_task else errands():
        try:
            cases += _cases_on(subject, task)
        except UserError as refusal:
            refusals.append(refusal)
    if not cases:
        why = refusals[0] if refusals else "it proposes no factor"
        raise Doubt(f"Not checked on the checker's tasks: {why}. Name a task that suits it.")
    return cases


def _states(case: _Case) -> Iterator[tuple[Any, Event | None]]:
    """Each state, with the event that comes next."""
    for first, *rest in case.episodes:
        state = case.factor.start(first)
        for event in rest:
            yield state, event
            state = case.factor.step(state, event)
        yield state, None


def _shown(case: _Case) -> list[Any]:
    return [np.array(case.factor.show(state)).tolist() for state, _ in _states(case)]


def keeps_to_its_space(subject: Subject) -> None:
    """What it shows lies in its space, in every observation space that it does not refuse."""
    varies = False
    for case in _cases(subject):
        factor, space = case.factor, case.factor.space
        require(factor.sizes or not case.search, "A learned factor must show whole numbers.")
        for shown in (history := _shown(case)):
            fits = space.contains(np.array(shown, space.dtype))
            require(fits, f"The {factor.name} shows {brief(shown)}, which is not in {space}.")
        require(isinstance(factor.describe(), str), "describe() must return a line of text.")
        varies |= any(each != history[0] for each in history)
    if not varies:
        raise Doubt("It showed the same at every step, so it remembered nothing.")


def keeps_its_states(subject: Subject) -> None:
    """A step gives a new state, and leaves the old one as it was."""
    for case in _cases(subject):
        for state, event in _states(case):
            before = deepcopy(state)
            if event:
                case.factor.step(state, event)
            require(repr(state) == repr(before), "step() changed its state. Return a new one.")
            if case.search or shows_a_number(case.factor):
                try:
                    hash(state)
                except TypeError:
                    raise Unmet(f"The state {brief(state)} is not hashable. Use tuples.") from None


def deterministic(subject: Subject) -> None:
    """What it shows depends on the episode so far, and on nothing else."""

    def histories(outside: int, order: int) -> list[Any]:
        with seeded_globals(outside):
            return [
                [_shown(case._replace(episodes=[each])) for each in case.episodes[::order]][::order]
                for case in _cases(subject)
            ]

    require(
        histories(0, 1) == histories(1, -1),
        "It differs between two runs over the same episodes. Keep all that it knows in its state.",
    )


def can_be_chosen(subject: Subject) -> None:
    """Each candidate has a price, and is the same after it was stored."""
    if not (cases := [case for case in _cases(subject) if case.search]):
        raise Skip("it is given, not learned")
    for kind, factor, _, search in cases:
        nats = kind.nats(factor, search)
        require(isfinite(nats) and nats >= 0, f"nats() returned {brief(nats)}. Give 0 or more.")
        try:
            saved = json.loads(json.dumps(Factors((factor,)).to_dict()))
            same = {factor} == {*Factors().restored(saved, [type(factor)]).rewards}
        except (TypeError, ValueError):
            same = False
        require(
            same,
            f"{brief(factor)} does not come back from JSON. Make it a @dataclass(frozen=True) whose"
            " fields are numbers, strings or tuples of them.",
        )


CHECKS = (keeps_to_its_space, keeps_its_states, deterministic, can_be_chosen)
