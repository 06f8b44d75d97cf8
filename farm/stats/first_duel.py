"""The default tuner of release 0.1.0, for the runs that it left unfinished.

A resumed run must ask for the very rounds that it stored, so no number here may change. It knows only
smooth hills, and plays a box round their expected peaks.
"""

import itertools
import math

import numpy as np

from farm.stats.contrasts import Heard, Noise
from farm.stats.hills import SKEW_SHARES, SKEWS, hills
from farm.stats.responses import peaks
from farm.stats.spsa import widest
from farm.stats.tuning import Space, Tuner

GRID = np.linspace(-1, 1, 101)
STEEPNESS = np.array([0.1, *(2 * 1.8 ** np.arange(13))])
COUPLINGS = np.array([0.15, 0.8])
FLAT_SHARES = {0.05: 0.7, 0.6: 0.3}
SKEWED_SHARES = {0.05: 0.6, 0.9: 0.4}


class FirstDuel(Tuner):
    """Arrays run by constant, coupling, steepness and skew."""

    def __init__(self, space: Space, budget: int, seed: int, stay: int = 1) -> None:
        super().__init__(space, budget, seed, stay)
        shape = (len(space), len(COUPLINGS), len(STEEPNESS), len(SKEWS))
        self._tilt, self._evidence = np.zeros(shape), np.zeros(shape)
        self._tilt_variance = np.broadcast_to((2 * 0.38 * STEEPNESS[:, None]) ** 2, (*shape[:3], 1))
        self._chances, self._kinds = _kinds_of_bot(len(space))
        self._centre = self._middle = self.origin
        self._trend = np.zeros(len(space))
        self._noise = Noise(wariness=1)
        self._weigh()

    def best(self) -> np.ndarray:
        return peaks(GRID, self._at(GRID[:, None]).T) if self.received else self.origin

    def _wanted(self) -> int:
        return int((0.02 if self.proposed < 20_000 else 0.05) * self.proposed)

    def _bracket(self) -> tuple[np.ndarray, np.ndarray]:
        curves, steepness = self._at(GRID[:, None]).T, self._hill.sum(axis=1)
        rounds = math.sqrt(self.budget * (self.proposed + 96))
        most = min(widest(len(self.space)), 0.55 * (150 * len(self.space) / rounds) ** (1 / 6))
        reach = np.minimum(most, 0.88 * (self._noise.of_a_round / rounds / steepness**2) ** (1 / 6))
        self._centre = centre = self._centre + np.clip(peaks(GRID, curves) - self._centre, -reach, reach)
        fallen = curves < (self._at(centre) - 2 * steepness * reach**2)[:, None]
        lower = np.where(fallen & (GRID < centre[:, None]), GRID, -1).max(axis=1)
        upper = np.where(fallen & (GRID > centre[:, None]), GRID, 1).min(axis=1)
        return np.maximum(lower, centre - reach), np.minimum(upper, centre + reach)

    def _learn(self, heard: Heard) -> None:
        super()._learn(heard)
        contrasts, variance = self._noise.contrasts(heard, np.diff(self._at(heard.ends), axis=0)[0])
        self._drift(heard.ends.mean(axis=0))
        width = (heard.ends[1] - heard.ends[0])[:, None, None, None]
        of_hills = STEEPNESS[:, None] * np.diff(hills(heard.ends - self.origin), axis=0)[0, :, None, None]
        surprise = contrasts[:, None, None, None] - of_hills - width * self._tilt
        noise = variance + (0.05 * STEEPNESS[:, None] * width**2 / 4) ** 2
        spread = noise + width**2 * self._tilt_variance
        self._tilt += surprise * (width * self._tilt_variance / spread)
        self._tilt_variance = self._tilt_variance * noise / spread
        self._evidence -= (surprise**2 / spread + np.log(spread)) / 2
        self._evidence -= self._evidence.max(axis=(1, 2, 3), keepdims=True)
        self._weigh()

    def _at(self, positions: np.ndarray) -> np.ndarray:
        return (hills(positions - self.origin) * self._hill).sum(axis=-1) + self._slope * positions

    def _drift(self, middle: np.ndarray) -> None:
        step = middle - self._middle
        moved = self._hill.sum(axis=1) * step * (step + 2 * self._trend)
        self._middle = middle
        self._trend = 0.6 * (self._trend + step)
        felt = np.maximum(0, moved.sum() - moved) / len(moved) + 0.15 * np.maximum(0, moved)
        drift = COUPLINGS[:, None, None] ** 2 * felt[:, None, None, None]
        self._tilt_variance = self._tilt_variance + 4 * STEEPNESS[:, None] * drift

    def _weigh(self) -> None:
        likelihood = np.exp(np.maximum(self._evidence, -200))
        fits = likelihood.reshape(len(likelihood), -1) @ self._kinds.T
        support = np.log(fits).sum(axis=0)
        chances = self._chances * np.exp(support - support.max())
        belief = likelihood * ((chances / chances.sum() / fits) @ self._kinds).reshape(likelihood.shape)
        self._hill = np.einsum("icwk,w->ik", belief, STEEPNESS)
        self._slope = (belief * self._tilt).sum(axis=(1, 2, 3))


def _kinds_of_bot(constants: int) -> tuple[np.ndarray, np.ndarray]:
    chances, tables = [], []
    kinds = itertools.product(np.linspace(-3, 3, 9), FLAT_SHARES, SKEWED_SHARES, np.eye(len(COUPLINGS)))
    for step, flat, skewed, coupling in kinds:
        typical = np.log(400 / max(1, constants * (1 - flat))) + step
        steep = (1 + ((np.log(STEEPNESS[1:]) - typical) / 0.85) ** 2 / 6) ** -3.5
        steepness = [flat, *((1 - flat) * steep / steep.sum())]
        skews = [1 - skewed, *(skewed * SKEW_SHARES)]
        tables.append(np.einsum("c,w,k->cwk", coupling, steepness, skews).ravel())
        chances.append(np.exp(-((step / 1.1) ** 2) / 2) * FLAT_SHARES[flat] * SKEWED_SHARES[skewed])
    return np.array(chances), np.array(tables)
