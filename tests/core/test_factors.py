"""Random factors with counters and payments, against a plain reading of what they mean."""

from dataclasses import dataclass

import numpy as np
import pytest
from autrl_bench.plugins.learners.factored.events import Events

from autrl_bench import PAID, Counter, EdgeList, Event, Factors, FiniteTask, Outcome, Replay, Term
from autrl_bench.config.composition import compose, plain
from autrl_bench.core.memory import Memory, Payments, StepRewards
from autrl_bench.evaluation.exact import Expectation
from autrl_bench.runs.assembly import build_plugins
from autrl_bench.runs.factor_view import FactorView

LETTERS = ["x", "y", "z", "a", "b", "reach x", "a>y", "z+b", PAID]


@dataclass
class Dice(FiniteTask):
    """Any sight can follow any other, and b may be paid."""

    horizon: int = 5
    observation_names = ("x", "y", "z")
    action_names = ("a", "b")

    def starts(self):
        return {0: 1, 1: 2}

    def outcomes(self, state, action):
        yield Outcome(0.5, (state + action) % 3, float(action))
        yield Outcome(0.25, (state + action) % 3)
        yield Outcome(0.25, (state + 2) % 3)

    def observe(self, state):
        return state


def random_factors(seed):
    rng = np.random.default_rng(seed)

    def letter():
        return str(rng.choice(LETTERS))

    first, second = (
        EdgeList(tuple((i % n, letter(), (i + 1 + i // n) % n) for i in range(2 * n)))
        for n in (3, 2)
    )
    terms = [Term(letter(), weight, [None, None, 1][rng.integers(3)]) for weight in (1, 1, -1, -1)]
    return Factors((first, Counter(tuple(terms), int(rng.integers(-2, 3)), first)), (second,))


def follow(factors, held, letters):
    """The two automata's states and the count, after one step."""
    states = list(held[:2])
    for number, automaton in enumerate((factors.rewards[0], factors.outcomes[0])):
        for source, letter, target in automaton.edges:
            if source == held[number] and letter in letters:
                states[number] = target
    terms = [
        t for t in factors.rewards[1].terms if t.letter in letters and t.state in (None, held[0])
    ]
    return *states, held[2] + sum(term.weight for term in terms)


def as_seen(held):
    return held[0] + 3 * held[1] + 6 * (1 if held[2] > 0 else 2 if held[2] < 0 else 0)


def with_factors(seed, *overrides):
    config = plain(compose(["alphabet=observation", *overrides]))
    training = build_plugins(config, {"task": Dice()}).training
    world, pays = training.world, np.random.default_rng(seed).integers(2, size=18).tolist()
    payments = {"y": Payments(pays, pays, list(range(18)))}
    parts = Events(), random_factors(seed), payments, StepRewards(by_letter={"y": 0.0})
    world.adopt(Memory(world.memory.vocabulary, world.memory.alphabet, *parts))
    return training


def wander(world, steps):
    """Each step's states by ``follow``, before and after, in two interleaved environments."""
    memory, name = world.memory, world.memory.vocabulary.observation
    envs, held, record = [world.make_env() for _ in range(2)], [None, None], []
    for step in range(steps):
        env, action = envs[step % 2], int(world.rng.integers(2))
        if held[step % 2] is None:
            letters = memory.events.start(name(env.reset()[0][0]))
            held[step % 2] = follow(
                memory.factors, (0, 0, memory.factors.rewards[1].offset), letters
            )
        source, before = name(env.observe()[0]), held[step % 2]
        (target, state), reward, _, over, _ = env.step(action)
        letters = memory.events.step(source, memory.vocabulary.actions[action], name(target))
        after = follow(memory.factors, before, [*letters, *[PAID] * (reward > 0)])
        assert state == as_seen(after)
        record.append((before, after))
        held[step % 2] = None if over else after
    return record


@pytest.mark.parametrize("seed", range(8))
def test_stepping_and_relabelling_agree_with_the_definition(seed):
    world = with_factors(seed).world
    record, replay = wander(world, 400), Replay(world)
    assert replay.step_state.tolist() == [as_seen(before) for before, _ in record]
    assert np.allclose(sum(chance for _, chance in replay.branches), 1)
    for move, (before, after) in zip(replay.traces.move, record, strict=True):
        cell = move, as_seen(before)
        possible = [t[cell] for t, p in replay.branches if np.broadcast_to(p, t.shape)[cell] > 0]
        # Only the sign is replayed, so a count that jumps across 0 has no branch.
        assert as_seen(after) in possible or before[2] * after[2] < 0
    paid = replay.traces.target == replay.traces.observation_names.index("y")
    assert (replay.payment[paid] == world.memory.payments["y"].mean).all()
    assert not replay.payment[~paid].any()


@pytest.mark.parametrize("seed", range(4))
def test_the_exact_return_with_a_counter_is_the_mean_over_all_episodes(seed):
    task, memory = Dice(), with_factors(seed).world.memory
    name, choices = (
        memory.vocabulary.observation,
        np.random.default_rng(seed).integers(2, size=(3, 18)),
    )

    def value(state, held, left):
        action, total = choices[state, as_seen(held)], 0.0
        for chance, target, reward, *_ in task.outcomes(state, action) if left else ():
            letters = memory.events.step(
                name(state), memory.vocabulary.actions[action], name(target)
            )
            after = follow(memory.factors, held, [*letters, *[PAID] * (reward > 0)])
            total += chance * (reward + task.gamma * value(target, after, left - 1))
        return total

    first = 0, 0, memory.factors.rewards[1].offset
    expected = sum(
        weight / 3 * value(s, follow(memory.factors, first, memory.events.start(name(s))), 5)
        for s, weight in task.starts().items()
    )
    found = Expectation(task).of(lambda seen, states, _: (choices[seen, states], None), memory)
    assert found[1] == pytest.approx(expected)


def test_states_are_named_with_their_whole_count():
    memory = with_factors(0).world.memory
    view, rng, counts = FactorView(memory), np.random.default_rng(0), set()
    state, held = memory.factors.start(Event(None)), (0, 0, memory.factors.rewards[1].offset)
    for _ in range(200):
        letters = rng.choice(LETTERS, 3).tolist()
        state, held = (
            memory.factors.step(state, Event(None, letters=letters)),
            follow(memory.factors, held, letters),
        )
        assert view.name(state) == "q{} p{} count={}".format(*held)
        counts.add(held[2])
    assert len(counts) > 5


def test_dqn_draws_each_branch_as_often_as_it_came():
    pytest.importorskip("torch")
    training = with_factors(0, "rl=dqn", "learner.max_product=18")
    world, buffer = training.world, training.agent._relabelled
    counter = Counter((Term("x", 1), Term("y", -1)))
    factors = Factors(
        (EdgeList(((0, PAID, 1), (1, PAID, 2), (2, PAID, 0))), counter), (EdgeList(((0, "a", 1),)),)
    )
    world.adopt(Memory(world.memory.vocabulary, world.memory.alphabet, Events(), factors))
    record = wander(world, 4000)
    buffer.refill(None)
    drawn = buffer.sample(40_000)
    source, state = (
        drawn.observations[:, part].argmax(1).numpy() for part in (slice(3), slice(3, None))
    )
    target, after = (
        drawn.next_observations[:, part].argmax(1).numpy() for part in (slice(3), slice(3, None))
    )
    action = drawn.actions[:, 0].numpy()

    assert (after % 3 == state % 3)[action == 0].all()
    tested = (action == 1) & (target == (source + 1) % 3)
    assert (after % 3 != state % 3)[tested].mean() == pytest.approx(2 / 3, abs=0.04)
    nearing = [b[2] == 0 for a, b in record if (b[2] - a[2]) * a[2] < 0]
    down = (state // 6 == 1) & (target == 1)
    assert (after // 6 == 0)[down].mean() == pytest.approx(np.mean(nearing), abs=0.03)
    assert (after // 6 == state // 6)[target == 2].all()
