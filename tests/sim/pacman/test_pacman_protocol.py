from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sim.pacman import DEAD, MOVE, PAPER, SPEED, SWITCH, WAIT
from sim.pacman.protocol import Conversation, read_orders
from sim.pacman.terms import ACTION, VIEW
from sim.records import blank
from sim.results import Fault, Status

NOTHING = (WAIT, 0, 0, 0)


def three_pacs_the_last_dead():
    view = blank(VIEW)
    view.pacs, view.maze.width, view.maze.height, view.mine[2].type = 3, 31, 12, DEAD
    return view


def read(line):
    """The first two orders, and the fault if there is one."""
    action, fault = blank(ACTION), None
    try:
        read_orders(line, three_pacs_the_last_dead(), action)
    except Fault as raised:
        fault = raised
    return action.orders[:2].tolist(), fault


@pytest.mark.parametrize(
    ("line", "orders"),
    [
        ("", [NOTHING, NOTHING]),
        (" | \t|", [NOTHING, NOTHING]),
        ("move 1 30 11 off we go|Speed\t0", [(SPEED, 0, 0, 0), (MOVE, 30, 11, 0)]),
        ("WAIT 0|SWITCH 00 paper", [(SWITCH, 0, 0, PAPER), NOTHING]),
        ("\x01MOVE 0 -0 007\x1f", [(MOVE, 0, 7, 0), NOTHING]),
        ("MSG 2|MOVE 2 nonsense", [NOTHING, NOTHING]),
        ("SPEED " + "0" * 5000, [(SPEED, 0, 0, 0), NOTHING]),
    ],
    ids=range(7),
)
def test_good_lines(line, orders):
    assert read(line) == (orders, None)


@pytest.mark.parametrize(
    ("part", "cause"),
    [
        ("JUMP 1", "not an order"),
        ("SPEED -1", "not an order"),
        ("SPEED \u0661", "not an order"),
        ("\u017fPEED 1", "not an order"),
        ("WAIT 2 a\u2028b", "not an order"),
        ("SPEED 3", "names no pac"),
        pytest.param("SPEED " + "9" * 5000, "names no pac", id="huge"),
        ("WAIT 0", "already has an order"),
        ("MOVE 1 3 4x", "is none of"),
        ("MOVE 1 +3 4", "is none of"),
        ("SWITCH 1 DEAD", "is none of"),
        ("MSG 1 hello", "is none of"),
        ("MOVE 1 31 0", "leaves the 31 by 12 map"),
        ("MOVE 1 0 -1", "leaves the 31 by 12 map"),
    ],
)
def test_a_bad_part_keeps_the_orders_before_it_and_drops_those_after(part, cause):
    orders, fault = read(f"SPEED 0|{part}|SPEED 1")
    assert orders == [(SPEED, 0, 0, 0), NOTHING]
    assert fault.status == Status.ILLEGAL and cause in str(fault)


def test_a_line_may_have_ten_thousand_bytes_with_its_ending():
    assert read("WAIT 0 ".ljust(9999, "x"))[1] is None
    assert "10,000 bytes" in str(read("WAIT 0 ".ljust(9999, "x") + "x")[1])


@given(st.lists(st.sampled_from(["MOVE", "SWITCH", "ROCK", " ", " 0", " 1", " 40", "-", "|"]) | st.text()))
def test_any_line_gives_orders_on_the_map_or_a_fault(words):
    orders, _ = read("".join(words))
    assert all(0 <= x < 31 and 0 <= y < 12 and kind < DEAD for _, x, y, kind in orders)


def test_the_contests_time_limits_apply():
    allowed = []
    wire = SimpleNamespace(send=lambda text, seconds: allowed.append(seconds), line=lambda: "")
    conversation = Conversation(wire)
    for _ in range(3):
        conversation.turn(three_pacs_the_last_dead(), blank(ACTION))
    assert allowed == [1.0, 0.05, 0.05]
