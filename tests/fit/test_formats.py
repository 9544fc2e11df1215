import re

import pytest

from autrl_bench import UserError
from autrl_bench.fit import formats
from autrl_bench.fit.columns import Columns
from autrl_bench.fit.formats import Reading, read_words

WORDS = [((), 1), (("10",), 0), (("9", "go"), 1), (("007", "7"), 0)]
CLEAN = {
    "abbadingo": "4 5\n1 0\n0 1 10\n1 2 9 go\n0 2 007 7\n",
    "stamina": "+\n- 10\n+ 9 go\n- 007 7\n",
    "disc": ";1\n10;0\n9,go;1\n007,7;0\n",
    "csv": "Trace,Label\n,1\n10,0\n9 go,1\n007 7,0\n",
    "semicolons": "label;note;word\n1;;\n0;x;10\n1;;9,go\n0;;007,7\n",
    "events": "id,event,label\na,,1\nb,10,0\nc,9,1\nd,007,0\nc,go,1\nd,7,0\n",
    "jsonl": (
        '{"trace":[],"label":true}\n{"label":0,"trace":[10]}\n'
        '{"trace":[9,"go"],"label":"yes"}\n{"trace":["007",7],"label":false}\n'
    ),
}
HABITS = {
    "clean": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "tabs": lambda text: text.replace(" ", "\t"),
    "padding": lambda text: " " + text.replace("\n", " \n ").replace(",", ", ").replace(";", " ; "),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\t\n"),
    "no last newline": str.rstrip,
}


@pytest.fixture
def read(tmp_path):
    def read(text, columns=None, training=None, **options):
        path = tmp_path / "words.txt"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        reading = Reading(columns=Columns(**columns or {}), **options)
        if training is not None:
            (tmp_path / "train.txt").write_text(training)
            training = read_words(tmp_path / "train.txt", reading)
        words = read_words(path, reading, training).labelled()
        letters = (words.alphabet[symbol] for symbol in words.symbols)
        spelled = [tuple(next(letters) for _ in range(length)) for length in words.lengths]
        return list(zip(spelled, words.labels.tolist(), strict=True))

    return read


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize("format", CLEAN)
def test_each_format_is_read_however_it_was_saved(read, format, habit):
    assert read(HABITS[habit](CLEAN[format])) == WORDS


TEA = [(("boil", "pour"), 1), (("pour",), 0)]


@pytest.mark.parametrize(
    "text",
    [
        "trace;label\nboil,pour;1\npour;0",
        "sequence\tclass\nboil pour\tAccept\npour\tREJECT",
        '"trace","label"\n"boil, pour","TRUE"\n"pour","FALSE"',
        ",trace,y\n0,boil|pour,1.0\n1,pour,0.0",
        "sep=;\nTea log;\n\nTrace ; Label\nboil -> pour;yes\nTrace;Label\npour;no",
        "trace,label\n['boil' 'pour'],1.000000000000000000e+00\n['pour'],0.000000000000000000e+00",
        "boil pour;1\npour;0",
        "boil pour\tyes\npour\tno",
        "['boil', 'pour'];True\n['pour'];False",
        '"[""boil"", ""pour""]";1,0\n"[""pour""]";0,0',
        "[boil, pour];1\n[pour];0",
        "('boil', 'pour');1\n('pour',);0",
        "<boil, pour>;1\n<pour>;0",
        'trace,y,note\nboil pour,1,"Hot,\nso take care"\npour,0',
        "+ boil, pour\n- pour",
        "+ boil,pour\n- pour",
        "2 2:0\n1 2 boil pour\n0 1 pour",
        "2 2:1\n1 2 boil:0.5 pour:1.5\n0 1 pour:2",
        "ff_id, ff_symb, ff_ttype\n1, boil, 1\n1, pour, 1\n2, pour, 0",
        "episode,step,action,label\n1,10,pour,1\n2,0,pour,0\n1,9,boil,",
        "Case ID,Activity,Time,Outcome\nA,pour,2024-05-01 08:30Z,y\n"
        "A,boil,2024-05-01 10:00+02:00,Y\nB,pour,2024-05-01,n",
        '{"id": 1, "event": "boil"}\n{"id": 1, "event": "pour", "label": 1}\n'
        '{"id": 2, "event": "pour", "label": 0}',
        '{"trace": "boil pour", "label": 1}\n{"trace": "pour", "label": 0}',
    ],
)
def test_a_file_as_people_write_it_needs_no_option(read, text):
    assert read(text) == TEA


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("trace;label\nboil,pour;1\npour;0", {"positive": "1"}),
        ("boil,pour;True\npour;False", {"positive": "True"}),
        ("boil,pour;1\npour;0", {"positive": "1.0"}),
        ("boil,pour;No\npour;yes", {"positive": "no"}),
        ("boil,pour;Tea\npour;mess", {"positive": "tea"}),
        ("2 2\n1 2 boil pour\n-1 1 pour", {"positive": "1"}),
        ("boil,pour;1\npour;0\nboil;-1", {"unlabelled": "-1"}),
        ("todo;ok?\nboil,pour;1\npour;0", {"columns": {"trace": "todo", "label": "ok?"}}),
        ("trace,event,label\n1,boil,1\n1,pour,1\n2,pour,0", {"columns": {"id": "trace"}}),
        ("id,time,event,y\n1,May,boil,1\n1,June,pour,\n2,May,pour,0", {"columns": {"order": None}}),
        ("[boil pour];1\n[pour];0", {"separator": "space"}),
        ("boil > pour;1\npour;0", {"separator": ">"}),
        ("boil,pour;N\npour;F", {"positive": ["N"]}),
        ("boil/pour;1\npour;0", {"separator": "/"}),
        ("+ BOIL Pour\n- pour.", {"alike_letters": "merge"}),
    ],
)
def test_an_option_settles_the_rest(read, text, options):
    assert read(text, **options) == TEA


