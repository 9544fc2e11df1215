"""The families counting, recall, layouts and drift. The oracles play from observations alone."""

from functools import cache
from hashlib import sha256
from itertools import count, product
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
from autrl_bench.plugins.tasks.suite.arena import fly
from autrl_bench.plugins.tasks.suite.counting import counting
from autrl_bench.plugins.tasks.suite.drift import Drift
from autrl_bench.plugins.tasks.suite.layouts import Layouts
from autrl_bench.plugins.tasks.suite.recall import Recall
from autrl_bench.plugins.tasks.suite.seeding import generator
from gymnasium.utils.env_checker import check_env
from scipy.sparse.csgraph import shortest_path

import autrl_bench
from autrl_bench import Named, UserError, needs_memory
from autrl_bench.check.tasks import automaton_gives_the_rewards, deterministic
from autrl_bench.config.composition import compose
from autrl_bench.config.instantiate import build

FAMILIES = {"counting": counting, "recall": Recall, "layouts": Layouts, "drift": Drift}
PINNED = {
    "counting": ("46b1891606cc9a9a", 0.41281),
    "recall": ("ad19cafa404101e9", 0.47302),
    "layouts": ("e809ad842eac7f6d", 0.59190),
    "drift": ("699f467e58debe9a", 0.58710),
}
"""What version 1 draws, and its mean optimum. Never change these: add a version."""
GAMMA, TUNING, TEST = 0.95, range(8), range(1000, 1008)
each_family = pytest.mark.parametrize("family", FAMILIES)
each_kind = pytest.mark.parametrize("instance", TUNING)


@cache
def drawn(family, instance):
    return FAMILIES[family](instance=instance, version=1)


def play(env, seed, policy):
    """An episode. The policy is given all the observations so far."""
    seen, rewards, infos, over = [env.reset(seed=seed)[0]], [], [], False
    while not over:
        observation, reward, terminated, truncated, info = env.step(policy(seen))
        seen.append(observation)
        rewards.append(reward)
        infos.append(info)
        over = terminated or truncated
    value = sum(GAMMA**time * reward for time, reward in enumerate(rewards))
    return SimpleNamespace(seen=seen, rewards=rewards, infos=infos, value=value)


def mean_and_error(episodes):
    values = [episode.value for episode in episodes]
    return np.mean(values), np.std(values) / np.sqrt(len(values))


def at_random(env):
    draw, space = np.random.RandomState(0), env.action_space
    return lambda _: draw.uniform(-1, 1, 2) if space.shape else draw.randint(space.n)


# All four


@each_family
def test_version_1_draws_what_it_always_did(family):
    facts = []
    for task in (drawn(family, instance) for instance in (*TUNING, *TEST)):
        env = task.make_env()
        policy = at_random(env)
        facts += [task.horizon, np.round(task.floor_return(), 5).item()]
        for episode in (play(env, seed, policy) for seed in range(12)):
            facts += np.rint(64.0 * np.array(episode.seen)).astype(int).ravel().tolist()
            facts += np.round(episode.rewards, 5).tolist()
    # The pilot of drift takes half a second, so two instances stand for all.
    instances = (4, 1003) if family == "drift" else (*TUNING, *TEST)
    optimum = np.mean([drawn(family, instance).optimal_return() for instance in instances])
    digest = sha256(repr(facts).encode()).hexdigest()[:16]
    assert (digest, optimum) == (PINNED[family][0], pytest.approx(PINNED[family][1], abs=3e-4))


def kinds(family, task):
    if family == "counting":
        return [(len(task.rules.offsets), any(task.rules.offsets))]
    if family == "recall":
        return [type(task.structure), task.answers == [*range(len(task.answers))]]
    if family == "layouts":
        return [(task.planes, task.goal)]
    return [(task.steered, task.goal), (task.steered, task.make_env().observation_space.shape)]


@pytest.mark.parametrize(
    ("family", "expected"),
    [("counting", [4]), ("recall", [6, 2]), ("layouts", [8]), ("drift", [8, 8])],
)
def test_any_eight_instances_in_a_row_cover_the_kinds_evenly(family, expected):
    for first in range(8):
        rows = [kinds(family, drawn(family, first + number)) for number in range(8)]
        for column, n_kinds in zip(zip(*rows, strict=True), expected, strict=True):
            counts = [column.count(kind) for kind in set(column)]
            assert len(counts) == n_kinds and max(counts) - min(counts) <= 1


