"""Heads for the pile that looks best. Its constants are a first guess, which a sweep improves on."""

import numpy as np
from numba import njit

from sim import Constant, Record

CONSTANTS = {
    "haste": Constant(2.0, 0.0, 4.0, help="A pile is worth its gold over its distance to this power"),
    "hope": Constant(1.0, 0.0, 1.0, help="What is left of a pile's worth if the rival is nearer to it"),
}


@njit
def steps(miner: Record, x: int, y: int) -> int:
    return max(abs(x - miner.x), abs(y - miner.y), 1)


@njit
def act(view: Record, memory: Record, constants: Record, action: Record) -> None:
    best, (height, width) = 0.0, view.field.shape
    for y in range(height):
        for x in range(width):
            if view.field[y, x] == 0:
                continue
            distance = steps(view.me, x, y)
            worth = view.field[y, x] / distance**constants.haste
            if steps(view.rival, x, y) < distance:
                worth *= constants.hope
            if worth > best and distance <= view.turns_left:
                best, action.dx, action.dy = worth, np.sign(x - view.me.x), np.sign(y - view.me.y)
