"""The default tuner: duels between the two values of each constant that would best show where its peak is."""

import numpy as np

from farm.stats.responses import GRID
from farm.stats.tuning import Tuner

CHOICES = slice(None, None, 2)  # of the grid: the positions that it may play
LOWER, UPPER = np.triu_indices(len(GRID[CHOICES]), 1)
HORIZON = 0.025  # of the budget: a pair of values is judged as if it were to play so long
RIVALRY = 0.3  # standard deviations below the peak, at which a position is still its rival
NEARNESS = 0.75  # how much more a rival counts when little doubt separates it from the peak
# A weak pair makes another bot, whose best values for the other constants are not ours. A pair is worth e times
# less for so many Elo: lost by one constant, lost by all if they did likewise, and lost at the pair's middle.
OWN_FALL, WHOLE_FALL, OFF_CENTRE = 175, 2700, 7


class Duel(Tuner):
    def best(self) -> np.ndarray:
        return self.responses.peaks if self.received else self.origin

    def _bracket(self) -> tuple[np.ndarray, np.ndarray]:
        """Arrays run by constant, then by position or pair of positions, then by feature."""
        responses, count = self.responses, len(self.space)
        covariance = self._covariance_to_come()
        from_peak = responses.grid_features - responses.features(responses.peaks)[:, None]
        falls = np.maximum(0, -(from_peak @ responses.weights[..., None])[..., 0])
        doubts = np.maximum(0, ((from_peak @ covariance) * from_peak).sum(axis=-1)) + 1e-9
        question = (from_peak * _rivals(falls, doubts)[..., None]).mT @ from_peak

        # How much of the doubt between the peak and its rivals each pair would remove.
        features = responses.grid_features[:, CHOICES]
        links = features @ covariance
        noise = responses.noise.of_a_round / (HORIZON * self.budget)
        removed = _of_pairs(links @ question @ links.mT) / (_of_pairs(links @ features.mT) + noise)

        positions, falls = GRID[CHOICES], falls[:, CHOICES]
        fall = (falls[:, LOWER] + falls[:, UPPER]) / 2
        middles = (positions[LOWER] + positions[UPPER]) / 2
        off_centre = responses.steepness[:, None] * (middles - responses.peaks[:, None]) ** 2
        cost = fall / OWN_FALL + count * fall / WHOLE_FALL + (1 - 1 / count) * off_centre / OFF_CENTRE
        chosen = (np.log(np.maximum(removed, 1e-30)) - cost).argmax(axis=1)
        return positions[LOWER[chosen]], positions[UPPER[chosen]]

    def _covariance_to_come(self) -> np.ndarray:
        """As it will be once the batches in flight are heard, so that the next one asks something else."""
        responses = self.responses
        covariance = responses.covariance
        if not self._in_flight:
            return covariance
        ends = responses.features(self.space.positions(np.array([batch.ends for batch in self._in_flight])))
        for batch, (lower, upper) in zip(self._in_flight, ends, strict=True):
            contrast = (upper - lower)[..., None]
            links = covariance @ contrast
            spread = contrast.mT @ links + responses.noise.of_a_round / batch.rounds
            covariance = covariance - links * links.mT / spread
        return covariance


def _rivals(falls: np.ndarray, doubts: np.ndarray) -> np.ndarray:
    """By constant and position: roughly the chance that the true peak is there."""
    nearness = (doubts + 0.02 * doubts.mean(axis=1, keepdims=True)) ** (-NEARNESS / 2)
    weights = nearness * np.exp(-(falls**2) / doubts / (2 * RIVALRY**2)) + 1e-12
    return weights / weights.sum(axis=1, keepdims=True)


def _of_pairs(covariance: np.ndarray) -> np.ndarray:
    """The variance of the difference between each pair of positions."""
    variances = covariance.diagonal(axis1=1, axis2=2)
    return variances[:, LOWER] + variances[:, UPPER] - 2 * covariance[:, LOWER, UPPER]
