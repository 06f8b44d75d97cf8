"""A rule-based bot after the write-up of Armeria, who came 57th in the contest.

It values each cell from what it has seen, and each pac in turn takes its best route. It does not look ahead
at what the enemy will do. The write-up gives no weights, so the defaults are first guesses.
"""

import numpy as np

from sim import RNG, Constant, Record, jit, record, rng
from sim.canvas import Canvas
from sim.pacman import CHART, DEAD, DIRECTIONS, MAX_CELLS, MAX_PACS, NOWHERE, UNSEEN, WAIT, move, survey
from sim.pacman.drawing import draw_route

from .routes_fights import FIGHT_CONSTANTS, mind_enemies, use_ability
from .routes_search import ERRAND, MAX_DEPTH, SEARCH, SEARCH_CONSTANTS, find_route, keep_apart
from .routes_targets import LEFTOVERS, TARGET_CONSTANTS, assigned_super, claim_leftovers
from .routes_values import VALUE_CONSTANTS, VALUES, begin, update

CONSTANTS = {
    "phases": Constant(True, help="Tell the opening and the endgame from the middle game"),
    "opening_until": Constant(0.5, 0.1, 0.9, help="Share of the points taken when the opening ends"),
    "endgame_from": Constant(0.75, 0.3, 1.0, help="Share of the points taken when the endgame begins"),
    "in_turn": Constant(True, help="A pac leaves alone the pellets on the routes chosen before its own"),
    "taken_worth": Constant(0.2, 0.0, 1.0, help="What is left of such a pellet's worth"),
    "own_cells": Constant(True, help="The start of a pac's route is closed to its teammates"),
    "owned_turns": Constant(2, 1, 4, help="Turns of the route that it owns"),
    "peek": Constant(True, help="While fast, stop at a junction that would show a lot"),
    "peek_cells": Constant(6, 1, 24, help="Unknown cells that make it worth stopping"),
    **VALUE_CONSTANTS,
    **SEARCH_CONSTANTS,
    **TARGET_CONSTANTS,
    **FIGHT_CONSTANTS,
}

PAC = record(
    cell=np.int64,  # last turn
    first=np.int64,  # the cell that it was to enter then, or NOWHERE
    came_from=np.int64,
    collisions=np.int64,  # in a row
    held=np.int64,  # turns for which SPEED has been held back
    fleeing=np.int64,  # turns left
    haul=np.float64,  # the worth of its last route
    route=(np.int16, MAX_DEPTH + 1),  # for `explain`
)

MEMORY = record(
    rng=RNG,
    chart=CHART,
    values=VALUES,
    leftovers=LEFTOVERS,
    errand=ERRAND,
    search=SEARCH,
    pacs=(PAC, MAX_PACS),
    untaken=(np.float32, MAX_CELLS),  # each cell's worth to the pacs that have yet to choose
)
BOUNDS_CHECKS = False


@jit
def review_move(values: Record, constants: Record, me: Record, pac: Record) -> None:
    """Learns from where the pac has ended up."""
    if me.cell != pac.cell:
        pac.came_from, pac.collisions = pac.cell if me.cell == pac.first else pac.first, 0
        values.empty[pac.first] = values.empty[me.cell] = constants.remember
    elif pac.first != NOWHERE:
        pac.collisions += 1
    pac.cell = me.cell


@jit
def choose_target(memory: Record, constants: Record, view: Record, number: int, endgame: bool) -> None:
    errand = memory.errand
    errand.target, errand.pull = NOWHERE, constants.super_pull
    if constants.assign_supers:
        errand.target = assigned_super(memory.chart, constants, view, number)
    idle = constants.dig_when_idle and memory.pacs[number].haul < constants.idle_below
    if errand.target == NOWHERE and (idle or (constants.dig and endgame)):
        errand.target, errand.pull = (
            claim_leftovers(memory, constants, view, errand.start),
            constants.dig_pull,
        )


