import re
from pathlib import Path

import pytest

from sim.castle import board, game
from sim.castle.protocol import Conversation
from sim.constants import layout, pack
from sim.records import blank
from sim.results import Fault, Status


class FakeWire:
    def __init__(self, *answers):
        self.answers, self.sent = list(answers), []

    def send(self, text, seconds):
        self.sent.append(text)

    def line(self):
        return self.answers.pop(0)


def first_view(seat=0):
    state, view = blank(game.STATE), blank(game.VIEW)
    options = {name: option.default for name, option in game.OPTIONS.items()}
    game.start(state, pack(layout(game.OPTIONS), options)[0], 1)
    game.observe(state, seat, view)
    return view


def answered(line):
    action = blank(game.ACTION)
    Conversation(FakeWire(line)).turn(first_view(), action)
    return action.anchor, action.spin, action.step


def test_the_first_turn_is_the_manuals_example():
    wire = FakeWire("PASS STAY")
    Conversation(wire).turn(first_view(), blank(game.ACTION))
    manual = (Path(__file__).parents[3] / "docs" / "castle.md").read_text()
    assert wire.sent == re.findall(r"```text\n(0 1000 .*?)```", manual, re.DOTALL)


def test_the_opening_line_is_sent_once_and_seats_are_counted_from_the_bot():
    wire, view = FakeWire("PASS STAY", "PASS STAY"), first_view(seat=2)
    conversation = Conversation(wire)
    conversation.turn(view, blank(game.ACTION))
    view.frame, view.scores[1], view.supers[1], view.soldiers[1] = 900, 37, 1, 17 * 5 + 3
    conversation.turn(view, blank(game.ACTION))
    first, second = (text.splitlines() for text in wire.sent)
    assert first[:3] == ["2 1000 10 20 850", "0", "100 8 16 0"]
    assert second[:3] == ["900", "100 8 16 0", "37 3 5 1"]
    assert (len(first), len(second)) == (23, 22)


@pytest.mark.parametrize(
    ("line", "action"),
    [
        ("PASS STAY", (0, board.PASS, board.STAY)),
        ("7 13 CW UP", (17 * 13 + 7, board.CLOCKWISE, board.UP)),
        ("\ufeff 1\t2  ccw left \r", (17 * 2 + 1, board.ANTICLOCKWISE, board.LEFT)),
        ("pass down", (0, board.PASS, board.DOWN)),
        ("20 3 CW RIGHT", (-1, board.CLOCKWISE, board.RIGHT)),
        ("-1 99999999999 CW RIGHT", (-1, board.CLOCKWISE, board.RIGHT)),
    ],
)
def test_answers(line, action):
    assert answered(line) == action


@pytest.mark.parametrize("line", ["", "PASS", "UP", "7 13 UP", "7 13 CW", "7.0 13 CW UP", "7 13 CW UP now"])
def test_a_malformed_answer_is_a_fault_that_quotes_it(line):
    with pytest.raises(Fault, match=re.escape(repr(line))) as raised:
        answered(line)
    assert raised.value.status == Status.ILLEGAL
