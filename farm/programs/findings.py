"""What was found by trying a referee. It is cached, so that each referee is tried once on a machine."""

import contextlib
from dataclasses import dataclass
from pathlib import Path

from farm.code.build_cache import CacheEntry
from farm.model.frozen import digest
from farm.model.games import Game
from farm.programs.protocols import Referee
from farm.system.commands import parsed

METHOD = 1  # rises when the same referee could give other findings


@dataclass(frozen=True)
class Findings:
    paired: bool
    seed_argument: str | None  # in place of the one in its command
    flags_faults: bool
    unseen_faults: str


def known(game: Game, referee: Referee, folder: Path) -> Findings | None:
    return _entry(game, referee, folder).find(bool)


def keep(found: Findings, game: Game, referee: Referee, folder: Path) -> None:
    with contextlib.suppress(OSError):
        _entry(game, referee, folder).save(found)


def _entry(game: Game, referee: Referee, folder: Path) -> CacheEntry[Findings]:
    """The key changes with any edit to a file that the command names."""
    stamps = []
    for word in parsed(referee.command).words:
        with contextlib.suppress(OSError):
            status = (folder / word).stat()
            stamps.append([status.st_size, status.st_mtime_ns])
    return CacheEntry("referees", digest(METHOD, game.rules, game.paired, str(folder), stamps)[:24])
