"""The four rooms, the larger counting tasks and CraftWorld, against their definitions."""

from collections import Counter, defaultdict
from functools import cache
from itertools import product

import numpy as np
import pytest
from autrl_bench.plugins.tasks.four_rooms import room

from autrl_bench import GAMMA
from autrl_bench.config.composition import compose
from autrl_bench.config.instantiate import build
from autrl_bench.core.memory import Memory
from autrl_bench.core.vocabulary import Vocabulary

STEPS = (-1, 0), (0, 1), (1, 0), (0, -1)


@cache
def load(name, *overrides):
    return build(compose(overrides, f"task/{name}").task, "task")


def test_two_keys_optimum_equals_that_of_a_world_which_places_keys_when_first_seen():
    north, south = [(1, 1), (1, 3)], [(15, 1), (15, 3)]
    free = {*product((1, 2, 3, 13, 14, 15), (1, 2, 3)), *product(range(4, 13), [2])}
    free |= {*product([8], range(3, 14)), *product(range(6, 11), (8, 10, 12, 13))}
    layouts = [(4 / 12, north), (4 / 12, south), *((1 / 12, k) for k in product(north, south))]

    def enter(cell, target, keys, carrying, opened):
        if keys is None and target in [(4, 2), (12, 2)]:
            # The site of a single key in the other room is then known too early. That is no help:
            # the way to either site is the same as far as that room's door.
            return [(p, (target, frozenset(k), False, 0)) for p, k in layouts]
        if target in [(8, 9), (8, 11)][opened:]:
            return [(1, (target, keys, False, opened + 1) if carrying else (cell, keys, 0, opened))]
        if keys and target in keys and not carrying:
            keys, carrying = keys - {target}, True
        return [(1, (target, keys, carrying, opened))]

    numbers, states, rows = {((8, 2), None, False, 0): 0}, [((8, 2), None, False, 0)], []
    for cell, *rest in states:
        for move, (down, right) in enumerate(STEPS if cell != (6, 13) else ()):
            target = cell[0] + down, cell[1] + right
            for chance, after in enter(cell, target if target in free else cell, *rest):
                if numbers.setdefault(after, len(states)) == len(states):
                    states.append(after)
                rows.append((4 * numbers[cell, *rest] + move, chance, numbers[after]))
    moves, chances, targets = map(np.array, zip(*rows, strict=True))
    paid, values = np.array([state[0] == (6, 13) for state in states]), np.zeros(len(states))
    slips = np.where(np.eye(4), 0.95, 0.05 / 3)
    for _ in range(500):
        worth = np.bincount(moves, chances * (paid + GAMMA * values)[targets], 4 * len(states))
        values = (worth.reshape(-1, 4) @ slips).max(axis=1)
    assert load("two_keys").optimal_return() == pytest.approx(values[0], abs=1e-9)


@pytest.mark.parametrize(
    ("name", "size", "secret"),
    [
        ("cookie", 4, lambda state: state.cookie and room(state.cookie)),
        ("symbol", 10, lambda state: state.sign),
        ("two_keys", 7, lambda state: tuple(sorted(map(room, state.keys)))),
    ],
)
def test_perfect_machine_knows_the_secret_in_all_states_but_one(name, size, secret):
    task = load(name)
    memory = Memory.of(Vocabulary(task), task.labelling(), task.true_automaton())
    pairs = [(start, 0) for start in range(len(task.dynamics.starts))]
    seen, secrets = set(pairs), defaultdict(set)
    for state, q in pairs:
        secrets[q].add(secret(task.dynamics.states[state]))
        for action, options in enumerate(task.dynamics.outcomes[state]):
            for outcome in options:
                after, paid = memory.step(q, task.shown[state], action, task.shown[outcome.state])
                guess = name == "symbol" and q == 0 and outcome.terminated
                assert paid == pytest.approx(2 / 9 - 7 / 9 if guess else outcome.reward)
                if (outcome.state, after) not in seen:
                    seen.add((outcome.state, after))
                    pairs.append((outcome.state, after))
    assert memory.automaton.n_states == size
    assert sum(len(each) == 1 for each in secrets.values()) == size - 1


@pytest.mark.parametrize(
    ("name", "held"),
    [
        ("cookie", {"north": 3, "south": 3, "hall": 1, "east": 1}),
        ("symbol", {"north": 1, "south": 1, "hall": 1, "east": 9}),
        ("two_keys", {"north": 4, "south": 4, "hall": 1, "east": 3}),
    ],
)
def test_fields_are_the_whole_observation_and_show_only_the_current_room(name, held):
    task, contents = load(name), defaultdict(set)
    fields = [task.fields(seen) for seen in range(len(task.observation_names))]
    assert len({tuple(each.values()) for each in fields}) == len(fields)
    assert list(fields[0]) == ["cell", "holds", *["carrying"] * (name == "two_keys")]
    for state, seen in zip(task.dynamics.states, task.shown, strict=True):
        assert fields[seen]["cell"] == "({},{})".format(*state.cell)
        contents[room(state.cell)].add(fields[seen]["holds"])
    assert {where: len(each) for where, each in contents.items()} == held


