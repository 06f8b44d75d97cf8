"""The route that a MOVE takes. Among equally short ones the referee's choice follows from its binary heap."""

import numpy as np

from sim import copy_record, jit
from sim.pacman.terms import DIRECTIONS, MAX_CELLS, MAX_HEIGHT, MAX_WIDTH, NOWHERE
from sim.records import Record, record

ENTRY = record(distance=np.int32, cell=np.int16, parent=np.int16)

SEARCH = record(
    size=np.int64,
    heap=(ENTRY, 2 * MAX_CELLS + 1),  # a corridor between two cells is pushed at most once
    top=ENTRY,
    parent=(np.int16, MAX_CELLS),  # NOWHERE until the cell is settled
)


@jit
def push(search: Record, cell: int, distance: int, parent: int) -> None:
    """Appends. Distances arrive in rising order, so an entry never has to climb."""
    entry = search.heap[search.size]
    entry.cell, entry.distance, entry.parent = cell, distance, parent
    search.size += 1


@jit
def pop(search: Record) -> Record:
    heap = search.heap
    copy_record(search.top, heap[0])
    search.size -= 1
    slot, child = 0, 1
    while child < search.size:
        child += child + 1 < search.size and heap[child + 1].distance < heap[child].distance
        if heap[child].distance >= heap[search.size].distance:
            break
        copy_record(heap[slot], heap[child])
        slot, child = child, 2 * child + 1
    copy_record(heap[slot], heap[search.size])
    return search.top


@jit
def explore(search: Record, maze: Record, start: int, x: int, y: int) -> int:
    """Settles cells until the target is found. Returns it, or for a wall the first of the closest cells."""
    for cell in range(maze.cells):
        search.parent[cell] = NOWHERE
    search.size = 1
    search.heap[0].cell, search.heap[0].distance, search.heap[0].parent = start, 0, start
    closest, least_gap = start, MAX_WIDTH + MAX_HEIGHT
    while search.size > 0 and least_gap > 0:
        entry = pop(search)
        if search.parent[entry.cell] != NOWHERE:
            continue
        search.parent[entry.cell] = entry.parent
        gap = abs(maze.x[entry.cell] - x) + abs(maze.y[entry.cell] - y)
        if gap < least_gap:
            closest, least_gap = entry.cell, gap
        for direction in range(DIRECTIONS):
            beside = maze.neighbours[entry.cell, direction]
            if beside != NOWHERE and search.parent[beside] == NOWHERE:
                push(search, beside, entry.distance + 1, entry.cell)
    return closest


@jit
def adjacent(maze: Record, cell: int, other: int) -> bool:
    found = False
    for direction in range(DIRECTIONS):
        found |= maze.neighbours[cell, direction] == other
    return found


@jit
def route(search: Record, maze: Record, start: int, x: int, y: int) -> tuple[int, int]:
    """The first two cells of the route to a square, with NOWHERE for any that it lacks."""
    target = maze.cell_at[y, x]
    if target == start:
        return NOWHERE, NOWHERE
    if target != NOWHERE:  # no maze has a 2 by 2 floor, so a route of one or two cells is the only one
        if adjacent(maze, start, target):
            return target, NOWHERE
        for direction in range(DIRECTIONS):
            between = maze.neighbours[start, direction]
            if between != NOWHERE and adjacent(maze, between, target):
                return between, target
    first = second = NOWHERE
    cell = explore(search, maze, start, x, y)
    while cell != start:
        first, second, cell = cell, first, search.parent[cell]
    return first, second
