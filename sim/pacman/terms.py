"""The game's numbers, and the records that a bot reads and writes."""

import numpy as np

from sim import jit as jit  # stored bots may import it from here
from sim.records import record

SEATS = 2
MAX_PACS = 5  # a side
MAX_WIDTH, MAX_HEIGHT = 35, 17
MAX_CELLS = 400  # of the 33 by 15 inner squares 112 are never carved, and there are at most 16 tunnel mouths
LAST_TURN = 200
SPEED_TIMER, COOLDOWN = 6, 10
PELLET, SUPER_PELLET = 1, 10
SUPER_PELLETS = 4

ROCK, PAPER, SCISSORS, DEAD = range(4)
WAIT, MOVE, SPEED, SWITCH = range(4)
LEFT, RIGHT, UP, DOWN = range(4)
DIRECTIONS = 4
STEP_X, STEP_Y = (-1, 1, 0, 0), (0, 0, -1, 1)

NOWHERE = -1  # in place of a cell: a wall, or the whereabouts of a pac out of sight
UNSEEN = -1  # in place of a pellet's value

# A *cell* is a floor square's number, counted in reading order.
MAZE = record(
    width=np.int64,
    height=np.int64,
    cells=np.int64,
    x=(np.int16, MAX_CELLS),
    y=(np.int16, MAX_CELLS),
    cell_at=(np.int16, (MAX_HEIGHT, MAX_WIDTH)),
    neighbours=(np.int16, (MAX_CELLS, DIRECTIONS)),
)

SIGHTING = record(cell=np.int64, type=np.int64, speed=np.int64, cooldown=np.int64)

VIEW = record(
    turn=np.int64,  # from 1
    seat=np.int64,
    my_score=np.int64,
    their_score=np.int64,
    pacs=np.int64,  # a side, the dead included
    mine=(SIGHTING, MAX_PACS),
    theirs=(SIGHTING, MAX_PACS),
    pellets=(np.int8, MAX_CELLS),
    sight_count=np.int64,
    in_sight=(np.int16, MAX_CELLS),
    super_count=np.int64,
    supers=(np.int16, SUPER_PELLETS),
    maze=MAZE,
)

ORDER = record(kind=np.int16, x=np.int16, y=np.int16, type=np.int16)
ACTION = record(orders=(ORDER, MAX_PACS))
