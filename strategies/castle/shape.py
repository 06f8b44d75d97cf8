"""The potential field: a pit whose floor is the shape in which the bot wants its tiles.

b o o o o o o o y    the bar, on row `bar_row`, leads to the neighbours' gates
# . . . o . . . #    the stem leads to it from the spawn cell
# . . o o o . . #    the guard keeps enemy tiles off the doorstep
# r # R R R # r #
"""

import numpy as np

from sim import Constant, Record, jit
from sim.castle.board import CELLS, ME, SIDE, X, Y

CONSTANTS = {
    "bar_row": Constant(12, 6, 15, help="The bar's row: 7-9 meet main gates, 12 small; 15 is a wall"),
    "bar_reach": Constant(7, 3, 7, help="Cells of the bar on each side of the stem; 7 reaches the gates"),
    "guard": Constant(0, 0, 4, help="Cells held on each side of the stem, in front of the bot's own gate"),
    "slope": Constant(True, help="Values fall away from the shape; off, only the shape has any"),
    "rim": Constant(20, 2, 30, help="Distance from the shape at which the value reaches zero"),
    "power": Constant(2.0, 0.5, 12.0, log=True, help="A cell is worth (rim - distance) to this power"),
}

MIDDLE, LAST = SIDE // 2, SIDE - 2
LEFT_SEAT, OPPOSITE_SEAT, RIGHT_SEAT = 1, 2, 3
FLOOR = 3600.0  # the value of the shape: a multiple of 20 ** 2, so the default field needs no rounding


@jit
def _to_line(cell: int, left: int, right: int, top: int, bottom: int) -> int:
    return max(left - X[cell], 0, X[cell] - right) + max(top - Y[cell], 0, Y[cell] - bottom)


@jit
def _to_shape(cell: int, constants: Record, prey: int) -> int:
    row = 1 if prey == OPPOSITE_SEAT else constants.bar_row
    left = MIDDLE - constants.bar_reach * (prey == ME or prey == LEFT_SEAT)
    right = MIDDLE + constants.bar_reach * (prey == ME or prey == RIGHT_SEAT)
    bar = _to_line(cell, left, right, row, row)
    stem = _to_line(cell, MIDDLE, MIDDLE, row, LAST)
    guard = _to_line(cell, MIDDLE - constants.guard, MIDDLE + constants.guard, LAST, LAST)
    return min(bar, stem, guard)


@jit
def dig(potential: np.ndarray, constants: Record, prey: int, floor: float) -> None:
    """Fills a potential whose shape leads to one seat, or with ME for a prey, to both neighbours."""
    rim = constants.rim if constants.slope else 1
    for cell in range(CELLS):
        depth = max(0, rim - _to_shape(cell, constants, prey)) / rim
        potential[cell] = np.int16(floor * depth**constants.power + 0.5)
