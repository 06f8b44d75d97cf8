"""The field bot's soldier: it waits until a road is complete, then walks it."""

import numpy as np

from sim import Constant, Record, jit, record
from sim.castle.board import ME, OFFSETS, STAY, can_enter, loot, owner
from sim.castle.paths import REACH, TRAIL, find_gates, follow_trail, lay_trail

CONSTANTS = {
    "by_points": Constant(True, help="Choose the gate by points over distance; off, the nearest"),
    "keep_route": Constant(False, help="Follow a stored route until it breaks; off, choose every turn"),
}

SOLDIER = record(reach=REACH, trail=TRAIL, gate=np.int64, steps=np.int64)  # no route when `steps` is 0
PREY_FIRST = 1000.0  # outweighs any number of points


@jit
def _choose_route(view: Record, soldier: Record, constants: Record, prey: int) -> None:
    reach = soldier.reach
    find_gates(view.board, np.int64(view.soldiers[ME]), reach)
    best, soldier.steps = -1.0, 0
    for i in range(reach.count):
        tile = view.board.tiles[reach.gates[i]]
        worth = (loot(view, ME, tile) if constants.by_points else 1) / reach.steps[i]
        worth += PREY_FIRST * (owner(tile) == prey)
        if worth > best:
            best, soldier.gate, soldier.steps = worth, reach.gates[i], reach.steps[i]
    if soldier.steps:
        lay_trail(view.board, soldier.gate, soldier.steps, soldier.trail)


@jit
def march(view: Record, soldier: Record, constants: Record, prey: int) -> int:
    """The soldier's step. It prefers the prey's gates; with ME for a prey, it has no preference."""
    here = np.int64(view.soldiers[ME])
    step = STAY
    if constants.keep_route and soldier.steps:
        step = follow_trail(soldier.trail, soldier.gate, soldier.steps, here)
    if step == STAY or not can_enter(view.board.tiles[here + OFFSETS[step]], ME):
        _choose_route(view, soldier, constants, prey)
        if not soldier.steps:
            return STAY
        step = follow_trail(soldier.trail, soldier.gate, soldier.steps, here)
    soldier.steps -= 1
    return step
