"""A small, fast generator (SplitMix64; Steele, Lea and Flood, 2014) whose state is an `RNG` record."""

from typing import Any

import numpy as np

from sim.native import jit
from sim.records import Record


@jit
def mix(word: Any) -> np.uint64:
    """Scrambles 64 bits, one to one."""
    z = np.uint64(word)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@jit
def bits(rng: Record) -> np.uint64:
    """The next 64 random bits."""
    rng.state += np.uint64(0x9E3779B97F4A7C15)
    return mix(rng.state)


@jit
def below(rng: Record, count: int) -> np.int64:
    """An integer from 0 to `count - 1`, for a count under 2^32."""
    return np.int64(((bits(rng) >> np.uint64(32)) * np.uint64(count)) >> np.uint64(32))


@jit
def uniform(rng: Record) -> float:
    """A float in [0, 1)."""
    return float(np.int64(bits(rng) >> np.uint64(11))) * 2.0**-53
