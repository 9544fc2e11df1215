"""A run's memory around environments that the run never saw."""

import gc
import tracemalloc
from itertools import product
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from autrl_bench.plugins.alphabets.steps import Actions, Observations
from autrl_bench.plugins.learners.factored.events import Events
from autrl_bench.plugins.tasks.counting import CountMatch
from gymnasium.utils.env_checker import check_env

import autrl_bench
from autrl_bench import PAID, Automaton, Counter, EdgeList, Factors, Term, UserError
from autrl_bench.config.composition import compose
from autrl_bench.config.instantiate import build
from autrl_bench.core.features import Features
from autrl_bench.core.memory import Memory
from autrl_bench.core.vocabulary import Vocabulary
from autrl_bench.envs import env_id
from autrl_bench.runs import wrapper
from autrl_bench.runs.wrapper import WithMemory

OLD = Path(__file__).parents[1] / "stored" / "format_1" / "runs"
pytestmark = pytest.mark.filterwarnings("ignore:.*different from the unwrapped version")


@pytest.fixture(scope="module")
def hallway(tmp_path_factory):
    return autrl_bench.load(
        autrl_bench.run(task="hallway", folder=tmp_path_factory.mktemp("r")).folder
    )


def test_the_memory_says_whether_the_far_end_was_seen(hallway):
    env, plain = hallway.wrap(gym.make(env_id("hallway"))), gym.make(env_id("hallway"))
    check_env(env, skip_render_check=True)
    rng, states = np.random.default_rng(0), set()
    for seed in range(30):
        first = plain.reset(seed=seed)[0]
        assert env.reset(seed=seed)[0] == {"observation": first, "memory": 0}
        far = over = False
        while not over:
            action = int(rng.random() < 0.65)
            cell, *rest = plain.step(action)
            far, over = far or cell == 9, rest[1] or rest[2]
            assert env.step(np.array(action)) == ({"observation": cell, "memory": far}, *rest)
            states.add(far)
    assert states == {False, True}


@pytest.mark.parametrize("name", ["key_door", "continuous", "gym", "oracle"])
def test_an_old_runs_policy_plays_the_same_through_the_wrapper(name):
    run = autrl_bench.load(OLD / name)
    task, plain = run.config["task"], run.training.task.make_eval_env()
    if name == "gym":
        plain = gym.make(task["id"], **task["kwargs"])
    env, agent = run.wrap(plain), run.training.agent
    check_env(env, skip_render_check=True)
    seen, _ = env.reset(seed=1)
    for step in run.play(seed=1):
        (action,), _ = agent.act([seen["observation"]], np.array([seen["memory"]]), None)
        assert seen["memory"] == step.state
        seen, reward, *_ = env.step(action)
        assert reward == step.reward


def test_a_counter_shows_its_sign_and_counts_on_and_the_reward_is_read():
    task = CountMatch(max_count=9, eval_max_count=None)
    counter = Counter((Term("tick", 1), Term("pressed", -1)))
    factors = Factors((EdgeList(((0, PAID, 1),)), counter))
    memory = Memory(Vocabulary(task), Observations(), Observations(), factors)
    env = WithMemory(task.make_env(), memory)
    env.reset(options={"start": 8})
    shown = [env.step(action)[0]["memory"] for action in [0] * 19 + [1]]
    assert shown == [2] * 18 + [0, 1]
    assert env.observation_space["memory"].n == 6


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"map": "NS.F"}, r"observations are Discrete\(4\), and the run's are Discrete\(10\)"),
        ({"actions": ["left", "right", "up"]}, r"actions are Discrete\(3\)"),
        ({"actions": ["right", "left"]}, "0 stands for 'right' in this environment"),
        ({"map": "#NSSSS....F"}, r"0 stands for '\(0,1\)' in this environment"),
    ],
)
def test_an_environment_that_means_something_else_is_refused(hallway, options, message):
    with pytest.raises(UserError, match=message):
        hallway.wrap(gym.make(env_id("hallway"), **options))


