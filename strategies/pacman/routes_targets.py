"""Where a pac of `routes` heads when something beyond its search matters: super pellets and leftovers."""

import numpy as np

from sim import Constant, Record, jit, record
from sim.pacman import DEAD, FAR, MAX_CELLS, NOWHERE

TARGET_CONSTANTS = {
    "assign_supers": Constant(True, help="Send the nearest pac for each super pellet"),
    "super_pull": Constant(2.0, 0.1, 6.0, log=True, help="Points for each step towards it"),
    "super_reach": Constant(30, 4, 40, help="Steps beyond which no pac is sent"),
    "dig": Constant(True, help="In the endgame, head for a rich group of unknown cells"),
    "dig_pull": Constant(0.3, 0.01, 2.0, log=True, help="Points for each step towards it"),
    "dig_decay": Constant(0.9, 0.6, 1.0, help="What each step away multiplies a group's worth by"),
    "dig_when_idle": Constant(True, help="Dig in any phase when nothing near is worth having"),
    "idle_below": Constant(1.0, 0.1, 6.0, help="Points on the last route under which a pac is idle"),
}

LEFTOVERS = record(
    turn=np.int64,  # when they were last grouped
    count=np.int64,
    cells=(np.int16, MAX_CELLS),  # group after group
    group=(np.int16, MAX_CELLS),  # by cell; counted from 1, with 0 for none
    worth=(np.float32, MAX_CELLS + 1),  # by group
    fading=(np.float32, FAR),  # by distance
)


@jit
def nearest_pac(chart: Record, view: Record, cell: int) -> int:
    nearest, least = 0, FAR
    for number in range(view.pacs):
        if view.mine[number].type != DEAD and chart.distance[cell, view.mine[number].cell] < least:
            nearest, least = number, chart.distance[cell, view.mine[number].cell]
    return nearest


@jit
def assigned_super(chart: Record, constants: Record, view: Record, number: int) -> int:
    """The closest of the super pellets to which this pac is the nearest, or NOWHERE."""
    closest, least = NOWHERE, constants.super_reach + 1
    for index in range(view.super_count):
        cell = view.supers[index]
        distance = chart.distance[cell, view.mine[number].cell]
        if distance < least and nearest_pac(chart, view, cell) == number:
            closest, least = cell, distance
    return closest


@jit
def group_leftovers(leftovers: Record, chart: Record, worth: np.ndarray, cells: int) -> None:
    for cell in range(cells):
        leftovers.group[cell] = 0
    done = count = group = 0
    for first in range(cells):
        if worth[first] > 0 and not leftovers.group[first]:
            group += 1
            leftovers.cells[count], leftovers.group[first], leftovers.worth[group] = first, group, 0
            count += 1
        while done < count:
            cell = leftovers.cells[done]
            leftovers.worth[group] += worth[cell]
            for way in range(chart.exit_count[cell]):
                beside = chart.exits[cell, way]
                if worth[beside] > 0 and not leftovers.group[beside]:
                    leftovers.cells[count], leftovers.group[beside] = beside, group
                    count += 1
            done += 1
    leftovers.count = count


@jit
def claim_leftovers(memory: Record, constants: Record, view: Record, start: int) -> int:
    """The nearest cell of the best group, or NOWHERE. The next pac finds that group worth half as much."""
    leftovers = memory.leftovers
    if leftovers.turn == 0:
        leftovers.fading[0] = 1
        for distance in range(1, FAR):
            leftovers.fading[distance] = max(leftovers.fading[distance - 1] * constants.dig_decay, 1e-20)
    if leftovers.turn != view.turn:
        leftovers.turn = view.turn
        group_leftovers(leftovers, memory.chart, memory.values.worth, view.maze.cells)
    target, best = NOWHERE, 0.0
    for index in range(leftovers.count):
        cell = leftovers.cells[index]
        appeal = leftovers.worth[leftovers.group[cell]] * leftovers.fading[memory.chart.distance[start, cell]]
        if appeal > best:
            target, best = cell, appeal
    if target != NOWHERE:
        leftovers.worth[leftovers.group[target]] /= 2
    return target
