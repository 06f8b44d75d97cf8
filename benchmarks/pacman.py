"""The Pac-Man simulator and its bots, through the match loop, on one core."""

import time
from collections.abc import Iterator

import numpy as np

from benchmarks import Row
from farm.local import Local
from sim.entries import Hook
from sim.results import Results

FIRST_SEED = 10**9


def timed(local: Local, seats: list[str], games: int) -> tuple[Results, float]:
    local.play(seats, [0])  # compiles or loads
    before = time.process_time()
    results = local.play(seats, FIRST_SEED + np.arange(games))
    return results, time.process_time() - before


def turn_milliseconds(local: Local, seats: list[str], games: int) -> np.ndarray:
    """Each turn of the first seat, timed from its view to the check of its action."""
    clock: list[float] = []

    def watch(hook: Hook, seat: int) -> None:
        if hook in (Hook.OBSERVE, Hook.LEGAL) and seat == 0:
            clock.append(time.thread_time())

    with local.table.watching(watch):
        local.play(seats, FIRST_SEED + np.arange(games))
    return 1000 * np.diff(clock)[::2]


def rows() -> Iterator[Row]:
    local = Local("pacman")
    results, seconds = timed(local, ["routes", "routes"], 3000)
    yield Row(
        "Pac-Man games, `routes` on both sides",
        len(results) / seconds,
        "per CPU second",
        target=500,
        peer="official referee under cg-brutaltester",
        peer_figure=0.46,
        recorded=True,
        note=f"{results.seats['turns'].mean():.0f} turns a game",
    )
    results, seconds = timed(local, ["random", "random"], 20_000)
    yield Row(
        "Pac-Man turns, rules and views, `random` on both sides",
        results.seats["turns"][:, 0].sum() / seconds,
        "per CPU second",
        target=1_000_000,
        peer="official referee, warm JVM",
        peer_figure=3500,
        recorded=True,
        note="making the mazes included",
    )
    turns = turn_milliseconds(local, ["champion", "routes-tuned"], 300)
    yield Row(
        "Pac-Man `champion`, its longest turn",
        turns.max(),
        "CPU ms",
        target=10,
        lower_is_better=True,
        note=f"the mean of {len(turns):,} turns is {turns.mean():.2f} ms",
    )
