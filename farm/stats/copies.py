"""Whether many games are only a few different ones, played again and again.

Under a referee that is a sign of a few maps. On a simulator they may be all that luck can give, as in a toss of a
coin, so there only one and the same game each time is taken for copies.
"""

from collections.abc import Collection

import numpy as np

from farm.stats.rankings import row_keys

FEWEST_COPIES = 4  # matches of a seating
MOST_SEEN_ONCE = 0.25  # of the different games; then about 90% of equally likely maps have come up


def are_exhausted(counts: Collection[int]) -> bool:
    """`counts` says how often each different game came up. Those seen once tell how many are to come (Good, 1953)."""
    return sum(count == 1 for count in counts) <= MOST_SEEN_ONCE * len(counts)


def thinned(counts: np.ndarray, total: int) -> list[int]:
    """Whole numbers in about the same proportions, with that sum."""
    return np.diff(np.rint(counts.cumsum() * total / counts.sum()), prepend=0).astype(int).tolist()


def find_copies(seating: np.ndarray, ranks: np.ndarray, digests: np.ndarray) -> np.ndarray:
    """The matches to leave out, so that a seating whose games are exhausted keeps as many as were different.

    Those that stay have each result in the same share as the whole. A referee's digests are the even ones.
    """
    left_out = np.zeros(len(seating), bool)
    for matches in _mostly_repeated(seating, digests):
        different, counts = np.unique(digests[matches], return_counts=True)
        may_be_maps = len(different) == 1 or not (different & 1).any()
        if not (different.all() and may_be_maps and are_exhausted(counts.tolist())):
            continue
        _, results, sizes = np.unique(row_keys(ranks[matches]), return_inverse=True, return_counts=True)
        for result, share in enumerate(thinned(sizes, len(different))):
            left_out[matches[results == result][share:]] = True
    return left_out


def _mostly_repeated(seating: np.ndarray, digests: np.ndarray) -> list[np.ndarray]:
    """The matches of each seating that is worth a closer look. Most pools have none, and are soon done with."""
    seatings = row_keys(seating)
    keys = seatings + digests.astype(np.uint64)
    in_order = np.sort(keys[digests != 0])
    repeated = in_order[1:][in_order[1:] == in_order[:-1]]
    if len(repeated) < FEWEST_COPIES // 2:
        return []
    is_repeated = np.isin(keys, repeated)
    suspects = np.flatnonzero(np.isin(seatings, seatings[is_repeated]))
    suspects = suspects[np.argsort(seatings[suspects], kind="stable")]
    groups = np.split(suspects, np.flatnonzero(np.diff(seatings[suspects])) + 1)
    return [one for one in groups if len(one) >= FEWEST_COPIES and is_repeated[one].mean() > 0.5]
