"""A belief about how Elo responds to each constant, updated from contrasts between two of its values.

Under each guess of `hills`, a Kalman filter follows the tilt and the ripples, and keeps the guess's
likelihood. The tilt drifts as the other constants move, which stands for their interactions. So work and
memory grow with the number of constants, not with its square, and not with the games.

Which kind of bot this is, and so which guesses are likely, is learnt from all the constants together.
"""

import numpy as np

from farm.stats.contrasts import Heard, Noise
from farm.stats.hills import (
    COUPLINGS,
    GUESSES,
    HEIGHTS,
    SKEWS,
    STEEPNESS,
    TERMS,
    hills,
    kinds_of_bot,
    ripples,
    term_variances,
)

GRID = np.linspace(-1, 1, 41)
MISFIT = 0.06  # no real response is quite one of the guesses
FOLLOWING = 0.5  # of the way to a batch's middle that counts as a lasting move; the rest is a visit
VISITS = 0.4  # how much a visit of the other constants blurs a contrast, beside a lasting move
OWN_DRIFT = 0.12
MOMENTUM = 0.65
WARINESS = 0.55

# By coupling, steepness and ruggedness: the variance that the others' moves add to a tilt, for each Elo.
SWAY = 4 * COUPLINGS[:, None, None] ** 2 * STEEPNESS[:, None]
HILL_SIZES = STEEPNESS[:, None, None] * HEIGHTS[:, None]  # by steepness, ruggedness and skew


class Responses:
    """A constant's Elo at a position is its `features` times some weights.

    `weights` and `covariance` are the belief about those, by constant, averaged over the guesses.
    """

    def __init__(self, origin: np.ndarray) -> None:
        self.origin = origin
        self.noise = Noise(WARINESS)
        self.grid_features = self.features(np.tile(GRID[:, None], len(origin))).swapaxes(0, 1).copy()
        shape = (len(origin), *GUESSES)
        self._evidence = np.zeros(shape)
        self._terms = np.zeros((*shape, TERMS))
        # A covariance does not depend on the results, so the skews share one.
        self._covariances = np.zeros((*shape[:-1], 1, 1)) + term_variances()[..., None] * np.eye(TERMS)
        self._middle = origin
        self._trend = np.zeros(len(origin))
        self._weigh()

    def features(self, positions: np.ndarray) -> np.ndarray:
        """The last axis of `positions` is the constant. The features get one more."""
        return np.concatenate([ripples(positions), hills(positions - self.origin)], axis=-1)

    def at(self, positions: np.ndarray) -> np.ndarray:
        """The expected Elo of each constant's position, up to an offset for each constant."""
        return (self.features(positions) * self.weights).sum(axis=-1)

    def learn(self, heard: Heard) -> None:
        lower, upper = self.features(heard.ends)
        expected = ((upper - lower) * self.weights).sum(axis=1)
        contrasts, variance = self.noise.contrasts(heard, expected)
        middle = heard.ends.mean(axis=0)
        widths = _by_constant(heard.ends[1] - heard.ends[0])
        self._drift(middle)
        misfit = (MISFIT * STEEPNESS[:, None] * widths**2 / 4) ** 2
        visits = _of_the_others(self.steepness * (middle - self.peaks) ** 2)
        blur = VISITS * SWAY * _by_constant(visits) * widths**2
        self._observe(upper - lower, contrasts, variance + misfit + blur)
        self._weigh()

    def odds(self) -> np.ndarray:
        """By constant: how many times likelier the results are if it has an effect than if it has none."""
        chances, tables = kinds_of_bot(len(self.origin))
        usual = (chances @ tables).reshape(GUESSES)[:, 1:]
        likelihood = np.exp(self._evidence)
        with_effect = np.tensordot(likelihood[:, :, 1:], usual / usual.sum(), len(GUESSES))
        return with_effect / np.maximum(likelihood[:, 0, 0, 0, 0], 1e-30)

    def _drift(self, middle: np.ndarray) -> None:
        step = FOLLOWING * (middle - self._middle)
        moved = self.steepness * step * (step + 2 * self._trend)  # steps one way add up before squaring
        self._middle = self._middle + step
        self._trend = MOMENTUM * (self._trend + step)
        felt = _of_the_others(moved) + OWN_DRIFT * np.maximum(0, moved)
        self._covariances[..., 0, 0] += SWAY * _by_constant(felt)

    def _observe(self, features: np.ndarray, contrasts: np.ndarray, noise: np.ndarray) -> None:
        of_terms, of_hills = features[:, :TERMS], features[:, None, None, None, TERMS:]
        links = _dot(self._covariances, of_terms)
        spread = (_dot(links, of_terms) + noise)[..., None]
        surprise = _by_constant(contrasts)[..., None] - HILL_SIZES * of_hills - _dot(self._terms, of_terms)
        gain = links / spread
        self._terms += surprise[..., None] * gain[..., None, :]
        self._covariances -= gain[..., None] * links[..., None, :]
        self._evidence -= (surprise**2 / spread + np.log(spread)) / 2
        self._evidence -= self._evidence.max(axis=(1, 2, 3, 4), keepdims=True)

    def _weigh(self) -> None:
        """Averages over the guesses, by how well each fits its constant and the bot as a whole."""
        count = len(self.origin)
        chances, tables = kinds_of_bot(count)
        likelihood = np.exp(np.maximum(self._evidence, -200)).reshape(count, -1)
        fits = likelihood @ tables.T
        support = np.log(fits).sum(axis=0)
        chances = chances * np.exp(support - support.max())
        belief = (likelihood * ((chances / chances.sum() / fits) @ tables))[:, None]
        by_guess = belief.reshape(self._evidence.shape)

        skews = len(SKEWS)
        of_hills = np.broadcast_to(HILL_SIZES[..., None] * np.eye(skews), (*by_guess.shape, skews))
        weights = np.concatenate([self._terms, of_hills], axis=-1).reshape(count, -1, TERMS + skews)
        mean = belief @ weights
        within = by_guess.sum(axis=-1).reshape(count, 1, -1) @ self._covariances.reshape(count, -1, TERMS**2)
        self.weights = mean[:, 0]
        self.covariance = (belief * weights.mT) @ weights - mean.mT * mean
        self.covariance[:, :TERMS, :TERMS] += within.reshape(count, TERMS, TERMS)
        self.steepness = by_guess.sum(axis=(1, 3, 4)) @ STEEPNESS
        self.peaks = peaks(GRID, _dot(self.grid_features, self.weights))


def peaks(grid: np.ndarray, curves: np.ndarray) -> np.ndarray:
    """Each curve's highest point, placed between the grid's by a parabola."""
    top = np.clip(curves.argmax(axis=1), 1, len(grid) - 2)
    left, middle, right = np.take_along_axis(curves, top[:, None] + np.arange(-1, 2), axis=1).T
    shift = (right - left) / (2 * np.maximum(2 * middle - left - right, 1e-12))
    return np.clip(grid[top] + np.clip(shift, -1, 1) * (grid[1] - grid[0]), -1, 1)


def _of_the_others(amounts: np.ndarray) -> np.ndarray:
    return np.maximum(0, amounts.sum() - amounts) / len(amounts)


def _dot(arrays: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Each constant's arrays times its vector, along their last axis."""
    count, length = vectors.shape
    return (arrays.reshape(count, -1, length) @ vectors[..., None]).reshape(arrays.shape[:-1])


def _by_constant(numbers: np.ndarray) -> np.ndarray:
    return numbers[:, None, None, None]
