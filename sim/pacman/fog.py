"""What a seat sees."""

from sim import copy_record, jit
from sim.pacman.terms import (
    DEAD,
    DIRECTIONS,
    MAX_CELLS,
    NOWHERE,
    SEATS,
    SUPER_PELLET,
    SUPER_PELLETS,
    UNSEEN,
)
from sim.records import Record


@jit
def reveal(state: Record, view: Record, cell: int, count: int) -> int:
    """Adds a cell to the `count` in sight, unless it is among them, and returns the new count."""
    view.in_sight[count] = cell
    count += view.pellets[cell] == UNSEEN
    view.pellets[cell] = state.pellets[cell]
    return count


@jit
def look(state: Record, view: Record, start: int, count: int) -> int:
    count = reveal(state, view, start, count)
    for direction in range(DIRECTIONS):
        cell = state.maze.neighbours[start, direction]
        while cell != NOWHERE and cell != start:
            count = reveal(state, view, cell, count)
            cell = state.maze.neighbours[cell, direction]
    return count


@jit
def show(pac: Record, view: Record, sighting: Record) -> None:
    if pac.dead:
        sighting.cell, sighting.type = pac.cell, DEAD
        sighting.speed, sighting.cooldown = pac.speed, pac.cooldown
    elif view.pellets[pac.cell] != UNSEEN:
        sighting.cell, sighting.type = pac.cell, pac.type
        sighting.speed, sighting.cooldown = max(pac.speed - 1, 0), max(pac.cooldown - 1, 0)
    else:
        sighting.cell, sighting.type, sighting.speed, sighting.cooldown = NOWHERE, 0, 0, 0


@jit
def observe(state: Record, seat: int, view: Record) -> None:
    if state.turn == 0:
        copy_record(view.maze, state.maze)
    view.turn, view.seat, view.pacs = state.turn + 1, seat, state.pac_count // SEATS
    view.my_score, view.their_score = state.now.scores[seat], state.now.scores[1 - seat]
    for cell in range(MAX_CELLS):
        view.pellets[cell] = UNSEEN
    pacs, count = state.now.pacs, 0
    for number in range(view.pacs):
        if not pacs[SEATS * number + seat].dead:
            count = look(state, view, pacs[SEATS * number + seat].cell, count)
    view.sight_count, view.super_count = count, 0
    for number in range(view.pacs):
        show(pacs[SEATS * number + seat], view, view.mine[number])
        show(pacs[SEATS * number + 1 - seat], view, view.theirs[number])
    for index in range(SUPER_PELLETS):
        cell = state.supers[index]
        if state.pellets[cell]:
            view.pellets[cell], view.supers[view.super_count] = SUPER_PELLET, cell
            view.super_count += 1