def test_two_keys_labels_count_the_keys_and_the_closed_doors_of_the_room():
    task, doors = load("two_keys"), set()
    event = task.labelling().event
    for state, seen in zip(task.dynamics.states, task.shown, strict=True):
        where, *facts = event(seen, 0, seen).split("&")
        assert facts.count("key") == sum(room(key) == where for key in state.keys)
        assert facts.count("door") == (2 - state.opened if state.cell[1] >= 7 else 0)
        doors.add(facts.count("door"))
    assert doors == {0, 1, 2}


@pytest.mark.parametrize(("count", "trips"), list(product((1, 3), (0, 1, 2, 3, 4))))
def test_parcels_pays_for_exactly_the_count_that_arrived(count, trips):
    task = load("parcels")
    env = task.make_env()
    env.reset(options={"start": count - 1})
    waited = [task.fields(env.step(1)[0]) for _ in range(count + 1)]
    assert [each["parcel"] for each in waited] == ["arrived"] * count + ["none"]
    assert {each["cell"] for each in waited} == {"(2,0)"}
    way = [0, 0, *[1, 1, 3, 3] * (trips - 1), 1, 1, 2, 2] if trips else [1, 1]
    steps = [env.step(action) for action in way]
    assert [task.fields(step[0])["parcel"] for step in steps].count("delivered") == trips
    assert [step[1] for step in steps] == [0] * (len(way) - 1) + [trips == count] and steps[-1][2]


def test_parcels_shows_no_count_and_scores_each_by_its_own_optimum():
    task = load("parcels", "task.eval_max_count=9")
    assert task.scored_task().observation_names == task.observation_names
    task.discount_by(0.9)
    assert task.scored_task().start_optima == pytest.approx(0.9 ** (5 * np.arange(1, 10) + 2))


def test_count_two_pays_for_both_counts_in_any_order():
    task, rng, paid = load("count_two"), np.random.default_rng(0), set()
    env = task.make_env()
    for seed in range(2000):
        env.reset(seed=seed)
        shown, over = Counter(), False
        while not over:
            seen, reward, *ends, _ = env.step(int(rng.choice(3, p=[0.4, 0.4, 0.2])))
            shown[task.describe_observation(seen)] += 1
            over = any(ends)
        counts = shown["tick"], shown["tock"]
        assert reward == (counts == (shown["pressed"], shown["pulled"]) and shown["stopped"])
        paid |= {counts} if reward else set()
    assert paid == set(product((1, 2, 3), repeat=2))


ORDERS = ["ab", "ac", "de", "db", "afe fae", "abdc adbc dabc", "acfb afcb facb", "afc fac"]
ORDERS += ["afeg faeg", "acfbh afcbh facbh"]


@pytest.mark.parametrize("goal", range(1, 11))
def test_craft_optimum_is_the_shortest_tour_of_any_allowed_order(goal):
    task = load("craft", f"task.goal={goal}", "task.size=9", f"task.map_seed={goal}")
    cells = np.array([list(row) for row in task.map.split()])
    assert Counter(cells.flat) == Counter("adf" * 5 + "bcegh" * 2 + "S" + "." * 55)
    assert cells[4, 4] == "S"
    steps = min(
        abs(np.diff([(4, 4), *stops], axis=0)).sum()
        for order in ORDERS[goal - 1].split()
        for stops in product(*(np.argwhere(cells == letter) for letter in order))
    )
    assert task.optimal_return() == pytest.approx(GAMMA ** (steps - 1))
    assert task.map != load("craft", "task.size=9").map


def test_marks_show_on_every_cell_that_gives_their_observation():
    assert load("cheese").map_text({"walls-EW": "x", "gone": "y"}) == ".....\nx#x#x\n.#.#."
    rooms = load("cookie").map_text({"(1,2)": "p", "(1,2):cookie(1,1)": "q", "(8,13)": "r"})
    assert rooms.splitlines()[1].startswith("###.  p/q.  ###") and rooms.count("r") == 1
    task = load("locked_door")
    changed = (task.draw_observations({"(2,4)": "k"}) != task.draw_observations({})).any(axis=2)
    assert (np.argwhere(changed).mean(axis=0) // 48).tolist() == [2, 4]
    assert load("bandit").map_text({}) is None and load("bandit").draw_observations({}) is None