@each_family
@pytest.mark.parametrize("instance", [2, 5])
def test_family_is_a_gymnasium_environment(family, instance):
    env = gym.make(f"autrl_bench.envs:autrl_bench/Suite{family.title()}-v1", instance=instance)
    check_env(env.unwrapped, skip_render_check=True)
    env = env.unwrapped
    policy = at_random(env)
    for seed in range(5):
        episode = play(env, seed, policy)
        assert len(episode.rewards) <= drawn(family, instance).horizon
        assert all(observation in env.observation_space for observation in episode.seen)
    with pytest.raises(gym.error.ResetNeeded):
        env.step(policy([]))
    env.reset()
    with pytest.raises(gym.error.InvalidAction):
        env.step(np.array([np.nan, 0]) if env.action_space.shape else -1)


@each_family
def test_the_seed_and_the_actions_decide_an_episode(family):
    deterministic(SimpleNamespace(make=lambda: drawn(family, 2)))


@pytest.mark.parametrize(
    ("family", "budget"),
    [("counting", 30_000), ("recall", 10_000), ("layouts", 40_000), ("drift", 40_000)],
)
def test_family_sets_the_budget_and_refuses_other_versions(family, budget):
    assert compose([f"task=suite/{family}"]).budget == budget
    with pytest.raises(UserError, match=r"task\.version=2"):
        build(compose([f"task=suite/{family}", "task.version=2"]).task, "task")


@each_family
def test_the_optimum_follows_the_discount(family):
    task = FAMILIES[family](instance=0, version=1)
    usual = task.optimal_return()
    task.discount_by(1 - 1e-9)
    assert usual < 0.7 and task.optimal_return() == pytest.approx(1, abs=0.01)


# counting


def labels_of(task):
    """What each observation means."""
    labelling, blank = task.labelling(), Named("", 0)
    numbers = range(len(task.observation_names))
    return [labelling.step(blank, blank, Named("", number))[0] for number in numbers]


@each_kind
def test_counting_has_the_optimum_of_a_formula_and_of_a_policy_that_counts(instance):
    task = drawn("counting", instance)
    rules, labels = task.rules, labels_of(task)
    idle = rules.idle_chance
    wait = (1 - idle) + idle * (1 - idle) * GAMMA + (idle * GAMMA) ** 2
    totals = map(sum, product(range(1, rules.largest + 1), repeat=len(rules.offsets)))
    optima = [wait ** (n + 1) * GAMMA ** (2 * n + 1 + sum(rules.offsets)) for n in totals]
    assert task.optimal_return() == pytest.approx(np.mean(optima))

    env, actions = task.make_env(), {}
    for action in range(env.action_space.n):
        shown = [labels[seen] for seen in play(env, 0, lambda _, a=action: a).seen]
        actions[shown[-1]] = action

    def policy(seen):
        events = [labels[observation] for observation in seen]
        for which, offset in enumerate(rules.offsets):
            if events.count(f"press{which}") < events.count(f"tick{which}") + offset:
                return actions[f"press{which}"]
        return actions["stop"]

    episodes = [play(env, seed, policy) for seed in range(100)]
    mean, error = mean_and_error(episodes)
    assert all(sum(episode.rewards) == 1 for episode in episodes)
    assert abs(mean - task.optimal_return()) < 4 * error
    # A guess is right in one case, and earns nothing in the others.
    floor = task.floor_return()
    guess = (1 - sum(floor / (optimum - floor) for optimum in optima[1:])) / len(optima)
    assert abs(guess) < 0.05


@pytest.mark.parametrize("instance", range(4))
def test_counting_needs_memory_and_its_true_automaton_gives_the_rewards(instance):
    task = drawn("counting", instance)
    assert needs_memory(task, 0.1)
    automaton_gives_the_rewards(SimpleNamespace(make=lambda: task))


# recall


def recalled(task, seen):
    """What the last of these observations asks for, if it can be known."""
    steps = [SimpleNamespace(**dict(zip(task.sizes, row.tolist(), strict=True))) for row in seen]
    structure, now = task.structure, steps[-1]
    kind = type(structure).__name__
    if kind == "Delay":
        return steps[-1 - structure.delay].value if len(steps) > structure.delay else None
    marked = [step for step in steps if step.mark == task.shown_mark]
    if kind == "Register":
        return marked[0 if structure.keeps_first else -1].value if marked else None
    if kind in ("Tally", "Table"):
        matches = [step for step in marked if step.key == now.query]
        return len(matches) if kind == "Tally" else matches[-1].value if matches else None
    if now.mark == task.shown_mark:
        return None
    if kind == "Queue":
        return marked[len(steps) - len(marked) - 1].value
    surplus = np.cumsum([1 if step.mark == task.shown_mark else -1 for step in steps[::-1]])
    return steps[-1 - surplus.tolist().index(0)].value


