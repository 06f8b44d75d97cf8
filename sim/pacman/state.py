"""Everything that the referee knows."""

import numpy as np

from sim.pacman.mazes import WORKSHOP
from sim.pacman.routes import SEARCH
from sim.pacman.terms import MAX_CELLS, MAX_PACS, MAZE, SEATS, SUPER_PELLETS
from sim.records import record

LONGEST_PLAN = 3

PAC = record(
    cell=np.int64,
    type=np.int64,
    seat=np.int8,
    speed=np.int8,  # both timers as the last turn left them; they tick as the next begins
    cooldown=np.int8,
    dead=np.bool_,
    last_steps=np.int8,  # cells advanced in the turn before
    # this turn
    plan=(np.int16, LONGEST_PLAN),  # its own cell, then those that it means to enter
    planned=np.int8,  # steps in the plan
    progress=np.int8,
    # this step
    to=np.int16,
    blocked=np.bool_,
    stopped=np.bool_,  # blocked in this round, which counts from the next
    killed=np.bool_,
    ate=np.int8,
)

POSITION = record(
    pacs=(PAC, SEATS * MAX_PACS),  # a seat's pac `number` is at `SEATS * number + seat`
    scores=(np.int64, SEATS),
    out=(np.uint8, SEATS),
)

STATE = record(
    turn=np.int64,  # turns played
    steps=np.int64,  # in the last turn
    pac_count=np.int64,  # of both seats
    remaining=np.int64,
    now=POSITION,
    midway=POSITION,  # between the steps of the last turn that had two
    pellets=(np.int8, MAX_CELLS),
    supers=(np.int16, SUPER_PELLETS),  # where they started, in reading order
    supers_eaten=(np.int64, SEATS),
    maze=MAZE,
    search=SEARCH,
    shop=WORKSHOP,
)
