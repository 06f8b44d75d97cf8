"""CastleAttack in a replay: the tiles, each seat's last rotation, and the raids."""

import math
from functools import partial

import numpy as np

from sim.canvas import Canvas, Point
from sim.castle.board import (
    CELLS,
    CLOCKWISE,
    EMPTY,
    GATES,
    IS_ANCHOR,
    IS_ROAD,
    NEUTRAL,
    OFFSETS,
    PASS,
    SEATS,
    SIDE,
    TURNED,
    TURNED_ANCHOR,
    WALL,
)
from sim.records import Record

RAID_TURNS = 24  # for which a raid stays in the picture
ARC = [(0.5 * math.cos(angle), 0.5 * math.sin(angle)) for angle in np.linspace(-2.4, 2.2, 12)]


def draw(state: Record, canvas: Canvas) -> None:
    canvas.pace(16, precision=0.01)
    canvas.once(_draw_walls)
    view, tally = state.views[0], state.tally
    tiles = np.where(IS_ROAD, view.board.tiles, WALL).reshape(SIDE, SIDE)
    canvas.grid(tiles, [*range(SEATS), "faint", None], gap=0.08, opacity=0.62)
    canvas.note(f"Frame {state.frame}")
    for seat in range(SEATS):
        is_super = bool(view.supers[seat])
        with canvas.piece(seat, place(view.soldiers[seat])):
            canvas.circle((0, 0), 0.44, "ink")
            canvas.circle((0, 0), 0.37, "floor")
            canvas.circle((0, 0), 0.29, seat)
            canvas.text((0, 0), "2×" * is_super, 0.32, "white")
        canvas.note(f"raids {tally.raids[seat]}, raided {tally.raided[seat]}" + ", super" * is_super, seat)
    if canvas.before is not None:
        _draw_rotation(state, canvas.before, canvas)
        _draw_raid(state, canvas.before, canvas)


def place(cell: int) -> Point:
    return int(cell) % SIDE, int(cell) // SIDE


def _turn(seat: int, x: float, y: float) -> Point:
    for _ in range(seat):
        x, y = SIDE - 1 - y, x
    return x, y


def _draw_walls(canvas: Canvas) -> None:
    canvas.grid(np.reshape(EMPTY == NEUTRAL, (SIDE, SIDE)), ["wall", "floor"])
    for seat in range(SEATS):
        canvas.bearing(seat, partial(_turn, seat))
        for x, y in map(place, GATES[seat]):
            canvas.rect((x - 0.5, y - 0.5), (1, 1), seat)


def _draw_rotation(state: Record, before: Record, canvas: Canvas) -> None:
    seat = before.mover
    action = canvas.actions[seat]
    if action.spin == PASS or not (0 <= action.anchor < CELLS and IS_ANCHOR[action.anchor]):
        return
    x, y = place(TURNED_ANCHOR[seat, action.anchor])
    with canvas.layer("Rotations"), canvas.lasting(SEATS):
        canvas.rect((x - 0.5, y - 0.5), (2, 2), "ink", 6)
        canvas.rect((x - 0.5, y - 0.5), (2, 2), seat, 3)
        if state.tally.lost_rotations[seat] > before.tally.lost_rotations[seat]:
            canvas.text((x + 0.5, y + 0.5), "illegal", 0.5)
        else:
            way = 1 if action.spin == CLOCKWISE else -1
            canvas.arrow([(x + 0.5 + way * dx, y + 0.5 + dy) for dx, dy in ARC], "ink", 2.5)


def _draw_raid(state: Record, before: Record, canvas: Canvas) -> None:
    seat = before.mover
    if state.tally.raids[seat] == before.tally.raids[seat]:
        return
    gate = place(TURNED[seat, before.views[seat].soldiers[0] + OFFSETS[canvas.actions[seat].step]])
    victim = int(np.argmax(state.tally.raided - before.tally.raided))
    points = state.views[0].scores[seat] - before.views[0].scores[seat]
    canvas.event(f"{canvas.names[seat]} raids {canvas.names[victim]} for {points}", seat)
    with canvas.layer("Raids"), canvas.lasting(RAID_TURNS):
        canvas.circle(gate, 0.8, "ink")
        canvas.circle(gate, 0.72, seat)
        canvas.text(gate, f"+{points}", 0.6, "white")
