"""All that one pac, of either side, can do in a turn."""

import numpy as np

from sim import Record, copy_record, jit, record
from sim.pacman import COOLDOWN, MOVE, SPEED, SPEED_TIMER, SWITCH, WAIT, counter

from .champion_lanes import cell_of

MAX_MOVES = 1 + 4 + 4 * 3  # stand, one step, two steps; a pac with its ability ready is never fast

OPTION = record(
    kind=np.int64,
    start=np.int64,  # the cells before the turn, after its first step and after its second
    first=np.int64,
    last=np.int64,
    steps=np.int64,
    lane=np.int64,  # this and what follows: as the next turn will find them
    type=np.int64,
    speed=np.int64,
    cooldown=np.int64,
    value=np.float64,  # for one of ours, what it is worth beside pellets; for one of theirs, its chance
)
OPTIONS = record(count=np.int64, all=(OPTION, MAX_MOVES))


@jit
def copy_option(options: Record, source: int, kind: int) -> Record:
    option = options.all[options.count]
    copy_record(option, options.all[source])
    option.kind = kind
    options.count += 1
    return option


@jit
def list_options(memory: Record, options: Record, lane: int, kind: int, speed: int, cooldown: int) -> None:
    """WAIT comes first, and each move of two steps follows that of its first step."""
    chart, here = memory.chart, cell_of(lane)
    stand, options.count, standing = options.all[0], 1, np.int64(0)
    stand.kind, stand.start, stand.first, stand.last, stand.steps = WAIT, here, here, here, 0
    stand.lane, stand.type, stand.value = lane, kind, 0.0
    stand.speed, stand.cooldown = max(speed - 1, 0), max(cooldown - 1, 0)
    for way in range(chart.exit_count[here]):
        source, one = options.count, copy_option(options, standing, np.int64(MOVE))
        one.first = one.last = chart.exits[here, way]
        one.lane, one.steps = memory.lanes.onto[here, way], 1
        for onward in range(chart.exit_count[one.first] if speed > 0 else 0):
            if chart.exits[one.first, onward] != here:
                two = copy_option(options, source, one.kind)
                two.last, two.steps = chart.exits[one.first, onward], 2
                two.lane = memory.lanes.onto[one.first, onward]
    if cooldown == 0:
        fast = copy_option(options, standing, np.int64(SPEED))
        fast.speed, fast.cooldown = SPEED_TIMER - 1, COOLDOWN - 1
        for other in (counter(kind), counter(counter(kind))):
            switched = copy_option(options, standing, np.int64(SWITCH))
            switched.type, switched.cooldown = other, COOLDOWN - 1


@jit
def collide(one: Record, other: Record) -> bool:
    """Whether two pacs want the same cell, or each other's, in either step."""
    first = (one.first == other.first) | (one.first == other.start) & (other.first == one.start)
    second = (one.last == other.last) | (one.last == other.first) & (other.last == one.first)
    return first | second
