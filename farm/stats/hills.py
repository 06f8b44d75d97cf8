"""What a tuner expects of a bot before any game: the shapes that Elo may take along one constant.

A response is a hill of some steepness and skew, plus a tilt and ripples of normal size. On a smooth hill the
ripples are slight. On a rugged one they dominate, and can form plateaus, ledges and second peaks, as real
bots' responses do. A *guess* is one choice of coupling, steepness, ruggedness and skew.
"""

import itertools
from functools import cache

import numpy as np

STEEPNESS = np.array([0.1, *(3 * 2.0 ** np.arange(10))])  # Elo lost at a distance of 1; the first is flat
SKEWS = np.array([0.0, -2.0, 2.0, -5.0, 5.0])
SKEW_SHARES = np.array([0.375, 0.375, 0.125, 0.125])  # among the skewed; the last two are cliffs
STRAIGHTENING = 3.0  # the exponent past which a steep side gets no steeper
COUPLINGS = np.array([0.16, 0.55])  # how far the other constants' moves shift a peak, for each unit of theirs

# For a smooth response and a rugged one, as multiples of the steepness.
HEIGHTS = np.array([1.0, 0.27])  # of the hill
TILTS = np.array([0.8, 1.15])  # a standard deviation: twice the distance from the start to the peak
RIPPLES = np.array([0.01, 0.7])  # a standard deviation
RIPPLE_LENGTH = 0.8
TERMS = 8  # the tilt, and the ripples' largest components
FINE = np.linspace(-1, 1, 201)

GUESSES = (len(COUPLINGS), len(STEEPNESS), len(HEIGHTS), len(SKEWS))

# The kinds of bot, each with its chance. A share is of the bot's constants.
FLAT_SHARES = {0.05: 0.7, 0.6: 0.3}
TEXTURES = {  # the shares that are skewed and rugged, and the spread of the logarithm of steepness
    (0.05, 0.02, 0.85): 0.36,
    (0.9, 0.02, 0.85): 0.24,
    (0.6, 0.9, 1.2): 0.4,
}
TOTAL_STEEPNESS = 330  # of a typical bot, which then starts some 60 Elo below its peak
BOT_SPREAD = 1.1  # of the logarithm of that


def hills(offsets: np.ndarray) -> np.ndarray:
    """With a last axis for the skew. Each is about -offset^2 near its top."""
    bent = offsets[..., None] * SKEWS[1:]
    curved = np.minimum(bent, STRAIGHTENING)
    skewed = 2 * (np.expm1(curved) * (1 + bent - curved) - curved) / SKEWS[1:] ** 2
    return -np.concatenate([offsets[..., None] ** 2, skewed], axis=-1)


def ripples(positions: np.ndarray) -> np.ndarray:
    """With a last axis for the `TERMS`, of which the first is the tilt."""
    return np.stack([np.interp(positions, FINE, term) for term in _terms()], axis=-1)


def term_variances() -> np.ndarray:
    """By steepness, ruggedness and term."""
    sizes = np.column_stack([TILTS, *[RIPPLES] * (TERMS - 1)])
    return (STEEPNESS[:, None, None] * sizes) ** 2


@cache
def kinds_of_bot(constants: int) -> tuple[np.ndarray, np.ndarray]:
    """The chance of each kind, and in each kind the chance of each guess for a constant."""
    chances, tables = [], []
    kinds = itertools.product(np.linspace(-3, 3, 9), FLAT_SHARES, TEXTURES, np.eye(len(COUPLINGS)))
    for step, flat, texture, coupling in kinds:
        skewed, rugged, spread = texture
        typical = np.log(TOTAL_STEEPNESS / max(1, constants * (1 - flat))) + step
        steep = (1 + ((np.log(STEEPNESS[1:]) - typical) / spread) ** 2 / 6) ** -3.5  # Student's t
        steepness = [flat, *((1 - flat) * steep / steep.sum())]
        skews = [1 - skewed, *(skewed * SKEW_SHARES)]
        tables.append(np.einsum("c,s,r,k->csrk", coupling, steepness, [1 - rugged, rugged], skews).ravel())
        chances.append(np.exp(-((step / BOT_SPREAD) ** 2) / 2) * FLAT_SHARES[flat] * TEXTURES[texture])
    return np.array(chances), np.array(tables)


@cache
def _terms() -> np.ndarray:
    """A straight line, then the principal components of a Matérn 5/2 process with its own line taken off."""
    apart = 5**0.5 * np.abs(FINE[:, None] - FINE) / RIPPLE_LENGTH
    covariance = (1 + apart + apart**2 / 3) * np.exp(-apart)
    lines = np.column_stack([np.ones(len(FINE)), FINE])
    level = np.eye(len(FINE)) - lines @ np.linalg.pinv(lines)
    variances, components = np.linalg.eigh(level @ covariance @ level)
    largest = slice(-1, -TERMS, -1)
    return np.vstack([FINE, (components[:, largest] * np.sqrt(variances[largest])).T])
