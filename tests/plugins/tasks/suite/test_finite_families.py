"""The families of finite tasks. The oracles read an instance's map and goal, not its dynamics."""

import subprocess
import sys
from collections import Counter
from functools import cache
from hashlib import sha256
from importlib import import_module
from itertools import product
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import autrl_bench.list as listing
from autrl_bench import UserError, needs_memory
from autrl_bench.check.tasks import automaton_gives_the_rewards
from autrl_bench.config.composition import compose
from autrl_bench.config.instantiate import build
from autrl_bench.envs import env_id
from autrl_bench.evaluation import memoryless

PINNED = {
    "errand": "af54bf2d2f902a2d",
    "chores": "fc1afd206bc6ff06",
    "machine": "f30563f369e39b1a",
    "switches": "8491e514bc296aa3",
    "cues": "52922c0f923b37df",
    "odds": "917f2890f48befb4",
    "alike": "34d435dc0f48cfdd",
    "deadline": "c8d374edd06eaca3",
}
"""What version 1 draws. Never change a digest: add a version."""
GAMMA, TUNING, TEST = 0.95, range(8), range(1000, 1008)
WAYS = [(-1, 0), (0, 1), (1, 0), (0, -1)]
each_family = pytest.mark.parametrize("family", PINNED)


@cache
def drawn(family, instance):
    return getattr(import_module(f"autrl_bench.plugins.tasks.suite.{family}"), family)(instance, 1)


def digest(family, instances=(*TUNING, *TEST)):
    """Of all that an agent can meet, and of the scale. The hidden states' numbers are no part."""
    facts = []
    for task in (drawn(family, instance) for instance in instances):
        facts += task.horizon, len(task.observation_names), len(task.action_names)
        facts += (round(value, 9) + 0.0 for value in (task.optimal_return(), task.floor_return()))
        queue = list(task.starts())
        numbers = {state: number for number, state in enumerate(queue)}
        facts += map(task.observe, queue)
        for state, action in ((s, a) for s in queue for a in range(len(task.action_names))):
            options = [(task.observe(o.state), o) for o in task.outcomes(state, action) if o[0]]
            for seen, (chance, after, reward, ends, _) in sorted(options, key=lambda o: o[0]):
                if not ends and numbers.setdefault(after, len(queue)) == len(queue):
                    queue.append(after)
                facts += seen, round(chance, 9), round(reward, 9) + 0.0, ends or numbers[after]
    return sha256(repr(facts).encode()).hexdigest()[:16]


class Plan:
    """A map read from its picture. Places are (line, column) in the text."""

    def __init__(self, task):
        self.lines = task.rules._map.lines
        if len(self.lines) == 1:
            self.lines = ["-" * 99, f"|{' '.join(self.lines[0])}|", "-" * 99]

    def find(self, letter):
        return next((y, line.index(letter)) for y, line in enumerate(self.lines) if letter in line)

    def letter(self, place):
        return self.lines[place[0]][place[1]]

    def moves(self, place):
        y, x = place
        return [
            (y + 2 * dy, x + 2 * dx) if self.lines[y + dy][x + dx] == " " else place
            for dy, dx in WAYS
        ]

    def distance(self, first, second):
        start, goal = self.find(first), self.find(second)
        return fewest_steps(start, self.moves, lambda place: place == goal)


def fewest_steps(start, following, is_goal):
    reached = {start}
    for steps in range(40):
        if any(map(is_goal, reached)):
            return steps
        reached = {after for state in reached for after in following(state)}
    raise AssertionError("the goal is out of reach")


def grid_oracle(task):
    """Backward induction over the place and the goal's state."""
    plan, rules = Plan(task), task.rules
    edges = {(s, a): (t, paid[0] if paid else t == "done") for s, a, t, *paid in rules.edges}
    places = [(y, x) for y, line in enumerate(plan.lines) for x in range(len(line)) if y & x & 1]
    states = list(product(places, dict.fromkeys(source for source, _ in edges)))
    rewards, targets = np.zeros((len(states), 4)), np.full((len(states), 4), -1)
    for i, (place, progress) in enumerate(states):
        for way, after in enumerate(plan.moves(place)):
            then, rewards[i, way] = edges.get((progress, plan.letter(after)), (progress, 0))
            if then != "done" and plan.letter(after) not in rules.fatal:
                targets[i, way] = states.index((after, then))
    values = np.zeros(len(states) + 1)
    for _ in range(task.horizon):
        worths = rewards + GAMMA * values[targets]
        values[:-1] = (1 - rules.slip) * worths.max(axis=1) + rules.slip * worths.mean(axis=1)
    return values[states.index((plan.find("S"), rules.edges[0][0]))]


