"""Elo ratings: one joint fit for any number of seats, with intervals clustered by seed.

The matches on one seed share their luck, so the errors are a sandwich estimate over seeds (Liang and Zeger,
1986). With few seeds that estimate is itself noisy, and the model's own error is used where it is wider.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from farm.stats.estimates import ELO
from farm.stats.rankings import PIECE, STIR, Rankings, count_alike
from farm.stats.seats import Advantage, allowance, is_even, is_listed_by_rank

if TYPE_CHECKING:
    from scipy.sparse import csr_array

PADDING = 0.25  # wins added to each side of a pairing, where a perfect score has no finite rating
MOST_PADDING = 1.0  # for one version, however many opponents it has a perfect score against
FEW_SEEDS = 30
NEWTON_STEPS = 200
LONGEST_STEP = 3.0
DENSE_SHARE = 0.15  # of a table's cells, above which a dense product is both faster and small


@dataclass(frozen=True)
class Ratings:
    """Arrays by version. Only versions of one group share a scale; its mean is 0 unless it is anchored."""

    elo: np.ndarray
    low: np.ndarray
    high: np.ndarray
    games: np.ndarray
    seeds: np.ndarray
    group: np.ndarray  # 0 is the largest
    padded: np.ndarray  # its group has a perfect score
    covariance: np.ndarray  # of the Elo, as the model has it
    wins: np.ndarray  # by version and opponent
    draws: np.ndarray
    advantages: list[Advantage]  # of the seats, if the ratings had to allow for them


class Luck(NamedTuple):
    """So many meetings of two versions flatter the first by this Elo, since their test stopped on a streak."""

    version: int
    opponent: int
    meetings: float
    elo: float


def rate(
    seating: np.ndarray,
    ranks: np.ndarray,
    clusters: np.ndarray,
    versions: int,
    anchors: Mapping[int, float] | None = None,
    lucks: Sequence[Luck] = (),
    even_seats: bool = False,
) -> Ratings:
    """Rates versions `0..versions` on at least one match.

    `seating` and `ranks` are by match and seat; an empty seat is -1. `clusters` is equal for matches that
    share a seed. With anchors, a group's intervals are of the difference from their mean. With `even_seats`,
    ratings are those that the versions would have had if they had shared the seats evenly.
    """
    from scipy.sparse.csgraph import connected_components
    from scipy.special import stdtrit

    counted = count_alike(seating, ranks)
    played = Rankings.of(*counted)[0]
    wins, draws = played.pair_counts(versions)
    group = _by_size(connected_components(wins + draws, directed=False)[1])
    chain = connected_components(wins + draws, connection="strong")[1]
    unchained = (wins > 0) & (chain[:, None] != chain)
    padded = np.isin(group, group[unchained.any(axis=1)])
    padding = _padding(unchained | unchained.T, seating.shape[1])
    fitted = Rankings.join([played, padding]) if padded.any() else played
    centre = (group[:, None] == group) / np.bincount(group)[group]
    strengths, information = _fit(fitted, centre)
    model = np.linalg.inv(information + centre) - centre
    meat, shared_seeds, games = _clustered(seating, ranks, clusters, strengths)
    seeds = shared_seeds.diagonal()

    pulls = _pulls(lucks, information, wins + wins.T + draws)
    elo = ELO * strengths - model @ pulls.sum(axis=1)
    for_seats = None
    if even_seats and not is_even(counted[0], counted[2]) and not is_listed_by_rank(seating, ranks, clusters):
        for_seats = allowance(*counted, padding, centre)
        elo += ELO * for_seats.shifts
    reference = np.zeros((versions, versions))
    for shared in {group[index] for index in anchors or {}}:
        fixed = {index: value for index, value in (anchors or {}).items() if group[index] == shared}
        elo[group == shared] += np.mean([value - elo[index] for index, value in fixed.items()])
        reference[np.ix_(group == shared, list(fixed))] = 1 / len(fixed)
    contrast = np.eye(versions) - reference
    leverage = contrast @ model
    by_model, by_seeds = (leverage * contrast).sum(axis=1), (leverage @ meat * leverage).sum(axis=1)
    seeds_behind = np.minimum(seeds, np.where(reference.any(axis=1), reference @ seeds, np.inf))
    through_links = _effective_seeds(leverage, information, np.minimum(shared_seeds, wins + wins.T + draws))
    seeds_behind = np.minimum(seeds_behind, np.round(through_links / max(seating.shape[1] - 1, 1)))
    # Where every seed comes out alike, the seeds show no spread at all: allow for one more that does not.
    by_seeds = np.maximum(by_seeds, 2 * by_model / np.maximum(seeds_behind, 1))
    variance = np.where(padded | (seeds_behind < FEW_SEEDS), np.maximum(by_model, by_seeds), by_seeds)
    if lucks:  # a stop's luck is only known on average, and varies by about its own size
        spread = (pulls / ELO) ** 2
        variance += (leverage @ (np.diag(spread.sum(axis=1)) - spread) * leverage).sum(axis=1)
    if for_seats:
        variance += ((contrast @ for_seats.doubts) ** 2).sum(axis=1)
    half = stdtrit(np.maximum(seeds_behind - 1, 2), 0.975) * ELO * np.sqrt(np.maximum(variance, 0))
    advantages = for_seats.advantages if for_seats else []
    return Ratings(
        elo, elo - half, elo + half, games, seeds, group, padded, ELO**2 * model, wins, draws, advantages
    )


def _pulls(lucks: Sequence[Luck], information: np.ndarray, meetings: np.ndarray) -> np.ndarray:
    """By version and opponent, how hard luck pulls. One stop's is within its error, but a lineage adds them up."""
    lucky, flattery = np.zeros((2, *meetings.shape))
    for luck in lucks:
        lucky[luck.version, luck.opponent] += luck.meetings
        flattery[luck.version, luck.opponent] += luck.meetings * luck.elo
    by_pairing = (flattery - flattery.T) / np.maximum(meetings, lucky + lucky.T).clip(min=1)
    return -information * by_pairing


