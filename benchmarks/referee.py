"""Games through an external command that does nothing, on two workers, beside psyleague doing the same.

Each figure is the difference between a long run and a short one, so that neither side pays for starting.
The CPU is that of every process, the command's own included.
"""

import json
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks import Row

RESULT = {"ranks": [0, 1], "errors": [0, 0], "test_data": {}, "player_data": [{}, {}]}
COMMAND = "cat result.json"
WORKERS = 2
OUR_GAMES, THEIR_GAMES = (200, 10_200), (20, 420)


def cost(folder: Path, *words: object) -> np.ndarray:
    """The wall and CPU seconds of a command from our environment."""

    def clocks() -> np.ndarray:
        return np.array([time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])])

    before = clocks()
    program = Path(sys.executable).with_name(str(words[0]))
    subprocess.run([program, *map(str, words[1:])], cwd=folder, check=True, capture_output=True)
    return clocks() - before


def of_farm(folder: Path, games: int) -> np.ndarray:
    (folder / "farm.toml").write_text(f'[games.nothing]\nprotocol = "psyleague"\ncommand = "{COMMAND}"\n')
    for name in "ab":
        cost(folder, "farm", "add", "nothing", "--name", name, "--cmd", f"echo {name}")
    return cost(folder, "farm", "tournament", "nothing", "--games", games, "--workers", WORKERS)


def of_psyleague(folder: Path, games: int) -> np.ndarray:
    cost(folder, "psyleague", "config")
    config = folder / "psyleague.cfg"
    for key, value in {"n_workers": WORKERS, "cmd_bot_setup": "true", "cmd_play_game": COMMAND}.items():
        config.write_text(re.sub(rf"(?m)^{key} = .*", f"{key} = {json.dumps(value)}", config.read_text()))
    for name in "ab":
        cost(folder, "psyleague", "bot", "add", name)
    return cost(folder, "psyleague", "run", "--games", games, "--silent")


def rows() -> Iterator[Row]:
    each = []
    for measure, (few, many) in ((of_farm, OUR_GAMES), (of_psyleague, THEIR_GAMES)):
        costs = []
        for games in (few, many):
            with tempfile.TemporaryDirectory() as folder:
                Path(folder, "result.json").write_text(json.dumps(RESULT))
                costs.append(measure(Path(folder), games))
        each.append(((costs[1] - costs[0]) / (many - few)).tolist())
    (wall, cpu), (their_wall, their_cpu) = each
    work = "Games through an external command (`cat`), 2 workers"
    yield Row(work, 1 / wall, "/s of wall time", 360, "psyleague", 1 / their_wall)
    yield Row(
        "CPU for each of them", 1000 * cpu, "ms", 2.5, "psyleague", 1000 * their_cpu, lower_is_better=True
    )
