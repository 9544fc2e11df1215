"""Exports, read back by AALpy and by the reward-machine reader, against the memory itself."""

import re
from ast import literal_eval
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from string import ascii_letters, digits

import numpy as np
import pytest

import autrl_bench
from autrl_bench import (
    PAID,
    Automaton,
    Counter,
    EdgeList,
    Factors,
    RewardMachine,
    Term,
    UserError,
    play,
)
from autrl_bench.core.memory import Payments, StepRewards
from autrl_bench.export.__main__ import main
from autrl_bench.export.dot import as_dot
from autrl_bench.export.machine_file import as_machine_file
from autrl_bench.export.sources import Fit, read_source
from autrl_bench.fit import fit

OLD = Path(__file__).parents[1] / "stored" / "format_1"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return autrl_bench.run(task="key_door", folder=tmp_path_factory.mktemp("run")).folder


@pytest.fixture(scope="module")
def key_door(folder):
    return read_source(folder)


@pytest.fixture
def in_aalpy(tmp_path):
    aalpy = pytest.importorskip("aalpy")

    def in_aalpy(source):
        text, notes = as_dot(source)
        (tmp_path / "a.dot").write_text(text, "utf-8")
        return aalpy.load_automaton_from_file(tmp_path / "a.dot", notes[0].split("'")[1]), notes

    return in_aalpy


def with_memory(learned, **changes):
    return replace(learned, memory=replace(learned.memory, **changes))


