"""Wins at once if it can, and otherwise keeps the rival from doing so. Any other move is left to chance."""

from numba import njit

from sim import OVER, RNG, Record, copy_record, look_ahead, record, rng

from . import game

FUTURE, play_on = look_ahead(game)
MEMORY = record(rng=RNG, future=FUTURE)


@njit
def wins(view: Record, future: Record, seat: int, column: int) -> bool:
    copy_record(future.state, view)
    future.state.mover = seat
    future.actions[seat].column = column
    return play_on(future) == OVER and game.score(future.state, seat) == 1


@njit
def act(view: Record, memory: Record, constants: Record, action: Record) -> None:
    best = -1.0
    for column in range(game.COLUMNS):
        if view.heights[column] == game.ROWS:
            continue
        worth = rng.uniform(memory.rng)
        worth += 4 * wins(view, memory.future, view.mover, column)
        worth += 2 * wins(view, memory.future, 1 - view.mover, column)
        if worth > best:
            best, action.column = worth, column