def test_a_step_that_resets_the_environment_resets_the_memory(hallway):
    env = hallway.wrap(gym.wrappers.Autoreset(gym.make(env_id("hallway"))))
    far, over, forgotten = False, False, 0
    env.reset(seed=0)
    for _ in range(100):
        # To the far end, where the episode is left to run out.
        seen, _, terminated, truncated, _ = env.step(1)
        forgotten += far and over
        far = not over and (far or seen["observation"] == 9)
        over = terminated or truncated
        assert seen["memory"] == far
    assert forgotten == 3


class Dice(gym.Env):
    """Shows numbers that never recur, and the sum of the action's parts."""

    observation_space = gym.spaces.MultiDiscrete([10**9, 10**9, 20])

    def __init__(self, sizes=2, start=0):
        space = gym.spaces.Discrete if isinstance(sizes, int) else gym.spaces.MultiDiscrete
        self.action_space = space(sizes, start=start)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        return self.step(0)[0], {}

    def step(self, action):
        dice = self.np_random.integers(10**9, size=2)
        return np.append(dice, np.sum(action)), 0, False, False, {}


@pytest.fixture
def dice(monkeypatch):
    monkeypatch.setitem(gym.registry, "Dice-v0", gym.envs.registration.EnvSpec("Dice-v0", Dice))

    def dice(*options):
        overrides = ["task=gym", "task.id=Dice-v0", "task.horizon=99", *options]
        return build(compose(overrides).task, "task")

    return dice


@pytest.mark.parametrize("kind", ["automaton", "factors", "fields and classes"])
def test_memory_stays_flat_where_no_observation_recurs(dice, kind, monkeypatch):
    monkeypatch.setattr(wrapper, "MAX_CACHED", 20)
    vocabulary, toggle = Vocabulary(dice()), EdgeList(((0, "a1", 1), (1, "a1", 0)))
    memory = Memory(vocabulary, Observations(), Events(), Factors((toggle,)))
    if kind == "automaton":
        automaton = Automaton(("a1",), np.array([[1], [0]]), np.zeros(2, int))
        memory = Memory.of(vocabulary, Actions(), automaton)
    elif kind != "factors":
        features = Features(["[0]"], classes={"(never)": "1"})
        alphabets = features.spelled_by(Observations()), features.spelled_by(Events(), True)
        memory = Memory(vocabulary, *alphabets, Factors((toggle,)))
    env, sizes = WithMemory(Dice(), memory), []
    env.reset(seed=0)
    tracemalloc.start()
    try:
        for _ in range(2):
            assert all(env.step(1)[0]["memory"] == step % 2 for step in range(1, 1001))
            gc.collect()
            sizes.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    # The least of the caches would add 150 bytes a step.
    assert sizes[1] - sizes[0] < 50_000


@pytest.mark.parametrize(
    ("own", "other"),
    [
        ({"sizes": [2, 3], "start": [0, 4]}, {"sizes": [3, 2], "start": [4, 0]}),
        ({"sizes": 6, "start": 2}, {"sizes": 6, "start": 1}),
    ],
)
def test_the_runs_own_environment_keeps_its_own_actions(dice, own, other):
    task = dice(f"task.kwargs={{sizes:{own['sizes']},start:{own['start']}}}")
    # The state is the number of the last action.
    last = Automaton(tuple(f"a{n}" for n in range(6)), np.tile(range(6), (6, 1)), np.zeros(6, int))
    memory = Memory.of(Vocabulary(task), Actions(), last)
    env, numbered = WithMemory(Dice(**own), memory), task.make_env()
    actions = range(2, 8) if own["sizes"] == 6 else map(np.array, product((0, 1), (4, 5, 6)))
    env.reset(seed=0)
    numbered.reset(seed=0)
    for number, action in enumerate(actions):
        seen = env.step(action)[0]
        assert seen["memory"] == number
        assert np.array_equal(seen["observation"], numbered.step(number)[0])
    with pytest.raises(UserError, match="none of the run's actions"):
        env.step(0 * action)
    with pytest.raises(UserError, match="not the space of the run's 6 actions"):
        WithMemory(Dice(**other), memory)