def test_letters_keep_their_spaces_commas_and_case_where_that_is_clear(read):
    assert read("go left,stop;1") == [(("go left", "stop"), 1)]
    assert read("go left;1", training="id,event,y\n1,go left,1\n1,go left,1") == [(("go left",), 1)]
    assert read("+ (0,1) (1,1) a|b") == [(("(0,1)", "(1,1)", "a|b"), 1)]
    assert read("+ a A caf\u00e9 cafe\u0301") == [(("a", "A", "café", "café"), 1)]
    assert read("( a ) );0") == [(("(", "a", ")", ")"), 0)]
    assert read("+ n + n") == [(("n", "+", "n"), 1)]
    assert read("+ Go go", alike_letters="keep") == [(("Go", "go"), 1)]
    assert read("0110;1", separator="characters") == [(tuple("0110"), 1)]
    assert read("trace,label\n" + "a " * 70_000 + ",1") == [(("a",) * 70_000, 1)]


@pytest.mark.parametrize(
    "text",
    [
        "4 2\n-1 1 b\n1 1 a\n? 0\n0 0",
        "? b\n+ a\n-",
        'b;?\n;\n"a";"1";\nb;\n;0',
        "b;NA\na;Yes\nb;None\nb;-\n;no",
        '{"word": ["b"]}\n{"word": ["a"], "y": 1}\n{"word": ["b"], "y": NaN}\n{"word": [], "y": 0}',
    ],
)
def test_unlabelled_rows_are_left_out(read, text):
    assert read(text) == [(("a",), 1), ((), 0)]


def test_one_class_stands_against_the_rest(read):
    text = "a;cook\nb;7\nc;007\nd;none\ne;NA"
    assert [label for _, label in read(text, positive="7")] == [0, 1, 0, 0]
    assert [label for _, label in read("a;yes\nb;no\nc;Yes\nd;NA", positive="yes")] == [1, 0, 1]


