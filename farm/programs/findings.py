"""What was found by trying a referee. It is cached, so that each referee is tried once on a machine."""

import contextlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path

from farm.model.frozen import digest
from farm.model.games import Game
from farm.programs.protocols import Referee
from farm.system.commands import parsed
from farm.system.machine import cache_folder, write_atomically

METHOD = 1  # rises when the same referee could give other findings


@dataclass(frozen=True)
class Findings:
    paired: bool
    seed_argument: str | None  # in place of the one in its command
    flags_faults: bool
    unseen_faults: str


def known(game: Game, referee: Referee, folder: Path) -> Findings | None:
    with contextlib.suppress(OSError, ValueError, TypeError):
        return Findings(**json.loads(_file(game, referee, folder).read_bytes()))
    return None


def keep(found: Findings, game: Game, referee: Referee, folder: Path) -> None:
    with contextlib.suppress(OSError):
        write_atomically(_file(game, referee, folder), json.dumps(asdict(found)).encode())


def _file(game: Game, referee: Referee, folder: Path) -> Path:
    """The key changes with any edit to a file that the command names."""
    stamps = []
    for word in parsed(referee.command).words:
        with contextlib.suppress(OSError):
            status = (folder / word).stat()
            stamps.append([status.st_size, status.st_mtime_ns])
    return cache_folder("referees") / digest(METHOD, game.rules, game.paired, str(folder), stamps)[:24]
