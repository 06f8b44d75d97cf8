"""The contest's text protocol, for bots that are other processes."""

import re
from typing import ClassVar

from sim.pacman.terms import DEAD, MOVE, NOWHERE, PELLET, SPEED, SUPER_PELLET, SWITCH, WAIT
from sim.records import Record
from sim.results import Fault, Status
from sim.wire import Wire

FIRST_TURN_SECONDS, TURN_SECONDS = 1.0, 0.05
LONGEST_LINE = 10_000  # bytes, with its ending
TYPE_NAMES = ("ROCK", "PAPER", "SCISSORS", "DEAD")

BLANKS = "".join(map(chr, range(33)))
LINE_BREAK = re.compile("[\x85\u2028\u2029]")
FLAGS = re.ASCII | re.IGNORECASE
ADDRESS = re.compile(r"(?:MOVE|SPEED|SWITCH|WAIT|MSG)\s+(\d+)", FLAGS)
FORMS = {
    kind: re.compile(form + r"(?:\s.*)?", FLAGS)
    for kind, form in {
        MOVE: r"MOVE\s+\d+\s+(-?\d+)\s+(-?\d+)",
        SPEED: r"SPEED\s+\d+",
        SWITCH: r"SWITCH\s+\d+\s+(ROCK|PAPER|SCISSORS)",
        WAIT: r"WAIT\s+\d+",
    }.items()
}


def maze_rows(maze: Record) -> list[str]:
    rows = maze.cell_at[: maze.height, : maze.width].tolist()
    return ["".join("#" if cell == NOWHERE else " " for cell in row) for row in rows]


def read_orders(line: str, view: Record, action: Record) -> None:
    """Fills the action from left to right, so that the orders before a bad one stand."""
    if len(line.encode(errors="replace")) >= LONGEST_LINE:
        raise Fault(Status.ILLEGAL, f"its answer is longer than {LONGEST_LINE:,} bytes")
    for part in line.split("|"):
        if part := part.strip(BLANKS):
            _read_order(part, view, action)


def _read_order(part: str, view: Record, action: Record) -> None:
    def bad(why: str) -> Fault:
        return Fault(Status.ILLEGAL, f"turn {view.turn}: {part[:80]!r} {why}")

    address = ADDRESS.match(part)
    if not address or LINE_BREAK.search(part):
        raise bad("is not an order: MOVE id x y, SPEED id, SWITCH id type or WAIT id")
    number = float(address[1])  # `int` refuses thousands of digits
    if number >= view.pacs:
        raise bad(f"names no pac: they are 0 to {view.pacs - 1}")
    if view.mine[int(number)].type == DEAD:
        return
    order = action.orders[int(number)]
    if order.kind != WAIT:
        raise bad("is for a pac that already has an order")
    for kind, form in FORMS.items():
        if found := form.fullmatch(part):
            if kind == MOVE:
                x, y = map(float, found.groups())
                if not (0 <= x < view.maze.width and 0 <= y < view.maze.height):
                    raise bad(f"leaves the {view.maze.width} by {view.maze.height} map")
                order.x, order.y = x, y
            elif kind == SWITCH:
                order.type = TYPE_NAMES.index(found[1].upper())
            order.kind = kind
            return
    raise bad("is none of MOVE id x y, SPEED id, SWITCH id type and WAIT id")


class Conversation:
    TCP: ClassVar[bool] = False

    def __init__(self, wire: Wire) -> None:
        self.wire = wire
        self.places: list[str] = []  # "x y", by cell

    def turn(self, view: Record, action: Record) -> None:
        lines, seconds = [], TURN_SECONDS
        if not self.places:
            maze = view.maze
            self.places = [f"{x} {y}" for x, y in zip(maze.x.tolist(), maze.y.tolist(), strict=True)]
            lines, seconds = [f"{maze.width} {maze.height}", *maze_rows(maze)], FIRST_TURN_SECONDS
        pacs, pellets = self._pac_lines(view), self._pellet_lines(view)
        lines += [f"{view.my_score} {view.their_score}", str(len(pacs)), *pacs, str(len(pellets)), *pellets]
        self.wire.send("\n".join(lines) + "\n", seconds)
        read_orders(self.wire.line(), view, action)

    def _pac_lines(self, view: Record) -> list[str]:
        sides = [(1, view.mine.tolist()), (0, view.theirs.tolist())]
        if view.seat == 1:
            sides.reverse()
        return [
            f"{number} {mine} {self.places[cell]} {TYPE_NAMES[kind]} {speed} {cooldown}"
            for number in range(view.pacs)
            for mine, side in sides
            for cell, kind, speed, cooldown in [side[number]]
            if cell != NOWHERE
        ]

    def _pellet_lines(self, view: Record) -> list[str]:
        cells = view.in_sight[: view.sight_count]
        listed = {PELLET: cells[view.pellets[cells] == PELLET], SUPER_PELLET: view.supers[: view.super_count]}
        return [f"{self.places[cell]} {value}" for value, cells in listed.items() for cell in cells.tolist()]