@cache
def perfect_recall(instance):
    task = drawn("recall", instance)

    def policy(seen):
        return task.answers[recalled(task, seen) or 0]

    env = task.make_env()
    return [play(env, seed, policy) for seed in range(60)]


@pytest.mark.parametrize("instance", [*range(12), 13, 19])
def test_recall_has_the_optimum_of_a_policy_that_reads_the_history(instance):
    task, episodes = drawn("recall", instance), perfect_recall(instance)
    for episode in episodes:
        assert sum(episode.rewards) == pytest.approx(1) and episode.infos[-1]["is_success"]
    mean, error = mean_and_error(episodes)
    assert mean == pytest.approx(task.optimal_return(), abs=4 * error + 1e-9)
    assert error * np.sqrt(len(episodes)) < 0.06 * mean


def test_those_instances_have_registers_of_both_kinds():
    assert {drawn("recall", n).structure.keeps_first for n in (1, 7, 13, 19)} == {False, True}


@pytest.mark.parametrize("instance", range(12))
def test_recall_has_the_floor_of_the_best_guess_and_needs_memory(instance):
    task = drawn("recall", instance)
    env, n_episodes = task.make_env(), 250
    telling = [place for place, role in enumerate(task.sizes) if not role.startswith("noise")]
    guesses, worths = [], {}
    for action in range(env.action_space.n):
        episodes = [play(env, seed, lambda _, a=action: a) for seed in range(n_episodes)]
        guesses.append(mean_and_error(episodes))
        assert sum(episode.infos[-1]["is_success"] for episode in episodes) < n_episodes / 2
        for episode in episodes:
            for time in np.flatnonzero(episode.rewards).tolist():
                worth = worths.setdefault(episode.seen[time][telling].tobytes(), [0.0] * 6)
                worth[action] += GAMMA**time * episode.rewards[time] / n_episodes
    best, error = max(guesses)
    floor = task.floor_return()
    assert abs(best - floor) < 4 * error
    # Chosen with hindsight, so it overstates what a policy of the observation alone can earn.
    without_memory = sum(map(max, worths.values()))
    assert (without_memory - floor) / (task.optimal_return() - floor) < 0.5


# layouts and drift


def progress(goal, stage, touched):
    """The visits made after touching these things, or None if the episode is lost."""
    order = "abac" if goal.returns else "abc"
    early = "c" in touched and not goal.returns and stage < 2
    if early or ("d" in touched and goal.deadly):
        return None
    return stage + (order[stage] in touched)


