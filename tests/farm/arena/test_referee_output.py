import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from farm.arena.referee_output import Unreadable, read_json, read_scores
from farm.system.child import Remarks

NOISE = st.sampled_from(
    ["", "WARNING: x\n", '{"level": "info"}\n', '[main] {"broken\n', "2 warnings\r\n", "[1, 2]\n"]
)


@given(NOISE, NOISE, st.sampled_from([None, 2]))
def test_noise_around_json_changes_nothing(before, after, indent):
    report = read_json(
        before + json.dumps({"ranks": [5, 1, 5], "errors": [1, 0, 0]}, indent=indent) + after, 3
    )
    assert (report.ranks, report.scores, report.failed) == ([1, 0, 1], [0, 2, 0], [True, False, False])


@given(NOISE, NOISE, st.sampled_from(["\n", "\r\n", " "]))
def test_noise_around_scores_changes_nothing(before, after, gap):
    report = read_scores(f"{before}{gap.join(['7', '-1', '7'])}\nseed=4\n99\n{after}", "", 3)
    assert (report.ranks, report.scores, report.failed) == ([0, 2, 0], [7, -1, 7], [False, True, False])


@pytest.mark.parametrize(
    "output",
    [
        "",
        "done",
        '{"ranks": [0]}',
        '{"ranks": [0, NaN]}',
        '{"ranks": [0, 1], "errors": [0]}',
        '{"ranks": [0, ',
    ],
)
def test_no_result_is_never_a_draw(output):
    with pytest.raises(Unreadable):
        read_json(output, 2)


def test_a_missing_score_is_never_a_draw():
    with pytest.raises(Unreadable, match="did not print 2 scores: NullPointer"):
        read_scores("0\n", '{"failCause": "NullPointerException"}', 2)


def test_facts_of_psyleague_and_cgarena():
    attributes = [
        {"name": "money", "player": 1, "turn": 9, "value": "6"},
        {"name": "money", "player": 1, "turn": 2, "value": 1},
        {"name": "map", "player": None, "value": "ring"},
        {"name": "nobody", "player": 7, "value": 1},
    ]
    told = {
        "test_data": {"size": "12", "walls": [1], "bad": float("inf")},
        "player_data": [{"hp": "0.5"}, {}],
    }
    facts = read_json(json.dumps({"ranks": [0, 1], "attributes": attributes, **told}), 2).facts
    assert facts == {"size": 12, "walls": "[1]", "map": "ring", "hp": [0.5, None], "money": [None, 6]}


def test_several_games_make_one_match():
    games = [
        {"ranks": ranks, "player_data": [{"hp": hp}, {}]} for hp, ranks in enumerate([[0, 1], [1, 0], [1, 0]])
    ]
    report = read_json(json.dumps(games), 2)
    assert (report.ranks, report.scores, report.facts) == ([1, 0], [1, 2], {"games": 3, "hp": [1, None]})


@given(st.integers(1, 40))
def test_told_facts_however_stderr_is_cut(size):
    text = b"[PDATA] a = 1\r\n[pdata][12] a = two words\n"
    text += b"[PDATA+] n = 2\nno [PDATA] x = 1\n[PDATA+] n = 3\n[TDATA] t=4\n"
    remarks = Remarks()
    for start in range(0, len(text), size):
        remarks.add(text[start : start + size])
    assert (remarks.told.of_seat, remarks.told.of_match) == ({"a": "two words", "n": 5}, {"t": 4})