def switches_oracle(task):
    plan = Plan(task)

    def following(state):
        place, on = state
        for after in set(plan.moves(place)) - {place}:
            letter = plan.letter(after)
            needs = task.rules.doors.get(letter, {})
            if on & needs.keys() == {switch for switch in needs if needs[switch]}:
                yield after, (on | ({letter} & set("LM"))) ^ ({letter} & set("TU"))

    start = plan.find("S"), frozenset()
    return GAMMA ** (fewest_steps(start, following, lambda s: plan.letter(s[0]) == "G") - 1)


def cues_oracle(task):
    plan = Plan(task)
    exits = set("".join(plan.lines)) & set("ABCD")
    steps = [plan.distance("S", "?") + plan.distance("?", letter) for letter in exits]
    return np.mean(GAMMA ** (np.array(steps) - 1))


def odds_oracle(task):
    """The pulls and their results give the phase away, so every pull can be of the good arm."""
    return 0.9 * (1 - GAMMA**20) / (1 - GAMMA)


def alike_oracle(task):
    plan = Plan(task)
    way = ["SK", "KG"] if "K" in plan.lines[1] else ["SG"]
    return GAMMA ** (sum(plan.distance(*leg) for leg in way) - 1)


def deadline_oracle(task):
    """Play every sequence of actions that has cost nothing so far, from each start."""
    env, firsts, returns = task.make_env(), set(), []
    for start in range(len(task.starts())):
        plans = [[]]
        for plan, action in ((plan, action) for plan in plans for action in range(4)):
            firsts.add(env.reset(options={"start": start})[0])
            _, reward, ends, *_ = [env.step(each) for each in [*plan, action]][-1]
            if reward > 0:
                returns.append(reward * GAMMA ** len(plan))
            elif reward == 0 and not ends:
                plans.append([*plan, action])
        assert len(plans) == task.horizon, "there is a step to spare"
    assert len(firsts) == len(returns) == len(task.starts())
    return np.mean(returns)


ORACLES = dict.fromkeys(["errand", "chores", "machine"], grid_oracle) | {
    "switches": switches_oracle,
    "cues": cues_oracle,
    "odds": odds_oracle,
    "alike": alike_oracle,
    "deadline": deadline_oracle,
}


@each_family
def test_optimum_agrees_with_an_oracle(family):
    for task in (drawn(family, instance) for instance in TUNING):
        assert task.optimal_return() == pytest.approx(ORACLES[family](task), abs=1e-9)
        assert task.optimal_return() >= 0.2


def blind_return(task, weights):
    """Of the policy that draws its actions with these chances, by a matrix's powers."""
    dynamics = task.dynamics
    matrix, rewards = np.zeros((len(dynamics.states),) * 2), np.zeros(len(dynamics.states))
    for state, row in enumerate(dynamics.outcomes):
        for weight, options in zip(weights, row, strict=False):
            for chance, after, reward, ends, _ in options:
                rewards[state] += weight * chance * reward
                matrix[state, after] += weight * chance * task.gamma * (not ends)
    values = rewards
    for _ in range(task.horizon - 1):
        values = rewards + matrix @ values
    return dynamics.starts @ values[: len(dynamics.starts)]


@each_family
def test_floor_is_what_nothing_clever_earns_at_the_runs_discount(family):
    task = drawn.__wrapped__(family, 1)
    task.discount_by(0.9)
    n = len(task.action_names)
    returns = [blind_return(task, weights) for weights in [np.full(n, 1 / n), *np.eye(n)]]
    guess = task.optimal_return() / len(task.starts()) if family == "deadline" else 0
    assert task.floor_return() == pytest.approx(max(guess, *returns), abs=1e-12)
    assert task.optimal_return() < drawn(family, 1).optimal_return()


def best_without_memory(task):
    """Of a deterministic task: try each action at each observation, as it is first met."""
    dynamics = task.dynamics

    def best(policy, start=0, state=0, time=0):
        earned = 0.0
        while start < len(dynamics.starts):
            if (seen := task.shown[state]) not in policy:
                actions = range(len(task.action_names))
                return earned + max(best(policy | {seen: a}, start, state, time) for a in actions)
            ((_, state, reward, ends, _),) = dynamics.outcomes[state][policy[seen]]
            earned, time = earned + dynamics.starts[start] * GAMMA**time * reward, time + 1
            if ends or time == task.horizon:
                start, state, time = start + 1, start + 1, 0
        return earned

    return best({})


def score(task, value):
    return (value - task.floor_return()) / (task.optimal_return() - task.floor_return())