def points_in(task, observation):
    """The things' cells by role, and then the agent's."""
    if not task.planes:
        return [tuple(point) for point in observation.reshape(-1, 2)[task.places].tolist()]
    things = [divmod(int(observation[plane].argmax()), task.side) for plane in task.places]
    return [*things, (task.side // 2,) * 2]


def moved(task, cell, move):
    wrap = (lambda x: x % task.side) if task.planes else (lambda x: min(max(x, 0), task.side - 1))
    return wrap(cell[0] + move[0]), wrap(cell[1] + move[1])


def shortest_plan(task, points):
    names, moves = dict(zip(points, "abcd", strict=False)), task.moves.tolist()
    plans = {(points[-1], 0): []}
    queue = list(plans)
    for cell, stage in queue:
        for action, move in enumerate(moves):
            end = moved(task, cell, move)
            state = end, progress(task.goal, stage, names.get(end, ""))
            if state[1] == 3 + task.goal.returns:
                return [*plans[cell, stage], action]
            if state[1] is not None and state not in plans:
                plans[state] = [*plans[cell, stage], action]
                queue.append(state)
    return []


@each_kind
def test_the_pilot_of_layouts_takes_shortest_paths_that_the_environment_pays(instance):
    task = drawn("layouts", instance)
    steps = task.pilot_steps
    layouts = generator("layouts pilot", 1, instance).random((task.side**2, len(steps))).argsort(0)
    for cells, expected in zip(layouts.T[:60].tolist(), steps, strict=False):
        assert len(shortest_plan(task, [divmod(cell, task.side) for cell in cells])) == expected

    env, episodes = task.make_env(), []
    for seed in range(100):
        if plan := shortest_plan(task, points_in(task, env.reset(seed=seed)[0])):
            episodes.append(play(env, seed, lambda seen, plan=plan: plan[len(seen) - 1]))
            assert episodes[-1].rewards == [0] * (len(plan) - 1) + [1]
    mean, error = mean_and_error(episodes)
    assert len(episodes) > 95 and abs(mean - task.optimal_return()) < 4 * error


@each_kind
def test_no_deterministic_policy_without_memory_solves_layouts(instance):
    """Such a policy has one way on from a, in each layout. Both bounds ignore the deadly thing.

    To come back to a by way of b, and then reach c, that way is a cycle through all three.
    To reach the exit c by way of b, it is a path on which no start ever meets a.
    """
    task, rng = drawn("layouts", instance), np.random.default_rng(0)
    cells = list(product(range(task.side), repeat=2))
    edges = np.array(
        [[any(moved(task, x, m) == y for m in task.moves) for y in cells] for x in cells]
    )
    far, bounds, optima = shortest_path(edges), [], []
    for _ in range(200):
        order = rng.permutation(len(cells))
        (a, b, c), starts = order[:3], order[task.n_things :]
        to_a = GAMMA ** (far[starts, a] - 1)
        if task.goal.returns:
            bound = to_a.sum() * GAMMA ** (2 * far[a, c] + far[c, b] + far[b, a])
        else:
            passed = shortest_path(edges * (np.isin(range(len(cells)), starts) + 1e-6), indices=b)
            lost = round(passed[a] + passed[c])
            bound = np.sort(to_a)[lost:].sum() * GAMMA ** (far[a, b] + far[b, c])
        rest = far[a, b] + (far[b, a] + far[a, c] if task.goal.returns else far[b, c])
        bounds.append(bound)
        optima.append(to_a.sum() * GAMMA**rest)
    assert sum(bounds) / sum(optima) < 0.93


def bodies_in(task, observation):
    """Rows of (x, y, vx, vy), with the agent last. A disc's place is its offset from the agent."""
    bodies = np.zeros((task.n_discs + 1, 2, 2))
    bodies[*np.transpose(task.pairs)] = observation.reshape(-1, 2)
    return bodies.reshape(-1, 4) * (1, 1, 0.15, 0.15)


def touching(bodies):
    return tuple(np.array([*"abcd"])[np.hypot(*bodies[:4, :2].T) < 0.15].tolist())


def pursue(task, bodies, target, to_avoid):
    """The action that ends nearest to where the target will be, and clear of the others."""
    ways = [way for way in product((-1, -0.5, 0, 0.5, 1), repeat=2) if 1 in np.abs(way)]
    actions, moves = (ways, ways @ task.moves) if task.steered else (range(4), task.moves)
    ends = np.clip(bodies[-1, :2] + bodies[-1, 2:] + moves, 0, 1) - bodies[-1, :2]
    gaps = np.linalg.norm(bodies[:4, None, :2] + bodies[:4, None, 2:] - ends, axis=2)
    return actions[(gaps[target] + 10 * (gaps[to_avoid] < 0.175).sum(axis=0)).argmin()]


def pursuer(task, stage_of):
    order = [0, 1, 0, 2] if task.goal.returns else [0, 1, 2]

    def policy(seen):
        bodies = bodies_in(task, seen[-1])
        stage = stage_of(bodies, len(seen))
        to_avoid = [n for n, x in enumerate("abcd") if progress(task.goal, stage, x) is None]
        return pursue(task, bodies, order[stage], to_avoid)

    return policy


@pytest.mark.parametrize("instance", [0, 2, 3, 4, 7])
def test_the_pilot_of_drift_is_no_worse_than_pursuit_and_not_far_better(instance):
    task, stages = drawn("drift", instance), [0]

    def remembered(bodies, n_seen):
        stages.append(0 if n_seen == 1 else progress(task.goal, stages[-1], touching(bodies)))
        return stages[-1]

    env, policy = task.make_env(), pursuer(task, remembered)
    mean, error = mean_and_error([play(env, seed, policy) for seed in range(120)])
    assert mean - 3 * error < task.optimal_return() < (mean + 3 * error) / 0.9
    returns = np.where(task.pilot_steps > 0, GAMMA ** (task.pilot_steps - 1.0), 0)
    assert returns.std() / np.sqrt(len(returns)) < 0.005 * task.optimal_return()


@pytest.mark.parametrize("instance", [0, 3])
def test_following_a_route_through_the_discs_without_memory_does_not_solve_drift(instance):
    task = drawn("drift", instance)
    # A route's legs, each with the stage whose target is its end.
    legs = [(2, 1, 1), (0, 2, 3)] if task.goal.returns else [(1, 2, 2), (0, 1, 1)]

    def guessed(bodies, _):
        near = np.hypot(*bodies[:, :2].T)
        for start, end, stage in legs:
            detour = near[start] + near[end] - np.hypot(*(bodies[start, :2] - bodies[end, :2]))
            if near[end] > 0.15 and (near[start] < 0.15 or detour < 0.1):
                return stage
        return 0

    env, policy = task.make_env(), pursuer(task, guessed)
    mean, error = mean_and_error([play(env, seed, policy) for seed in range(40)])
    assert 0 < mean < 0.8 * task.optimal_return() - 3 * error


def test_the_pilot_of_drift_flies_in_the_world_of_the_environment():
    """With one move to choose from, it first touches a when the environment says so."""
    task, touches = drawn("drift", 4), 0
    env, goal = task.make_env(), (np.array([0]), task.goal.transitions[:1])
    for seed in range(60):
        action = seed % 4
        episode = task.draw_episode(gym.utils.seeding.np_random(seed)[0])
        events = [info["propositions"] for info in play(env, seed, lambda _, a=action: a).infos]
        stages = [progress(task.goal, 0, names) for names in events]
        first = next((time for time, stage in enumerate(stages) if stage != 0), None)
        expected = first + 1 if first is not None and stages[first] else 0
        assert fly(*episode, task.moves[[action]], *goal) == expected
        touches += expected > 0
    assert touches > 10


@pytest.mark.parametrize("instance", [2, 5])
def test_discs_move_as_they_are_seen_to_and_the_agent_as_it_is_told(instance):
    task = drawn("drift", instance)
    env, action = task.make_env(), np.array([0.25, -7.0]) if task.steered else 1
    move = (0.25, -1) @ task.moves if task.steered else task.moves[action]
    for seed in range(5):
        seen = np.array([bodies_in(task, each) for each in play(env, seed, lambda _: action).seen])
        agent, discs = seen[:, -1], seen[:, :-1, :2] + seen[:, -1:, :2]
        meant = np.clip(agent[:-1, :2] + agent[:-1, 2:] + move, 0, 1)
        assert np.abs(agent[1:, :2] - meant).max() < 0.02 + 1e-6
        bounced = 1 - np.abs(1 - np.abs(discs[:-1] + seen[:-1, :-1, 2:]))
        assert np.allclose(discs[1:], bounced, atol=1e-6)


@pytest.mark.parametrize("family", ["layouts", "drift"])
@each_kind
def test_events_labels_and_the_true_automaton_follow_the_rules_of_the_goal(family, instance):
    task = drawn(family, instance)
    env, labelling, automaton = task.make_env(), task.labelling(), task.true_automaton()
    policy, blank, paid = at_random(env), Named("", 0), 0
    for seed in count():
        episode, stage, state = play(env, seed, policy), 0, automaton.initial
        if seed >= 3 and not any(episode.rewards):
            assert seed < 1000
            continue
        for seen, reward, info in zip(
            episode.seen[1:], episode.rewards, episode.infos, strict=True
        ):
            if family == "drift":
                touched = touching(bodies_in(task, seen))
            else:
                *things, agent = points_in(task, seen)
                touched = tuple(x for x, cell in zip("abcd", things, strict=False) if cell == agent)
            (letter,) = labelling.step(blank, blank, Named("", seen))
            assert info["propositions"] == touched and letter == ("&".join(touched) or "-")
            stage = progress(task.goal, stage, touched)
            assert reward == info["is_success"] == (stage == 3 + task.goal.returns)
            assert reward == automaton.payments[state, automaton.index[letter]]
            state, paid = automaton.step(state, letter), paid + reward
        assert stage is None or reward or len(episode.rewards) == task.horizon
        if paid and seed >= 3:
            break


def test_a_run_is_refused_where_drift_is_steered():
    with pytest.raises(UserError, match="actions must be Discrete"):
        autrl_bench.run("task.instance=1", task="suite/drift", budget=10)
