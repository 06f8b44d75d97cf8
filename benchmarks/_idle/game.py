"""A game that does nothing: one turn, and the seed picks the winner."""

import numpy as np
from numba import njit

from sim import EVERYONE, OVER, Record, record

SEATS = 2
STATE = record(winner=np.int64)
VIEW = ACTION = record()


@njit
def start(state: Record, options: Record, seed: int) -> int:
    state.winner = seed & 1
    return EVERYONE


@njit
def observe(state: Record, seat: int, view: Record) -> None:
    pass


@njit
def step(state: Record, actions: np.ndarray) -> int:
    return OVER


@njit
def score(state: Record, seat: int) -> int:
    return int(seat == state.winner)
