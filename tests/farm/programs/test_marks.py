import pytest
from hypothesis import given
from hypothesis import strategies as st

from farm.errors import InputError
from farm.programs.freezing import read_constants
from farm.programs.marks import declared_by, rewritten
from sim import Constant


@pytest.mark.parametrize(
    ("line", "name", "constant", "value", "after"),
    [
        ("constexpr double DECAY = 0.9; // farm 0.5:1", "DECAY", Constant(0.9, 0.5, 1.0), 1.0, "= 1.0; //"),
        ("const float W = -.5f; //farm -1:1", "W", Constant(-0.5, -1.0, 1.0), 1e-05, "= 1.0e-05f;"),
        ("double w = 1; // farm 0:2", "w", Constant(1.0, 0.0, 2.0), 0.5, "= 0.5;"),
        (
            "std::size_t N{1'000}; // farm 1:5000 log cost",
            "N",
            Constant(1000, 1, 5000, "", True, True),
            7,
            "N{7}",
        ),
        ("#define DEPTH 4 /* farm 1:9 plies */", "DEPTH", Constant(4, 1, 9, "plies"), 9, "DEPTH 9 /*"),
        ("const K: f64 = 2_f64; // farm 0:4", "K", Constant(2.0, 0.0, 4.0), 2.5, "= 2.5_f64;"),
        ("var depth int = 3 // farm 1:9", "depth", Constant(3, 1, 9), 5, "= 5 //"),
        ("static final long T = 40L; // farm 1:50", "T", Constant(40, 1, 50), 5, "= 5L;"),
        ("        self.greed = 2  # farm 0.5:4", "greed", Constant(2.0, 0.5, 4.0), 3.0, "= 3.0  #"),
        ('    "risk": 1e-3,  # farm 0:1', "risk", Constant(0.001, 0.0, 1.0), 0.25, ": 0.25,"),
        ("local a = 3 -- farm 0:5", "a", Constant(3, 0, 5), 0, "= 0 --"),
        ("score(x, 0.3 /* farm near 0:1 */);", "near", Constant(0.3, 0.0, 1.0), 0.5, "(x, 0.5 /*"),
        ("HUNT = True  # farm", "HUNT", Constant(True), False, "= False"),
        ("#define FAST 0 // farm switch", "FAST", Constant(False), True, "FAST 1 //"),
    ],
)
def test_a_mark_in_any_language(line, name, constant, value, after):
    [(found_name, found)] = declared_by({"bot": line.encode()}).items()
    assert (found_name, found, found.kind) == (name, constant, constant.kind)
    assert after in rewritten("bot", line.encode(), {name: value}).decode()


@pytest.mark.parametrize(
    "line",
    [
        "go(); // farm the pellets",
        "FARM = 3, // farm",
        "// double OLD = 1; // farm 0:1",
        "x = 2 # farm 2 more",
    ],
)
def test_a_comment_about_farming_is_no_mark(line):
    assert declared_by({"bot": line.encode()}) == {}


@pytest.mark.parametrize(
    ("text", "mend"),
    [
        ("double A = 2; // farm 0:1", "outside the range"),
        ("double A = 0.7; // farm 0,5:1", "a point for decimals"),
        ("double A = 0.7; // farm 0:1,5", "a point for decimals"),
        ("double A = 0.7; // farm 0.5..1", "LOW:HIGH"),
        ("double A = 2 * 0.4; // farm 0:1", "not an expression"),
        ("int A = 0x10; // farm 0:99", "plain decimal"),
        ("int A = 1; // farm 0.5:3", "whole numbers"),
        ("f(0.4); // farm 0:1", "needs a name"),
    ],
)
def test_a_bad_mark_is_named_by_its_line(text, mend):
    with pytest.raises(InputError, match=rf"bot\.cpp:2: .*{mend}"):
        declared_by({"bot.cpp": f"\n{text}".encode()})


def test_one_name_cannot_mean_two_constants():
    with pytest.raises(InputError, match="b.h:1: A is also marked at a.h:1"):
        declared_by({"a.h": b"int A = 1; // farm 0:3", "b.h": b"int A = 2; // farm 0:3"})


@given(st.floats(-1e9, 1e9), st.integers(-99, 99))
def test_rewriting_sets_the_values_and_no_other_byte(a, b):
    form = b"\xef\xbb\xbfdouble A = %s; // farm -1e9:1e9 caf\xe9\r\n\r\nint B = %s; // farm -99:99"
    written = rewritten("bot", form % (b"0.50", b"7"), {"A": a, "B": b})
    assert {name: one.default for name, one in declared_by({"bot": written}).items()} == {"A": a, "B": b}
    assert written == form % tuple(part.split(b";")[0] for part in written.split(b" = ")[1:])


def test_constants_on_the_command_line():
    found = read_constants(["depth=4:1:9:cost", "decay=1:0.5:1:log", "hunt=on", "bias=2"])
    assert found == {
        "depth": Constant(4, 1, 9, cost=True),
        "decay": Constant(1.0, 0.5, 1.0, log=True),
        "hunt": Constant(True),
        "bias": Constant(2),
    }
    assert [one.kind for one in found.values()] == [int, float, bool, int]
    for text in ("depth", "depth=1:2", "depth=x:1:2", "depth=0:1:2", "depth=nan"):
        with pytest.raises(InputError, match="depth"):
            read_constants([text])
