"""Fishtest's SPSA, the peer of the tuning benchmarks. Constants run from -1 to 1."""

from collections.abc import Callable

import numpy as np

BATCH = 32  # games


def spsa_path(
    lead: Callable[[np.ndarray, np.ndarray], float],
    start: np.ndarray,
    games: int,
    c: float,
    r: float,
    rng: np.random.Generator,
    batch: int = BATCH,
) -> np.ndarray:
    """Its position after each batch. `lead` plays a batch, and gives the first point's wins less its losses.

    It has no lag: each batch is aimed with all earlier results in hand.
    """
    x, pairs, path = start, games // 2, []
    for k in range(1, pairs + 1, batch // 2):
        c_k = c * (pairs / k) ** 0.101
        r_k = r * (c / c_k) ** 2 * (1.1 * pairs / (0.1 * pairs + k)) ** 0.602
        signs = rng.integers(2, size=len(x)) * 2 - 1
        won = lead(np.clip(x + c_k * signs, -1, 1), np.clip(x - c_k * signs, -1, 1))
        x = np.clip(x + r_k * c_k * won * signs, -1, 1)
        path.append(x)
    return np.array(path)