def tangled(learned, seed, paid=False):
    """Random factors whose letters come together, and every kind of reward."""
    rng = np.random.default_rng(seed)
    letters = ["up", "left", "(2,2)", "reach (2,2)", "(1,2)", "up>(1,2)", *[PAID] * paid]
    rewards, outcomes = (
        EdgeList(
            tuple((i % n, str(rng.choice(letters)), (i + 1 + i // n) % n) for i in range(2 * n))
        )
        for n in (3, 2)
    )
    move = next(
        step.name for step in learned.steps if step.target.name == "(1,2)" != step.source.name
    )
    other = next(step.name for step in learned.steps if step.target.name == "(3,3)")
    amounts = {name: rng.integers(-1, 2, 6) / 2 for name in ("(2,2)", "(0,4)", move)}
    amounts["(1,2)"] = np.zeros(6)
    return with_memory(
        learned,
        factors=Factors((rewards,), (outcomes,)),
        payments={name: Payments(*[each.tolist()] * 2, [0] * 6) for name, each in amounts.items()},
        step_rewards=StepRewards({"up": -0.25}, {"(2,2)": 2.0, "(1,2)": 3.0}, {other: 5.0}),
        goal=False,
    )


def stepped(memory, state, step):
    source, action, target, paid = step
    after, reward = memory.follow(memory.factors.showing(state), source, action.value, target, paid)
    return after.shown, reward


def holds(meaning, memory, step):
    """Whether a step is as a note describes it."""
    source, action, target, paid = step
    names = re.findall('"(.*?)"', meaning.partition(", as in")[0])
    if "reward is above 0" in meaning:
        return paid
    if meaning.startswith("the alphabet"):
        alphabet = memory.events if " events " in meaning else memory.alphabet
        return names[0] in alphabet.step(source, action, target)
    whole = f"{source.name} {action.name} {target.name}"
    return (action.name if meaning.startswith("the action") else whole) in names


def random_steps(learned, seed):
    rng = np.random.default_rng(seed)
    return [learned.steps[i] for i in rng.integers(len(learned.steps), size=1500)]


def in_their_reader(text):
    """The initial state and a step, by the rules of Toro Icarte et al.'s reader.

    Each line is Python. All terminal states are -1, and a pair of states keeps its last edge.
    """
    lines = text.replace("ConstantRewardFunction(", "(").splitlines()
    (initial, terminal, *edges), table = map(literal_eval, lines), defaultdict(dict)
    for source, target, formula, reward in edges:
        table[source][-1 if target in terminal else target] = formula.split("|"), reward

    def step(state, true):
        met = {"True", *true, *(f"!{each}" for each in ascii_letters + digits if each not in true)}
        (taken,) = (
            (target, reward)
            for target, (terms, reward) in table[state].items()
            if any(met.issuperset(term.split("&")) for term in terms)
        )
        return taken

    return initial, step


@pytest.mark.parametrize("case", [0, 1, 2, 3, "delivery", "oracle", "gym"])
def test_a_reward_machine_file_moves_and_pays_as_the_memory_does(key_door, case, tmp_path):
    learned = tangled(key_door, case) if isinstance(case, int) else read_source(OLD / "runs" / case)
    (text, notes), memory = as_machine_file(learned), learned.memory
    (tmp_path / "m.txt").write_text(text, "utf-8")
    ours, (shown, theirs) = RewardMachine.read(tmp_path / "m.txt"), in_their_reader(text)
    assert all(note in text for note in notes)
    state, rewards, copied = shown, set(), False
    for step in random_steps(learned, 0):
        true = {note[0] for note in notes if note[1:2] == ":" and holds(note[3:], memory, step)}
        edge, (shown, paid) = ours.edge(shown, true), theirs(shown, true)
        state, reward = stepped(memory, state, step._replace(paid=False))
        assert (edge.target, edge.reward) == (shown, paid)
        assert (shown % 10, paid) == (state, pytest.approx(reward))
        rewards.add(reward)
        copied |= shown != state
    assert len(rewards) > 1 or case == "oracle"
    assert not copied or "equal modulo 10 " in text


@pytest.mark.parametrize("seed", range(4))
def test_aalpy_moves_and_pays_as_factors_that_read_several_letters_at_once(
    key_door, in_aalpy, seed
):
    learned = tangled(key_door, seed, paid=True)
    mealy, notes = in_aalpy(learned)
    meanings = [match.groups() for note in notes if (match := re.match('"(.*?)": (.*)', note))]
    memory, state = replace(learned.memory, step_rewards=StepRewards()), 0
    for step in random_steps(learned, seed):
        true = [name for name, meaning in meanings if holds(meaning, memory, step)]
        output = mealy.step(" & ".join(true) or "(other)")
        state, reward = stepped(memory, state, step)
        assert (mealy.current_state.state_id, float(output)) == (f"s{state}", reward)


def random_automaton(kind):
    rng, letters = np.random.default_rng(0), ("7", "a->b", "the label", " é ", "x|y,[z]")
    outputs = np.arange(6) % {"dfa": 2, "moore": 4, "mealy": 1}[kind]
    rewards = rng.choice([0, 1, -0.125, 1e-20], (6, 5)) if kind == "mealy" else None
    return Automaton(letters, rng.integers(6, size=(6, 5)), outputs, 2, rewards)


@pytest.mark.parametrize(
    "case",
    ["dfa", "moore", "mealy", "fit", *(f"runs/{r}" for r in ("oracle", "continuous", "delivery"))],
)
def test_aalpy_agrees_on_random_words(in_aalpy, case):
    if (OLD / case).exists():
        source = read_source(OLD / case)
        ours = source.automaton if case == "fit" else autrl_bench.load(OLD / case).automaton
    else:
        source = Fit(ours := random_automaton(case), of_run=False, accuracy="")
    (theirs, _), rng, seen = in_aalpy(source), np.random.default_rng(1), set()
    for _ in range(200):
        *before, last = word = rng.choice(ours.alphabet, rng.integers(1, 30)).tolist()
        inputs = [int(letter) if letter.isdigit() else letter for letter in word]
        paid = ours.payments[ours.run(before), ours.index[last]]
        output = float(theirs.execute_sequence(theirs.initial_state, inputs)[-1])
        assert output == (ours.label(word) if ours.rewards is None else paid)
        seen.add(output)
    assert len(seen) > 1


def test_the_first_observation_is_an_input_of_aalpy_and_no_part_of_a_reward_machine(
    tmp_path, in_aalpy
):
    run = autrl_bench.run("task.length=2", task="t_maze", folder=tmp_path / "run")
    dfa, _ = in_aalpy(learned := read_source(run.folder))
    (cue,) = (name for name in dfa.get_input_alphabet() if "cue" in name)
    turn = f"junction {cue.rpartition('-')[2]} exit"
    assert dfa.execute_sequence(dfa.initial_state, [cue, "(other)", turn]) == [False, False, True]
    assert not dfa.execute_sequence(dfa.initial_state, ["(other)", turn])[-1]
    with pytest.raises(UserError, match="depends on the first observation"):
        as_machine_file(learned)


def test_an_exported_key_door_machine_is_the_goal_of_a_grid(folder, tmp_path, capsys):
    line = [str(folder), "--format", "reward_machine", "--out", str(out := tmp_path / "goal.txt")]
    main(line)
    assert 'a: the alphabet events gives "' in capsys.readouterr().out
    grid = ["task=grid", "task.map='b.S.a'", "task.posts=[]", f"task.reward_machine='{out}'"]
    steps = autrl_bench.run(*grid, folder=tmp_path / "run").play()
    assert [step.action for step in steps] == ["right"] * 2 + ["left"] * 4
    assert [step.reward for step in steps] == [0] * 5 + [1]


def test_a_fit_that_stays_accepted_pays_once_and_keeps_short_names():
    dfa = Automaton(("key", "a"), np.array([[1, 0], [1, 2], [2, 2]]), np.array([0, 0, 1]))
    machine = RewardMachine.parse(as_machine_file(Fit(dfa, of_run=False, accuracy=""))[0])
    edges = [machine.edge(0, "a"), machine.edge(0, "b"), machine.edge(1, "a")]
    assert [(edge.target, edge.reward) for edge in edges] == [(0, 0), (1, 0), (3, 1)]
    assert machine.terminal == {3}


def test_what_a_format_cannot_hold_is_refused_by_name(key_door, tmp_path):
    def fitted(letters, outputs=(0, 1), rewards=None):
        transitions = np.ones((2, len(letters)), int)
        return Fit(
            Automaton(letters, transitions, np.array(outputs), 0, rewards),
            of_run=False,
            accuracy="",
        )

    counting = with_memory(key_door, factors=Factors((Counter((Term("up", 1),)),)))
    reads_pay = with_memory(key_door, factors=Factors((EdgeList(((0, PAID, 1),)),)))
    costs = StepRewards({"up": -0.25, "down": -0.5})
    settings = {"learner": "sat", "alphabet": "action_observation", "budget": 200}
    in_turn = read_source(autrl_bench.run(**settings, folder=tmp_path).folder)
    for write, source, message in [
        (as_dot, counting, "has a counter"),
        (as_machine_file, counting, "has a counter"),
        (as_machine_file, reads_pay, "whether a step was paid"),
        (as_machine_file, with_memory(key_door, step_rewards=costs), "differ in their rewards"),
        (as_machine_file, in_turn, "several letters"),
        (as_machine_file, fitted([f"w{i}" for i in range(53)]), "need 53 propositions"),
        (as_machine_file, fitted("a", (0, 2)), "judges a trace at its end"),
        (as_machine_file, read_source(OLD / "fit"), "judges a trace at its end"),
        (as_dot, fitted(['say "a"']), "has a quote"),
        (as_dot, fitted(["{a}"]), "in braces"),
        (as_dot, fitted(["07"]), "is a number"),
        (as_dot, fitted(["a/b"], (0, 0), np.ones((2, 1))), "has a '/'"),
    ]:
        with pytest.raises(UserError, match=message):
            write(source)


@pytest.mark.parametrize("format", ["aalpy", "reward_machine"])
def test_the_file_and_the_command_say_how_right_the_memory_is(format, tmp_path, capsys):
    words = tmp_path / "words.txt"
    words.write_text("3 2\n0 1 a\n0 1 b\n1 2 b b\n")
    options = "learner.max_states=1", "picture=false"
    fit(words, *options, learner="sat", folder=tmp_path / "fit")
    # Without memory, no run can predict the reward of a goal of two posts.
    run = autrl_bench.run(task="grid", learner="none", budget=2000, folder=tmp_path / "run")
    for folder, verdict in [
        (run.folder, "It is NOT exact"),
        (OLD / "runs" / "oracle", "It is exact"),
        (tmp_path / "fit", "wrong on 1 of 3 training examples"),
    ]:
        main([str(folder), "--format", format, "--out", str(out := tmp_path / "out" / folder.name)])
        assert verdict in capsys.readouterr().out and verdict in out.read_text()


def test_neither_export_nor_play_replaces_a_file_or_a_broken_link(folder, tmp_path, capsys):
    (mine := tmp_path / "mine").write_text("mine")
    (link := tmp_path / "link").symlink_to(tmp_path / "unmounted")
    for out in map(str, (mine, link)):
        for command, options in (main, ["--format", "aalpy", "--out"]), (play.main, ["--gif"]):
            with pytest.raises(SystemExit, match="2"):
                command([str(folder), *options, out])
            assert "exists already" in capsys.readouterr().err
    assert mine.read_text() == "mine" and link.is_symlink() and not link.exists()