def _effective_seeds(leverage: np.ndarray, information: np.ndarray, pair_seeds: np.ndarray) -> np.ndarray:
    """How many seeds each rating really rests on (Satterthwaite, 1946).

    A version with thousands of seeds may hang on the few that join its part of the pool to the rest. The fit
    passes through such a link, so its residuals vanish and the sandwich does not see its error.
    """
    variance = (leverage @ information * leverage).sum(axis=1)
    weights = information**2 / np.maximum(pair_seeds, 1)
    np.fill_diagonal(weights, 0)
    # Over pairs of versions, the sum of weight * (one's leverage - the other's) ** 4, expanded into products.
    square = leverage**2
    fourths = square * (
        square * weights.sum(axis=1) - 4 * leverage * (leverage @ weights) + 3 * square @ weights
    )
    return variance**2 / np.maximum(fourths.sum(axis=1), np.finfo(float).tiny ** 0.5)


def _by_size(labels: np.ndarray) -> np.ndarray:
    return np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]


def _padding(pairings: np.ndarray, seats: int) -> Rankings:
    pairs = np.argwhere(pairings)
    versions, ranks = (
        np.pad(table, [(0, 0), (0, seats - 2)], constant_values=-1)
        for table in (pairs, np.tile([0, 1], (len(pairs), 1)))
    )
    return Rankings(
        versions, ranks, np.minimum(PADDING, MOST_PADDING / pairings.sum(axis=1)[pairs].max(axis=1))
    )


def _fit(rankings: Rankings, centre: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Newton's method, halving any step that loses. Returns the strengths and the information matrix.

    Adding `centre`, which averages within each group, fills the directions that no result can settle.
    """
    strengths = np.zeros(len(centre))
    likelihood, gradient, information = rankings.derivatives(strengths)
    for _ in range(NEWTON_STEPS):
        step = np.linalg.solve(information + centre, gradient)
        if step @ gradient < 1e-12 * (1 + abs(likelihood)):
            return strengths + step, information
        step *= min(1, LONGEST_STEP * len(step) / np.abs(step).max())
        while (found := rankings.derivatives(strengths + step))[0] < likelihood - 1e-13 * abs(likelihood):
            step /= 2
        strengths, (likelihood, gradient, information) = strengths + step, found
    raise ArithmeticError("the ratings did not converge")


def _clustered(
    seating: np.ndarray, ranks: np.ndarray, clusters: np.ndarray, strengths: np.ndarray
) -> tuple[np.ndarray, ...]:
    """The covariance of the gradient as the seeds show it, the seeds of each two versions, and their games."""
    from scipy.sparse import csr_array

    size, count = len(strengths), 0
    meat, seeds, games = np.zeros((size, size)), np.zeros((size, size)), np.zeros(size, int)
    for matches in whole_clusters(clusters):
        results, rows = Rankings.of(seating[matches], ranks[matches])
        distinct, cluster = np.unique(clusters[matches], return_inverse=True)
        versions = results.versions[rows]
        match, place = np.nonzero(versions >= 0)
        residuals = results.residuals(strengths)[rows[match], place]
        sums = csr_array((residuals, (cluster[match], versions[match, place])), shape=(len(distinct), size))
        meat += _column_products(sums)
        seeds += _column_products(csr_array((np.ones(sums.nnz), sums.indices, sums.indptr), shape=sums.shape))
        count += len(distinct)
        in_order = np.sort(results.versions, axis=1)
        once = np.diff(in_order, axis=1, prepend=-1) > 0  # a version in two seats plays one game
        games += np.bincount(in_order[once], results.counts.repeat(once.sum(axis=1)), size).astype(int)
    return meat * count / max(count - 1, 1), seeds.astype(int), games


def _column_products(table: "csr_array") -> np.ndarray:
    """A tournament has most versions on every seed, and a league few: each needs its own kind of product."""
    if table.nnz < DENSE_SHARE * table.shape[0] * table.shape[1]:
        return (table.T @ table).toarray()
    dense = table.toarray()
    return dense.T @ dense


def whole_clusters(clusters: np.ndarray) -> Iterator[np.ndarray]:
    """The matches' indices, in pieces that split no cluster."""
    pieces = min(-(-len(clusters) // PIECE), 255)
    piece_of = np.zeros(len(clusters), np.uint8)
    for at in range(0, len(clusters), PIECE):
        piece_of[at : at + PIECE] = (
            clusters[at : at + PIECE].astype(np.uint64) * STIR >> np.uint64(40)
        ) % np.uint64(pieces)
    return (matches for piece in range(pieces) if len(matches := np.flatnonzero(piece_of == piece)))
