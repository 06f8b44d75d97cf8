"""Each turn both seats bid up to nine, and a seat scores its bid if its die is no lower."""

import numpy as np
from numba import njit

from sim import EVERYONE, OVER, Constant, record
from sim.results import Fault, Status

SEATS = 2
OPTIONS = {"turns": Constant(6, 1, 100, help="How often each seat bids")}
PRESETS = {"long": {"turns": 12}}
SEEDS = (0, 2**31 - 1)
TIMEOUT = 20
MAX_TURNS = 200
BOUNDS_CHECKS = True
STATE = record(turns=np.int64, turn=np.int64, points=(np.int64, 2), misses=(np.int64, 2))
VIEW = record(turn=np.int64, lead=np.int64)
ACTION = record(bid=np.int64)
FACTS = record(total=np.int64, misses=(np.int64, 2))


@njit
def start(state, options, seed):
    state.turns = options.turns
    return EVERYONE


@njit
def observe(state, seat, view):
    view.turn = state.turn
    view.lead = state.points[seat] - state.points[1 - seat]


@njit
def legal(state, seat, action):
    return 0 <= action.bid <= 9


@njit
def forfeit(state, seat):
    state.points[seat] = 0


@njit
def step(state, actions):
    for seat in range(SEATS):
        if np.random.randint(10) >= actions[seat].bid:
            state.points[seat] += actions[seat].bid
        else:
            state.misses[seat] += 1
    state.turn += 1
    return OVER if state.turn == state.turns else EVERYONE


@njit
def score(state, seat):
    return state.points[seat]


@njit
def facts(state, out):
    out.total = state.points.sum()
    out.misses[:] = state.misses


def draw(state, canvas):
    for seat in range(SEATS):
        canvas.rect((0, seat), (1 + state.points[seat], 0.8), seat)


class Conversation:
    TCP = False

    def __init__(self, wire):
        self.wire = wire

    def turn(self, view, action):
        self.wire.send(f"{view['turn']} {view['lead']}\n", 5.0)
        answer = self.wire.line()
        if not answer.isdigit():
            raise Fault(Status.ILLEGAL, f"{answer!r} is not a bid")
        action["bid"] = int(answer)
