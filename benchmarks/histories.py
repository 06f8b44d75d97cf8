"""A million games in and out, and the speed of a user's game beside the same game as an installed module."""

import json
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks import Row
from benchmarks._commands import farm, scratch
from farm.local import Local

GAMES = 1_000_000
VERSIONS = 200
STARTER_GAMES = 20_000


def write_history(path: Path) -> None:
    """psyleague's games file, with a seed, a fact of the match and one of each seat."""
    random = np.random.default_rng(1)
    first, gap, rank, seed = (
        random.integers(*ends, GAMES).tolist() for ends in ((0, VERSIONS), (1, VERSIONS), (0, 2), (0, 2**31))
    )
    with path.open("w") as file:
        for one, step, place, number in zip(first, gap, rank, seed, strict=True):
            match = {
                "players": [f"v{one}", f"v{(one + step) % VERSIONS}"],
                "ranks": [place, 1 - place],
                "errors": [0, 0],
                "test_data": {"seed": number, "size": 10 + number % 30},
                "player_data": [{"gold": number % 50}, {"gold": number % 47}],
            }
            print(json.dumps(match), file=file)


def starter_rate(game: str) -> float:
    local, seats = Local(game), ["mine/prospector.py", "mine/scavenger.py"]
    local.play(seats, [0])
    started = time.process_time()
    local.play(seats, np.arange(STARTER_GAMES))
    return STARTER_GAMES / (time.process_time() - started)


def rows() -> Iterator[Row]:
    with scratch() as folder:
        write_history(folder / "psyleague.games")
        for work, words in {
            "`farm import`, psyleague's file": ("import", "g", "psyleague.games"),
            "`farm results`, CSV": ("results", "g"),
            "`farm ratings --split`, four ranges": ("ratings", "g", "--split", "size"),
        }.items():
            timed = farm(*words, memory=True)
            note = f"{timed.driver_megabytes:.0f} MB at most"
            yield Row(f"{work}, 1M games", timed.seconds, "s", lower_is_better=True, note=note)
        farm("new", "game", "mine")
        with (folder / "farm.toml").open("a") as config:
            config.write('\n[games.installed]\nmodule = "farm.starter.gold.game"\n')
        yield Row(
            "The game of `farm new game`",
            starter_rate("mine"),
            "games a CPU second",
            peer="the same game, loaded as a shipped one is",
            peer_figure=starter_rate("installed"),
        )
