"""Steps at random."""

from numba import njit

from sim import RNG, Record, record, rng

MEMORY = record(rng=RNG)  # the farm seeds it for each match


@njit
def act(view: Record, memory: Record, constants: Record, action: Record) -> None:
    action.dx = rng.below(memory.rng, 3) - 1
    action.dy = rng.below(memory.rng, 3) - 1
