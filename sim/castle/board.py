"""The board as one seat sees it, from the bottom, and what may be done on it.

A cell is the number `17 * y + x`. Seats are counted from the viewer: 0 is itself, 1 is on its left, 2 is
opposite and 3 is on its right.
"""

import numpy as np

from sim import Record, jit, record

SEATS = 4
ME = 0
FRAMES = 1000
SIDE = 17
CELLS = SIDE * SIDE

# What a cell holds. A seat's tile is the seat's number, and a gate is its kind plus its owner.
NEUTRAL, WALL, SMALL_GATE, MAIN_GATE = 4, 5, 8, 12
SYMBOLS = "0123.#??rbgyRBGY"

PASS, CLOCKWISE, ANTICLOCKWISE = range(3)
STAY, UP, RIGHT, DOWN, LEFT = range(5)
OFFSETS = np.array([0, -SIDE, 1, SIDE, -1])  # by step

# `walkable` repeats, for `sim.castle.paths`, where the viewer's soldier may stand: see `bit_of`.
BOARD = record(walkable=(np.uint64, 4), tiles=(np.uint8, CELLS))

Y, X = np.divmod(np.arange(CELLS), SIDE)  # by cell
IS_ROAD = (X >= 1) & (X <= 15) & (Y >= 1) & (Y <= 15)
IS_ANCHOR = IS_ROAD & (X <= 14) & (Y <= 14)  # the top left cell of a cursor
CURSOR = (0, 1, SIDE + 1, SIDE)  # a cursor's cells, clockwise from its anchor

# TURNED[seat, cell] is where a cell of that seat's view lies in the viewer's.
TURNED = np.array([np.rot90(np.arange(CELLS).reshape(SIDE, SIDE), seat).ravel() for seat in range(SEATS)])
TURNED_ANCHOR = np.min([np.roll(TURNED, -corner, axis=1) for corner in CURSOR], axis=0)

SPAWNS = TURNED[:, 16 * SIDE + 8].copy()  # by seat
_GATE_COLUMNS = np.array([4, 7, 8, 9, 12])
GATES = TURNED[:, 16 * SIDE + _GATE_COLUMNS].copy()  # five cells for each seat, from its left to its right
DOORSTEPS = TURNED[:, 15 * SIDE + _GATE_COLUMNS].copy()  # the road cell in front of each

EMPTY = np.where(IS_ROAD, NEUTRAL, WALL).astype(np.uint8)  # the tiles of a board before they are dealt
EMPTY[GATES] = np.add.outer(range(SEATS), [SMALL_GATE, MAIN_GATE, MAIN_GATE, MAIN_GATE, SMALL_GATE])


@jit
def cell_at(x: int, y: int) -> int:
    return SIDE * y + x


@jit
def owner(gate_tile: int) -> int:
    return gate_tile & (SEATS - 1)


@jit
def is_enemy_gate(tile: int, seat: int) -> bool:
    return tile >= SMALL_GATE and owner(tile) != seat


@jit
def can_enter(tile: int, seat: int) -> bool:
    return tile == seat or tile >= SMALL_GATE


@jit
def bit_of(cell: int) -> int:
    """A cell's place among the 256 bits of `walkable`, which hold rows 1 to 16 and columns 0 to 15."""
    return cell - Y[np.uint64(cell)] - 16


@jit
def can_rotate(view: Record, anchor: int) -> bool:
    """Whether the viewer may rotate the cursor at an anchor, which can be any number."""
    if not (0 <= anchor < CELLS and IS_ANCHOR[anchor]):
        return False
    mine = blocked = False
    for corner in CURSOR:
        mine |= view.board.tiles[anchor + corner] == ME
        for seat in range(SEATS):
            blocked |= view.soldiers[seat] == anchor + corner
    return mine and not blocked


@jit
def _set_pair(board: Record, bit: int, left: int, right: int) -> None:
    word, shift = np.uint64(bit >> 6), np.uint64(bit & 63)
    pair = np.uint64((left == ME) | (right == ME) << 1)
    board.walkable[word] = board.walkable[word] & ~(np.uint64(3) << shift) | pair << shift


@jit
def rotate(board: Record, anchor: int, spin: int) -> None:
    """Turns the four tiles at an anchor, CLOCKWISE or ANTICLOCKWISE. It does not ask `can_rotate`."""
    tiles = board.tiles
    top, bottom = np.uint64(anchor), np.uint64(anchor + SIDE)  # unsigned indices need no wrap-around
    top_right, bottom_right = top + np.uint64(1), bottom + np.uint64(1)
    a, b, c, d = tiles[top], tiles[top_right], tiles[bottom_right], tiles[bottom]
    a, b, c, d = (d, a, b, c) if spin == CLOCKWISE else (b, c, d, a)
    tiles[top], tiles[top_right], tiles[bottom_right], tiles[bottom] = a, b, c, d
    _set_pair(board, bit_of(anchor), a, b)
    _set_pair(board, bit_of(anchor) + 16, d, c)


@jit
def try_rotation(view: Record, action: Record) -> bool:
    """Makes the action's rotation on the view if it is legal, so that the step can be chosen after it."""
    if not (CLOCKWISE <= action.spin <= ANTICLOCKWISE and can_rotate(view, np.int64(action.anchor))):
        return False
    rotate(view.board, np.int64(action.anchor), np.int64(action.spin))
    return True


@jit
def mark_walkable(board: Record) -> None:
    """Sets `walkable` from `tiles`. `rotate` keeps the two in step from then on."""
    for word in range(len(board.walkable)):
        board.walkable[word] = 0
    for cell in range(CELLS):
        tile = board.tiles[cell]
        if can_enter(tile, ME) and not is_enemy_gate(tile, ME):
            board.walkable[bit_of(cell) >> 6] |= np.uint64(1) << np.uint64(bit_of(cell) & 63)


@jit
def loot(view: Record, seat: int, gate_tile: int) -> int:
    """The points that a seat's soldier would take by entering another's gate now."""
    rate = view.main_rate if gate_tile >= MAIN_GATE else view.small_rate
    return view.scores[owner(gate_tile)] * rate // 100 * (2 if view.supers[seat] else 1)


def picture(board: Record) -> str:
    """17 lines of SYMBOLS: digits are tiles, small letters small gates, and capitals main gates."""
    text = bytes(board["tiles"]).translate(SYMBOLS.encode().ljust(256)).decode()
    return "\n".join(text[start : start + SIDE] for start in range(0, CELLS, SIDE))
