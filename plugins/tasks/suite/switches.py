"""Switches that latch or toggle, and doors that open on some of their settings."""

from collections.abc import Iterator, Mapping
from typing import Literal, NamedTuple

from numpy.random import RandomState

from autrl_bench import Automaton, FiniteTask, Outcome

from ..grid_map import MOVES, Cell, GridMap
from ..labels import DONE, NO_EVENT, Labels, reward_automaton
from ..map_task import ViewedMapTask
from .drawn import first_fair
from .mazes import HORIZON, Maze, pick, shuffled
from .seeding import Instance, generator

LATCHES, TOGGLES, DOORS, GOAL = "LM", "TU", "DE", "G"
KINDS = ("LM", "LT", "TU", "LTU")


class State(NamedTuple):
    cell: Cell
    on: str
    """The letters of the switches that are on, in order."""


class Switches(ViewedMapTask):
    """``doors`` says, for each door, which switches must be on and which must be off."""

    horizon, action_names = HORIZON, tuple(MOVES)

    def __init__(self, grid: GridMap, doors: Mapping[str, Mapping[str, bool]]) -> None:
        self._map, self.doors = grid, doors

    def starts(self) -> dict[State, float]:
        return {State(self._map.cells("S")[0], ""): 1.0}

    def outcomes(self, state: State, action: int) -> Iterator[Outcome]:
        cell = self._map.move(state.cell, self.action_names[action])
        letter = self._map.letters[cell]
        needs = self.doors.get(letter, {})
        if cell == state.cell or any((switch in state.on) != on for switch, on in needs.items()):
            yield Outcome(1.0, state)
        else:
            won = letter == GOAL
            yield Outcome(1.0, State(cell, _entering(letter, state.on)), float(won), won, won)

    def details(self, state: State) -> tuple[()]:
        return ()

    def labelling(self) -> Labels:
        letters = [self._map.letters[cell] for cell, _ in self.views]
        events = [each if each in LATCHES + TOGGLES + GOAL else NO_EVENT for each in letters]
        return Labels(lambda old, _, new: NO_EVENT if old == new else events[new])

    def true_automaton(self) -> Automaton:
        events = sorted(set(self._map.letters.values()) & set(LATCHES + TOGGLES + GOAL))

        def step(on: str, event: str) -> tuple[str, float]:
            return (DONE, 1.0) if event == GOAL else (_entering(event, on), 0.0)

        return reward_automaton([NO_EVENT, *events], "", step)


def _entering(letter: str, on: str) -> str:
    if letter in on:
        return on.replace(letter, "") if letter in TOGGLES else on
    return "".join(sorted(on + letter)) if letter in LATCHES + TOGGLES else on


def switches(instance: Instance, version: Literal[1]) -> FiniteTask:
    random = generator("switches", version, instance)
    return first_fair(random, lambda: _draw(random, KINDS[instance % 4]))


def _draw(random: RandomState, kinds: str) -> FiniteTask | None:
    doors = {
        door: {switch: pick(random, (True, True, False)) for switch in kinds if random.rand() < 0.7}
        for door in DOORS
    }
    needed_on = [{switch for switch, on in needs.items() if on} for needs in doors.values()]
    if not all(needed_on) or set().union(*needed_on) != set(kinds):
        return None
    # With no loop in the maze, there is no way round a door.
    maze = Maze(random, (4, 5))
    letters = maze.placing(f"S{GOAL}{kinds}")
    sites = [cell for cell in maze.routes(maze.cells[0])[maze.cells[1]] if cell not in letters]
    if len(sites) < len(DOORS):
        return None
    letters.update(zip(shuffled(random, sites), DOORS, strict=False))
    return Switches(maze.map(letters), doors)
