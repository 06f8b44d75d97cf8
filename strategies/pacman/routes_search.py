"""How one pac of `routes` finds its route: a depth-first search that scores as it goes."""

import numpy as np

from sim import Constant, Record, jit, record
from sim.pacman import DEAD, MAX_CELLS, NOWHERE

MAX_DEPTH = 24
FORBIDDEN = 1000.0  # a penalty and not a bar, so that some route is always found

SEARCH_CONSTANTS = {
    "depth": Constant(10, 2, MAX_DEPTH, cost=True, help="Steps in a route"),
    "fade": Constant(True, help="A cell counts for less the later the route reaches it"),
    "decay": Constant(0.9, 0.6, 1.0, help="What each step multiplies a cell's worth by"),
    "spread": Constant(True, help="Keep away from teammates"),
    "spread_radius": Constant(4, 1, 12, help="Steps from a teammate over which that penalty fades"),
    "spread_penalty": Constant(0.3, 0.0, 1.0, help="Penalty for a teammate's own cell"),
    "shun_dead_ends": Constant(True, help="Leave dead ends for later in the opening"),
    "dead_end_penalty": Constant(1.5, 0.0, 6.0, help="Penalty for entering one then"),
    "shun_traps": Constant(True, help="Never flee into a dead end"),
    "trap_penalty": Constant(30.0, 1.0, 100.0, log=True, help="Penalty for doing so"),
    "go_forward": Constant(True, help="Avoid turning back"),
    "turn_back_penalty": Constant(0.5, 0.0, 3.0, help="Penalty for turning back"),
    "clear_dead_ends": Constant(True, help="Once in a dead end, clear it to its tip"),
    "tip_bonus": Constant(1.0, 0.0, 4.0, help="Bonus for the pellet at the tip"),
}

# What one pac wants of its route this turn.
ERRAND = record(
    start=np.int64,
    came_from=np.int64,
    target=np.int64,  # a cell to get nearer to, or NOWHERE
    pull=np.float64,  # points for each step nearer
    dead_end_penalty=np.float64,
    turn_back_penalty=np.float64,
    gain=(np.float32, MAX_CELLS),  # for the first visit to a cell
    owned=(np.uint8, MAX_CELLS),  # by a teammate
    owned_steps=np.int64,  # how far into the route that matters
)

FRAME = record(cell=np.int64, way=np.int64, score=np.float64, weight=np.float64, arrived=np.bool_)

SEARCH = record(
    stack=(FRAME, MAX_DEPTH + 1),
    visits=(np.uint8, MAX_CELLS),
    route=(np.int64, MAX_DEPTH + 1),  # the best found, from the pac's own cell
)


@jit
def add_around(errand: Record, chart: Record, cells: int, centre: int, radius: int, amount: float) -> None:
    """Adds an amount to the gain at the centre, and less and less of it out to the radius."""
    slope = np.float32(amount / (radius + 1))
    for cell in range(cells):
        nearness = max(np.float32(0), np.float32(radius + 1) - np.float32(chart.distance[centre, cell]))
        errand.gain[cell] += slope * nearness


@jit
def keep_apart(errand: Record, chart: Record, constants: Record, view: Record) -> None:
    for number in range(view.pacs):
        mate = view.mine[number]
        if mate.type != DEAD and mate.cell != errand.start:
            radius, penalty = constants.spread_radius, constants.spread_penalty
            add_around(errand, chart, view.maze.cells, mate.cell, radius, -penalty)


@jit
def step_score(search: Record, errand: Record, chart: Record, constants: Record, steps: int) -> float:
    """What the last of so many steps adds to the route on the stack."""
    before, cell = search.stack[steps - 1], search.stack[steps].cell
    gain = np.float64(errand.gain[cell])
    if search.visits[cell]:
        gain = min(gain, np.float64(0))
    elif constants.clear_dead_ends and chart.exit_count[cell] == 1 and chart.depth[errand.start] >= 1:
        inside = chart.distance[errand.start, cell] + chart.depth[errand.start] == chart.depth[cell]
        gain += constants.tip_bonus * max(gain, 0.0) * inside
    if chart.depth[cell] == 1 and chart.depth[before.cell] == 0:
        gain -= errand.dead_end_penalty
    if not before.arrived:
        to_target = chart.distance[errand.target]
        gain += errand.pull if to_target[cell] < to_target[before.cell] else -errand.pull
    if steps == 1 and cell == errand.came_from:
        gain -= errand.turn_back_penalty
    if steps <= errand.owned_steps and errand.owned[cell]:
        gain -= FORBIDDEN / steps
    return before.weight * gain


@jit
def find_route(search: Record, errand: Record, chart: Record, constants: Record) -> None:
    """Tries every route that turns back only at its start or at the tip of a dead end."""
    stack, steps, best = search.stack, np.int64(0), -np.inf
    decay = constants.decay if constants.fade else 1.0
    stack[0].cell, stack[0].way, stack[0].score, stack[0].weight = errand.start, 0, 0.0, 1.0
    stack[0].arrived = errand.target == NOWHERE
    search.visits[errand.start] = 1
    while steps >= 0:
        frame = stack[steps]
        exits = chart.exit_count[frame.cell]
        if frame.way == exits:
            search.visits[frame.cell] -= 1
            steps -= 1
            continue
        cell = chart.exits[frame.cell, frame.way]
        frame.way += 1
        if steps > 0 and cell == stack[steps - 1].cell and exits > 1:
            continue
        after = stack[steps + 1]
        after.cell = cell
        after.score = frame.score + step_score(search, errand, chart, constants, steps + 1)
        if steps + 1 < constants.depth:
            after.way, after.weight = 0, frame.weight * decay
            after.arrived = frame.arrived or cell == errand.target
            search.visits[cell] += 1
            steps += 1
        elif after.score > best:
            best = after.score
            for index in range(constants.depth + 1):
                search.route[index] = stack[index].cell
