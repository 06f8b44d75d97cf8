"""Every pac steps to a neighbouring cell, picked at random."""

from numba import njit

from sim import RNG, Record, record, rng
from sim.pacman import DIRECTIONS, NOWHERE, move

MEMORY = record(rng=RNG)
BOUNDS_CHECKS = False


@njit
def act(view: Record, memory: Record, constants: Record, action: Record) -> None:
    for number in range(view.pacs):
        around = view.maze.neighbours[view.mine[number].cell]
        exits = 0
        for direction in range(DIRECTIONS):
            exits += around[direction] != NOWHERE
        skip, chosen = rng.below(memory.rng, exits), 0
        for direction in range(DIRECTIONS):
            skip -= around[direction] != NOWHERE
            chosen += skip >= 0
        move(action.orders[number], view.maze, around[chosen])
