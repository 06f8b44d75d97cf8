"""The one-ply cursor search: what each rotation gains on a potential, a value for every cell.

The loops run over all anchors in 16-bit arithmetic, without branches, so that they become vector code.
numba widens every result to 64 bits unless it is cast back at once, which made them eight times slower.
"""

import numpy as np

from sim import Record, record, rng
from sim.castle.board import (
    ANTICLOCKWISE,
    CELLS,
    CLOCKWISE,
    CURSOR,
    IS_ANCHOR,
    PASS,
    SEATS,
    SIDE,
    can_rotate,
    jit,
)

FIRST, STOP = SIDE + 1, SIDE + 1 + 240  # a whole number of vectors that covers every anchor
ANCHORS = np.flatnonzero(IS_ANCHOR)
HIGHEST = 4000  # the most that a cell may be worth, so that sums fit 16 bits
ILLEGAL = -24_000  # in place of a gain; further gains leave it under LOWEST
LOWEST = -16_000
DRAWS = 200
WINDOWS = 1024
PADDED = 296

POTENTIAL = (np.int16, CELLS)
# What each anchor's two rotations gain. `held` is scratch space: -1 under one seat's tiles, and 0 elsewhere.
GAINS = record(clockwise=(np.int16, PADDED), anticlockwise=(np.int16, PADDED), held=(np.int16, PADDED))

_ANCHOR_MASK = -IS_ANCHOR.astype(np.int16)
# Ties go to the highest lot. The anchors take theirs from a random window on one fixed shuffle.
_LOTS = (np.random.RandomState(2010).permutation(WINDOWS + STOP) + 1).astype(np.int16)
_PLACE_OF_LOT = np.append(0, np.argsort(_LOTS)).astype(np.int16)


@jit
def _mark_tiles(view: Record, seat: int, gains: Record) -> None:
    tiles, colour = view.board.tiles, np.uint8(seat)
    for cell in range(CELLS - 1):
        gains.held[cell] = -(tiles[cell] == colour)


@jit
def _dot(start: int, weights: tuple, values: tuple) -> np.int16:
    total = np.int16(start)
    for i in range(4):
        total = np.int16(total + np.int16(weights[i] * values[i]))
    return total


@jit
def _corners(cells: np.ndarray, anchor: int) -> tuple:
    return cells[anchor], cells[anchor + 1], cells[anchor + SIDE + 1], cells[anchor + SIDE]


@jit
def _drops(potential: np.ndarray, anchor: int) -> tuple:
    """What a tile on each corner loses by moving clockwise."""
    a, b, c, d = _corners(potential, anchor)
    return np.int16(a - b), np.int16(b - c), np.int16(c - d), np.int16(d - a)


@jit
def strike(gains: Record, anchor: int) -> None:
    gains.clockwise[np.uint64(anchor)] = gains.anticlockwise[np.uint64(anchor)] = ILLEGAL


@jit
def rate_rotations(view: Record, seat: int, potential: np.ndarray, careful: bool, gains: Record) -> None:
    """Fills GAINS for the seat's rotations. Unless `careful`, it forgets that other soldiers block them."""
    _mark_tiles(view, seat, gains)
    for anchor in range(FIRST, STOP):
        a, b, c, d = _corners(gains.held, anchor)
        drops = _drops(potential, anchor)
        base = np.int16(ILLEGAL & ~np.int16((a | b | c | d) & _ANCHOR_MASK[anchor]))
        gains.clockwise[anchor] = _dot(base, (a, b, c, d), drops)
        gains.anticlockwise[anchor] = base - _dot(0, (b, c, d, a), drops)
    for other in range(SEATS):
        soldier = view.soldiers[other]
        if (careful or other == seat) and soldier >= FIRST:
            for corner in CURSOR:
                strike(gains, soldier - corner)


@jit
def count_against(view: Record, seat: int, potential: np.ndarray, gains: Record) -> None:
    """Subtracts what each rotation would gain for an opponent, whose potential is at most HIGHEST / 4."""
    _mark_tiles(view, seat, gains)
    for anchor in range(FIRST, STOP):
        a, b, c, d = _corners(gains.held, anchor)
        drops = _drops(potential, anchor)
        gains.clockwise[anchor] -= _dot(0, (a, b, c, d), drops)
        gains.anticlockwise[anchor] += _dot(0, (b, c, d, a), drops)


@jit
def best_rotation(gains: Record, generator: Record) -> tuple[int, int, int]:
    """The anchor, spin and gain of the best rotation, with ties drawn by lot. PASS if none is legal."""
    best = np.int16(ILLEGAL)
    for anchor in range(FIRST, STOP):
        gains.held[anchor] = max(gains.clockwise[anchor], gains.anticlockwise[anchor])
        best = max(best, gains.held[anchor])
    if best < LOWEST:
        return 0, PASS, 0
    luck = rng.below(generator, 2 * WINDOWS)
    window, coin = (luck >> 1) & (WINDOWS - 1), luck & 1
    lot = np.int16(0)
    for anchor in range(FIRST, STOP):
        lot = max(lot, np.int16(_LOTS[window + anchor] & np.int16(-(gains.held[anchor] == best))))
    anchor = _PLACE_OF_LOT[lot] - window
    clockwise = gains.clockwise[anchor] + coin > gains.anticlockwise[anchor]
    return anchor, CLOCKWISE if clockwise else ANTICLOCKWISE, np.int64(best)


@jit
def rotate_at_random(view: Record, generator: Record, action: Record) -> None:
    """Any legal rotation, each as likely. It passes in the unheard-of case that DRAWS draws all miss."""
    for _ in range(DRAWS):
        draw = rng.below(generator, 2 * len(ANCHORS))
        if can_rotate(view, ANCHORS[draw >> 1]):
            action.anchor, action.spin = ANCHORS[draw >> 1], CLOCKWISE + (draw & 1)
            return
