"""Synthetic bots for the tuning benchmark: Elo is minus a known loss of constants between -1 and 1."""

import math
from dataclasses import dataclass

import numpy as np

from benchmarks._spsa import BATCH, spsa_path
from farm.stats.estimates import ELO
from farm.stats.tuning import Space, Trials, Tuner, run_ahead

FAMILIES = ("separable", "correlated", "sparse", "skewed")


@dataclass
class Problem:
    """The loss is `gap` at the start, which is 0, and nothing at the optimum."""

    family: str  # one of FAMILIES, or "bell"
    constants: int
    seed: int
    shrink: float = 1.0

    def __post_init__(self) -> None:
        rng, size = np.random.default_rng([self.seed, self.constants]), self.constants
        self.rng = rng
        self.gap = rng.uniform(30, 100) / self.shrink
        self.optimum = rng.choice([-1, 1], size) * rng.uniform(0.2, 0.6, size)
        self.skews = rng.choice([-2.0, 2.0], size)
        rotated = self.family in ("correlated", "bell")
        self.weights = (30 if rotated else 10) ** rng.random(size)
        self.rotation = np.linalg.qr(rng.normal(size=(size, size)))[0] if rotated else np.eye(size)
        if self.family == "sparse":
            self.weights[math.ceil(size / 4) :] = 0
        at_start = 3 * self.gap * math.log(1.5) if self.family == "bell" else self.gap
        self.weights *= at_start / self._bowl(-self.optimum @ self.rotation.T)

    def _bowl(self, u: np.ndarray) -> np.ndarray:
        if self.family in ("skewed", "bell"):
            return (np.expm1(self.skews * u) - self.skews * u) @ self.weights / 2
        return u**2 @ self.weights

    def loss(self, points: np.ndarray) -> np.ndarray:
        u = (points - self.optimum) @ self.rotation.T
        if self.family == "bell":
            return -3 * self.gap * np.expm1(-self._bowl(u) / (3 * self.gap))
        if self.family == "skewed":
            return self._bowl(u) + 150 * np.clip((np.sign(self.optimum[0]) * u[..., 0] - 0.2) / 0.1, 0, 1)
        return self._bowl(u)

    def chance(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """That the first point wins a game."""
        return 1 / (1 + np.exp((self.loss(first) - self.loss(second)) / ELO))


def farm_tuner(kind: type[Tuner], problem: Problem, games: int, stay: int = 1) -> np.ndarray:
    """The point that one of our tuners returns, with its batches launched ahead as in a real run."""
    zeros, no = np.zeros(problem.constants), np.zeros(problem.constants, bool)
    tuner = kind(Space(zeros, zeros - 1, zeros + 1, no, no), games // 2, problem.seed, stay)

    def finish(batch: Trials) -> None:
        chances = problem.chance(*batch.points.swapaxes(0, 1))[batch.trial_of(np.arange(batch.rounds))]
        tuner.receive(batch, (problem.rng.random((batch.rounds, 2)) < chances[:, None]).mean(axis=1))

    run_ahead(tuner.batches(), finish, tuner.lag)
    return tuner.best()


def fixed_spsa(problem: Problem, games: int, c: float = 0.3, r: float = 0.004) -> np.ndarray:
    """Fishtest's SPSA at the best single setting."""

    def lead(first: np.ndarray, second: np.ndarray) -> float:
        return 2 * float(problem.rng.binomial(BATCH, problem.chance(first, second))) - BATCH

    return spsa_path(lead, np.zeros(problem.constants), games, c, r, problem.rng)[-1]


def games_for(regret: float, ours: dict[int, float]) -> tuple[float, str]:
    """The games at which our regret falls to this, by log-log interpolation, and any caveat."""
    games, regrets = np.log(list(ours)), np.minimum.accumulate(np.log(list(ours.values())))
    if math.log(regret) > regrets[0]:
        return min(ours), "at most, since no smaller budget was run; "
    if math.log(regret) < regrets[-1]:
        slope = (games[-1] - games[0]) / (regrets[-1] - regrets[0])
        return math.exp(games[-1] + slope * (math.log(regret) - regrets[-1])), "extrapolated; "
    return math.exp(np.interp(-math.log(regret), -regrets, games)), ""
