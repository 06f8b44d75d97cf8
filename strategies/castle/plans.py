"""A soldier's cheapest route to a gate, across gaps yet to be filled, and the potential that fills them.

The same plan serves the bot and, as a guess at what they want, each of its opponents.
"""

import numpy as np

from sim import Constant, Record, jit, record
from sim.castle.board import (
    CELLS,
    FRAMES,
    GATES,
    IS_ROAD,
    LEFT,
    MAIN_GATE,
    ME,
    OFFSETS,
    SEATS,
    SIDE,
    SMALL_GATE,
    SPAWNS,
    UP,
    X,
    Y,
    is_enemy_gate,
    loot,
)

from .cursor import FIRST, LANES, PLANE

CONSTANTS = {
    "main_gates": Constant(True, help="Raid main gates"),
    "small_gates": Constant(False, help="Raid small gates"),
    "greed": Constant(20.0, 2.0, 80.0, log=True, help="Extra steps that the richest gate is worth"),
    "hunt_bias": Constant(1.5, 1.0, 5.0, log=True, help="With `hunt`, the weight of the leader's points"),
    "gap_cost": Constant(2.5, 0.05, 16.0, log=True, help="Steps lost at a cell that lacks the seat's tile"),
    "lone_cost": Constant(2.0, 0.05, 8.0, log=True, help="More, for each tile short of two beside it"),
    "bare_cost": Constant(0.4, 0.05, 4.0, log=True, help="More, for each tile short of three that touch it"),
    "crowd_cost": Constant(1.0, 0.05, 6.0, log=True, help="Steps lost beside another soldier"),
    "habit": Constant(0.4, 0.05, 4.0, log=True, help="Steps lost where no recent soldier walked"),
    "forget": Constant(0.4, 0.05, 1.0, help="How much of that memory, and of waiting, fades with each raid"),
    "decay": Constant(0.9, 0.3, 0.98, help="Worth of each cell of a route, against the one before"),
    "keep": Constant(1.4, 0.3, 2.0, help="Worth of a tile already on the route, against filling a gap"),
    "pull": Constant(0.6, 0.05, 1.5, help="Depth of the pit that draws tiles towards a gap"),
    "pit_radius": Constant(5, 2, 9, help="Its radius"),
    "spoil_decay": Constant(0.8, 0.3, 0.98, help="As `decay`, for an opponent's route"),
    "spoil_cut": Constant(0.1, 0.0, 1.5, help="As `keep`: worth of cutting it, against widening a gap"),
    "sweeps": Constant(4, 1, 20, cost=True, help="Pairs of passes a turn that bring the costs up to date"),
}

STEP = 20  # the cost of a step on a finished road
FAR = 12_000
LONGEST_ROUTE = 24
PITS = 2  # only the first gaps of a route draw tiles in
SPAN = FIRST + 17 * LANES  # whole vectors that cover the road and the viewer's own gates
WIDE = (np.int16, SPAN + FIRST)  # a plane that has the neighbours of all those cells

PLAN = record(
    cost=WIDE,  # of entering a cell
    limit=WIDE,  # FAR, except at a gate: how much worse it is than the richest
    togo=WIDE,  # of entering a cell and going on to a gate; kept between turns, as it changes little
    spare=WIDE,
    unworn=PLANE,  # the extra cost of cells that the seat's last soldiers did not walk on
    grudges=PLANE,  # and of gaps at which they have waited
    potential=PLANE,
    points=(np.float64, MAIN_GATE + SEATS),  # by gate tile
    last_cell=np.int64,
    route=(np.int64, LONGEST_ROUTE),
    length=np.int64,
)

_X, _Y = X.astype(np.int16), Y.astype(np.int16)
_ROAD_COST = np.where(IS_ROAD, STEP, FAR).astype(np.int16)
_LAST_ROAD = 15 * SIDE + 15
_SIDES = (-SIDE, -1, 1, SIDE)
_CORNERS = (-SIDE - 1, -SIDE + 1, SIDE - 1, SIDE + 1)


@jit
def begin(plan: Record) -> None:
    for cell in range(len(plan.cost)):
        plan.cost[cell] = plan.limit[cell] = plan.togo[cell] = plan.spare[cell] = FAR


@jit
def distance(one: int, other: int) -> int:
    return abs(X[one] - X[other]) + abs(Y[one] - Y[other])


@jit
def _count(tiles: np.ndarray, colour: np.uint8, cell: int, offsets: tuple) -> np.int8:
    count = np.int8(0)
    for offset in offsets:
        count = np.int8(count + np.int8(tiles[cell + offset] == colour))
    return count


@jit
def price_cells(view: Record, seat: int, constants: Record, plan: Record) -> None:
    """A gap costs more the fewer tiles lie near it. One beside it is too few: the soldier stands there."""
    tiles, colour = view.board.tiles, np.uint8(seat)
    gap, lone = np.int16(STEP * constants.gap_cost), np.int16(STEP * constants.lone_cost)
    bare = np.int16(STEP * constants.bare_cost)
    for cell in range(FIRST, _LAST_ROAD + 1):
        beside = _count(tiles, colour, cell, _SIDES)
        near = np.int8(beside + _count(tiles, colour, cell, _CORNERS))
        extra = np.int16(np.int16(lone * np.int16(max(np.int8(2 - beside), np.int8(0)))) + gap)
        extra = np.int16(np.int16(bare * np.int16(max(np.int8(3 - near), np.int8(0)))) + extra)
        extra = np.int16(np.int16(extra + plan.grudges[cell]) & np.int16(-(tiles[cell] != colour)))
        plan.cost[cell] = np.int16(_ROAD_COST[cell] + plan.unworn[cell]) + extra
    if seat == ME:  # only there do a seat's gates lie along a row, clear of the cells of the next
        for gate in GATES[ME]:
            plan.cost[gate] = STEP + plan.unworn[gate]
    crowd = np.int16(STEP * constants.crowd_cost)
    for other in range(SEATS):
        if other != seat and IS_ROAD[view.soldiers[other]]:
            for offset in _SIDES:
                plan.cost[view.soldiers[other] + offset] += crowd
            plan.cost[view.soldiers[other]] += 2 * crowd


