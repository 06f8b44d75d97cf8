"""The line protocol for bots that are other processes. It is our own, not the contest's."""

import re
from typing import ClassVar

from sim.castle import board
from sim.records import Record
from sim.results import Fault, Status
from sim.wire import Wire

TURN_SECONDS = 1.0

SPINS = {"CW": board.CLOCKWISE, "CCW": board.ANTICLOCKWISE}
STEPS = {"STAY": board.STAY, "UP": board.UP, "RIGHT": board.RIGHT, "DOWN": board.DOWN, "LEFT": board.LEFT}
ANSWER = re.compile(
    rf"(?:PASS|(?P<x>-?\d{{1,18}})\s+(?P<y>-?\d{{1,18}})\s+(?P<spin>{'|'.join(SPINS)}))"
    rf"\s+(?P<step>{'|'.join(STEPS)})",
    re.ASCII,
)


def opening(view: Record) -> str:
    return f"{view.seat} {board.FRAMES} {view.small_rate} {view.main_rate} {view.super_frame}\n"


def position(view: Record) -> str:
    seats = zip(view.scores.tolist(), view.soldiers.tolist(), view.supers.tolist(), strict=True)
    lines = [f"{score} {cell % board.SIDE} {cell // board.SIDE} {double:d}" for score, cell, double in seats]
    return "\n".join([str(view.frame), *lines, board.picture(view.board), ""])


def read_answer(line: str, action: Record) -> None:
    found = ANSWER.fullmatch(line.lstrip("\ufeff").strip().upper())
    if not found:
        raise Fault(
            Status.ILLEGAL,
            f"it answered {line[:80]!r}; expected 'X Y CW', 'X Y CCW' or 'PASS', "
            f"then one of {', '.join(STEPS)}",
        )
    action.step = STEPS[found["step"]]
    if found["spin"]:
        x, y = int(found["x"]), int(found["y"])
        # An anchor off the board must stay illegal, and not wrap round to another row.
        action.anchor = board.SIDE * y + x if 0 <= x < board.SIDE and 0 <= y < board.SIDE else -1
        action.spin = SPINS[found["spin"]]


class Conversation:
    TCP: ClassVar[bool] = False

    def __init__(self, wire: Wire) -> None:
        self.wire = wire
        self.opened = False

    def turn(self, view: Record, action: Record) -> None:
        self.wire.send(("" if self.opened else opening(view)) + position(view), TURN_SECONDS)
        self.opened = True
        read_answer(self.wire.line(), action)
