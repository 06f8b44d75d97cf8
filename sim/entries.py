"""Entry points: a game or a bot wrapped as one C function that the match loop calls by address.

An entry returns RAISED when the code in it raises: numba hands the exception to `sys.unraisablehook` and
returns zero.
"""

from collections.abc import Callable
from enum import IntEnum
from types import ModuleType
from typing import Any

import numpy as np

from sim.constants import layout
from sim.contract import of_bot, of_game
from sim.intrinsics import array_at, clear, record_at
from sim.native import jit
from sim.records import Record

RAISED = 0
DONE = 1  # a game adds its answer to this
QUIT = 2  # a bot is out, but its action counts


class Hook(IntEnum):
    START = 0
    OBSERVE = 1
    LEGAL = 2
    FORFEIT = 3
    STEP = 4
    SCORE = 5
    FACTS = 6


@jit
def _always(*_: Any) -> bool:
    return True


def float_offsets(dtype: np.dtype, kind: type) -> list[int]:
    """Where the numbers of one kind lie in a record, nested ones included."""
    if dtype.subdtype:
        inner = float_offsets(dtype.base, kind)
        return [start + at for start in range(0, dtype.itemsize, dtype.base.itemsize) for at in inner]
    if dtype.fields:
        return [start + at for field, start, *_ in dtype.fields.values() for at in float_offsets(field, kind)]
    return [0] if dtype == kind else []


def checks_actions(game: ModuleType) -> bool:
    return hasattr(game, "legal") or any(
        float_offsets(game.ACTION, kind) for kind in (np.float32, np.float64)
    )


def game_entry(game: ModuleType) -> Callable[[int, int, int, int], int]:
    """`entry(hook, state, number, other)`: the number is a seat or a seed, `other` the hook's last record."""
    start, observe, step, score = game.start, game.observe, game.step, game.score
    legal, forfeit, facts = (getattr(game, name, _always) for name in ("legal", "forfeit", "facts"))
    state_type, view_type, action_type, seats = game.STATE, game.VIEW, game.ACTION, game.SEATS
    options_type, facts_type = layout(of_game(game, "OPTIONS")), of_game(game, "FACTS")
    all_seats, action_size = (1 << seats) - 1, action_type.itemsize
    singles, doubles = (
        np.array(float_offsets(action_type, kind), np.int64) for kind in (np.float32, np.float64)
    )

    def entry(hook: int, address: int, number: int, other: int) -> int:
        state: Record = record_at(address, state_type)
        if hook == Hook.OBSERVE:
            observe(state, number, record_at(other, view_type))
        elif hook == Hook.STEP:
            return DONE + (step(state, array_at(other, seats, action_type)) & all_seats)
        elif hook == Hook.LEGAL:
            finite = True
            for i in range(len(singles)):
                finite &= np.isfinite(array_at(other + singles[i], 1, np.float32)[0])
            for i in range(len(doubles)):
                finite &= np.isfinite(array_at(other + doubles[i], 1, np.float64)[0])
            if not finite:
                clear(other, action_size)
                return DONE
            return DONE + int(legal(state, number, record_at(other, action_type)))
        elif hook == Hook.START:
            return DONE + (start(state, record_at(other, options_type), number) & all_seats)
        elif hook == Hook.FORFEIT:
            forfeit(state, number)
        elif hook == Hook.SCORE:
            array_at(other, 1, np.float64)[0] = score(state, number)
        else:
            facts(state, record_at(other, facts_type))
        return DONE

    return entry


def bot_entry(bot: ModuleType, game: ModuleType) -> Callable[[int, int, int, int], int]:
    """`entry(view, memory, constants, action)`, each an address."""
    act, view_type, action_type = bot.act, game.VIEW, game.ACTION
    memory_type, constants_type = of_bot(bot, "MEMORY"), layout(of_bot(bot, "CONSTANTS"))

    def entry(view: int, memory: int, constants: int, action: int) -> int:
        act(
            record_at(view, view_type),
            record_at(memory, memory_type),
            record_at(constants, constants_type),
            record_at(action, action_type),
        )
        return DONE

    return entry