@pytest.mark.parametrize("family", [f for f in PINNED if f != "odds"])
def test_trying_every_policy_without_memory_falls_short(family):
    # Larger maps with loops have too many policies to try.
    tasks = [drawn(family, instance) for instance in TUNING]
    tasks = sorted(
        (t for t in tasks if t.dynamics.deterministic), key=lambda t: len(t.observation_names)
    )
    for task in tasks[: 1 if family in ("errand", "chores", "machine") else 8]:
        best = score(task, best_without_memory(task))
        assert best <= 0.8
        assert needs_memory(task, best + 1e-6) and not needs_memory(task, best - 1e-6)


def test_odds_need_more_than_the_last_result():
    for task in (drawn("odds", instance) for instance in TUNING):
        assert memoryless.best_memoryless(task) <= (0.8, True)


def test_slips_do_not_stand_in_for_memory():
    """Some cell has no one action that would do, even if the agent knew all in the other cells."""

    def bound(task, observation, action):
        fixed = np.where(np.arange(len(task.observation_names)) == observation, action, -1)
        tables = np.array(task.shown), *task.dynamics.flat
        return memoryless._values(fixed, task.horizon, GAMMA, *tables)[0][0]

    for task in (drawn("errand", instance) for instance in TUNING[1::2]):
        bounds = [max(bound(task, seen, action) for action in range(4)) for seen in set(task.shown)]
        assert task.rules.slip and score(task, min(bounds)) < 0.6


@each_family
def test_version_1_draws_what_it_always_drew(family):
    assert digest(family) == PINNED[family]


def first_digests():
    return [digest(family, range(3)) for family in PINNED]


def test_draws_do_not_go_by_the_hash_seed(monkeypatch):
    monkeypatch.setenv("PYTHONHASHSEED", "4242")
    code = f"from runpy import run_path; print(*run_path({__file__!r})['first_digests']())"
    output = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert output.split() == first_digests()


def test_eight_instances_in_a_row_cover_the_kinds():
    def kinds(family, kind):
        return sorted(Counter(kind(drawn(family, i).rules) for i in TEST).values())

    assert (
        kinds("errand", lambda task: (task.slip, task.fatal, "X" in task.map)) == [1] * 4 + [2] * 2
    )
    assert kinds("machine", lambda task: task.true_automaton().n_states) == [2, 3, 3]
    assert kinds("switches", lambda task: task.true_automaton().alphabet) == [2] * 4
    assert kinds("cues", lambda task: len(task.starts())) == [2, 3, 3]
    assert kinds("odds", lambda task: (task.arms, len(task.good_arms))) == [2] * 4
    assert kinds(
        "alike", lambda t: ("K" in t.observation_names, "moved" in t.observation_names)
    ) == [2, 3, 3]
    assert kinds("deadline", lambda task: len(task.starts())) == [4, 4]


@each_family
def test_names_and_numbers_give_no_role_away(family):
    tasks = [drawn(family, instance) for instance in TUNING]
    for task in tasks:
        assert task.observation_names == [f"o{i}" for i in range(len(task.observation_names))]
        assert task.action_names == [f"a{i}" for i in range(len(task.action_names))]
    assert len({task.shown[0] for task in tasks}) > 1
    assert len({tuple(task._actions) for task in tasks}) > 2


def test_a_mark_is_drawn_on_the_cell_that_the_name_stands_for():
    task = drawn("chores", 0)
    marked = task.map_text({task.observation_names[task.shown[0]]: "x"}).splitlines()
    line, column = Plan(task).find("S")
    assert marked[line][column] == "x" and "".join(marked).count("x") == 1


@each_family
def test_true_automaton_gives_the_rewards(family):
    for instance in 3, 4, 5:
        task = drawn(family, instance)
        assert task.true_automaton() is not None
        automaton_gives_the_rewards(SimpleNamespace(make=lambda task=task: task))


@each_family
def test_family_is_a_gymnasium_environment(family):
    name = f"autrl_bench/Suite{family.title()}-v1"
    env = gym.make(name, instance=3, render_mode="ansi").unwrapped
    check_env(env)
    assert env_id(f"suite/{family}") == name
    assert env.reset(options={"start": 0})[0] == drawn(family, 3).shown[0]


def test_family_sets_the_budget_and_refuses_other_versions():
    config = compose(["task=suite/errand", "task.instance=3"])
    assert config.budget == 50_000
    assert build(config.task, "task").rules.map == drawn("errand", 3).rules.map
    for wrong in "task.version=2", "task.instance=-1":
        with pytest.raises(UserError, match=wrong):
            build(compose(["task=suite/errand", wrong]).task, "task")


def test_tasks_in_subfolders_are_listed(capsys):
    listing.main(["task", "task=suite/odds"])
    output = capsys.readouterr().out
    assert all(f"  suite/{family} " in output for family in PINNED)
    assert "external/memory " in output and "BROKEN" not in output
    assert "task.instance=0  below 1000 for tuning" in output
