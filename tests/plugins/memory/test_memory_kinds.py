"""Given and learned kinds of memory, from the definition of each to the report."""

import json
from dataclasses import dataclass
from math import log

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces

import autrl_bench
from autrl_bench import GAMMA, Factor, FiniteTask, MemoryKind, Outcome, Replay, Task, UserError
from autrl_bench.check import check
from autrl_bench.config.composition import compose
from autrl_bench.export.dot import as_dot
from autrl_bench.export.sources import read_source
from autrl_bench.report import make_report
from autrl_bench.runs.assembly import assemble


@pytest.fixture
def run(tmp_path):
    folders = (tmp_path / str(number) for number in range(100))
    return lambda line="", **more: autrl_bench.run(*line.split(), folder=next(folders), **more)


def prepared(line, **objects):
    return assemble(compose(line.split()), objects).training


def random_episode(env, seed):
    """The task's observations, the actions, and what the memory showed."""
    rng, seen, actions, over = np.random.default_rng(seed), [env.reset(seed=seed)[0]], [], False
    while not over:
        actions.append(int(rng.integers(env.action_space.n)))
        following, _, terminated, truncated, _ = env.step(actions[-1])
        seen.append(following)
        over = terminated or truncated
    return [each["observation"] for each in seen], actions, [each["memory"] for each in seen]


@dataclass(frozen=True)
class Delay(Factor):
    """It holds the last few observations, and shows only the oldest."""

    steps: int
    values: int

    @property
    def space(self):
        return spaces.Discrete(self.values)

    def start(self, event):
        return (0,) * self.steps + (int(event.observation.value),)

    def step(self, state, event):
        return (*state[1:], int(event.observation.value))

    def show(self, state):
        return state[0]


class Delays(MemoryKind):
    factor = Delay

    def propose(self, search):
        space = search.vocabulary.observation_space
        return [Delay(steps, int(space.n)) for steps in range(1, 9) if hasattr(space, "n")]

    def nats(self, factor, search):
        return 4 + log(8)


@dataclass
class Given(MemoryKind):
    own: Factor

    def given(self, vocabulary):
        return self.own


class Echo(Task):
    """From the sixth step on, the action must be the observation of five steps ago."""

    horizon = 15

    def make_env(self):
        class Env(gym.Env):
            observation_space = action_space = spaces.Discrete(3)

            def reset(self, *, seed=None, options=None):
                super().reset(seed=seed)
                self.seen = [int(self.np_random.integers(3))]
                return self.seen[-1], {}

            def step(self, action):
                right = len(self.seen) > 5 and action == self.seen[-6]
                self.seen.append(int(self.np_random.integers(3)))
                return self.seen[-1], float(right), False, len(self.seen) > 15, {}

        return Env()

    def optimal_return(self):
        return sum(GAMMA**time for time in range(5, 15))


class Dice(FiniteTask):
    horizon, observation_names, action_names = 12, ("x", "y", "z"), ("a", "b")

    def starts(self):
        return {0: 1, 1: 1}

    def outcomes(self, state, action):
        return [Outcome(1 / 3, sight, float(sight == action == 1)) for sight in range(3)]

    def observe(self, state):
        return state


@pytest.mark.parametrize("length", [1, 2, 6])
def test_a_window_shows_the_last_steps_as_a_number_or_a_vector(run, length):
    done = run(f"task=cheese memory=window memory.length={length} budget=20")
    env = done.wrap(done.training.task.make_env())
    sizes = (env.observation_space["observation"].n, 5) * length
    for seed in range(3):
        seen, actions, shown = random_episode(env, seed)
        slots = [(seen[0], 0)] * length + [(o, a + 1) for o, a in zip(seen, actions, strict=False)]
        for time, value in enumerate(shown):
            assert value in env.observation_space["memory"]
            digits = value if length == 6 else np.unravel_index(value, sizes, order="F")
            assert np.array_equal(digits, np.ravel(slots[time : time + length][::-1]))
    assert done.learner == "none" and done.other_factors == ["window"]


def test_a_trace_is_the_discounted_sum_of_the_features(run):
    done = run("task=hallway memory=trace memory.decays=[0.5,1] rl=ppo budget=20")
    env = done.wrap(done.training.task.make_env())
    seen, actions, shown = random_episode(env, 0)
    features = np.hstack([np.eye(10)[seen], np.eye(3)[[2, *actions], :2]])
    for time, value in enumerate(shown):
        for row, decay in zip(value.reshape(2, -1), (0.5, 1), strict=True):
            weights = decay ** np.arange(time, -1, -1.0)
            assert row[:-1] == pytest.approx(weights @ features[: time + 1], abs=1e-5)


def test_a_window_of_two_steps_solves_the_cheese_maze(run):
    done = run("task=cheese memory=window memory.length=2 budget=1500 seed=2")
    assert done.steps_to_solve <= 1000 and done.standard_error == 0
    assert "Window: the observation and action of the last 2 steps" in repr(done)
    again = autrl_bench.load(done.folder)
    assert again.evaluate().score == done.final_score and "window=(" in again.transcript()[0]
    with pytest.raises(UserError, match="has a window"):
        as_dot(read_source(done.folder))


