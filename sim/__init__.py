"""What a game and a bot are written with. `sim.contract` says what each must define.

Importing this package does not import numba, so that the command line starts quickly.
"""

from sim.constants import Constant
from sim.contract import EVERYONE, OVER
from sim.records import RNG, Record, record

# Part of the identity of every version that imports `sim`. It rises when a helper's results change, and
# stays put for a speed-up. Each game's package has its own.
REVISION = 1

__all__ = ["EVERYONE", "OVER", "RNG", "Constant", "Record", "record"]
