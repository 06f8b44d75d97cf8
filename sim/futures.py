"""Looking ahead: a bot copies a state into its memory, and plays it on by the game's own rules."""

from types import ModuleType
from typing import Any

import numpy as np

from sim.intrinsics import copy_record
from sim.native import jit
from sim.records import Record, record


def look_ahead(game: ModuleType) -> tuple[np.dtype, Any]:
    """The record type of a future of this game, and the function that plays one on.

    Start a future with `copy_record(future.state, state)`. Then, for each turn, fill in `future.actions[seat]` for
    those who move, and call `play_on(future)`. It returns who moves next, and leaves the actions zeroed.
    """
    step, seats = game.step, game.SEATS
    everyone = (1 << seats) - 1

    @jit(inline=True, allocates=True)  # a game's `step` may
    def play_on(future: Record) -> int:
        movers = step(future.state, future.actions)
        for seat in range(seats):
            copy_record(future.actions[seat], future.idle)
        return movers & everyone

    return record(state=game.STATE, actions=(game.ACTION, seats), idle=game.ACTION), play_on
