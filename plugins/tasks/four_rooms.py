"""The rooms of Toro Icarte et al. ("Learning Reward Machines for Partially Observable RL", 2019).

The agent sees its cell and what lies in its room, and nothing of the other rooms.
"""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any, ClassVar, NamedTuple

from autrl_bench import Automaton, Outcome

from .grid_map import MOVES, WALL, Cell, GridMap, cell_name
from .labels import Horizon, Labels, reward_automaton
from .map_task import ViewedMapTask

PLAN = GridMap("""
    ###############
    #...###########
    #...###########
    #...###########
    ##.############
    ##.############
    ##.#####......#
    ##.#####......#
    ##S...........#
    ##.#####......#
    ##.#####......#
    ##.############
    ##.############
    #...###########
    #...###########
    #...###########
    ###############
""")
(START,) = PLAN.cells("S")
NORTH, HALL, SOUTH, EAST = "north", "hall", "south", "east"
SITES = (1, 1), (1, 3), (15, 1), (15, 3)
SLIP = 0.05

View = tuple[Cell, tuple[str, ...]]


def room(cell: Cell) -> str:
    row, column = cell
    return NORTH if row <= 4 else SOUTH if row >= 12 else EAST if column >= 7 else HALL


def furnished(letters: Mapping[Cell, str], plan: GridMap = PLAN) -> GridMap:
    return GridMap(plan.as_text(letters))


@dataclass(kw_only=True)
class FourRooms(ViewedMapTask):
    """A label is a room, what it holds and what the agent stands on, joined by ``&``."""

    horizon: Horizon

    action_names = tuple(MOVES)
    detail_names: ClassVar[tuple[str, ...]] = ("holds",)
    first_knowledge: ClassVar[Any] = None

    @abstractmethod
    def _enter(self, state: Any, cell: Cell) -> Iterable[Outcome]:
        """What follows a move to a cell, which is the agent's own if a wall stopped it."""

    @abstractmethod
    def _facts(self, before: View, after: View) -> Iterable[str]:
        """A step's label, less the room."""

    @abstractmethod
    def _learn(self, known: Any, room: str, facts: list[str]) -> tuple[Any, float]:
        """The perfect machine: what is known after a label, and the reward to expect."""

    def outcomes(self, state: Any, action: int) -> Iterator[Outcome]:
        chances: dict[Cell, float] = {}
        for number, direction in enumerate(MOVES):
            cell = self._map.move(state.cell, direction)
            chances[cell] = chances.get(cell, 0.0) + (1 - SLIP if number == action else SLIP / 3)
        for cell, chance in chances.items():
            for outcome in self._enter(state, cell):
                yield outcome._replace(probability=chance * outcome.probability)

    def fields(self, observation: int) -> dict[str, str]:
        cell, details = self.views[observation]
        named = zip(self.detail_names, details, strict=True)
        return {"cell": cell_name(cell)} | {name: value or "nothing" for name, value in named}

    def labelling(self) -> Labels:
        return Labels(lambda observation, _, following: self._label(observation, following))

    def true_automaton(self) -> Automaton:
        shown, rows = self.shown, enumerate(self.dynamics.outcomes)
        moves = {(shown[s], shown[o.state]) for s, row in rows for each in row for o in each}

        def step(known: Any, label: str) -> tuple[Any, float]:
            where, *facts = label.split("&")
            return self._learn(known, where, facts)

        labels = sorted({self._label(*move) for move in moves})
        return reward_automaton(labels, self.first_knowledge, step)

    def _label(self, observation: int, following: int) -> str:
        before, after = self.views[observation], self.views[following]
        return "&".join([room(after[0]), *filter(None, self._facts(before, after))])


BUTTON = 8, 13


class Baked(NamedTuple):
    cell: Cell
    cookie: Cell | None


class Cookie(FourRooms):
    """The button puts a cookie in a corner of the north or the south room."""

    _map = furnished({BUTTON: "B"})

    def starts(self) -> dict[Baked, float]:
        return {Baked(START, None): 1.0}

    def details(self, state: Baked) -> tuple[str]:
        cell, cookie = state
        return (_cookie_at(cookie) if cookie and room(cookie) == room(cell) else "",)

    def _enter(self, state: Baked, cell: Cell) -> Iterable[Outcome]:
        if cell == BUTTON != state.cell:
            return [Outcome(1 / len(SITES), Baked(cell, site)) for site in SITES]
        if cell == state.cookie:
            return [Outcome(1.0, Baked(cell, None), 1.0, success=True)]
        return [Outcome(1.0, Baked(cell, state.cookie))]

    def _facts(self, before: View, after: View) -> Iterable[str]:
        cell, (holds,) = after
        if before[1] == (_cookie_at(cell),):
            return ["eaten"]
        return ["button"] if cell == BUTTON else ["cookie"] if holds else []

    def _learn(self, known: str | None, room: str, facts: list[str]) -> tuple[str | None, float]:
        """Known is the cookie's room, or that it has one, or None if there is no cookie."""
        if facts == ["eaten"]:
            return None, 1.0
        if facts == ["button"]:
            return "somewhere", 0.0
        if known == "somewhere" and room in (NORTH, SOUTH):
            return room if facts else {NORTH: SOUTH, SOUTH: NORTH}[room], 0.0
        return known, 0.0

    def _scene(self, state: Baked) -> GridMap:
        return furnished({state.cookie: "C"} if state.cookie else {}, self._map)


