"""A starting point: slide tiles towards a T that leads to both neighbours, and walk it when it is whole.

The view is turned so that this bot sits at the bottom as seat 0 (ME). A cell is the number 17 * y + x.
"""

import numpy as np
from numba import njit

from sim import RNG, Constant, Record, record, rng
from sim.castle.board import ANTICLOCKWISE, CLOCKWISE, CURSOR, IS_ANCHOR, ME, X, Y, can_rotate, try_rotation
from sim.castle.paths import REACH, TRAIL, find_gates, follow_trail, lay_trail

# Constants are read at run time, so `farm sweep` and `farm tune` try other values without compiling.
CONSTANTS = {
    "noise": Constant(0.1, 0.0, 0.5, help="Share of turns with a random rotation, which breaks deadlocks"),
}
MEMORY = record(rng=RNG, reach=REACH, trail=TRAIL)  # zeroed for each match, and `rng` is seeded
BOUNDS_CHECKS = False  # True turns a bad index into an error that names it, and costs some speed

ANCHORS = np.flatnonzero(IS_ANCHOR)
# The nearer a cell is to row 12, or to column 8 below that row, the more the bot wants a tile on it.
WORTH = (20 - np.minimum(abs(Y - 12), abs(X - 8) + np.maximum(12 - Y, 0))) ** 2


@njit
def choose_rotation(view: Record, action: Record) -> None:
    best = -1
    for anchor in ANCHORS:
        clockwise = anticlockwise = 0
        for i in range(4):  # CURSOR lists the four cells clockwise
            cell, after = anchor + CURSOR[i], anchor + CURSOR[(i + 1) % 4]
            rise = WORTH[after] - WORTH[cell]
            clockwise += rise * (view.board.tiles[cell] == ME)
            anticlockwise -= rise * (view.board.tiles[after] == ME)
        if max(clockwise, anticlockwise) > best and can_rotate(view, anchor):
            best, action.anchor = max(clockwise, anticlockwise), anchor
            action.spin = CLOCKWISE if clockwise == best else ANTICLOCKWISE


@njit
def act(view: Record, memory: Record, constants: Record, action: Record) -> None:
    if rng.uniform(memory.rng) < constants.noise:
        action.anchor, action.spin = ANCHORS[rng.below(memory.rng, len(ANCHORS))], CLOCKWISE
    else:
        choose_rotation(view, action)
    try_rotation(view, action)  # the soldier moves after the rotation, so look at the board as it will be

    soldier = np.int64(view.soldiers[ME])
    find_gates(view.board, soldier, memory.reach)
    if memory.reach.count:  # otherwise the step is left at STAY
        gate, steps = memory.reach.gates[0], memory.reach.steps[0]  # the nearest
        lay_trail(view.board, gate, steps, memory.trail)
        action.step = follow_trail(memory.trail, gate, steps, soldier)
