"""Synthetic rounds of a known Elo, and the two sequential tests run over them a whole array at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from farm.model.seatings import seatings
from farm.stats import fishtest
from farm.stats.estimates import ELO, EMPTY_CELL, PAIR_SCORES, Sample, Scale
from farm.stats.ratings import Luck, rate
from farm.stats.sequential import PURSES, Bets, Test, next_spell, winnings

FIRST_DRAW = 128  # rounds; doubled until the test decides
EXACT_ROUNDS = 128
NEAR = 0.8  # of the bound


@dataclass(frozen=True)
class Kind:
    """The scores that a round can have, in rising order, and their chances."""

    scores: np.ndarray
    chances: np.ndarray

    def draw(self, rng: np.random.Generator, rounds: int) -> np.ndarray:
        return self.scores[np.searchsorted(self.chances.cumsum()[:-1], rng.random(rounds))]

    def log_chance(self, scores: np.ndarray) -> float:
        chances = np.interp(scores, self.scores, self.chances) * np.isin(scores, self.scores)
        return float(np.log(chances.clip(min=1e-300)).sum())


def pairs(elo: float, draws: float = 0.0) -> Kind:
    """Two independent games."""
    wins = Scale().score(elo) - draws / 2
    game = [1 - wins - draws, draws, wins]
    return Kind(np.array(PAIR_SCORES), np.convolve(game, game))


def four_seats(elo: float) -> Kind:
    """Two seats each, ranked by Plackett and Luce's model."""
    roles = seatings(2, 4)
    performance = (roles == 0) * elo / ELO + np.random.default_rng(0).gumbel(size=(50_000, *roles.shape))
    opposed = (roles == 0)[:, :, None] & (roles == 1)[:, None, :]
    ahead = (performance[..., :, None] > performance[..., None, :]) & opposed
    scores, counts = np.unique(ahead.sum(axis=(1, 2, 3)) / opposed.sum(), return_counts=True)
    chances = counts / counts.sum()
    gaps = scores - Scale().score(elo)
    exact_mean = 1 - gaps * (chances @ gaps) / (chances @ gaps**2)
    return Kind(scores, chances * exact_mean)


def rare_routs(elo: float, winner: int, share: float = 0.03) -> Kind:
    """One side takes both games of a few seeds. Otherwise rounds are level, or the other is a little ahead."""
    lead = Scale().score(elo if winner == 0 else -elo) - 0.5
    routs = share + max(2 * lead, 0)
    behind = 4 * (routs / 2 - lead)
    chances = np.array([0, behind, 1 - behind - routs, 0, routs])
    return Kind(np.array(PAIR_SCORES), chances if winner == 0 else chances[::-1])


@cache
def spells(rounds: int) -> np.ndarray:
    """The round at which each spell begins."""
    starts = [0]
    while next_spell(starts[-1]) < rounds:
        starts.append(next_spell(starts[-1]))
    return np.array(starts)


def wealth(test: Test, scores: np.ndarray, mean: float | None = None) -> np.ndarray:
    """What `Bets` would find after each round, by gambler: at the bounds' odds, or else at those of `mean`."""
    starts = spells(len(scores))
    sums, squares = (
        np.append(0, power.cumsum())[starts] / starts.clip(min=1) for power in (scores, scores**2)
    )
    stakes = test.stakes(starts, squares - sums**2, Scale()).repeat(
        np.diff(starts, append=len(scores)), axis=2
    )
    odds = test.odds(Scale()) if mean is None else (mean, 1 - mean)
    gains = [winnings(*parts) for parts in zip((scores, 1 - scores), stakes, odds, strict=True)]
    return np.log(PURSES @ np.exp(np.cumsum(gains, axis=2).clip(-300, 300)))


def our_verdicts(test: Test, scores: np.ndarray) -> np.ndarray:
    """After each round: 1 to accept, -1 to reject, 0 to go on."""
    on_new, on_old = wealth(test, scores)
    return (np.maximum(on_new, on_old) >= test.bound) * np.sign(on_new - on_old)