def _cookie_at(cell: Cell) -> str:
    return f"cookie{cell_name(cell)}"


SYMBOLS = {(row, column): symbol for row in (1, 15) for column, symbol in enumerate("abc", 1)}
SIGNS = {f"{t}-{arrow}": (t, arrow) for t, arrow in product("abc", (NORTH, SOUTH, "either"))}


class Told(NamedTuple):
    cell: Cell
    sign: str


class Symbol(FourRooms):
    """A sign in the east room says which symbol to step on, and in which room."""

    _map = furnished(SYMBOLS)

    def starts(self) -> dict[Told, float]:
        return {Told(START, sign): 1.0 for sign in SIGNS}

    def details(self, state: Told) -> tuple[str]:
        return (state.sign if room(state.cell) == EAST else "",)

    def _enter(self, state: Told, cell: Cell) -> Iterable[Outcome]:
        reward = _verdict(state.sign, SYMBOLS[cell], room(cell)) if cell in SYMBOLS else 0.0
        return [Outcome(1.0, Told(cell, state.sign), reward, cell in SYMBOLS, reward > 0)]

    def _facts(self, before: View, after: View) -> Iterable[str]:
        return [*after[1], SYMBOLS.get(after[0], "")]

    def _learn(self, known: str | None, room: str, facts: list[str]) -> tuple[str | None, float]:
        """Known is the sign, once it was seen."""
        if not facts:
            return known, 0.0
        if room == EAST:
            return facts[0], 0.0
        signs = [known] if known else list(SIGNS)
        return known, sum(_verdict(sign, facts[0], room) for sign in signs) / len(signs)


def _verdict(sign: str, symbol: str, where: str) -> float:
    return 1.0 if SIGNS[sign] in ((symbol, where), (symbol, "either")) else -1.0


DOORS, GOAL = ((8, 9), (8, 11)), (6, 13)
DOOR_VIEWS = ("doors-closed", "one-door-open", "doors-open")


class Locked(NamedTuple):
    cell: Cell
    keys: tuple[Cell, ...]
    """Where keys still lie."""
    carrying: bool = False
    opened: int = 0


class TwoKeys(FourRooms):
    """Two doors bar the goal. Each uses up a key, and the agent carries one key at a time."""

    detail_names = ("holds", "carrying")
    _map = furnished(
        {(row, column): WALL for row in range(6, 11) for _, column in DOORS}
        | dict.fromkeys(DOORS, "D")
        | {GOAL: "G"}
    )

    def starts(self) -> dict[Locked, float]:
        north, south = SITES[:2], SITES[2:]
        apart = {Locked(START, keys): 1 / 4 for keys in product(north, south)}
        return {Locked(START, north): 1.0, Locked(START, south): 1.0} | apart

    def details(self, state: Locked) -> tuple[str, str]:
        here = room(state.cell)
        keys = [f"key{cell_name(key)}" for key in state.keys if room(key) == here]
        holds = DOOR_VIEWS[state.opened] if here == EAST else "&".join(keys)
        return holds, "key" if state.carrying else ""

    def _enter(self, state: Locked, cell: Cell) -> Iterable[Outcome]:
        _, keys, carrying, opened = state
        if cell in DOORS[opened:]:
            return [Outcome(1.0, Locked(cell, keys, False, opened + 1) if carrying else state)]
        if cell in keys and not carrying:
            keys, carrying = tuple(key for key in keys if key != cell), True
        won = cell == GOAL
        return [Outcome(1.0, Locked(cell, keys, carrying, opened), float(won), won, won)]

    def _facts(self, before: View, after: View) -> Iterable[str]:
        cell, (holds, carrying) = after
        closed = len(DOORS) - DOOR_VIEWS.index(holds) if holds in DOOR_VIEWS else 0
        things = ["key"] * holds.count("key") + ["door"] * closed
        return [*things, carrying and "carrying", "goal" * (cell == GOAL)]

    def _learn(
        self, known: tuple[int, int] | None, room: str, facts: list[str]
    ) -> tuple[tuple[int, int] | None, float]:
        """Known is how many keys lie north and south, once either room was seen."""
        if room not in (NORTH, SOUTH):
            return known, float("goal" in facts)
        seen = facts.count("key")
        north, south = known or ((seen, 2 - seen) if room == NORTH else (2 - seen, seen))
        return (min(north, seen), south) if room == NORTH else (north, min(south, seen)), 0.0

    def _scene(self, state: Locked) -> GridMap:
        letters = dict.fromkeys(state.keys, "K") | dict.fromkeys(DOORS[: state.opened], ".")
        return furnished(letters, self._map)
