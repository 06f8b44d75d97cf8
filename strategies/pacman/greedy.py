"""Every pac heads for the nearest cell that may still hold a pellet."""

import numpy as np
from numba import njit

from sim import Constant, Record, record
from sim.pacman import CHART, DEAD, MAX_CELLS, MAX_PACS, SUPER_PELLET, move, speed_up, survey

# Constants are run-time data: `greedy:speed=on` is another version, and needs no compiling.
CONSTANTS = {
    "speed": Constant(False, help="Use SPEED whenever it is ready"),
    "super_reach": Constant(0, 0, 30, help="A super pellet counts as this many steps nearer than it is"),
}

# Memory is zeroed for each match and kept between its turns.
MEMORY = record(
    chart=CHART,  # the distance between any two cells, and more
    empty=(np.uint8, MAX_CELLS),  # the cells seen without a pellet
    targets=(np.int64, MAX_PACS),
)

# Remove this line while you work on a copy: a bad index is then a fault with a message, not a wrong move.
BOUNDS_CHECKS = False


@njit
def nearest_pellet(view: Record, memory: Record, constants: Record, number: int) -> int:
    """The cell for one pac to head for. It leaves alone those that the pacs before it have chosen."""
    here = view.mine[number].cell
    nearest, least = here, MAX_CELLS
    for cell in range(view.maze.cells):
        head_start = constants.super_reach if view.pellets[cell] == SUPER_PELLET else 0
        distance = memory.chart.distance[here, cell] - head_start
        if distance < least and not memory.empty[cell]:
            taken = False
            for earlier in range(number):
                taken |= memory.targets[earlier] == cell
            if not taken:
                nearest, least = cell, distance
    return nearest


@njit
def act(view: Record, memory: Record, constants: Record, action: Record) -> None:
    """Called once a turn. A pac that gets no order stands still."""
    if view.turn == 1:
        survey(memory.chart, view.maze)
    for index in range(view.sight_count):
        cell = view.in_sight[index]
        memory.empty[cell] = view.pellets[cell] == 0
    for number in range(view.pacs):
        pac, order = view.mine[number], action.orders[number]
        memory.targets[number] = pac.cell
        if pac.type == DEAD:
            continue
        if constants.speed and pac.cooldown == 0:
            speed_up(order)
        else:
            memory.targets[number] = nearest_pellet(view, memory, constants, number)
            move(order, view.maze, memory.targets[number])
