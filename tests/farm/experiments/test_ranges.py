"""Grids, ranges and parameter lines as users write them."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from farm import InputError
from farm.experiments.ranges import Range, read_parameter_lines, sweep_values, words
from farm.model.frozen import Code
from farm.model.games import defaults
from farm.model.versions import Version
from sim import Constant

DECLARED = {
    "aggression": Constant(30, 0, 300),
    "greed": Constant(1.0, 0.0, 2.0),
    "rate": Constant(0.1, 0.001, 10.0, log=True),
    "Shelter[0][1]": Constant(-5.0),
    "flee": Constant(True),
}
BOT = Version(Code("bot.py", {}), DECLARED, defaults(DECLARED), "", "bot")
CLEAN = "aggression,40,0,200,8,0.002\ngreed, float, 0.5, 0, 2, 0.1, 0.002\nShelter[0][1],int,-3,-9,9,1,2e-3\n"


@pytest.mark.parametrize(
    ("name", "text", "values"),
    [
        ("greed", "1.5, 0.5,1.5,", [0.5, 1.5]),
        ("greed", "0.1:0.7:4", [0.1, 0.3, 0.5, 0.7]),
        ("greed", "0:1:4,2", [0.0, 0.333, 0.667, 1.0, 2.0]),
        ("rate", "0.001:10:5", [0.001, 0.01, 0.1, 1.0, 10.0]),
        ("aggression", "1:3:10", [1, 2, 3]),
        ("aggression", "0:10:4", [0, 3, 7, 10]),
        ("greed", None, [0.0, 0.25, 0.5, 0.75, 1.0, 1.25, 1.5, 1.75, 2.0]),
        ("flee", None, [False, True]),
        ("flee", "on,off", [False, True]),
    ],
)
def test_values_of_a_sweep(name, text, values):
    assert repr(sweep_values(BOT, name, text)) == repr(values)


@given(
    st.floats(0.001, 9), st.floats(1e-6, 1), st.integers(2, 2000), st.sampled_from(["rate", "Shelter[0][1]"])
)
def test_a_range_of_floats_has_its_ends_and_its_count(low, width, count, name):
    values = sweep_values(BOT, name, f"{low}:{low + width}:{count}")
    assert (values[0], values[-1], len(set(values))) == (low, low + width, count)


def test_words_and_dictionaries_mean_the_same():
    assert (
        words(["a=1,2", "b,c"], ",")
        == words([{"a": [1, 2]}, "b", "c"], ",")
        == {"a": "1,2", "b": None, "c": None}
    )


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n\r\n"),
        "Tuning of 3 May\nname,start,min,max,c_end,r_end\n# a remark\n" + CLEAN,
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("\n", ",,\n,,,,\n").replace("float", "FLOAT").replace("greed", '"greed"'),
    ],
)
def test_parameter_lines_as_people_save_them(tmp_path, text):
    (tmp_path / "lines").write_bytes(text.encode())
    assert read_parameter_lines(BOT, tmp_path / "lines") == [
        Range("aggression", 40, 0, 200, log=False, whole=True),
        Range("greed", 0.5, 0, 2, log=False, whole=False),
        Range("Shelter[0][1]", -3, -9, 9, log=False, whole=True),
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("agression,40,0,200,8,0.002", "line 1: no constant 'agression'; did you mean 'aggression'"),
        (CLEAN + "rate,1,0.1,2", "line 4: this has 4 fields"),
        (CLEAN + "greed,1,0,2,0.1,0.002", "line 4: greed is listed twice"),
        ("greed,1.5,0,1,0.1,0.002", "the start 1.5 is outside the range 0:1"),
        ("greed,1,0,3,0.1,0.002", "3 is outside the range 0:2"),
        ("greed,real,1,0,2,0.1,0.002", "'real', not int or float"),
        ("greed,1,2,0,0.1,0.002", "is empty"),
        ("greed,3,3,3,0.1,0.002", "3 is outside the range 0:2"),
        ("greed,1,,2,0.1,0.002", "'' is not a number"),
        ("greed,nan,0,2,0.1,0.002", "'nan' is not a number"),
        ("Shelter[0][1];5;0;1,000;1;0.002", "could mark thousands or decimals"),
        ("Shelter[0][1];0,5;0;1.000;1;0,002", "could mark thousands or decimals"),
        ("\n\n", "has no parameter lines"),
    ],
)
def test_a_bad_parameter_line_is_named(tmp_path, text, message):
    (tmp_path / "lines").write_text(text)
    with pytest.raises(InputError, match=message):
        read_parameter_lines(BOT, tmp_path / "lines")


@pytest.mark.parametrize(
    ("line", "start", "low", "high"),
    [
        ("aggression,40.6,0,200,8,0.002", 41, 0, 200),
        ("aggression,0.4,0.3,9.5,8,0.002", 1, 1, 9),
        ("greed,int,1.3,0,2,0.1,0.002", 1, 0, 2),
        ("aggression,40,0,200,0,0.002", 40, 40, 40),
        ("aggression,0,0,0,0.0,0.002", 0, 0, 0),
        ("greed,0.7,0,0,0.1,0.002", 0.7, 0.7, 0.7),
    ],
)
def test_a_fractional_start_is_taken_and_no_step_or_no_width_holds(tmp_path, line, start, low, high):
    (tmp_path / "lines").write_text(line)
    [found] = read_parameter_lines(BOT, tmp_path / "lines")
    assert (found.start, found.low, found.high) == (start, low, high)


def test_every_point_of_a_tuning_has_the_held_values(toy, farm, sql):
    (toy / "lines").write_text("pace,0.3,0,1,0.1,0.002\nunused,7,0,100,0,0.002\nnoise,1.5,1.5,1.5,1,0.002\n")
    found = farm.tune("race", "even", ranges="lines", games=400, seed=1, workers=0)
    assert ([one.name for one in found.constants], found.best["unused"], found.best["noise"]) == (
        ["pace"],
        7,
        1.5,
    )
    points = [json.loads(constants) for (constants,) in sql("select constants from versions where trial")]
    assert {(one["unused"], one["noise"]) for one in points} == {(7, 1.5)}
