"""A random legal rotation and a random step: the floor of the ladder."""

import numpy as np
from numba import njit

from sim import RNG, Record, record, rng
from sim.castle.board import LEFT

from .cursor import rotate_at_random

MEMORY = record(rng=RNG)
BOUNDS_CHECKS = False


@njit
def act(view: Record, memory: Record, constants: Record, action: Record) -> None:
    rotate_at_random(view, memory.rng, action)
    action.step = rng.below(memory.rng, np.int64(LEFT + 1))
