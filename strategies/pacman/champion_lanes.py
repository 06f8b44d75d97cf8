"""Lanes and trails: how the champion writes down a walk through the maze, its own or an enemy's.

A *lane* is a cell and the way that it was entered, `4 * cell + way`, where `way` indexes the cell's exits.
A *trail* is the set of cells that a walk has crossed, as bits.
"""

import numpy as np

from sim import Record, jit, record
from sim.pacman import DIRECTIONS, MAX_CELLS

MAX_LANES = DIRECTIONS * MAX_CELLS
TRAIL_WORDS = -(-MAX_CELLS // 64)
TRAIL = record(words=(np.uint64, TRAIL_WORDS))

LANES = record(
    onto=(np.uint16, (MAX_CELLS, DIRECTIONS)),  # the lane that each exit of a cell leads onto
    scent=(np.float32, MAX_LANES),  # the points on the best walk on from a lane, the nearer counting more
)


@jit
def cell_of(lane: int) -> int:
    return lane >> 2


@jit
def way_back(lane: int) -> int:
    return lane & 3


@jit
def standing_on(cell: int) -> int:
    """The lane of a pac whose heading is not known. Only a crossroads has a fourth exit to mistake."""
    return DIRECTIONS * cell + 3


@jit
def has(trail: Record, cell: int) -> bool:
    return (trail.words[np.uint64(cell >> 6)] >> np.uint64(cell & 63)) & np.uint64(1) != 0


@jit
def add(trail: Record, cell: int) -> None:
    trail.words[np.uint64(cell >> 6)] |= np.uint64(1) << np.uint64(cell & 63)


@jit
def wipe(trail: Record) -> None:
    for word in range(TRAIL_WORDS):
        trail.words[word] = 0


@jit
def lay_lanes(lanes: Record, chart: Record, cells: int) -> None:
    for cell in range(cells):
        for way in range(chart.exit_count[cell]):
            beside = chart.exits[cell, way]
            for back in range(chart.exit_count[beside]):
                if chart.exits[beside, back] == cell:
                    lanes.onto[cell, way] = DIRECTIONS * beside + back


@jit
def spread_scent(lanes: Record, chart: Record, worth: np.ndarray, cells: int, decay: float) -> None:
    """One sweep down the maze and one up. The scent is kept between turns, so that is enough to follow it."""
    for index in range(2 * cells):
        cell = index if index < cells else 2 * cells - 1 - index
        best = second = np.float32(0)
        for way in range(chart.exit_count[cell]):
            onward = lanes.scent[lanes.onto[cell, way]]
            best, second = max(best, onward), max(second, min(best, onward))
        for way in range(DIRECTIONS):
            onward = second if lanes.scent[lanes.onto[cell, way]] == best else best
            lanes.scent[DIRECTIONS * cell + way] = worth[cell] + np.float32(decay) * onward
