"""The code that ``mdl`` shortens, its searches, and the memories that runs end with."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import product
from math import inf, lgamma, log

import numpy as np
import pytest
from autrl_bench.plugins.learners.factored.automata import AutomatonSearch
from autrl_bench.plugins.learners.factored.coding import WITH_ENDINGS, Coding
from autrl_bench.plugins.learners.factored.events import Events
from autrl_bench.plugins.learners.factored.kinds import Automata, Counters, automaton_of
from autrl_bench.plugins.learners.factored.letters import Letters
from autrl_bench.plugins.learners.factored.selection import Selection
from autrl_bench.plugins.learners.work import Work

from autrl_bench import CodeLength, Columns, EdgeList, Factors, FiniteTask, Outcome, Rows
from autrl_bench.config.composition import compose, plain
from autrl_bench.inference.columns import ENDING, NEXT, Observed
from autrl_bench.inference.reward_levels import find_levels
from autrl_bench.runs.assembly import build_plugins


def prepared(line, **objects):
    return build_plugins(plain(compose(line.split())), objects).training


def at_random(steps, line="", **objects):
    """Random steps: their rows, their letters, and the columns of their outcomes."""
    world, events = prepared(line, **objects).world, Events()
    env = world.make_env()
    env.reset()
    for _ in range(steps):
        if any(env.step(world.rng.integers(world.n_actions))[2:4]):
            env.reset()
    traces, rows = world.encoder.traces(), Rows(world.encoders(events))
    return rows, Letters(rows, events), Observed(traces, find_levels(traces, True))


def plain_nats(columns, move, others, states):
    """Each column by its shortest view, and each kind's price for leaving outcomes to chance."""
    alpha, entries = 1 / CodeLength.PER_COUNT, defaultdict(list)
    for step, column, outcome in zip(columns.step, columns.column, columns.outcome, strict=True):
        entries[column].append(
            (move[step] * (column % 3 != NEXT), others[step], states[step], outcome)
        )
    best, sure = defaultdict(float), defaultdict(float)
    for column, rows in entries.items():
        size, views = 1 + max(row[3] for row in rows), []
        split = log(1 + sum(other % 3 == column % 3 for other in entries))
        for by in product((0, 1), repeat=3):
            groups = defaultdict(list)
            for *context, outcome in rows:
                groups[tuple(np.multiply(context, by))].append(outcome)
            nats = CodeLength.MOVE_NATS * by[0] + split * max(by[1:])
            for each in groups.values():
                nats += lgamma(len(each) + size * alpha) - lgamma(size * alpha)
                nats -= sum(lgamma(each.count(o) + alpha) - lgamma(alpha) for o in set(each))
            views.append((nats, all(len(set(each)) == 1 for each in groups.values())))
        best[column % 3] += min(views)[0]
        sure[column % 3] += min((nats for nats, certain in views if certain), default=inf)
    prices = np.full(3, CodeLength.NOISE_NATS) * (WITH_ENDINGS if ENDING in best else 1)
    return sum(best.values()), sum(min(prices[kind], sure[kind] - best[kind]) for kind in best)


@pytest.mark.parametrize("seed", range(6))
def test_the_coding_is_the_shortest_view_of_each_column(seed):
    rows, _, _ = at_random(200, "task=hallway")
    traces, rng = rows.traces, np.random.default_rng(seed)
    others, states, chance = rng.integers(2, size=200), rng.integers(3, size=200), rng.random(200)
    causes = [traces.move % 2, others, states, (others + states) % 2, chance < 0.2, 0 * states]
    parts = []
    for kind in (0, 1, 2)[seed % 2 :]:
        steps = np.flatnonzero(rng.random(200) < 0.7)
        key = traces.pair[traces.move[steps]] if kind == NEXT else traces.move[steps] // 4
        cause = rng.choice(len(causes), key.max() + 1, p=[0.2, 0.2, 0.2, 0.2, 0.05, 0.15])[key]
        parts.append(Columns(steps, 3 * key + kind, np.array(causes, int)[cause, steps]))
    columns = sum(parts[1:], parts[0])
    coding = Coding(traces, columns, others)
    assert coding.null_nats == pytest.approx(plain_nats(columns, traces.move, others, 0 * states))
    expected = plain_nats(columns, traces.move, others, states)
    assert coding.nats(states[coding.steps]) == pytest.approx(expected)


@pytest.mark.parametrize(
    "task", ["hallway task.map=NS.F", "cheese", "rotating_bandit", "count_parity"]
)
def test_the_annealer_reports_the_nats_of_the_automaton_that_it_returns(task):
    rows, letters, observed = at_random(3000, f"task={task}")
    columns = observed.rewards + observed.others
    coding = Coding(rows.traces, columns, np.zeros(3000, int))
    search = AutomatonSearch(rows, letters, coding, 6)
    found = search.best(EdgeList(), Work(0.1))
    assert found.edges and sum(search.cost) < sum(coding.null_nats)
    assert search.cost[1:] == pytest.approx(coding.nats(found.run(rows)[1][coding.steps]))
    assert search.cost[0] == pytest.approx(letters.size(found))


