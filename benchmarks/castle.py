"""CastleAttack: whole games through the match loop on one core."""

import time
from collections.abc import Iterator

from benchmarks import Row
from farm.local import Local

GAMES = 3000
FIRST_SEED = 1_000_000


def rows() -> Iterator[Row]:
    local, table = Local("castle"), ["field"] * 4
    local.play(table, [0])  # compiles
    began = time.process_time()
    results = local.play(table, range(FIRST_SEED, FIRST_SEED + GAMES))
    spent = time.process_time() - began
    if results.causes:
        raise RuntimeError(f"matches ended in faults: {next(iter(results.causes.values()))}")
    yield Row(
        "CastleAttack games, four `field` bots",
        GAMES / spent,
        "games/CPU s",
        target=750,
        peer="plain numba prototype",
        peer_figure=185,
        recorded=True,
    )
    tied = (results.seats["rank"] == 0).sum(axis=1) > 1
    yield Row("Those games tied for first", 100 * float(tied.mean()), "%", target=5, lower_is_better=True)
