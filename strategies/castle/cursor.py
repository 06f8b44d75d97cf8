"""The one-ply cursor search: what each rotation gains on a potential, which is a value for every cell.

A search is `rate_rotations`, then `list_choices`, then `best_rotation`. Their loops run over the anchors in
16-bit arithmetic, without branches, so that they become vector code. numba widens every result to 64 bits
unless it is cast back at once, and that makes them four times slower.
"""

import numpy as np

from sim import Constant, Record, jit, leading_zeros, record, rng, trailing_zeros
from sim.castle.board import (
    ANTICLOCKWISE,
    CELLS,
    CLOCKWISE,
    CURSOR,
    IS_ANCHOR,
    ME,
    PASS,
    SEATS,
    SIDE,
    can_rotate,
)

CONSTANTS = {
    "careful": Constant(True, help="Leave out rotations that an enemy soldier blocks; off is Wantz's bug"),
}

LANES = 16
FIRST = SIDE + 1
STOP = FIRST + 15 * LANES  # a whole number of vectors that covers every anchor
ANCHORS = np.flatnonzero(IS_ANCHOR)
HIGHEST = 5400  # the most that a cell may be worth, so that gains fit 16 bits; half that with `count_against`
ILLEGAL = -21_800  # is added to the gain of an illegal rotation, which leaves that under LOWEST
LOWEST = -10_900
DRAWS = 200
WINDOWS = 1024

PLANE = (np.int16, CELLS)
GAINS = record(
    clockwise=PLANE,  # by anchor
    anticlockwise=PLANE,
    choices=PLANE,  # the better of the two, or ILLEGAL
    held=PLANE,  # -1 under one seat's tiles, and 0 elsewhere
    rated=(np.uint64, 4),  # the board's `walkable` when the gains were last brought up to date
)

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
def _dot(weights: tuple, values: tuple) -> np.int16:
    total = np.int16(0)
    for i in range(len(CURSOR)):
        total = np.int16(total + np.int16(weights[i] * values[i]))
    return total


@jit
def _corners(cells: np.ndarray, anchor: int) -> tuple:
    return cells[anchor], cells[anchor + 1], cells[anchor + SIDE + 1], cells[anchor + SIDE]


@jit
def _turn(held: np.ndarray, potential: np.ndarray, anchor: int) -> tuple[np.int16, np.int16]:
    """What the held tiles gain clockwise and anticlockwise."""
    a, b, c, d = _corners(potential, anchor)
    drops = np.int16(a - b), np.int16(b - c), np.int16(c - d), np.int16(d - a)
    a, b, c, d = _corners(held, anchor)
    return _dot((a, b, c, d), drops), np.int16(-_dot((b, c, d, a), drops))


@jit
def _rate_vectors(potential: np.ndarray, first: int, stop: int, gains: Record) -> None:
    # Slices let the index start at zero. One that might be negative would keep the loop from vectorising.
    start = FIRST + LANES * max(0, first)
    held, values, is_anchor = gains.held[start:], potential[start:], _ANCHOR_MASK[start:]
    clockwise, anticlockwise = gains.clockwise[start:], gains.anticlockwise[start:]
    for i in range(FIRST + LANES * stop - start):
        a, b, c, d = _corners(held, i)
        penalty = np.int16(ILLEGAL & ~np.int16((a | b | c | d) & is_anchor[i]))
        forwards, backwards = _turn(held, values, i)
        clockwise[i], anticlockwise[i] = penalty + forwards, penalty + backwards


@jit
def rate_rotations(view: Record, seat: int, potential: np.ndarray, gains: Record) -> None:
    _mark_tiles(view, seat, gains)
    _rate_vectors(potential, np.int64(0), (STOP - FIRST) // LANES, gains)
    for word in range(4):
        gains.rated[word] = view.board.walkable[word]


@jit
def update_rotations(view: Record, potential: np.ndarray, gains: Record) -> None:
    """`rate_rotations` for the viewer and an unchanged potential, only on rows where its tiles have moved."""
    low, high = 256, 0
    for word in range(4):
        moved = view.board.walkable[word] ^ gains.rated[word]
        low = min(low, 64 * word + trailing_zeros(moved) if moved else 256)
        high = max(high, 64 * word + 63 - leading_zeros(moved) if moved else 0)
        gains.rated[word] = view.board.walkable[word]
    # A bit's cell lies `bit + bit // 16 - 1` past FIRST, and its anchors up to a row and a column before it.
    first, last = low + (low >> 4) - 1 - (SIDE + 1), high + (high >> 4) - 1
    _mark_tiles(view, np.int64(ME), gains)
    _rate_vectors(potential, first // LANES, min(last, STOP - FIRST - 1) // LANES + 1, gains)


@jit
def count_against(view: Record, seat: int, potential: np.ndarray, gains: Record) -> None:
    """Subtracts what each rotation would gain for an opponent."""
    _mark_tiles(view, seat, gains)
    for anchor in range(FIRST, STOP):
        clockwise, anticlockwise = _turn(gains.held, potential, anchor)
        gains.clockwise[anchor] -= clockwise
        gains.anticlockwise[anchor] -= anticlockwise


@jit
def list_choices(view: Record, seat: int, careful: bool, gains: Record) -> None:
    """Strikes out the rotations that soldiers block. Unless `careful`, it minds only the seat's own."""
    for anchor in range(FIRST, STOP):
        gains.choices[anchor] = max(gains.clockwise[anchor], gains.anticlockwise[anchor])
    for other in range(SEATS):
        soldier = view.soldiers[other]
        if (careful or other == seat) and soldier >= FIRST:
            for corner in CURSOR:
                gains.choices[np.uint64(soldier - corner)] = ILLEGAL


@jit
def best_rotation(gains: Record, generator: Record) -> tuple:
    """The anchor, spin and gain of the best choice, with ties drawn by lot. PASS if there is none."""
    best = np.int16(ILLEGAL)
    for anchor in range(FIRST, STOP):
        best = max(best, gains.choices[anchor])
    if best < LOWEST:
        return 0, PASS, 0
    luck = rng.below(generator, 2 * WINDOWS)
    window, coin = (luck >> 1) & (WINDOWS - 1), luck & 1
    lot = np.int16(0)
    for anchor in range(FIRST, STOP):
        lot = max(lot, np.int16(_LOTS[window + anchor] & np.int16(-(gains.choices[anchor] == best))))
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
