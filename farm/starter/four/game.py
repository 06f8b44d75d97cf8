"""Four in a row: two players take turns to drop a disc down a column. The first with four in a line wins.

The seed decides who starts, and drops the first few discs, so that matches differ.
"""

import numpy as np
from numba import njit

from sim import OVER, RNG, Constant, Record, copy_record, record, rng
from sim.canvas import Canvas

from .protocol import Conversation, read_view, write_action

__all__ = ["Conversation", "read_view", "write_action"]

SEATS = 2
COLUMNS, ROWS = 7, 6
TIMEOUT = 20.0  # seconds that one bot may spend on one match

OPTIONS = {"opening": Constant(4, 0, 6, help="Discs dropped at random before the first turn")}

# A seat's discs are the bits of one word. The spare bit on top of each column keeps lines from wrapping.
STRIDE = ROWS + 1
UP, ACROSS, RISING, FALLING = 1, STRIDE, STRIDE + 1, STRIDE - 1

STATE = record(discs=(np.int64, SEATS), heights=(np.int64, COLUMNS), mover=np.int64, played=np.int64)
VIEW = STATE  # nothing is hidden, so a bot can copy its view and play it on
ACTION = record(column=np.int64)


@njit
def has_four(discs: int) -> bool:
    for direction in (UP, ACROSS, RISING, FALLING):
        pairs = discs & (discs >> direction)
        if pairs & (pairs >> 2 * direction):
            return True
    return False


@njit
def drop(state: Record, column: int) -> None:
    state.discs[state.mover] |= 1 << (STRIDE * column + state.heights[column])
    state.heights[column] += 1
    state.played += 1
    state.mover = 1 - state.mover


@njit
def start(state: Record, options: Record, seed: int) -> int:
    chance = np.zeros(1, RNG)[0]  # kept out of the state, where a bot could read the seed
    chance.state = seed
    state.mover = rng.below(chance, SEATS)
    for _ in range(options.opening):
        drop(state, rng.below(chance, COLUMNS))
    return 1 << state.mover


@njit
def observe(state: Record, seat: int, view: Record) -> None:
    copy_record(view, state)


@njit
def legal(state: Record, seat: int, action: Record) -> bool:
    return 0 <= action.column < COLUMNS and state.heights[action.column] < ROWS


@njit
def step(state: Record, actions: np.ndarray) -> int:
    seat = state.mover
    if not legal(state, seat, actions[seat]):  # a seat that is out by a fault, whose column is full
        return OVER
    drop(state, actions[seat].column)
    if has_four(state.discs[seat]) or state.played == COLUMNS * ROWS:
        return OVER
    return 1 << state.mover


@njit
def score(state: Record, seat: int) -> float:
    return 0.5 + 0.5 * has_four(state.discs[seat]) - 0.5 * has_four(state.discs[1 - seat])


def draw(state: Record, canvas: Canvas) -> None:
    """Plain Python, for `farm replay`."""
    canvas.grid(np.zeros((ROWS, COLUMNS)), ["floor"], gap=0.06)
    for column in range(COLUMNS):
        for row in range(state.heights[column]):
            seat = int(state.discs[1]) >> (STRIDE * column + row) & 1
            canvas.circle((column, ROWS - 1 - row), 0.4, seat)
