"""What the farm itself costs: storing games, and keeping cores busy."""

import multiprocessing
import time
from collections.abc import Iterator

import numpy as np

from benchmarks import Row
from benchmarks._commands import farm, scratch
from farm.local import Local

WORKERS = 2
STORED_GAMES = 5_000_000
SECONDS = 30
PAIR = ("routes", "routes:decay=0.85")


def bare_rate(first_seed: int) -> float:
    """Games a wall second through the match loop alone."""
    local, games = Local("pacman"), 0
    local.play(PAIR, [0])
    started = time.perf_counter()
    while time.perf_counter() - started < SECONDS:
        games += len(local.play(PAIR, first_seed + games + np.arange(200)))
    return games / (time.perf_counter() - started)


def rows() -> Iterator[Row]:
    with scratch():
        farm("tournament", "idle", "--games", 2, "--workers", 0)  # compiles
        stored = farm("tournament", "idle", "--games", STORED_GAMES, "--workers", WORKERS, memory=True)
        whole = f"{STORED_GAMES:,} games, from the command's start to its table"
        yield Row(
            "Stored games, a game that does nothing, SQLite",
            STORED_GAMES / stored.seconds,
            "a second",
            50_000,
            note=whole,
        )
        yield Row("The driver's memory in that run", stored.driver_megabytes, "MB", 500, lower_is_better=True)
        yield Row(
            "A worker's memory, with its player process",
            stored.worker_megabytes,
            "MB",
            500,
            lower_is_better=True,
        )

        farm("play", "pacman", *PAIR)
        with multiprocessing.get_context("spawn").Pool(WORKERS) as pool:
            bare = sum(pool.map(bare_rate, [10**9 * (worker + 1) for worker in range(WORKERS)]))
        run = farm(
            "tournament", "pacman", *PAIR, "--games", int(bare * SECONDS), "--workers", WORKERS, "--json"
        ).json["run"]
        played = farm("runs", run, "--json").json
        note = f"Pac-Man, {bare:,.0f} games a second bare; from the first match on"
        yield Row(
            "Farm throughput over the bare match loop",
            100 * played["games"] / played["seconds"] / bare,
            "%",
            95,
            note=note,
        )
