"""A small game for tests: each turn every seat adds its stride, and the seed gives each seat a head start."""

import numpy as np
from numba import njit

from sim import EVERYONE, OVER, Constant, record

SEATS = 2
OPTIONS = {
    "turns": Constant(3, 1, 10**9),
    "luck": Constant(1.0, 0.0, 100.0, help="The spread of the head starts"),
    "breaks": Constant(0.0, 0.0, 1.0, help="The share of seeds on which the referee raises"),
}
STATE = record(turns=np.int64, turn=np.int64, distances=(np.float64, 4))
VIEW = record(turn=np.int64, distance=np.float64)
ACTION = record(stride=np.float64)
FACTS = record(turns=np.int64)


@njit
def start(state, options, seed):
    if np.random.random() < options.breaks:
        raise ValueError("the track is flooded")
    state.turns = options.turns
    for seat in range(4):
        state.distances[seat] = options.luck * np.random.random()
    return EVERYONE


@njit
def observe(state, seat, view):
    view.turn, view.distance = state.turn, state.distances[seat]


@njit
def step(state, actions):
    for seat in range(len(actions)):
        state.distances[seat] += actions[seat].stride
    state.turn += 1
    return OVER if state.turn == state.turns else EVERYONE


@njit
def score(state, seat):
    return state.distances[seat]


@njit
def facts(state, out):
    out.turns = state.turn
