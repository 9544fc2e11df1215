import numpy as np
import pytest

import autrl_bench
from autrl_bench import GAMMA, UserError
from autrl_bench.config.composition import compose, plain
from autrl_bench.config.instantiate import build

DEFAULTS = plain(compose(config_name="task/grid").task)
FRAMED = "+-+-+\n|S|A|\n+ + +\n|. B|\n+-+-+"


def grid(**options):
    return build(DEFAULTS | options, "task")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"map": "SAB\n..\n..."}, r"ragged: line 2 .* 2 characters, and line 1 has 3"),
        ({"map": "SAB\n.q."}, "unknown letter 'q' at line 2, column 2"),
        ({"map": FRAMED.replace(".", "q")}, "unknown letter 'q' at line 4, column 2"),
        ({"map": FRAMED.replace(". B", "..B")}, "'.' between cells, at line 4, column 3"),
        ({"map": ".AB"}, r"no start: no cell shows 'S' \(task.start\)"),
        ({"map": "SA."}, r"task.posts\[1\] names the letter 'B', which is not on task.map"),
        ({"map": "SA#B"}, r"unreachable.*line 1, column 1.*'B' at line 1, column 4.*posts\[1\]"),
        ({"map": "SAXB", "fatal": "X"}, "unreachable.*'B' at line 1, column 4"),
        ({"map": "SAB#S"}, "unreachable.*start at line 1, column 5.*'A' at line 1, column 2"),
        (
            {"map": "SA...B", "horizon": 4},
            "more than task.horizon=4 steps from the start at line 1",
        ),
        ({"map": "SADB", "doors": {"D": "K"}}, "task.doors names the letter 'K', which is not"),
        ({"map": "SADKB", "doors": {"D": "K"}}, "unreachable.*'B' at line 1, column 5"),
        ({"map": " \n"}, "empty"),
        ({"map": "SAB" + "." * 40_000}, "more than 40,000 cells"),
        ({"edges": [["q", "A", "done"]]}, "either as task.posts or as task.edges"),
        ({"posts": [], "edges": [["q", "A"]]}, r"task.edges\[0\] must be \[from, letter, to\]"),
        ({"posts": [], "edges": [["q", "A", "end"], ["end", "B", "q"]]}, "no goal"),
        (
            {"posts": [], "edges": [["q", "A", "held"], ["hold", "B", "done"]]},
            "Did you mean 'held'",
        ),
        ({"posts": [], "edges": [["q", "A", "r"], ["q", "A", "done"]]}, r"edges\[1\] is a second"),
        ({"posts": [], "edges": [["q", "A", "r"], ["r", "B", "Done", 1]]}, "Did you mean 'done'"),
        ({"posts": [], "edges": [["q", "A", "r"], ["r", "B", "don"]]}, "Did you mean 'done'"),
        ({"posts": [], "edges": [["q", "A", "Q"], ["q", "B", "done"]]}, "Did you mean 'q'"),
        ({"legend": {"A": "post", "B": "post"}}, "'post' more than one meaning"),
    ],
)
def test_a_faulty_grid_is_refused_with_the_place(options, message):
    with pytest.raises(UserError, match=message):
        grid(**options)


@pytest.mark.parametrize(
    "text", ["SA\r\n.B\r\n", "\n  SA  \n  .B\n\n", "SA\t\n.B", "SA\n  \n.B\n", "SA/.B"]
)
def test_layout_around_the_map_changes_nothing(text):
    assert grid(map=text).dynamics == grid(map="SA\n.B").dynamics


def test_a_thin_wall_blocks_both_ways():
    assert grid(map=FRAMED).optimal_return() == pytest.approx(GAMMA**3)
    assert grid(
        map=FRAMED, start="A", posts=["S"], legend={"A": "a", "B": "b"}
    ).optimal_return() == pytest.approx(GAMMA**2)


def test_digits_serve_as_letters():
    by_posts = grid(map="S12", posts=[1, 2], legend={1: "one"})
    by_edges = grid(map="S12", posts=[], edges=[[0, 1, 1], [1, 2, "done"]])
    assert by_posts.optimal_return() == by_edges.optimal_return() == GAMMA


@pytest.mark.parametrize("where", ["line", "task", "experiment"])
@pytest.mark.parametrize("names", ["1000000 1000001", "1.1 1.10", "1 01", "1 1.0", "true TRUE"])
def test_states_that_are_typed_differently_are_distinct(names, where, tmp_path):
    edges = "[[{0}, A, {1}], [{1}, B, done, 0.50]]".format(*names.split())
    line, text = {
        "line": (["task=grid", f"task.edges={edges}"], ""),
        "task": (["task=mine"], f"defaults: [grid, _self_]\nedges: {edges}"),
        "experiment": (
            ["task=grid", "+experiment=mine"],
            f"# @package _global_\ntask:\n  edges: {edges}",
        ),
    }[where]
    (tmp_path / where).mkdir()
    (tmp_path / where / "mine.yaml").write_text(text)
    config = compose([*line, "task.map=A.SB", "task.posts=[]"], config_dir=tmp_path)
    assert build(config.task, "task").optimal_return() == pytest.approx(0.5 * GAMMA**4)


