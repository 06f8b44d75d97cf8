"""One choice of constants from several tunings of a bot, each against other opponents."""

from collections.abc import Sequence

import numpy as np

from farm.stats.responses import GRID, Responses

BENEFIT_OF_DOUBT = 1.0  # standard deviations: a smaller loss may be noise, and forbids nothing


def compromise(beliefs: Sequence[Responses], held: np.ndarray) -> np.ndarray:
    """For each constant, the position that gains most in all and clearly loses in none; else the one `held`."""
    total = np.zeros((len(held), len(GRID)))
    for belief in beliefs:
        gains, variances = belief.gains_from(held)
        total += np.where(gains < -BENEFIT_OF_DOUBT * np.sqrt(variances), -np.inf, gains)
    return np.where(total.max(axis=1) > 0, GRID[total.argmax(axis=1)], held)
