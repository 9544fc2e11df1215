"""A grid task's goal, as ordered posts, an automaton's edges or a reward machine gives it."""

from collections.abc import Collection, Sequence
from math import isfinite
from typing import NamedTuple

from autrl_bench import RewardMachine, UserError, did_you_mean

from .labels import DONE, in_order

FAILED = "(failed)"
"""The state in which a reward machine has ended the episode without success."""
NO_GOAL = "(no goal)"
"""The one state of the world without its goal."""


class Edge(NamedTuple):
    source: str
    letter: str
    target: str
    reward: float
    place: str
    """Where it is written, for an error message."""


def read_goal(posts: Sequence[str | int], edges: Sequence[Sequence[str | float]]) -> list[Edge]:
    if bool(posts) == bool(edges):
        raise UserError(
            "give the goal either as task.posts or as task.edges, and leave the other []"
        )
    if posts:
        chain = in_order([str(post) for post in posts])
        return [_edge(fields, f"task.posts[{i}]") for i, fields in enumerate(chain)]
    goal = [_edge(fields, f"task.edges[{i}]") for i, fields in enumerate(edges)]
    entered, seen = {goal[0].source, *(edge.target for edge in goal)}, set()
    for edge in goal:
        if edge.source == DONE:
            raise UserError(f"{edge.place} leaves '{DONE}', which ends the episode")
        if edge.source not in entered:
            hint = did_you_mean(edge.source, entered)
            raise UserError(f"{edge.place} leaves '{edge.source}', which no edge enters.{hint}")
        if edge[:2] in seen:
            raise UserError(
                f"{edge.place} is a second edge from '{edge.source}' on '{edge.letter}'"
            )
        seen.add(edge[:2])
    _refuse_other_case(goal)
    if not any(edge.target == DONE or edge.reward > 0 for edge in goal):
        hint = did_you_mean(DONE, entered) and f" Did you mean '{DONE}' for one of its states?"
        raise UserError(
            f"task.edges has no goal: no edge enters '{DONE}' or pays a positive reward.{hint}"
        )
    return goal


def _refuse_other_case(goal: Sequence[Edge]) -> None:
    """A state that no edge leaves may be a trap, but not if only its case sets it apart."""
    known = [*(edge.source for edge in goal), DONE]
    names, spelling = set(known), {name.casefold(): name for name in known}
    for edge in goal:
        if edge.target not in names and (meant := spelling.get(edge.target.casefold())):
            raise UserError(
                f"{edge.place} enters '{edge.target}', which no edge leaves."
                f" Did you mean '{meant}'?"
            )


def machine_goal(machine: RewardMachine, name: str, letters: Collection[str]) -> list[Edge]:
    """What the machine does on a map's letters, each of which is one proposition."""
    for each in machine.edges:
        for literal in each.literals:
            if not literal.startswith("!") and literal not in letters:
                raise UserError(
                    f"{name}, line {each.line} names the letter {literal!r}, which is not on"
                    " task.map"
                )
    goal, states, seen = [], [machine.initial], {machine.initial}
    for state in states:
        for letter in sorted(letters):
            edge = machine.edge(state, {letter})
            if edge is None:
                goal.append(Edge(str(state), letter, FAILED, 0.0, name))
                continue
            target = str(edge.target)
            if edge.target in machine.terminal:
                target = DONE if edge.reward > 0 else FAILED
            elif edge.target not in seen:
                seen.add(edge.target)
                states.append(edge.target)
            if target != str(state) or edge.reward:
                place = f"{name}, line {edge.line}"
                goal.append(Edge(str(state), letter, target, edge.reward, place))
    if not any(edge.reward > 0 for edge in goal):
        raise UserError(
            f"{name} has no goal on task.map: no edge that can be taken pays a positive reward."
            " A cell makes at most one proposition true"
        )
    return goal


def without_goal(goal: Sequence[Edge], plain: str) -> list[Edge]:
    """What is left of the initial state's edges if nothing advances the goal or completes it.

    A step that would do so pays as one on the letter ``plain`` does, which holds any step cost.
    """
    ends = any(edge.target == DONE for edge in goal)
    initial, steps = goal[0].source, {edge[:2]: edge[2:4] for edge in goal}
    first, letters = [edge for edge in goal if edge.source == initial], {e.letter for e in goal}

    def behaviour(state: str) -> list[tuple[str, float]]:
        """The same for copies of a state, which a reward-machine file needs for a second cost."""
        return [steps.get((state, letter), (state, 0.0)) for letter in letters]

    idle = {
        edge.letter: edge.reward
        for edge in first
        if behaviour(edge.target) == behaviour(initial) and (ends or edge.reward <= 0)
    }
    return [
        # An agent can give up at once, so these ways out remain.
        edge._replace(source=NO_GOAL)
        if edge.target == FAILED
        else edge._replace(
            source=NO_GOAL, target=NO_GOAL, reward=idle.get(edge.letter, idle.get(plain, 0.0))
        )
        for edge in first
    ]


def _edge(fields: Sequence[str | float], place: str) -> Edge:
    match fields:
        case [source, letter, target]:
            reward = float(target == DONE)
        case [source, letter, target, int() | float() as paid] if isfinite(paid):
            reward = float(paid)
        case _:
            form = "[from, letter, to] or [from, letter, to, reward]"
            raise UserError(f"{place} must be {form}, not {list(fields)}")
    return Edge(str(source), str(letter), str(target), reward, place)
