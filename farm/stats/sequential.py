"""The sequential test, and an interval that allows for its early stop.

The test is the generalised SPRT of Fishtest, after Michel Van den Bergh's notes on the multinomial case.
"""

import math
from collections.abc import Callable
from dataclasses import astuple, dataclass

import numpy as np

from farm.stats.estimates import Estimate, Sample, Scale, fixed

TAIL = 0.025
LEAST_TAIL = 0.002
NUDGE = 1e-6
LONGEST_WAIT = 2048  # rounds
MARGIN_FROM = 32  # rounds
LINKED = 16  # the margin says nothing until its correlation with the score is four standard errors from zero


def tilt(gaps: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The likeliest distribution under which the gaps have mean zero is `shares / tilt`, for each row of shares."""
    at = np.zeros((*shares.shape[:-1], 1))
    low, high = at - 1 / gaps.max(), at - 1 / gaps.min()
    for _ in range(200):  # Newton's method, kept inside a bracket
        ratios = gaps / (1 + at * gaps)
        terms = shares * ratios
        step = terms.sum(axis=-1, keepdims=True) / (terms * ratios).sum(axis=-1, keepdims=True)
        if np.abs(step).max() < 1e-12:
            break
        low, high = np.where(step > 0, at, low), np.where(step < 0, at, high)
        at = np.where(
            (low < at + step) & (at + step < high) | (np.abs(step) < 1e-12), at + step, (low + high) / 2
        )
    return 1 + at * gaps


@dataclass(frozen=True)
class Test:
    """Whether a gain is `elo1` rather than `elo0`, wrong either way in a share `errors` of cases."""

    __test__ = False  # not pytest's

    elo0: float = 0.0
    elo1: float = 10.0
    errors: float = 0.05

    @property
    def bound(self) -> float:
        """It accepts when the log likelihood ratio rises to this, and rejects when it falls as far."""
        return math.log((1 - self.errors) / self.errors)

    def llr(self, sample: Sample, scale: Scale) -> float:
        return float(self.llrs(*sample.cells, scale))

    def llrs(self, scores: np.ndarray, counts: np.ndarray, scale: Scale) -> np.ndarray:
        """The log likelihood ratio for each row of counts, none of which is zero."""
        shares = counts / counts.sum(axis=-1, keepdims=True)
        under0, under1 = (tilt(scores - scale.score(elo), shares) for elo in (self.elo0, self.elo1))
        return (counts * np.log(under0 / under1)).sum(axis=-1)

    def patience(self, sample: Sample, scale: Scale, llr: float) -> int:
        """How many rounds can go by unwatched, since even the most lopsided would not reach a bound."""
        width = scale.score(self.elo1) - scale.score(self.elo0)
        stride = 0.5 * width / max(sample.variance, width / 4)
        return int(min(max(1, (self.bound - abs(llr)) / stride), LONGEST_WAIT))

    def typical_games(self) -> float:
        """The mean length, in even and independent games, when the truth is at either bound."""
        width = Scale().score(self.elo1) - Scale().score(self.elo0)
        return (1 - 2 * self.errors) * self.bound / (2 * width**2)

    def margin_llr(self, moments: np.ndarray, scale: Scale) -> float:
        """The ratio from the rounds' mean margins. `moments` sums the outer products of (1, score, margin)."""
        size, means = moments[0, 0], moments[0] / max(moments[0, 0], 1)
        (of_scores, together), (_, spread) = (moments / max(size, 1) - np.outer(means, means))[1:, 1:]
        if (
            size < MARGIN_FROM
            or min(together, spread) <= 1e-12
            or size * together**2 < LINKED * of_scores * spread
        ):
            return 0.0
        margin0, margin1 = ((scale.score(elo) - 0.5) * spread / together for elo in (self.elo0, self.elo1))
        return float(size * (margin1 - margin0) * (means[2] - (margin0 + margin1) / 2) / spread)

    def estimate(self, sample: Sample, scale: Scale, llr: float) -> Estimate:
        """The median-unbiased Elo and its 95% interval, by the stagewise ordering (Siegmund, 1978).

        An outcome is higher than another if it accepts sooner, rejects later, or stands higher when neither has
        happened. The sum of the scores is taken as a Brownian motion between two barriers.
        """
        score0, score1 = scale.score(self.elo0), scale.score(self.elo1)
        middle, variance = (score0 + score1) / 2, sample.wary_variance
        unit = math.sqrt(variance * sample.size)  # so that the motion has unit variance at time 1
        stands = sample.size * (sample.mean - middle) / unit
        barrier = max(self.bound * variance / (score1 - score0) / unit, abs(stands))
        if abs(llr) >= self.bound:
            barrier = max(abs(stands), 0.1)
            stands = math.copysign(barrier, llr)

        def chance_of_higher(score: float) -> float:
            return _chance_of_higher(sample.size * (score - middle) / unit, stands, barrier)

        reach = (10 + 5 / barrier) * unit / sample.size
        low, elo, high = (
            scale.elo(_solve(chance_of_higher, p, sample.mean - reach, sample.mean + reach))
            for p in (TAIL, 0.5, 1 - TAIL)
        )
        los = 1 - chance_of_higher(0.5)
        if sample.unusual == 0:  # nothing varied, so the stop selected nothing
            elo, low, high, los = astuple(fixed(sample, scale, wary=True))
        if llr >= self.bound and self.elo0 >= 0:  # with no gain, it accepts at most this often at all
            los = max(los, 1 - self.errors)
        if self.errors <= 2 * TAIL:
            # The verdict spends up to 5% on one side of a bound. For the interval to agree with it and still
            # cover 95%, next to each bound the tail on the other side is made that much smaller.
            low = max(low, self.elo0 + NUDGE) if llr >= self.bound else low
            high = min(high, self.elo1 - NUDGE) if llr <= -self.bound else high
            high = max(high, self.elo0) if chance_of_higher(score0) < 1 - LEAST_TAIL else high
            low = min(low, self.elo1) if chance_of_higher(score1) > LEAST_TAIL else low
        return Estimate(min(max(elo, low), high), low, high, los)


def _chance_of_higher(drift: float, stands: float, barrier: float) -> float:
    """That a motion from 0 has met `barrier` by time 1, or has met neither barrier and is above `stands`."""
    from scipy.special import log_ndtr

    if stands < 0:  # by symmetry, so that the small tail is the one that is summed
        return 1 - _chance_of_higher(-drift, -stands, barrier)
    reflections = int(3 + 2 / barrier)
    images = 4 * barrier * np.arange(-reflections, reflections + 1)  # the method of images
    far, speed = np.abs(barrier + images), abs(drift)
    arrivals = sum(
        np.exp(drift * barrier + way * speed * far + log_ndtr(-way * speed - far)) for way in (-1, 1)
    )
    chance = np.sign(barrier + images) @ arrivals
    for sign, sources in ((1, images), (-1, images + 2 * barrier)):
        near, beyond = stands - sources - drift, barrier - sources - drift
        near, beyond = np.where(near > 0, -beyond, near), np.where(near > 0, -near, beyond)
        chance += sign * np.sum(
            np.exp(drift * sources + log_ndtr(beyond)) - np.exp(drift * sources + log_ndtr(near))
        )
    return float(np.clip(chance, 0, 1))


def _solve(rising: Callable[[float], float], target: float, low: float, high: float) -> float:
    for _ in range(16):
        middle = (low + high) / 2
        low, high = (middle, high) if rising(middle) < target else (low, middle)
    return (low + high) / 2
