"""A bot that does nothing, with constants that change nothing."""

from numba import njit

from sim import Constant, Record

CONSTANTS = {f"x{number}": Constant(0.5, 0.0, 1.0) for number in range(8)}


@njit
def act(view: Record, memory: Record, constants: Record, action: Record) -> None:
    pass