@dataclass
class Ledger(FiniteTask):
    """Things happen by chance until an audit, which pays if their ``balance`` is 0.

    Where there is a bell, it must have rung.
    """

    chances: dict
    balance: object
    horizon: int = 14
    action_names = ("wait",)

    @property
    def observation_names(self):
        return ["open", "audit", *self.chances]

    def starts(self):
        return {("open", False, 0): 1}

    def outcomes(self, state, action):
        _, rung, count = state
        yield Outcome(
            0.2,
            ("audit", rung, count),
            float(count == 0 and (rung or "bell" not in self.chances)),
            True,
        )
        for sight, chance in self.chances.items():
            after = max(-20, min(20, count + self.balance(sight, rung)))
            yield Outcome(0.8 * chance, (sight, rung or sight == "bell", after))

    def observe(self, state):
        return self.observation_names.index(state[0])


class InDebt(Ledger):
    def starts(self):
        return {("open", False, -2): 1}


def best_for(task):
    rows, letters, observed = at_random(6000, "alphabet=observation", task=task)
    limits = {"most_states": 24, "max_states": 8, "work": Work(1.0)}
    data = {"rows": rows, "columns": observed.rewards, "letters": letters}
    search = Selection(None, [], "rewards", fixed=Factors(), old=(), **data, **limits)
    found = search.shortest([Automata(), Counters()])
    (counter,) = Factors(found.factors).others
    assert not found.noise
    sign = counter.terms[0].weight * (1 if counter.terms[0].letter == "in" else -1)
    terms = {(term.letter, sign * term.weight, term.state) for term in counter.terms}
    return automaton_of(found.factors).edges, terms, sign * counter.offset


def test_a_counter_with_an_offset_is_found():
    task = InDebt({"in": 0.5, "out": 0.3, "idle": 0.2}, lambda w, _: {"in": 1, "out": -1}.get(w, 0))
    assert best_for(task) == ((), {("in", 1, None), ("out", -1, None)}, -2)


def test_a_counter_that_turns_round_at_a_bell_is_found():
    task = Ledger({"in": 0.8, "bell": 0.2}, lambda w, rung: (w == "in") * (-1 if rung else 1))
    edges, terms, offset = best_for(task)
    assert edges in (((0, "bell", 1),), ((0, "reach bell", 1),))
    # The offset may stand for the ring that is still owed.
    assert offset + sum(k for w, k, state in terms if w == "bell" and not state) == 0
    ins = {term for term in terms if term[0] != "bell"}
    assert ins in ({("in", 1, 0), ("in", -1, 1)}, {("in", -1, 0), ("in", 1, 1)})


def trained(line):
    training = prepared(line)
    training.run()
    return training


def test_a_locked_door_takes_one_edge_on_the_key():
    training = trained("task=locked_door budget=2000 seed=1")
    assert training.monitor.steps_to_solve
    assert [edge[:3] for edge in training.world.memory.published().edges()] == [(0, "(0,0)", 1)]


@pytest.mark.parametrize("game", ["Blackjack-v1 task.horizon=10", "FrozenLake-v1"])
def test_chance_alone_gets_no_memory(game):
    assert trained(f"task=gym task.id={game} budget=3000").world.memory.n_states == 1


def test_a_maze_is_pruned_to_its_cue():
    training = trained("task=t_maze task.length=6 budget=3000 stop_when_solved=false")
    assert training.monitor.final().score == pytest.approx(1)
    assert training.world.memory.n_states == 2


def test_a_factor_that_only_shifts_the_odds_of_a_corridor_s_end_is_pruned():
    """Its model expects the exit at any step, and so 25 times the return that there is."""
    training = prepared("task=t_maze task.length=100 seed=9 budget=3000 stop_when_solved=false")
    training.run()
    assert training.monitor.stayed_solved
    assert max(refit.states for refit in training.modeller.refits if refit.env_steps > 2000) <= 3


@pytest.mark.parametrize(("work_limit", "named"), [(1e-7, "work_limit"), (100, "work_per_step")])
def test_a_search_names_the_limit_that_stopped_it(work_limit, named, monkeypatch):
    monkeypatch.setattr("autrl_bench.plugins.learners.mdl.FIRST_WORK", 1e-4)
    limits = f"learner.work_limit={work_limit} learner.work_per_step=1e-8"
    training = prepared(f"task=bandit budget=1500 {limits}")
    training.run()
    assert training.modeller.refits[0].limit == named
