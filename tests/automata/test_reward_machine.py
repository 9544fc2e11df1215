import numpy as np
import pytest

from autrl_bench import RewardMachine, UserError
from autrl_bench.automata.reward_machine import MachineEdge

TEXT = """3 # initial state
[-1, 7] # terminal states
(3,5,'k&!x',ConstantRewardFunction(0.25))
(3,-1,'x|k',ConstantRewardFunction(-2))
(3,3,'True',ConstantRewardFunction(0))
(5,7,'d&!False',ConstantRewardFunction(1))
"""


def test_the_first_edge_that_matches_is_taken():
    machine = RewardMachine.parse(TEXT)
    taken = [machine.edge(3, true) for true in ("k", "kx", "x", "")]
    assert [(e.target, e.reward) for e in taken] == [(5, 0.25), (-1, -2), (-1, -2), (3, 0)]
    assert machine.edge(5, "k") is None and machine.edge(5, "d").target == 7
    assert (machine.initial, machine.terminal, machine.to_text()) == (3, {-1, 7}, TEXT)


def test_the_older_dialect_ends_where_nothing_more_can_happen():
    older = TEXT.replace("[-1, 7] # terminal states\n", "")
    older += "(7,7,'True',ConstantRewardFunction(0))\n(5,5,'True',ConstantRewardFunction(0))"
    assert RewardMachine.parse(older).terminal == {-1, 7}


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        TEXT.replace("\n", "\r").encode(),
        ("# née\n\n" + TEXT.replace("\n", " \t\n\n  ")).encode(),
        TEXT.replace(",", " , ").replace("&", " & ").replace("'", '"').encode(),
    ],
)
def test_layout_changes_nothing(saved, tmp_path):
    (tmp_path / "m.txt").write_bytes(saved)
    assert RewardMachine.read(tmp_path / "m.txt") == RewardMachine.parse(TEXT)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("3 #", "start #", "line 1: expected the initial state"),
        ("3 #", "4 #", "line 1: no edge leaves the initial state 4"),
        ("-1, 7", "1 7", "line 2: expected the terminal states"),
        ("k&!x", "key&!x", "line 3: expected a one-letter proposition, True or False, not 'key'"),
        ("x|k", "x|", "line 4: expected a one-letter"),
        ("x|k", "!(x|k)", "line 4: expected a one-letter"),
        ("0.25", "0,25", "line 3: expected an edge"),
        ("0.25", "print(1)", "line 3: expected an edge"),
        ("0.25", "1e999", "line 3: the reward '1e999' is too large"),
        ("ConstantRewardFunction(1)", "RewardControl()", "line 6: expected an edge"),
    ],
)
def test_a_fault_is_refused_with_its_line(old, new, message):
    with pytest.raises(UserError, match=f"^m.txt, {message}"):
        RewardMachine.parse(TEXT.replace(old, new), "m.txt")


@pytest.mark.parametrize(
    ("saved", "message"),
    [(b"# \n", "is empty"), (TEXT.encode("utf-16"), "UTF-8"), (b" " * 10**6 + b"0", "the limit")],
    ids=["empty", "utf-16", "large"],
)
def test_an_unreadable_file_is_refused_by_name(saved, message, tmp_path):
    (tmp_path / "m.txt").write_bytes(saved)
    with pytest.raises(UserError, match=f"m.txt .*{message}"):
        RewardMachine.read(tmp_path / "m.txt")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEXT + "(3,5,'z',ConstantRewardFunction(9))", "lines 3 and 7 both lead .* 3 to state 5"),
        (TEXT + "(5,-1,'z',ConstantRewardFunction(0))", "lines 6 and 7 .* to a terminal state"),
        (TEXT.replace("-1, 7", "7"), "line 4: .* the state -1 for terminal"),
        (TEXT.replace("-1, 7", "-1, 3, 7"), "initial state 3 is listed as terminal"),
    ],
    ids=["pair", "two ends", "minus one", "initial"],
)
def test_a_file_that_the_formats_own_reader_would_read_otherwise_is_refused(
    text, message, tmp_path
):
    (tmp_path / "m.txt").write_text(text)
    with pytest.raises(UserError, match=message):
        RewardMachine.read(tmp_path / "m.txt")


def test_the_older_dialect_can_end_in_two_ways_from_one_state(tmp_path):
    older = TEXT.replace("[-1, 7] #", "# [-1, 7]") + "(5,-1,'z',ConstantRewardFunction(-3))"
    (tmp_path / "m.txt").write_text(older)
    machine = RewardMachine.read(tmp_path / "m.txt")
    assert [machine.edge(5, true).reward for true in "dz"] == [1, -3]


def test_any_machine_survives_a_round_trip():
    rng, literals = np.random.default_rng(0), ["a", "!a", "Z", "!7", "True", "False"]
    for _ in range(50):
        edges = tuple(
            MachineEdge(
                source % 3,
                int(rng.integers(-1, 4)),
                tuple(map(tuple, rng.choice(literals, rng.integers(1, 3, 2)).tolist())),
                rng.normal() * 10.0 ** rng.integers(-20, 20),
            )
            for source in range(6)
        )
        machine = RewardMachine(1, frozenset(range(3, rng.integers(3, 6))), edges)
        assert RewardMachine.parse(machine.to_text()) == machine
