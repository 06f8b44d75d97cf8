"""What a game and a bot are written with. `sim.contract` says what each must define.

Importing this package does not import numba, so that the command line starts quickly.
"""

import importlib
from typing import TYPE_CHECKING, Any

from sim.constants import Constant
from sim.contract import EVERYONE, OVER
from sim.records import RNG, Record, record

if TYPE_CHECKING:
    from sim.bitsets import bit_count, leading_zeros, members, trailing_zeros
    from sim.futures import look_ahead
    from sim.intrinsics import copy_record
    from sim.native import jit

# Part of the identity of every version that imports `sim`. It rises when a helper's results change, and
# stays put for a speed-up. Each game's package has its own.
REVISION = 1

__all__ = [
    "EVERYONE",
    "OVER",
    "RNG",
    "Constant",
    "Record",
    "bit_count",
    "copy_record",
    "jit",
    "leading_zeros",
    "look_ahead",
    "members",
    "record",
    "trailing_zeros",
]

_NEED_NUMBA = {
    "bit_count": "sim.bitsets",
    "copy_record": "sim.intrinsics",
    "jit": "sim.native",
    "leading_zeros": "sim.bitsets",
    "look_ahead": "sim.futures",
    "members": "sim.bitsets",
    "trailing_zeros": "sim.bitsets",
}


def __getattr__(name: str) -> Any:
    if name not in _NEED_NUMBA:
        raise AttributeError(f"module 'sim' has no attribute {name!r}")
    return getattr(importlib.import_module(_NEED_NUMBA[name]), name)