def test_parallel_edges_keep_their_own_rewards():
    task = grid(map="ASB", posts=[], edges=[["q", "A", "done", 0.25], ["q", "B", "done", 2]])
    env = task.make_env()
    for action, reward in (3, 0.25), (1, 2):
        env.reset()
        assert env.step(action)[1:3] == (reward, True)
    assert {edge[1::2] for edge in task.true_automaton().edges()} == {("A", 0.25), ("B", 2)}


def test_the_floor_is_the_best_return_without_the_goal():
    idle = -0.1 * (1 - GAMMA**50) / (1 - GAMMA)
    assert grid(map="SAB", step_cost=0.1).floor_return() == pytest.approx(idle)
    assert grid(map="XSAB", step_cost=0.1, fatal="X").floor_return() == pytest.approx(-0.1)


@pytest.mark.parametrize("seed", range(20))
def test_optimum_on_a_random_map_follows_from_shortest_paths(seed):
    rng = np.random.default_rng(seed)
    cells = rng.choice([".", "#"], (6, 7), p=[0.7, 0.3])
    stops = [divmod(int(i), 7) for i in rng.choice(cells.size, 3, replace=False)]
    for stop, letter in zip(stops, "SAB", strict=True):
        cells[stop] = letter
    free = {tuple(cell) for cell in np.argwhere(cells != "#").tolist()}

    def distance(source, target):
        near = {source}
        for steps in range(cells.size):
            if target in near:
                return steps
            near |= free & {
                (r + a, c + b) for r, c in near for a, b in [(0, 1), (1, 0), (0, -1), (-1, 0)]
            }
        return np.inf

    steps, text = distance(*stops[:2]) + distance(*stops[1:]), "\n".join(map("".join, cells))
    if steps == np.inf:
        with pytest.raises(UserError, match="unreachable"):
            grid(map=text)
    else:
        assert grid(map=text).optimal_return() == pytest.approx(GAMMA ** (steps - 1))


def test_a_door_blocks_moves_and_slips_until_its_key_was_visited():
    env = grid(map="KSDA", posts=["A"], doors={"D": "K"}, slip=0.5).make_env()
    rng, passed = np.random.default_rng(0), 0
    for seed in range(30):
        env.reset(seed=seed)
        cells, over = [], False
        while not over:
            cell, _, *ends, _ = env.step(int(rng.integers(4)))
            cells, over = [*cells, cell], any(ends)
        assert 2 not in cells or 0 in cells[: cells.index(2)]
        passed += 3 in cells
    assert passed > 10


def test_the_true_automaton_remembers_the_keys_beside_the_goal():
    task = grid(map="KSDAB", doors={"D": "K"})
    automaton = task.true_automaton()
    assert task.optimal_return() == pytest.approx(GAMMA**4)
    assert len({automaton.run(word) for word in ("", "K", "KDA", "KDAB")}) == 4
    assert automaton.label("KDAB") == 1 and automaton.label("KDB") == 0


def test_the_floor_of_a_grid_that_hides_its_cell_is_what_an_agent_can_earn():
    # One step, to a bonus on the left or the right, from starts that look alike.
    options = {"map": "XSA#ASX", "posts": ["A"], "cell_rewards": {"X": 0.5}, "horizon": 1}
    seeing, blind = grid(**options), grid(**options, sees="letter")
    assert (seeing.floor_return(), seeing.optimal_return()) == (0.5, 1)
    assert (blind.floor_return(), blind.optimal_return()) == (0.25, 0.75)


MACHINE = """0
# The older dialect, in which one state can end in two ways.
(0,1,'a&!n',ConstantRewardFunction(0.5))
(0,0,'!n',ConstantRewardFunction(0))
(1,2,'b',ConstantRewardFunction(2))
(1,3,'a',ConstantRewardFunction(-1))
(1,1,'!n&!z',ConstantRewardFunction(-0.25))
"""


def machine_grid(tmp_path, text=MACHINE, **options):
    (tmp_path / "goal.txt").write_text(text)
    given = {"map": "aSbn", "posts": [], "reward_machine": str(tmp_path / "goal.txt")}
    return grid(**given | options)


