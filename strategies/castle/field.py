"""The one-ply potential-field bot, after Wantz, the runner-up of 2010. Its write-up's ideas are switches.

Every turn it makes the rotation that leaves its tiles deepest in a pit. That builds the road, and mends it.
"""

import numpy as np

from sim import RNG, Constant, Record, jit, record, rng
from sim.castle.board import CELLS, ME, OFFSETS, SEATS, STAY, TURNED, is_enemy_gate, try_rotation

from . import cursor, foresight, shape, soldier, timing

CONSTANTS = {
    **cursor.CONSTANTS,
    **shape.CONSTANTS,
    **soldier.CONSTANTS,
    **foresight.CONSTANTS,
    **timing.CONSTANTS,
    "break_loops": Constant(True, help="Rotate at random at times, lest two bots undo each other for ever"),
    "noise": Constant(0.1, 0.0, 0.5, help="The share of such turns"),
    "stuck_after": Constant(0, 0, 100, help="Frames without a raid of its own before the noise starts"),
}
MEMORY = record(
    rng=RNG,
    fields=(np.int16, (SEATS, CELLS)),  # by prey
    gains=cursor.GAINS,
    soldier=soldier.SOLDIER,
    foresight=foresight.FORESIGHT,
    prey=np.int64,  # ME when it hunts nobody
    last_raid=np.int64,
    ready=np.bool_,
)
BOUNDS_CHECKS = False


@jit
def prepare(view: Record, memory: Record, constants: Record) -> None:
    for prey in range(SEATS if constants.hunt else 1):
        shape.dig(memory.fields[prey], constants, prey, shape.FLOOR)
    for seat in range(1, SEATS):
        for cell in range(CELLS):
            memory.foresight.wishes[seat, TURNED[seat, cell]] = memory.fields[ME, cell]
    cursor.rate_rotations(view, np.int64(ME), memory.fields[ME], memory.gains)
    memory.ready = True


@jit
def choose_prey(view: Record, memory: Record, constants: Record) -> None:
    """While the opponents are level there is no leader, and the hunter keeps to its plain shape."""
    if memory.prey == ME and view.scores[1] == view.scores[2] == view.scores[3]:
        return
    prey = timing.leader(view, memory.prey, constants)
    if prey != memory.prey:
        memory.prey = prey
        cursor.rate_rotations(view, np.int64(ME), memory.fields[prey], memory.gains)


@jit
def choose_rotation(view: Record, memory: Record, constants: Record, action: Record) -> None:
    stuck = constants.break_loops and view.frame - memory.last_raid >= constants.stuck_after
    if stuck and rng.uniform(memory.rng) < constants.noise:
        cursor.rotate_at_random(view, memory.rng, action)
        return
    potential = memory.fields[memory.prey]
    cursor.update_rotations(view, potential, memory.gains)
    cursor.list_choices(view, np.int64(ME), constants.careful, memory.gains)
    if constants.lookahead or constants.foresee:
        foresight.deliberate(view, memory, constants, potential, action)
    else:
        action.anchor, action.spin, _ = cursor.best_rotation(memory.gains, memory.rng)


@jit
def choose_step(view: Record, memory: Record, constants: Record) -> int:
    if timing.holding_back(view, constants):
        return STAY
    step = soldier.march(view, memory.soldier, constants, memory.prey)
    if is_enemy_gate(view.board.tiles[view.soldiers[ME] + OFFSETS[step]], ME):
        if timing.awaiting_super(view, constants):
            return STAY
        memory.last_raid = view.frame
    return step


@jit
def act(view: Record, memory: Record, constants: Record, action: Record) -> None:
    if not memory.ready:
        prepare(view, memory, constants)
    if constants.hunt:
        choose_prey(view, memory, constants)
    choose_rotation(view, memory, constants, action)
    try_rotation(view, action)
    action.step = choose_step(view, memory, constants)
