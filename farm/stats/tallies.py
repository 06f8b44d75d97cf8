"""Plain counts beside the ratings: places, and the worth of each seat. Arrays are by match and seat."""

import numpy as np

from farm.stats.estimates import Z95
from farm.stats.rankings import PIECE
from farm.stats.ratings import whole_clusters


def place_shares(seating: np.ndarray, ranks: np.ndarray, versions: int) -> np.ndarray:
    """By version and rank: the share of its seats that ended there. A tie counts as the higher place for all."""
    seats, counts = seating.shape[1], np.zeros(versions * seating.shape[1])
    for at in range(0, len(seating), PIECE):
        seated = seating[at : at + PIECE].astype(np.int64)
        counts += np.bincount((seated * seats + ranks[at : at + PIECE])[seated >= 0], minlength=len(counts))
    by_version = counts.reshape(versions, seats)
    return by_version / np.maximum(by_version.sum(axis=1, keepdims=True), 1)


def seat_scores(seating: np.ndarray, ranks: np.ndarray, clusters: np.ndarray) -> np.ndarray:
    """By seat: the share of other seats that it outranks, ties counting half, and its interval's two ends."""
    seats = seating.shape[1]
    moments = np.zeros((seats, 2, 2))  # over seeds: products of the matches played and the score above even
    totals = np.zeros((seats, 2))
    for matches in whole_clusters(clusters):
        cluster, seated, placed = (
            np.unique(clusters[matches], return_inverse=True)[1],
            seating[matches] >= 0,
            ranks[matches],
        )
        others = np.maximum(sum(seated.T.astype(np.int8)) - 1, 1)
        for seat in range(seats):
            lead = sum(
                np.sign(placed[:, other] - placed[:, seat]) * seated[:, other] for other in range(seats)
            ) / (2 * others)
            sums = np.stack([np.bincount(cluster, seated[:, seat] * part) for part in (1, lead)])
            moments[seat] += sums @ sums.T
            totals[seat] += sums.sum(axis=1)
    played = np.maximum(totals[:, 0], 1)
    lead = totals[:, 1] / played
    spread = moments[:, 1, 1] - 2 * lead * moments[:, 0, 1] + lead**2 * moments[:, 0, 0]
    # One more seed of average size, won outright, keeps the interval honest when the seeds are few or alike.
    half = Z95 * np.sqrt(np.maximum(spread, 0) + (moments[:, 0, 0] / played / 2) ** 2) / played
    return np.clip(0.5 + np.stack([lead, lead - half, lead + half], axis=1), 0, 1)
