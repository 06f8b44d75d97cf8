"""Real Kaggle games on two workers, beside psyleague playing the same submissions by a script around `env.run`.

Each figure is the difference between a long run and a short one, so that neither side pays for starting.
"""

import json
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks import Row
from benchmarks.referee import WORKERS, cost
from farm.libraries.base import STARTERS

GAMES = {"connectx": (2, 12_000), "hungry_geese": (4, 600)}  # the seats, and the games of our long run
OUR_FEWEST, THEIR_GAMES = 48, (2, 22)
SCRIPT = """
import contextlib, json, sys
with contextlib.redirect_stdout(sys.stderr):
    import kaggle_environments
    last = kaggle_environments.make(sys.argv[1]).run([f"{name}.py" for name in sys.argv[2:]])[-1]
ranks = [sum(other.reward > one.reward for other in last) for one in last]
print(json.dumps({"ranks": ranks, "errors": [0] * len(last), "test_data": {}, "player_data": [{}] * len(last)}))
"""


def of_farm(folder: Path, name: str, bots: list[str], games: int) -> np.ndarray:
    (folder / "farm.toml").write_text(f'[games.{name}]\nlibrary = "kaggle:{name}"\n')
    files = [f"{bot}.py" for bot in bots]
    cost(folder, "farm", "play", name, *files)  # the first use of a game or a bot tries it out
    return cost(folder, "farm", "tournament", name, *files, "--games", games, "--workers", WORKERS)


def of_psyleague(folder: Path, name: str, bots: list[str], games: int) -> np.ndarray:
    (folder / "play.py").write_text(SCRIPT)
    cost(folder, "psyleague", "config")
    config, command = folder / "psyleague.cfg", f"{sys.executable} play.py {name} %ALL_PLAYERS%"
    settings = {
        "n_workers": WORKERS,
        "n_players": len(bots),
        "cmd_bot_setup": "true",
        "cmd_play_game": command,
    }
    for key, value in settings.items():
        config.write_text(re.sub(rf"(?m)^{key} = .*", f"{key} = {json.dumps(value)}", config.read_text()))
    for bot in bots:
        cost(folder, "psyleague", "bot", "add", bot)
    return cost(folder, "psyleague", "run", "--games", games, "--silent")


def rows() -> Iterator[Row]:
    for name, (seats, most) in GAMES.items():
        bots, each = list("abcd"[:seats]), []
        for measure, (few, many) in ((of_farm, (OUR_FEWEST, OUR_FEWEST + most)), (of_psyleague, THEIR_GAMES)):
            costs = []
            for games in (few, many):
                with tempfile.TemporaryDirectory() as folder:
                    for bot in bots:
                        Path(folder, f"{bot}.py").write_text(
                            f"{(STARTERS / f'{name}.py').read_text()}# {bot}\n"
                        )
                    costs.append(measure(Path(folder), name, bots, games))
            each.append(((costs[1] - costs[0]) / (many - few)).tolist())
        (wall, cpu), (their_wall, their_cpu) = each
        work = f"`kaggle:{name}`, its starter in every seat, {WORKERS} workers"
        yield Row(work, 1 / wall, "games a second", None, "psyleague", 1 / their_wall)
        yield Row(
            "CPU for each of them",
            1000 * cpu,
            "ms",
            None,
            "psyleague",
            1000 * their_cpu,
            lower_is_better=True,
        )
