"""Whom to raid, and when."""

from sim import Constant, Record, jit
from sim.castle.board import SEATS

CONSTANTS = {
    "hunt": Constant(False, help="Go for the opponent with the highest score"),
    "loyalty": Constant(15, 0, 100, help="Points by which a new leader must pass the last one"),
    "hold_back": Constant(False, help="Make no raid before `hold_until`, so as not to be the leader"),
    "hold_until": Constant(300, 0, 950, help="The frame at which holding back ends"),
    "time_super": Constant(False, help="Delay a raid that would just miss earning a super soldier"),
    "super_wait": Constant(8, 1, 30, help="The most frames to wait for that"),
}


@jit
def leader(view: Record, last: int, constants: Record) -> int:
    """The opponent with the most points. The last choice, if it was an opponent, stands within a margin."""
    best = last if last else 1
    lead = view.scores[best] + constants.loyalty * (last > 0)
    for seat in range(1, SEATS):
        if view.scores[seat] > lead:
            best, lead = seat, view.scores[seat]
    return best


@jit
def holding_back(view: Record, constants: Record) -> bool:
    return constants.hold_back and view.frame < constants.hold_until


@jit
def awaiting_super(view: Record, constants: Record) -> bool:
    return constants.time_super and 0 < view.super_frame - view.frame <= constants.super_wait
