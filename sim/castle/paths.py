"""Shortest walks over the viewer's own tiles and gates, by flooding sets of cells held in four words."""

from typing import TypeAlias

import numpy as np

from sim import Record, jit, record, trailing_zeros
from sim.castle.board import DOORSTEPS, GATES, LEFT, OFFSETS, SIDE, STAY, UP, bit_of

Cells: TypeAlias = tuple[np.uint64, np.uint64, np.uint64, np.uint64]  # laid out as a board's `walkable`

ENEMY_GATES = GATES[1:].ravel()
LONGEST_WALK = 64  # a seat has 56 tiles and 5 gate cells

# Enemy gates within reach, nearest first, and how many steps away each is.
REACH = record(count=np.int64, gates=(np.int64, len(ENEMY_GATES)), steps=(np.int64, len(ENEMY_GATES)))
# within[n] is the set of cells from which a gate's doorstep is at most n steps away.
TRAIL = record(within=(np.uint64, (LONGEST_WALK, 4)))

_NONE, _ONE, _ROW, _THREE_ROWS = np.uint64(0), np.uint64(1), np.uint64(16), np.uint64(48)
_DOORSTEP_OF = np.zeros(SIDE * SIDE, np.int64)
_DOORSTEP_OF[GATES] = DOORSTEPS
_GATE_AT_BIT = np.zeros(256, np.int64)
_GATE_AT_BIT[bit_of.py_func(DOORSTEPS[1:].ravel())] = ENEMY_GATES
_DOORSTEP_BITS = tuple(np.packbits(_GATE_AT_BIT > 0, bitorder="little").view("<u8"))


@jit
def _only(cell: int) -> Cells:
    word, bit = bit_of(cell) >> 6, _ONE << np.uint64(bit_of(cell) & 63)
    return (
        bit if word == 0 else _NONE,
        bit if word == 1 else _NONE,
        bit if word == 2 else _NONE,
        bit if word == 3 else _NONE,
    )


@jit
def _has(cells: np.ndarray, cell: int) -> bool:
    return bool(cells[bit_of(cell) >> 6] >> np.uint64(bit_of(cell) & 63) & _ONE)


@jit
def _common(one: Cells, other: Cells) -> np.uint64:
    return one[0] & other[0] | one[1] & other[1] | one[2] & other[2] | one[3] & other[3]


@jit
def _spread(word: np.uint64) -> np.uint64:
    return word | word << _ONE | word >> _ONE | word << _ROW | word >> _ROW


@jit
def _grow(cells: Cells, board: Record) -> Cells:
    """Adds the walkable neighbours. Column 0 is never walkable, which stops a row running into the next."""
    a, b, c, d = cells
    return (
        board.walkable[0] & (_spread(a) | b << _THREE_ROWS),
        board.walkable[1] & (_spread(b) | c << _THREE_ROWS | a >> _THREE_ROWS),
        board.walkable[2] & (_spread(c) | d << _THREE_ROWS | b >> _THREE_ROWS),
        board.walkable[3] & (_spread(d) | c >> _THREE_ROWS),
    )


@jit
def _same(one: Cells, other: Cells) -> bool:
    return not (one[0] ^ other[0] | one[1] ^ other[1] | one[2] ^ other[2] | one[3] ^ other[3])


@jit
def _note_gates(reach: Record, doorsteps: np.uint64, word: int, steps: int) -> None:
    while doorsteps:
        reach.gates[reach.count] = _GATE_AT_BIT[64 * word + trailing_zeros(doorsteps)]
        reach.steps[reach.count] = steps
        reach.count += 1
        doorsteps &= doorsteps - _ONE


@jit
def find_gates(board: Record, soldier: int, reach: Record) -> None:
    """Fills a REACH with the enemy gates to which the viewer has a complete road from a cell."""
    reach.count = 0
    own, doors = board.walkable, _DOORSTEP_BITS
    wanted = own[0] & doors[0], own[1] & doors[1], own[2] & doors[2], own[3] & doors[3]
    seen = _only(soldier)
    for steps in range(1, LONGEST_WALK):
        if _common(seen, wanted):
            for word in range(4):
                _note_gates(reach, seen[word] & wanted[word], word, steps)
            wanted = wanted[0] & ~seen[0], wanted[1] & ~seen[1], wanted[2] & ~seen[2], wanted[3] & ~seen[3]
        before, seen = seen, _grow(seen, board)
        if _same(before, seen) or not _common(wanted, wanted):
            return


@jit
def lay_trail(board: Record, gate: int, steps: int, trail: Record) -> None:
    """Fills a TRAIL for a gate that `find_gates` found that many steps away."""
    seen = _only(_DOORSTEP_OF[gate])
    for distance in range(steps - 1):
        for word in range(4):
            trail.within[distance, word] = seen[word]
        seen = _grow(seen, board)


@jit
def follow_trail(trail: Record, gate: int, steps: int, soldier: int) -> int:
    """The next step of a shortest walk, for a soldier that is that many steps from the trail's gate."""
    for step in range(UP, LEFT + 1):
        target = soldier + OFFSETS[step]
        if steps == 1:
            if target == gate:
                return step
        elif SIDE <= target < SIDE * SIDE and _has(trail.within[steps - 2], target):
            return step
    return STAY