@pytest.mark.parametrize(
    ("actions", "rewards", "success"),
    [([3, 1, 1], [0.5, -0.25, 2], True), ([3, 3], [0.5, -1], False), ([1, 1], [0, 0], False)],
)
def test_a_reward_machine_pays_and_ends_the_episode(actions, rewards, success, tmp_path):
    task = machine_grid(tmp_path)
    env, automaton, state = task.make_env(), task.true_automaton(), 0
    env.reset()
    for number, (action, reward) in enumerate(zip(actions, rewards, strict=True), 1):
        seen, paid, terminated, *_ = env.step(action)
        letter = task.labelling().event(None, action, seen)
        assert paid == reward == automaton.payments[state, automaton.index[letter]]
        assert terminated == (number == len(actions))
        state = automaton.step(state, letter)
    assert env.succeeded == success


@pytest.mark.parametrize("text", ["a.S.bx", "aSbx"])
@pytest.mark.parametrize("extra", [-0.5, 0.125])
def test_costs_give_one_scale_in_a_reward_machine_and_as_options(text, extra, tmp_path):
    edges = [(0, 0, "!a&!x", -0.25), (0, 1, "a", -0.25), (1, 1, "!b", -0.25), (1, 2, "b", 0.75)]
    # A second way to stay needs a copy of the state.
    edges += [(0, 3, "x", extra - 0.25), (3, 3, "x", extra - 0.25)]
    edges += [(3, 0, "!a&!x", -0.25), (3, 1, "a", -0.25)]
    lines = [f"({u},{v},'{formula}',ConstantRewardFunction({r}))" for u, v, formula, r in edges]
    machine = machine_grid(tmp_path, "\n".join(["0", "[2]", *lines]), map=text)
    options = grid(map=text, posts=["a", "b"], step_cost=0.25, cell_rewards={"x": extra})
    way = text.index("x") - text.index("S")
    floor = sum(GAMMA**t * (max(extra, 0) * (t + 1 >= way) - 0.25) for t in range(50))
    assert (machine.floor_return(), options.floor_return()) == pytest.approx((floor, floor))
    assert machine.optimal_return() == pytest.approx(options.optimal_return())


def test_falling_off_a_reward_machine_counts_towards_the_floor(tmp_path):
    assert machine_grid(tmp_path, step_cost=0.1).floor_return() == pytest.approx(-0.1 * (1 + GAMMA))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"map": "aS.n"}, "goal.txt, line 5 names the letter 'b', which is not on task.map"),
        ({"map": "aSnb"}, "unreachable.*'b' at line 1, column 4, as .*goal.txt, line 5 needs"),
        ({"text": MACHINE.replace("a&!n", "a&b")}, "goal.txt has no goal on task.map"),
        ({"posts": ["a"]}, r"set task.posts=\[\]"),
        ({"reward_machine": "gone.txt"}, "cannot read gone.txt"),
    ],
)
def test_a_reward_machine_that_does_not_fit_is_refused(options, message, tmp_path):
    with pytest.raises(UserError, match=message):
        machine_grid(tmp_path, **options)


def test_a_run_that_kept_an_ambiguous_file_reads_it_as_it_did(tmp_path):
    text = MACHINE.replace("(1,3", "(1,2")
    (goal := tmp_path / "goal.txt").write_text(text)
    options = ["task=grid", "task.map=aSbn", "task.posts=[]", f"task.reward_machine={goal}"]
    with pytest.raises(UserError, match="lines 5 and 6 both lead"):
        build(compose(options).task, "task")
    kept = machine_grid(tmp_path, reward_machine_copy=[str(goal), text], text="")
    assert kept.optimal_return() == pytest.approx(0.5 - 0.25 * GAMMA + 2 * GAMMA**2)


def test_a_run_keeps_its_goal_when_the_file_changes_or_goes(tmp_path, job_configs):
    goal, other, folder = tmp_path / "goal.txt", tmp_path / "other.txt", tmp_path / "run"
    goal.write_text(MACHINE + "# costs ${5")
    options = ["task=grid", "task.map=aSbn", "task.posts=[]", f"task.reward_machine={goal}"]
    run, jobs = autrl_bench.run(*options, budget=300, folder=folder), job_configs(options)
    assert run.final_return == pytest.approx(0.5 - 0.25 * GAMMA + 2 * GAMMA**2)
    goal.write_text(MACHINE.replace("(2)", "(3)"))
    assert job_configs(options) != jobs
    assert autrl_bench.load(folder).evaluate().mean_return == run.final_return
    goal.rename(other)
    assert autrl_bench.load(folder).evaluate().mean_return == run.final_return
    asked = autrl_bench.load(folder, f"task.reward_machine={other}").evaluate()
    assert asked.mean_return == pytest.approx(run.final_return + GAMMA**2)