def fishtest_verdicts(test: Test, scores: np.ndarray) -> np.ndarray:
    """Right up to the first verdict. Late rounds are skipped while the ratio's normal approximation is well short."""
    cells, bound = np.union1d(scores, PAIR_SCORES), fishtest.bound(test)
    counts = (scores[:, None] == cells).cumsum(axis=0).clip(min=EMPTY_CELL)
    rounds = np.arange(1, len(scores) + 1)
    means = scores.cumsum() / rounds
    variances = (scores**2).cumsum() / rounds - means**2
    low, high = Scale().score(test.elo0), Scale().score(test.elo1)
    is_near = rounds * (high - low) * np.abs(means - (low + high) / 2) >= NEAR * bound * variances
    wanted = np.flatnonzero(is_near | (rounds <= EXACT_ROUNDS))
    verdicts = np.zeros(len(scores))
    for start in range(0, len(wanted), EXACT_ROUNDS):
        these = wanted[start : start + EXACT_ROUNDS]
        llrs = fishtest.llr(test, cells, counts[these], Scale())
        verdicts[these] = (np.abs(llrs) >= bound) * np.sign(llrs)
        if verdicts[these].any():
            break
    return verdicts


def runs(
    test: Test,
    kind: Kind,
    count: int,
    seed: int = 0,
    verdicts: Callable[[Test, np.ndarray], np.ndarray] = our_verdicts,
) -> Iterator[tuple[np.ndarray, bool]]:
    """Each run's scores up to its stop, and whether it accepted. Both tests meet the same scores for a seed."""
    for number in range(count):
        rng = np.random.default_rng([seed, number])
        scores = kind.draw(rng, FIRST_DRAW)
        while not (found := verdicts(test, scores)).any():
            scores = np.append(scores, kind.draw(rng, len(scores)))
        last = np.flatnonzero(found)[0]
        yield scores[: last + 1], found[last] > 0


def wrong_shares(test: Test, lower: Kind, upper: Kind, count: int, seed: int) -> tuple[float, float]:
    """How often it accepts at the lower bound, and rejects at the upper.

    Runs at both bounds count for each, weighted by how likely they are there (Veach and Guibas's balance heuristic).
    That is several times as exact as counting the wrong verdicts.
    """
    accepted = rejected = 0.0
    for scores, accepts in [*runs(test, lower, count, seed), *runs(test, upper, count, seed + 1)]:
        from_lower = (1 + np.tanh((lower.log_chance(scores) - upper.log_chance(scores)) / 2)) / 2
        accepted += from_lower * accepts
        rejected += (1 - from_lower) * (not accepts)
    return accepted / count, rejected / count


def sample_of(scores: np.ndarray) -> Sample:
    distinct, counts = np.unique(scores, return_counts=True)
    return Sample(dict(zip(distinct.tolist(), counts.tolist(), strict=True)))


def bets_on(test: Test, scores: np.ndarray) -> Bets:
    bets = Bets(test)
    for start in spells(len(scores))[1:]:
        bets.restake(sample_of(scores[:start]), Scale())
    return bets


def pool_coverage(
    elos: Sequence[float], parents: Sequence[int], pools: int, seed: int, lucks: bool = True
) -> float:
    """The share of ratings that cover, in pools where each version but the first was tested against its parent."""
    true, covered = np.array(elos) - np.mean(elos), []
    for pool in range(pools):
        tables, wins, found = [], [], []
        for version, parent in enumerate(parents, 1):
            kind = pairs(elos[version] - elos[parent])
            [(scores, _)] = runs(Test(), kind, 1, seed + pool * len(elos) + version)
            wins.append(np.stack([scores > 0, scores == 1], axis=1).ravel())
            tables.append(np.tile([version, parent], (2 * len(scores), 1)))
            luck = bets_on(Test(), scores).luck(sample_of(scores), Scale())
            found.append(Luck(version, parent, 2 * len(scores), luck))
        won = np.concatenate(wins)
        ranks, clusters = np.stack([~won, won], axis=1).astype(int), np.arange(len(won)) // 2
        rated = rate(np.concatenate(tables), ranks, clusters, len(elos), lucks=found if lucks else ())
        covered.append((rated.low <= true) & (true <= rated.high))
    return float(np.mean(covered))
