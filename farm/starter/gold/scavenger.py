"""Heads for the nearest pile, however small; a coin decides between piles that are equally near."""

import numpy as np
from numba import njit

from sim import RNG, Record, record, rng

MEMORY = record(rng=RNG)  # the farm seeds it for each match


@njit
def act(view: Record, memory: Record, constants: Record, action: Record) -> None:
    nearest, (height, width) = np.inf, view.field.shape
    for y in range(height):
        for x in range(width):
            if view.field[y, x] == 0:
                continue
            distance = max(abs(x - view.me.x), abs(y - view.me.y)) + rng.uniform(memory.rng)
            if distance < nearest:
                nearest, action.dx, action.dy = distance, np.sign(x - view.me.x), np.sign(y - view.me.y)
