"""How long a user waits, in wall time."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

from benchmarks import Row
from benchmarks._commands import farm, median_seconds, scratch

ROOT = Path(__file__).parents[1]
COMPARISON = ("compare", "pacman", "routes", "greedy", "--games", 200, "--fixed")


def wait(work: str, seconds: float, target: float | None, note: str = "") -> Row:
    return Row(work, seconds, "s", target, lower_is_better=True, note=note)


def rows() -> Iterator[Row]:
    with scratch() as folder:
        subprocess.run(["git", "clone", "--quiet", ROOT, "clone"], check=True)
        with patch.dict(os.environ, FARM_CACHE=f"{folder}/cache", FARM_DB="first.db", PIP_NO_CACHE_DIR="1"):
            first = farm("tournament", "pacman", program=["clone/scripts/run"])
        yield wait("Fresh clone to the first Elo table", first.seconds, 90, "with installing and compiling")

        farm(*COMPARISON)
        yield wait("A 200-game Pac-Man comparison", median_seconds(*COMPARISON), 8)
        farm("up")
        try:
            warm = median_seconds(*COMPARISON)
            yield wait("The same after `farm up`", warm, 3)
            farm("new", "bot", "pacman", "mine.py")
            with open("mine.py", "a") as bot:
                bot.write(f"# {folder}\n")
            edited = farm("compare", "pacman", "mine.py", *COMPARISON[3:]).seconds
            yield wait("The same with a bot just edited", edited, None, "only that bot is compiled")
        finally:
            farm("down")
        yield wait("`farm --help`", median_seconds("--help"), 0.3)
        yield wait("`farm runs`", median_seconds("runs"), 1)