@jit
def watch_soldier(view: Record, seat: int, constants: Record, plan: Record) -> None:
    """Soldiers tend to go the way they went before, where their tiles have gathered."""
    cell = view.soldiers[seat]
    if cell == SPAWNS[seat] and distance(plan.last_cell, np.int64(cell)) > 1:
        fresh = STEP * constants.habit
        for other in range(CELLS):
            plan.unworn[other] += np.int16((fresh - plan.unworn[other]) * constants.forget + 0.5)
            plan.grudges[other] = np.int16(plan.grudges[other] * (1 - constants.forget))
    plan.unworn[cell], plan.last_cell = 0, cell


@jit
def _points(view: Record, seat: int, gate_tile: int, constants: Record) -> float:
    wanted = seat != ME or (constants.main_gates if gate_tile >= MAIN_GATE else constants.small_gates)
    return loot(view, seat, gate_tile) + 0.5 if wanted and is_enemy_gate(gate_tile, seat) else 0.0


@jit
def price_gates(view: Record, seat: int, constants: Record, prey: int, plan: Record) -> None:
    """Turns points into steps. The prey's points count for more."""
    richest = 0.5
    for victim in range(SEATS):
        bias = constants.hunt_bias if victim == prey else 1.0
        for kind in (SMALL_GATE, MAIN_GATE):
            plan.points[kind + victim] = bias * _points(view, seat, kind + victim, constants)
            richest = max(richest, plan.points[kind + victim])
    rate, frames_left = STEP * constants.greed / richest, FRAMES - view.frame
    for victim in range(SEATS):
        if victim != seat:
            for gate in GATES[victim]:
                points = plan.points[view.board.tiles[gate]]
                late = frames_left < 2 * SIDE and distance(np.int64(view.soldiers[seat]), gate) > frames_left
                limit = np.int16(rate * (richest - points)) if points and not late else np.int16(FAR)
                plan.limit[gate] = plan.togo[gate] = plan.spare[gate] = limit


@jit
def _relax(plan: Record, old: np.ndarray, new: np.ndarray) -> None:
    for cell in range(FIRST, SPAN):
        onward = min(min(old[cell - 1], old[cell + 1]), min(old[cell - SIDE], old[cell + SIDE]))
        new[cell] = min(plan.limit[cell], np.int16(plan.cost[cell] + onward))


@jit
def settle(plan: Record, sweeps: int) -> None:
    """Value iteration, from last turn's values."""
    for _ in range(sweeps):
        _relax(plan, plan.togo, plan.spare)
        _relax(plan, plan.spare, plan.togo)


@jit
def next_cell(plan: Record, cell: int) -> int:
    """The neighbour of a road cell, or of one of the viewer's gates, from which the way on is cheapest."""
    best = np.int64(FAR + 1) << 16
    for step in range(UP, LEFT + 1):
        neighbour = np.uint64(cell + OFFSETS[step])
        best = min(best, np.int64(plan.togo[neighbour]) << 16 | np.int64(neighbour))
    return int(best & 0xFFFF)


@jit
def trace(view: Record, seat: int, plan: Record) -> None:
    """Follows the costs downhill from the soldier to a gate, or as far as they are settled."""
    cell = int(np.int64(view.soldiers[seat]))
    if seat == ME or IS_ROAD[cell]:
        cell = next_cell(plan, cell)
    else:
        cell = SIDE * min(max(Y[cell], 1), 15) + min(max(X[cell], 1), 15)  # the doorstep of its gate
    plan.length, height = 0, FAR
    while plan.length < LONGEST_ROUTE and plan.togo[cell] < height:
        plan.route[plan.length] = cell
        plan.length += 1
        if plan.limit[cell] < FAR:
            return
        cell, height = next_cell(plan, cell), plan.togo[cell]


@jit
def dig_pit(potential: np.ndarray, centre: int, radius: int, depth: float) -> None:
    x, y, rim = _X[centre], _Y[centre], np.int16(radius)
    steepness = np.int16(depth / radius**2 + 0.5)
    for cell in range(CELLS - 1):
        away = np.int16(abs(np.int16(_X[cell] - x)) + abs(np.int16(_Y[cell] - y)))
        down = max(np.int16(0), np.int16(rim - away))
        potential[cell] += np.int16(np.int16(down * down) * steepness)


@jit
def value_route(view: Record, seat: int, constants: Record, worth: float, plan: Record) -> None:
    """Adds the route to the plan's potential: `worth` for its first cell, and less for each after it."""
    keep = constants.keep if seat == ME else constants.spoil_cut
    decay = constants.decay if seat == ME else constants.spoil_decay
    gaps = 0
    for i in range(plan.length):
        cell = plan.route[i]
        if view.board.tiles[cell] == seat:
            plan.potential[cell] += np.int16(worth * keep)
        elif IS_ROAD[cell]:
            plan.potential[cell] += np.int16(worth)
            gaps += 1
            if gaps <= PITS:
                dig_pit(plan.potential, cell, constants.pit_radius, worth * constants.pull)
        worth *= decay