@pytest.mark.parametrize(
    ("text", "line", "readings"),
    [
        ("3 2\n1 1 a\n-1 1 b\n-1 0", 3, ["positive=1", "unlabelled=-1"]),
        ("trace,label\na,1\nb,-1", 3, ["positive=1", "unlabelled=-1"]),
        ("abba;1\nab;0", 1, ["separator=space", "separator=characters"]),
        ("log in > buy;1\nbuy;0", 1, ["one letter", "separator='>'"]),
        ("a => b => a;1\nb;0", 1, ["one letter", "separator='=>'"]),
        ("a --> b;1\nb;0", 1, ["separator=arrow", "separator=-->"]),
        ("a b;1\na b a...;0", 2, ["one letter", "printed in part"]),
        ("a,b;1\na|b;0", 2, ["separator=comma", "separator=bar"]),
        ("a b;1\nb a;0\nc,d;0", 3, ["separator=comma", "separator=space"]),
        ("a,b;1\nb a;0", 2, ["one letter", "several letters"]),
        ("+ a b\n- a, b a", 2, ["one letter", "wrong place"]),
        ("(0,1) (1,1);1", 1, ["one letter", "separator=space"]),
        ("+ go on\n- Go", 1, ["alike_letters=merge", "alike_letters=keep"]),
        ("todo;kind\na,b;1\nb;0", 1, ["format=disc", "columns.trace=todo columns.label=kind"]),
        ("a,b;1\nb;0\nTotal;1", 3, ["a sum", "a trace"]),
        ("trace,event\n1,a", 1, ["columns.trace=trace", "columns.event=event columns.id=trace"]),
        ("id,word,y\n1,a,1\n1,b,1", 1, ["columns.trace=word", "columns.event=word"]),
        ("id,action,y\n1,a b,1\n2,b,0", 1, ["columns.trace=action", "columns.event=action"]),
        ("trace,label,class\na,1,0", 1, ["'label'", "'class'"]),
        ("id,event\n7,a\n7.0,b", 3, ["write them alike", "columns.id=[id]"]),
        ("id;step;event\n1;999;a\n1;1.000;b", 3, ["1.0000", "1000"]),
        ("a;1\ntrace;label\nb;0", 1, ["a title", "a trace"]),
    ],
)
def test_a_file_with_two_readings_is_refused_with_both(read, text, line, readings):
    with pytest.raises(UserError, match=f"line {line}: .*" + ".*".join(map(re.escape, readings))):
        read(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("2 2\n1 1 a\n\n0 3 a b\n", "line 4: the length is '3', but 2"),
        ("1 2\n1 1 a\n0 1 b\n", "line 3: line 1 announces 1 traces"),
        (f"\n{10**30} {10**30}\n1 1 a\n", f"line 2: it announces {10**30} traces, but 1"),
        ("2 1\n1 1 a\n0 1 b\n", "line 3: line 1 announces 1 letters"),
        ("1 2\n2 1 a\n", "line 2: the class is '2'"),
        ("1 2\n1\n", "line 2: the length is missing"),
        ("+ a\n-b\n", "line 2: expected +, - or ?"),
        ("a;1\na,b\n", "line 2: expected a trace and then a class"),
        ("a;1\na,,b;0\n", "line 2: a letter is missing"),
        ("a;1\nb;2\n", "line 2: the class is '2'.*positive=CLASS"),
        ("my traces\n+ a\n", "line 1: expected a header"),
        ("\n \n", "is empty"),
        ("\ufeff", "is empty"),
        ("trace,label\na,b,1\n", "line 2: the header has 2 columns, and this row 3.*quotes"),
        ('trace,label\n"a\nb",0\n', "line 2: 'trace' runs over several lines"),
        ('trace,y,note\na,1,"to do\nb,0,fine\n', "line 2: a quote is left open"),
        ('trace,y,note\na,1,"to do\nb,0\nc,0,"fine"\n', "line 2: a quote is left open"),
        ('trace,y,note\na,1,"to do\nb,0,\nc,0,12"\n', "line 2: a quote runs on to line 4"),
        ('note,trace,y\n"to do,a,1\n12",b,0\n', "line 2: a quote runs on to line 3"),
        ('trace,y,"note\na,1,12"\nb,0,\n', "line 1: a quote runs on to line 2"),
        ("trace,y\n[4 5 ... 6],1\n", "line 2: .* was printed in part"),
        ("['a' 'b' ... 'c'];1\n", "line 1: .* was printed in part"),
        ("[a, …, c];1\n", "line 1: .* was printed in part"),
        ("id,event\n1.23E+17,a\n1.23E+17,b\n", "line 2: the id is missing"),
        ("event,label\na,1\n", "line 1: .*columns.id=NAME. The columns are 'event', 'label'"),
        ("id,event,label\n1,a,1\n1,b,0\n", "line 3: the label is '0', but line 2"),
        ("id,event,label\n1,a,1\n,b,1\n", "line 3: the id is missing"),
        ("id,event,label\n1,a,1\n1,,1\n", "line 3: the event is missing"),
        ("id,event,time\n1,a,01/02/2024\n1,b,02/01/2024\n", "line 2: .*columns.order=null"),
        ('{"trace": []}\n{"trace": [],}\n', "line 2: expected one whole object"),
        ('{"trace": []}\n{"label": 1}\n', "line 2: 'trace' is missing"),
        ('{"trace": ["\\ud800"]}\n', "not UTF-8"),
        ("trace,label\n", "holds no traces"),
        ("+ a\n".encode("utf-16-le"), "not UTF-8"),
        ("+ a\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_fault_is_named_with_its_line(read, text, message):
    with pytest.raises(UserError, match=message.replace("+", r"\+").replace("?", r"\?")):
        read(text)


def test_a_class_that_might_be_another_spelling_of_the_positive_one_is_refused(read):
    text = "a;N\nb;F\nc;T"
    with pytest.raises(UserError, match=r"line 2: .*positive=\[N,F\].*positive=\[N\]"):
        read(text, positive="N")
    assert [label for _, label in read(text, positive=["N", "F"])] == [1, 1, 0]


@pytest.mark.parametrize(
    ("training", "test", "options", "expected"),
    [
        ("log in,buy;1", "log in;0\nbuy now;1", {}, [(("log in",), 0), (("buy now",), 1)]),
        ("a,b|c;1", "a,b;0", {"separator": "bar"}, [(("a,b",), 0)]),
        ("+ (0,1) (1,1)", "+ (0,1)", {}, [(("(0,1)",), 1)]),
        ("log in,buy;1", "- log in", {}, [(("log in",), 0)]),
        ("+ go stop", "- halt", {}, [(("halt",), 0)]),
        ("word,b;1\nb;2", "word;2\nb;1", {"positive": "2"}, [(("word",), 1), (("b",), 0)]),
        ("b;X\na;Y\nc;T", "a;Y\nc;T", {"positive": "Y"}, [(("a",), 1), (("c",), 0)]),
        ("a;1\nb;0", "a;1\nb;none", {"positive": "1"}, [(("a",), 1)]),
        ("a;1\nb;0", "a;1\nb;-", {}, [(("a",), 1)]),
        ("a;1\nb;0", "- a", {}, [(("a",), 0)]),
        (
            "a;1\nb;2\nc;none",
            "a;1\nb;0\nc;none",
            {"positive": "1"},
            [(("a",), 1), (("b",), 0), (("c",), 0)],
        ),
        ("2 2\n1 1 a\n0 1 b", "2 2\n1 1 a\n-1 1 b", {"positive": "1"}, [(("a",), 1)]),
        ("2 2\n1 1 a\n-1 1 b", "2 2\n0 1 a\n-1 1 b", {"positive": "1"}, [(("a",), 0), (("b",), 0)]),
    ],
)
def test_a_test_file_is_read_as_its_training_file_was(read, training, test, options, expected):
    assert read(test, training=training, **options) == expected


@pytest.mark.parametrize(
    ("training", "test", "options", "message"),
    [
        ("a,b;1", "a b;1", {}, "'a b' could be one letter or several"),
        ("a b;1", "a;0\nabba;1", {}, "'abba' could be one letter or several"),
        ("go 7;1", "go 7.0;1", {}, "alike_letters=merge"),
        ('{"trace": ["a,b"], "y": 1}', "a,b;1", {}, "separator=comma.*separator=space"),
        ("a;cook\nb;wash", "a;1\nb;0", {"positive": "cook"}, "none of this file's classes"),
    ],
)
def test_a_test_file_that_does_not_suit_that_reading_is_refused(
    read, training, test, options, message
):
    with pytest.raises(UserError, match=f"words.txt, line .*{message}"):
        read(test, training=training, **options)


def log(heading, first, second):
    """A trace whose rows stand the wrong way round, if ``first`` is earlier than ``second``."""
    return f"case,event,{heading},y\n1,pour,{second},1\n1,boil,{first},1\n2,pour,{first},0"


@pytest.mark.parametrize(
    ("heading", "first", "second"),
    [
        ("date", "2023-12-31", "2024-01-01"),
        ("Complete Timestamp", "2024/03/01 09:00:00.000", "2024/03/01 10:00:00.000"),
        ("created", "2024-03-01 09:00:00 UTC", "2024-03-01 10:00:00 UTC"),
        ("wallTime", "0.5", "1.25"),
        ("created", "1700000000.25", "1700000000.5"),
        ("nr", "9", "10"),
        ("position", "1", "2"),
    ],
)
def test_a_column_that_speaks_against_the_files_order_must_be_chosen_or_declined(
    read, heading, first, second
):
    text = log(heading, first, second)
    with pytest.raises(UserError, match=f"line 3: .*columns.order={heading}.*columns.order=null"):
        read(text)
    assert read(text, {"order": heading}) == TEA
    assert read(text, {"order": None})[0] == (("pour", "boil"), 1)
    assert read(log(heading, second, first))[0] == (("pour", "boil"), 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (log("when", "01/02/2024", "02/01/2024"), "cannot tell whether the when"),
        (log("when", "1/2/24", "2/1/24"), "cannot tell whether the when"),
        (log("at", "9:30 AM", "1:15 PM"), "cannot tell whether the at"),
        (log("time", "2024-03-01 09:00", "2024-03-01 10:00+02:00"), "no zone, but line 2"),
        (log("time", "45352.4", "2024-03-01"), "is a number, but line 2"),
        (log("time", "1.71E+12", "1.71E+12"), "stands on line 2 too"),
        (log("time,day", "900,2", "1700,1"), "the day goes back"),
        (log("time,step_no", "2024-03-01,1", "2024-03-01,2"), "the step_no goes back"),
        (log("time", "2024-03-01", "2024-03-02") + "\n1,stir,2024-03-01,1", "out of order"),
    ],
)
def test_an_order_that_is_in_doubt_is_refused(read, text, message):
    with pytest.raises(UserError, match=f"{message}.*columns.order="):
        read(text)


def test_columns_that_leave_no_doubt_about_the_order_need_no_setting(read):
    for heading, first, second in [
        ("time", "2024-03-01", "2024-03-01"),
        ("reward,due date", "0.5,1 May", "1.5,1 May"),
        ("step,date,cost", "2,01/02/2024,5", "1,02/01/2024,7"),
    ]:
        assert read(log(heading, first, second))[0] == (("pour", "boil"), 1)


def test_a_date_and_a_time_order_events_together(read):
    text = log("date,time", "2024-03-01,23:00", "2024-03-02,01:00")
    assert read(text, {"order": ["date", "time"]}) == TEA


def episodes(heading, step):
    rows = ["x,1,0,boil,1", "x,1,1,pour,1", "x,2,0,pour,0", "x,2,1,boil,0"]
    rows += [row.replace("x", "y") for row in rows]
    return "\n".join([f"{heading},episode,{step},event,y", *rows])


@pytest.mark.parametrize("heading", ["seed", "Worker ID", "session", "batch"])
@pytest.mark.parametrize("step", ["step", "noise"])
def test_episodes_that_are_numbered_anew_never_merge(read, heading, step):
    text = episodes(heading, step)
    for columns in {}, {"id": "episode"}:
        with pytest.raises(UserError, match=r"columns.id=\["):
            read(text, columns)
    assert read(text, {"id": [heading, "episode"]}) == [TEA[0], (("pour", "boil"), 0)] * 2


def test_episodes_with_one_clock_or_side_by_side_never_merge(read):
    for text in (
        "run,episode,time,event\n1,1,10,a\n1,1,11,b\n2,1,12,a",
        "lot,case,time,event\nx,1,1,a\nx,1,2,b\nx,2,3,a\nx,2,4,a\ny,1,5,b\ny,1,6,a",
        "env,episode,event\n0,1,a\n1,1,b\n0,1,a\n1,1,b",
        "case,event\n1,a\n1,b\n2,a\n2,a\ncase,event\n1,b\n1,b",
    ):
        with pytest.raises(UserError, match="could belong to one trace"):
            read(text)


def test_a_case_may_rest_and_change_hands(read):
    rows = "1,1,a,Al,1\n1,2,b,Bo,1\n2,3,a,Al,0\n2,4,a,Al,0\n1,5,b,Al,1\n1,6,a,Al,1"
    assert read(f"case,time,event,by,y\n{rows}") == [(tuple("abba"), 1), (("a", "a"), 0)]


def test_a_list_of_columns_is_the_whole_id(read):
    text = "seed,episode,event,y\n1,1,boil,1\n2,1,pour,1\n2,2,pour,0"
    assert read(text, {"id": ["episode"]}) == TEA
    assert len(read("a,b,event,y\n1/2,3,x,1\n1,2/3,x,1", {"id": ["a", "b"], "event": "event"})) == 2


def test_input_past_a_limit_is_refused(read, tmp_path):
    with pytest.raises(UserError, match="line 10001: the alphabet passes the limit"):
        read("".join(f"+ {i} 0\n" for i in range(20_000)))
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(formats.MAX_BYTES + 1)
    with pytest.raises(UserError, match="limit of 256 MB"):
        read_words(tmp_path / "huge")
