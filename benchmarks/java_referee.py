"""Real referees on CodinGame's engine, on two workers, beside psyleague with a JVM for each match.

The referees are not ours to ship. `FARM_BENCH_REFEREES` names a folder whose `farm.toml` declares them as
`brutaltester` games, each with two quick compiled programs under `bots`. Without it nothing is measured.
Each figure is the difference between a long run and a short one, so that neither side pays for starting.
"""

import json
import os
import re
import shutil
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks import Row
from benchmarks.referee import WORKERS, cost

OUR_GAMES, THEIR_GAMES = (20, 160), (2, 22)
RANKS = """\
#!/bin/sh
{command} -p1 "./$1" -p2 "./$2" -l "log-$$.json" | awk 'NR <= 2 {{ score[NR] = $1 + 0 }} END {{
    printf "{{\\"ranks\\": [%d, %d], ", (score[1] < score[2]), (score[2] < score[1])
    print "\\"errors\\": [0, 0], \\"test_data\\": {{}}, \\"player_data\\": [{{}}, {{}}]}}" }}'
"""


def of_farm(folder: Path, name: str, games: int) -> np.ndarray:
    cost(folder, "farm", "play", name, *declared(folder)[name]["bots"], "--workers", 0)  # tries the referee
    return cost(folder, "farm", "tournament", name, "--games", games, "--workers", WORKERS)


def of_psyleague(folder: Path, name: str, games: int) -> np.ndarray:
    game = declared(folder)[name]
    (folder / "play.sh").write_text(RANKS.format(command=game["command"]))
    cost(folder, "psyleague", "config")
    config = folder / "psyleague.cfg"
    settings = {"n_workers": WORKERS, "cmd_bot_setup": "true", "cmd_play_game": "sh play.sh %P1% %P2%"}
    for key, value in settings.items():
        config.write_text(re.sub(rf"(?m)^{key} = .*", f"{key} = {json.dumps(value)}", config.read_text()))
    for file in game["bots"].values():
        cost(folder, "psyleague", "bot", "add", file)
    return cost(folder, "psyleague", "run", "--games", games, "--silent")


def declared(folder: Path) -> dict[str, dict]:
    return tomllib.loads((folder / "farm.toml").read_text())["games"]


def rows() -> Iterator[Row]:
    source = os.environ.get("FARM_BENCH_REFEREES")
    for name in declared(Path(source)) if source else ():
        each = []
        for measure, (few, many) in ((of_farm, OUR_GAMES), (of_psyleague, THEIR_GAMES)):
            costs = []
            for games in (few, many):
                with tempfile.TemporaryDirectory() as folder:
                    shutil.copytree(str(source), folder, dirs_exist_ok=True)
                    costs.append(measure(Path(folder), name, games))
            each.append(((costs[1] - costs[0]) / (many - few)).tolist())
        (wall, cpu), (their_wall, their_cpu) = each
        work = f"Games under the referee of {name}, 2 workers"
        yield Row(work, 1 / wall, "/s of wall time", 5 / their_wall, "psyleague", 1 / their_wall)
        yield Row("CPU for each of them", cpu, "s", 0.5, "psyleague", their_cpu, lower_is_better=True)