@jit
def set_errand(memory: Record, constants: Record, view: Record, number: int) -> None:
    errand, pac, me = memory.errand, memory.pacs[number], view.mine[number]
    taken = (view.my_score + view.their_score) / memory.values.total
    opening = constants.phases and taken < constants.opening_until
    errand.start, errand.came_from = me.cell, pac.came_from
    errand.owned_steps = constants.owned_turns * (1 + (me.speed > 0))
    errand.dead_end_penalty = constants.dead_end_penalty * (opening and constants.shun_dead_ends)
    errand.turn_back_penalty = constants.turn_back_penalty * constants.go_forward
    if pac.fleeing:
        errand.dead_end_penalty += constants.trap_penalty * constants.shun_traps
        errand.turn_back_penalty += constants.flee_back_penalty * constants.keep_fleeing
    for cell in range(view.maze.cells):
        errand.gain[cell] = memory.untaken[cell]
    patience = constants.patience if constants.hold_ground else 1
    # Without the coin, two copies of this bot would give way together and meet again for ever.
    if pac.collisions >= patience and pac.first != NOWHERE and rng.below(memory.rng, 2):
        errand.owned[pac.first] = True
    if constants.spread:
        keep_apart(errand, memory.chart, constants, view)
    choose_target(memory, constants, view, number, constants.phases and taken >= constants.endgame_from)
    mind_enemies(errand, memory.chart, constants, view, me)


@jit
def would_reveal(values: Record, view: Record, cell: int, onward: int) -> int:
    """The unknown cells in sight from a cell, other than down the corridor that the route takes anyway."""
    count = 0
    for direction in range(DIRECTIONS):
        ahead = view.maze.neighbours[cell, direction]
        while ahead != NOWHERE and ahead != onward and view.pellets[ahead] == UNSEEN:
            count += not values.empty[ahead]
            ahead = view.maze.neighbours[ahead, direction]
    return count


@jit
def take_route(memory: Record, constants: Record, view: Record, number: int, order: Record) -> None:
    """Orders the start of the route just found, and keeps the rest from the pacs that choose later."""
    route, pac = memory.search.route, memory.pacs[number]
    two_steps = view.mine[number].speed > 0 and route[2] != route[0]
    if two_steps and constants.peek and not pac.fleeing and memory.errand.target == NOWHERE:
        two_steps = would_reveal(memory.values, view, route[1], route[2]) < constants.peek_cells
    move(order, view.maze, route[1 + two_steps])
    pac.first, pac.haul, pac.route[0] = route[1], 0.0, route[0]
    for step in range(1, constants.depth + 1):
        pac.route[step] = route[step]
        pac.haul += memory.untaken[route[step]]
        memory.errand.owned[route[step]] |= constants.own_cells and step <= memory.errand.owned_steps
        if constants.in_turn:
            memory.untaken[route[step]] *= constants.taken_worth


@jit
def act(view: Record, memory: Record, constants: Record, action: Record) -> None:
    if view.turn == 1:
        survey(memory.chart, view.maze)
        begin(memory.values, memory.chart, view)
        for number in range(view.pacs):
            pac = memory.pacs[number]
            pac.cell, pac.first, pac.came_from, pac.haul = view.mine[number].cell, NOWHERE, NOWHERE, np.inf
    for number in range(view.pacs):
        review_move(memory.values, constants, view.mine[number], memory.pacs[number])
    update(memory.values, memory.chart, constants, view)
    for cell in range(view.maze.cells):
        memory.untaken[cell], memory.errand.owned[cell] = memory.values.worth[cell], False
    for number in range(view.pacs):
        me, pac, order = view.mine[number], memory.pacs[number], action.orders[number]
        if me.type != DEAD:
            use_ability(memory.chart, constants, view, me, pac, order)
            memory.errand.owned[me.cell] = constants.own_cells
        if me.type == DEAD or order.kind != WAIT:
            pac.first = NOWHERE
    for number in range(view.pacs):
        if view.mine[number].type != DEAD and action.orders[number].kind == WAIT:
            memory.errand.owned[view.mine[number].cell] = False
            set_errand(memory, constants, view, number)
            find_route(memory.search, memory.errand, memory.chart, constants)
            take_route(memory, constants, view, number, action.orders[number])


def explain(view: Record, memory: Record, constants: Record, action: Record, canvas: Canvas) -> None:
    """In a replay: each pac's planned route."""
    for number in range(view.pacs):
        pac = memory.pacs[number]
        if pac.first != NOWHERE:
            draw_route(view.maze, pac.route[: constants.depth + 1].tolist(), view.seat, canvas)
            canvas.note(f"{number}  route worth {pac.haul:.1f}" + ", fleeing" * bool(pac.fleeing), view.seat)
