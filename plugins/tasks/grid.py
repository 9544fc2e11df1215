"""Every grid task: a text map, and a goal over its letters."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Annotated, Any, Literal

import numpy as np
from annotated_types import Ge, Le, Lt, MinLen

from autrl_bench import Automaton, Dynamics, Outcome, RewardMachine, UserError

from .grid_goal import FAILED, NO_GOAL, Edge, machine_goal, read_goal, without_goal
from .grid_map import FLOOR, MOVES, Cell, GridMap, cell_name
from .labels import DONE, NO_EVENT, Horizon, Labels, goal_automaton, state_numbers
from .map_task import MapTask

State = tuple[Cell, str, frozenset[str]]
"""The cell, the goal's state, and the keys visited."""


@dataclass(kw_only=True)
class GridTask(MapTask):
    """Each step reads the letter of the cell on which it ends."""

    map: str
    horizon: Horizon
    start: str
    posts: list[str | int]
    edges: list[list[str | int | float]]
    legend: dict[str | int, str] | None
    fatal: str
    cell_rewards: dict[str | int, float] | None
    step_cost: Annotated[float, Ge(0)]
    slip: Annotated[float, Ge(0), Le(1)]
    unpaid: Annotated[float, Ge(0), Lt(1)]
    actions: Annotated[list[Literal["up", "right", "down", "left"]], MinLen(1)]
    coordinates: Literal["row_column", "xy"]
    doors: dict[str | int, str | int] | None = None
    sees: Literal["cell", "letter", "walls"] = "cell"
    reward_machine: str | None = None
    reward_machine_copy: tuple[str, str] | None = None
    """A file's name and its text when the run began. It stands in for the file of that name."""

    def __post_init__(self) -> None:
        self._map = GridMap(self.map)
        self._goal, propositions = self._read_goal()
        self._doors = {str(door): str(key) for door, key in (self.doors or {}).items()}
        self._keys = set(self._doors.values())
        plain = FLOOR if self._map.cells(FLOOR) else self.start[:1]
        self._goalless = without_goal(self._goal, plain)
        self._edges = {edge[:2]: edge for edge in (*self._goal, *self._goalless)}
        self._bonus = {str(letter): reward for letter, reward in (self.cell_rewards or {}).items()}
        self._ends = any(edge.target == DONE for edge in self._goal)
        meant = [*(edge.letter for edge in self._goal), *self.fatal, *self._bonus]
        meant += [*self._doors.values(), *self._doors, *propositions]
        self._events = {letter: letter for letter in meant}
        self._events |= {str(letter): name for letter, name in (self.legend or {}).items()}
        self._check_letters()
        self._check_reachable()

    @cached_property
    def observation_names(self) -> list[str]:
        return list(dict.fromkeys(self._views.values()))

    @property
    def action_names(self) -> list[str]:
        return list(self.actions)

    def starts(self) -> dict[State, float]:
        initial = self._goal[0].source
        return {(cell, initial, frozenset()): 1.0 for cell in self._map.cells(self.start)}

    def outcomes(self, state: State, action: int) -> Iterator[Outcome]:
        cell, progress, keys = state
        chances = {self._move(cell, self.actions[action], keys): 1 - self.slip}
        for direction in self.actions if self.slip else ():
            target = self._move(cell, direction, keys)
            chances[target] = chances.get(target, 0) + self.slip / len(self.actions)
        for target, chance in chances.items():
            letter = self._map.letters[target]
            reward, fatal = self._step_reward(letter), letter in self.fatal
            held = self._held(keys, letter)
            edge = self._edges.get((progress, letter))
            if edge is None:
                yield Outcome(chance, (target, progress, held), reward, fatal)
                continue
            success = edge.target == DONE if self._ends else edge.reward > 0
            lost = chance * self.unpaid if success else 0.0
            ends = fatal or edge.target in (DONE, FAILED)
            after = target, edge.target, held
            yield Outcome(chance - lost, after, reward + edge.reward, ends, success)
            yield Outcome(lost, after, reward, ends, success)

    def observe(self, state: State) -> int:
        return self._numbers[state[0]]

    def floor_return(self) -> float:
        """The best that can be had with no goal at all: idling, as a rule."""
        if not (self.step_cost or self._bonus or any(edge.reward for edge in self._goalless)):
            return 0.0
        starts = {(cell, NO_GOAL, keys): share for (cell, _, keys), share in self.starts().items()}
        goalless = Dynamics.explore(starts, len(self.actions), self.outcomes)
        return self.best_return_of(goalless)

    def labelling(self) -> Labels:
        """The cell's letter or, where the agent cannot tell that, what it sees."""
        events = self._seen_events or self.observation_names
        return Labels(lambda _, __, following: events[following])

    def true_automaton(self) -> Automaton | None:
        if self._seen_events is None:
            return None
        goal = self._goal_with_keys()
        edges = [(source, self._events[letter], target) for source, letter, target in goal]
        dfa, numbers = goal_automaton(self._events.values(), edges), state_numbers(edges)
        rewards = np.full(dfa.transitions.shape, self._step_reward(""))
        for letter, event in self._events.items():
            rewards[:, dfa.index[event]] = self._step_reward(letter)
        for (source, letter, _), reward in goal.items():
            rewards[numbers[source], dfa.index[self._events[letter]]] += reward
        rewards[dfa.outputs == 1] = 0
        return dfa if np.array_equal(rewards, dfa.payments) else replace(dfa, rewards=rewards)

    def _read_goal(self) -> tuple[list[Edge], list[str]]:
        """The edges, and the map's letters that a reward machine names."""
        path, copy = self.reward_machine, self.reward_machine_copy
        if path is None:
            return read_goal(self.posts, self.edges), []
        if self.posts or self.edges:
            raise UserError("task.reward_machine is the goal: set task.posts=[] and task.edges=[]")
        kept = copy[1] if copy and copy[0] == path else None
        machine = RewardMachine.read(path) if kept is None else RewardMachine.parse(kept, path)
        letters = set(self._map.letters.values())
        named = {literal[-1] for edge in machine.edges for literal in edge.literals}
        return machine_goal(machine, path, letters), sorted(named & letters)

    def _goal_with_keys(self) -> dict[tuple[Any, str, Any], float]:
        """The edges and their rewards, where a state is the goal's with the keys visited."""
        rings = dict.fromkeys(keys for _, _, keys in self.dynamics.states)
        goal: dict[tuple[Any, str, Any], float] = {}
        for keys in rings:
            steps = {edge[:2]: edge[2:4] for edge in self._goal}
            for progress, key in product(dict(steps.keys()), sorted(self._keys - keys)):
                steps.setdefault((progress, key), (progress, 0.0))
            for (source, letter), (target, reward) in steps.items():
                if (held := self._held(keys, letter)) in rings:
                    after = target if target in (DONE, FAILED) else (target, held)
                    goal[(source, keys), letter, after] = reward
        return goal

    @cached_property
    def _views(self) -> dict[Cell, str]:
        return {cell: self._view(cell) for cell in self._map.letters}

    @cached_property
    def _numbers(self) -> dict[Cell, int]:
        numbers = {name: number for number, name in enumerate(self.observation_names)}
        return {cell: numbers[name] for cell, name in self._views.items()}

    @cached_property
    def _seen_events(self) -> list[str] | None:
        """Each observation's event, unless cells with different events look alike."""
        events: dict[int, str] = {}
        for cell, letter in self._map.letters.items():
            event = self._events.get(letter, NO_EVENT)
            if events.setdefault(self._numbers[cell], event) != event:
                return None
        return list(events.values())

    def _view(self, cell: Cell) -> str:
        if self.sees == "letter":
            return self._events.get(self._map.letters[cell], "floor")
        if self.sees == "walls":
            sides = zip("NESW", MOVES, strict=True)
            walls = "".join(side for side, move in sides if self._map.move(cell, move) == cell)
            return f"walls-{walls or 'none'}"
        row, column = cell
        upward = column, len(self._map.rows) - 1 - row
        return cell_name(upward if self.coordinates == "xy" else cell)

    def _move(self, cell: Cell, direction: str, keys: frozenset[str]) -> Cell:
        target = self._map.move(cell, direction)
        key = self._doors.get(self._map.letters[target])
        return target if key is None or key in keys else cell

    def _held(self, keys: frozenset[str], letter: str) -> frozenset[str]:
        return keys | {letter} if letter in self._keys else keys

    def _marked(self, scene: GridMap) -> Collection[str]:
        return self._events.keys() - {FLOOR}

    def _harmful(self) -> Collection[str]:
        return {*self.fatal, *(letter for letter, paid in self._bonus.items() if paid < 0)}

    def _sightings(self) -> Collection[tuple[Cell, int]]:
        return self._numbers.items()

    def _step_reward(self, letter: str) -> float:
        return self._bonus.get(letter, 0.0) - self.step_cost

    def _check_letters(self) -> None:
        present = set(self._map.letters.values())
        uses = [(edge.letter, edge.place) for edge in self._goal]
        uses += [(letter, "task.fatal") for letter in self.fatal]
        uses += [(letter, "task.cell_rewards") for letter in self._bonus]
        uses += [(letter, "task.doors") for pair in self._doors.items() for letter in pair]
        for letter, place in uses:
            if letter not in present:
                raise UserError(f"{place} names the letter {letter!r}, which is not on task.map")
        if not self._map.cells(self.start):
            raise UserError(f"task.map has no start: no cell shows {self.start!r} (task.start)")
        for cell, letter in self._map.letters.items():
            if letter not in self._events and letter not in FLOOR + self.start:
                raise UserError(
                    f"task.map has the unknown letter {letter!r} at {self._map.place(cell)}:"
                    " write '.' for floor and '#' for a wall, use it in the goal, or name it in"
                    " task.legend"
                )
        names = [NO_EVENT, *self._events.values()]
        for option, values in ("legend", names), ("actions", self.action_names):
            value, count = Counter(values).most_common(1)[0]
            if count > 1:
                raise UserError(f"task.{option} gives {value!r} more than one meaning")

    def _check_reachable(self) -> None:
        chances = self.dynamics.best_success(self.horizon)
        if chances.all():
            return
        start = self.dynamics.states[int(chances.argmin())]
        origin = f"the start at {self._map.place(start[0])} of task.map"
        alone = Dynamics.explore({start: 1.0}, len(self.actions), self.outcomes)
        if any(o.success for row in alone.outcomes for options in row for o in options):
            raise UserError(
                f"the goal is more than task.horizon={self.horizon} steps from {origin}"
            )
        reached = {progress for _, progress, _ in alone.states}
        visited = {(progress, self._map.letters[cell]) for cell, progress, _ in alone.states}
        stuck = (
            e for e in self._goal if e.source in reached and (e.target, e.letter) not in visited
        )
        edge = next((e for e in stuck if e.target != FAILED), self._goal[-1])
        cell = self._map.place(self._map.cells(edge.letter)[0])
        raise UserError(
            f"the goal is unreachable: nothing leads from {origin} to {edge.letter!r} at {cell},"
            f" as {edge.place} needs"
        )
