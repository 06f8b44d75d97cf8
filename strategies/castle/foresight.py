"""Looks past the one-ply choice: at the opponents' replies, and at the bot's own second rotation."""

import numpy as np

from sim import Constant, Record, copy_record, jit, record
from sim.castle.board import BOARD, CELLS, CURSOR, ME, PASS, SEATS, rotate
from sim.castle.paths import REACH, find_gates

from .cursor import GAINS, ILLEGAL, best_rotation, list_choices, rate_rotations

CONSTANTS = {
    "lookahead": Constant(False, help="Judge a rotation with the best one to follow, and the road they open"),
    "foresee": Constant(False, help="Judge a rotation after each opponent's greedy reply"),
    "width": Constant(5, 1, 30, cost=True, help="How many of the best rotations are judged further"),
    "trust": Constant(0.7, 0.0, 1.0, help="Weight of what comes after the bot's own rotation"),
    "road_bonus": Constant(500, 0, 4000, help="Worth of a complete road, where a cell of the shape is 3600"),
}

# `wishes` is the potential that each opponent is taken to follow, in the bot's own view.
FORESIGHT = record(board=BOARD, gains=GAINS, reach=REACH, wishes=(np.int16, (SEATS, CELLS)))


@jit
def _held(view: Record, potential: np.ndarray, anchor: int) -> int:
    total = 0
    for corner in CURSOR:
        total += potential[anchor + corner] * (view.board.tiles[anchor + corner] == ME)
    return total


@jit
def _play_greedily(view: Record, memory: Record, seat: int, wish: np.ndarray, mine: np.ndarray) -> int:
    """Makes the seat's best rotation for its wish. Returns what that gains the bot."""
    rate_rotations(view, seat, wish, memory.foresight.gains)
    list_choices(view, seat, np.bool_(True), memory.foresight.gains)
    anchor, spin, _ = best_rotation(memory.foresight.gains, memory.rng)
    if spin == PASS:
        return 0
    before = _held(view, mine, anchor)
    rotate(view.board, anchor, spin)
    return _held(view, mine, anchor) - before


@jit
def _road(view: Record, memory: Record, constants: Record) -> int:
    find_gates(view.board, np.int64(view.soldiers[ME]), memory.foresight.reach)
    return constants.road_bonus if memory.foresight.reach.count else 0


@jit
def _sequel(view: Record, memory: Record, constants: Record, potential: np.ndarray) -> float:
    """What the position after the bot's rotation promises. It plays on in the view."""
    now = _road(view, memory, constants) if constants.lookahead else 0
    later = 0
    if constants.foresee:
        for seat in range(1, SEATS):
            later += _play_greedily(view, memory, seat, memory.foresight.wishes[seat], potential)
    if constants.lookahead:
        later += _play_greedily(view, memory, np.int64(ME), potential, potential)
        later += _road(view, memory, constants)
    return now + constants.trust * later


@jit
def deliberate(
    view: Record, memory: Record, constants: Record, potential: np.ndarray, action: Record
) -> None:
    """Chooses among the best of the choices in `memory.gains`, which it uses up."""
    copy_record(memory.foresight.board, view.board)
    best = -np.inf
    for _ in range(constants.width):
        anchor, spin, gain = best_rotation(memory.gains, memory.rng)
        if spin == PASS:
            return
        memory.gains.choices[anchor] = ILLEGAL
        rotate(view.board, anchor, spin)
        worth = gain + _sequel(view, memory, constants, potential)
        copy_record(view.board, memory.foresight.board)
        if worth > best:
            best, action.anchor, action.spin = worth, anchor, spin
