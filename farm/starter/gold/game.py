"""Gold rush: two miners race over a field of gold. Whoever has more at the end wins.

Each turn both step at once, to any of the eight cells around them, and take the pile that they land on.
Miners who land on the same pile share it. The seed lays out the piles.
"""

import numpy as np
from numba import njit

from sim import EVERYONE, OVER, RNG, Constant, Record, record, rng
from sim.canvas import Canvas

from .protocol import Conversation, read_view, write_action

__all__ = ["Conversation", "read_view", "write_action"]

SEATS = 2
SIZE = 12
RICHEST = 9
TIMEOUT = 5.0  # seconds that one bot may spend on one match

OPTIONS = {
    "piles": Constant(30, 1, 100, help="Piles dropped on the field"),
    "turns": Constant(30, 1, 1000, help="The length of a match"),
}
PRESETS = {"sparse": {"piles": 8}}

MINER = record(x=np.int64, y=np.int64, gold=np.float64)
FIELD = (np.int16, (SIZE, SIZE))  # gold, by y and x

STATE = record(rng=RNG, turns_left=np.int64, field=FIELD, miners=(MINER, SEATS), total=np.int64)
VIEW = record(turns_left=np.int64, field=FIELD, me=MINER, rival=MINER)
ACTION = record(dx=np.int64, dy=np.int64)  # each -1, 0 or 1
FACTS = record(total=np.int64, gold=(np.float64, SEATS))  # one of the match, and one of each seat


@njit
def start(state: Record, options: Record, seed: int) -> int:
    state.rng.state, state.turns_left = seed, options.turns
    for _ in range(options.piles):
        gold = 1 + rng.below(state.rng, RICHEST)
        state.field[rng.below(state.rng, SIZE), rng.below(state.rng, SIZE)] += gold
        state.total += gold
    state.miners[1].x = state.miners[1].y = SIZE - 1
    return EVERYONE


@njit
def observe(state: Record, seat: int, view: Record) -> None:
    view.turns_left, view.me, view.rival = state.turns_left, state.miners[seat], state.miners[1 - seat]
    for y in range(SIZE):
        for x in range(SIZE):
            view.field[y, x] = state.field[y, x]


@njit
def legal(state: Record, seat: int, action: Record) -> bool:
    return -1 <= action.dx <= 1 and -1 <= action.dy <= 1


@njit
def step(state: Record, actions: np.ndarray) -> int:
    for seat in range(SEATS):
        miner = state.miners[seat]
        miner.x = min(max(miner.x + actions[seat].dx, 0), SIZE - 1)
        miner.y = min(max(miner.y + actions[seat].dy, 0), SIZE - 1)
    one, other = state.miners[0], state.miners[1]
    share = 0.5 if one.x == other.x and one.y == other.y else 1.0
    one.gold += share * state.field[one.y, one.x]
    other.gold += share * state.field[other.y, other.x]
    state.field[one.y, one.x] = state.field[other.y, other.x] = 0
    state.turns_left -= 1
    return EVERYONE if state.turns_left else OVER


@njit
def score(state: Record, seat: int) -> float:
    return state.miners[seat].gold


@njit
def facts(state: Record, out: Record) -> None:
    out.total = state.total
    for seat in range(SEATS):
        out.gold[seat] = state.miners[seat].gold


def draw(state: Record, canvas: Canvas) -> None:
    """Plain Python, for `farm replay`."""
    canvas.grid(np.zeros((SIZE, SIZE)), ["floor"], gap=0.06)
    for y, x in np.argwhere(state.field):
        canvas.circle((x, y), min(0.45, 0.15 + 0.03 * state.field[y, x]), "goldenrod")
        canvas.text((x, y), state.field[y, x], 0.3, "black")
    for seat, miner in enumerate(state.miners):
        with canvas.piece(seat, (miner.x, miner.y)):
            canvas.circle((0, 0), 0.4 - 0.08 * seat, seat)
