"""The Plackett-Luce likelihood of ranked matches; with two seats it is Bradley and Terry's.

Each place is won by one of those still unplaced, with odds exp(strength). A tie is the average of the log
likelihood over all the orders that it allows, so a draw is half a win and no seat breaks a tie.
"""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

PIECE = 1 << 18  # matches handled at once, which bounds the working memory
STIR = np.uint64(0x9E3779B97F4A7C15)


@cache
def contests(ranks: tuple[int, ...]) -> list[tuple[list[int], float]]:
    """Each set of seats that can be left contesting a place, and the share of the orders in which it is."""
    found = []
    for rank in sorted(set(ranks) - {-1}):
        tied = [seat for seat, other in enumerate(ranks) if other == rank]
        below = [seat for seat, other in enumerate(ranks) if other > rank]
        for size in range(1, len(tied) + 1):
            found += [
                ([*left, *below], 1 / math.comb(len(tied), size))
                for left in itertools.combinations(tied, size)
            ]
    return found


def row_keys(*tables: np.ndarray) -> np.ndarray:
    """A 64-bit hash of each row of tables of integers."""
    keys = np.zeros(len(tables[0]), np.uint64)
    for column in itertools.chain.from_iterable(table.T for table in tables):
        keys = (keys + (column.astype(np.int64) + 2).view(np.uint64)) * STIR
        keys ^= keys >> np.uint64(29)
    return keys


def _distinct_rows(seating: np.ndarray, ranks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A match for each distinct result, and each match's place among those."""
    distinct, rows = np.unique(
        row_keys(seating, np.where(seating < 0, -1, ranks.astype(np.int16))), return_inverse=True
    )
    sample = np.empty(len(distinct), np.intp)  # any match of each row: asking for the first sorts slower
    sample[rows] = np.arange(len(rows))
    return sample, rows


def count_alike(seating: np.ndarray, ranks: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Fewer rows of seating and ranks that stand for all these matches, and the number that each stands for."""
    samples, counts = [], []
    for at in range(0, len(seating), PIECE):
        sample, rows = _distinct_rows(seating[at : at + PIECE], ranks[at : at + PIECE])
        samples.append(at + sample)
        counts.append(np.bincount(rows))
    chosen = np.concatenate(samples)
    return seating[chosen], ranks[chosen], np.concatenate(counts)


@dataclass(frozen=True)
class Rankings:
    """Distinct results with how often each occurred. In a row the seats are in order of rank, best first."""

    versions: np.ndarray  # by row and place; -1 past the last seat
    ranks: np.ndarray  # likewise
    counts: np.ndarray

    @classmethod
    def of(
        cls, seating: np.ndarray, ranks: np.ndarray, counts: np.ndarray | None = None
    ) -> tuple["Rankings", np.ndarray]:
        """The matches' distinct results, and the row of each match."""
        sample, rows = _distinct_rows(seating, ranks)
        seating = seating[sample]
        ranks = np.where(seating < 0, -1, ranks[sample].astype(np.int16))
        order = np.argsort(ranks.astype(np.uint16), axis=1, kind="stable")
        in_order = (np.take_along_axis(table, order, axis=1) for table in (seating, ranks))
        return cls(
            next(in_order).astype(np.int32), next(in_order), np.bincount(rows, counts).astype(float)
        ), rows

    @classmethod
    def join(cls, parts: "list[Rankings]") -> "Rankings":
        return cls.of(
            *(
                np.concatenate([getattr(part, name) for part in parts])
                for name in ("versions", "ranks", "counts")
            )
        )[0]

    def pair_counts(self, versions: int) -> tuple[np.ndarray, np.ndarray]:
        """How often the row's version outranked the column's, and how often they tied."""
        wins, draws = np.zeros((2, versions * versions))
        for upper, lower in itertools.combinations(range(self.versions.shape[1]), 2):
            one, other = self.versions[:, upper], self.versions[:, lower]
            met, tied = (other >= 0) & (one != other), self.ranks[:, upper] == self.ranks[:, lower]
            for table, chosen in ((wins, met & ~tied), (draws, met & tied)):
                table += np.bincount(
                    one[chosen] * versions + other[chosen], self.counts[chosen], versions * versions
                )
        draws = draws.reshape(versions, versions)
        return wins.reshape(versions, versions), draws + draws.T

    def residuals(self, strengths: np.ndarray) -> np.ndarray:
        """By row and place: the gradient of one match's log likelihood."""
        residuals = (self.versions >= 0).astype(float)
        for rows, seats, share, chances, _ in self._contests(strengths):
            residuals[rows[:, None], seats] -= share * chances
        return residuals

    def derivatives(self, strengths: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """The log likelihood, its gradient, and the information matrix."""
        size, seated = len(strengths), self.versions >= 0
        gradient = np.bincount(self.versions[seated], self.counts.repeat(seated.sum(axis=1)), size)
        likelihood, pairs = float(gradient @ strengths), np.zeros(size * size)
        for rows, seats, share, chances, log_total in self._contests(strengths):
            weights, versions = share * self.counts[rows], self.versions[rows[:, None], seats]
            likelihood -= float(weights @ log_total)
            gradient -= np.bincount(versions.ravel(), (weights[:, None] * chances).ravel(), size)
            one, other = np.triu_indices(len(seats), 1)
            products = weights[:, None] * chances[:, one] * chances[:, other]
            np.add.at(pairs, (versions[:, one] * size + versions[:, other]).ravel(), products.ravel())
        between = pairs.reshape(size, size) + pairs.reshape(size, size).T
        return likelihood, gradient, np.diag(between.sum(axis=1)) - between

    def _contests(
        self, strengths: np.ndarray
    ) -> Iterator[tuple[np.ndarray, list[int], float, np.ndarray, np.ndarray]]:
        for rows in self._patterns:
            for seats, share in contests(tuple(self.ranks[rows[0]].tolist())):
                odds = strengths[self.versions[rows[:, None], seats]]
                top = odds.max(axis=1, keepdims=True)
                odds = np.exp(odds - top)
                total = odds.sum(axis=1, keepdims=True)
                yield rows, seats, share, odds / total, (top + np.log(total)).ravel()

    @cached_property
    def _patterns(self) -> list[np.ndarray]:
        """The rows that share each pattern of ties."""
        keys = row_keys(self.ranks)
        order = np.argsort(keys, kind="stable")
        return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1)