@pytest.mark.parametrize(
    "line",
    [
        "memory=trace rl=dqn",
        "memory=trace rl=ppo task=key_door_continuous",
        "memory=window memory.length=1 rl=dqn",
        "memory=window memory.length=1 rl=qrm",
        "memory=window memory.length=4",
        "memory=window memory.length=1 learner=mdl",
        "memory=window memory.length=1 learner=rpni task=bandit",
    ],
)
def test_a_run_with_a_given_memory_loads_and_goes_on(tmp_path, line):
    first, second = (
        autrl_bench.run(*line.split(), "stop_when_solved=false", budget=budget, folder=tmp_path)
        for budget in (80, 120)
    )
    assert second.continued_at == [80] and second.memory_kind == first.other_factors[0]
    loaded = autrl_bench.load(tmp_path)
    assert loaded.evaluate().mean_return == second.final_return and loaded.play()


@pytest.mark.parametrize(
    ("line", "objects", "message"),
    [
        ("memory=trace", {}, "the trace shows real numbers"),
        ("memory=trace rl=dqn learner=sat", {}, "only memory"),
        ("learner=sat", {"memory": Delays()}, "such as learner=mdl"),
        ("", {"memory": MemoryKind()}, "must define given"),
        ("learner=none", {"memory": Given(Delay(1, 2))}, "not in Discrete"),
    ],
)
def test_what_cannot_work_is_refused(line, objects, message):
    with pytest.raises(UserError, match=message):
        prepared(f"{line} budget=50", **objects).run()


@pytest.mark.parametrize("hidden", [False, True])
def test_the_planner_has_a_branch_for_what_a_factor_really_does(hidden):
    line = "learner=none budget=300 stop_when_solved=false exploration=epsilon"
    objects = {"memory": Given(Delay(1, 3))} if hidden else {}
    training = prepared(line + " memory=window" * (not hidden), task=Dice(), **objects)
    env, states = training.world.make_env(), []
    for _ in range(20):
        (_, state), over = env.reset()[0], False
        while not over:
            (_, after), _, _, over, _ = env.step(int(training.world.rng.integers(2)))
            states.append((state, after))
            state = after
    replay = Replay(training.world)
    assert replay.step_state.tolist() == [before for before, _ in states]
    for move, (before, after) in zip(replay.traces.move, states, strict=True):
        assert after in [table[move, before] for table, _ in replay.branches]
    assert np.allclose(sum(chance for _, chance in replay.branches), 1)


def test_a_memory_with_too_many_states_to_list_is_scored_by_sampling(run, monkeypatch):
    settings = {"task": Dice(), "learner": "none", "budget": 60}
    exact = run(memory=Given(Delay(4, 3)), **settings)
    monkeypatch.setattr("autrl_bench.evaluation.exact.MAX_MEMORY_STATES", 50)
    sampled = run(memory=Given(Delay(4, 3)), **settings)
    assert exact.evaluation_episodes == 0 < sampled.evaluation_episodes
    assert sampled.final_score == pytest.approx(exact.final_score, abs=4 * sampled.standard_error)


def test_mdl_chooses_an_outside_kind_where_it_is_needed_and_not_elsewhere(run):
    done = run(task=Echo(), memory=Delays(), budget=3000)
    assert done.steps_to_solve and done.training.world.memory.others == (Delay(5, 3),)
    stored = json.loads((done.folder / "memory.json").read_text())["factors"]["rewards"]
    assert {"kind": "delay", "fields": {"steps": 5, "values": 3}} in stored
    again = autrl_bench.load(done.folder, task=Echo(), memory=Delays())
    assert again.evaluate().score == done.final_score
    other = run(task="key_door", memory=Delays())
    assert other.steps_to_solve and not other.other_factors


def test_a_candidate_that_is_too_large_names_the_limit(run):
    settings = "learner.max_states=2 learner.max_product=2 learner.work_limit=0.01 budget=100"
    done = run(settings, task=Echo(), memory=Delays())
    assert done.learner_limit == "max_product" and not done.other_factors


def test_a_memory_is_a_row_of_the_report(run, tmp_path):
    for line in ("learner=none", "memory=window memory.length=1", ""):
        run(f"task=bandit budget=40 {line}")
    report = make_report(tmp_path)
    assert len(report.rows) == 3 and "memory=window" in str(report) and "1 + window" in str(report)


class Mutating(Delay):
    def start(self, event):
        return [0, 0]

    def step(self, state, event):
        state[0] = 1 - state[0]
        return state


class Leaking(Delay):
    calls = 0

    def step(self, state, event):
        Leaking.calls += 1
        return Leaking.calls % 7 % 3, 0


@pytest.mark.parametrize(
    ("factor", "message"),
    [(Delay(1, 2), "not in Discrete"), (Mutating(1, 3), "changed its"), (Leaking(1, 3), "differs")],
)
def test_the_checker_finds_a_broken_factor(factor, message):
    assert message in repr(check(memory=Given(factor), task=Dice()).failures)


def test_the_checker_passes_a_sound_learned_kind():
    findings = check(memory=Delays())
    assert findings.passed and "ok    Each candidate has a price" in repr(findings)
