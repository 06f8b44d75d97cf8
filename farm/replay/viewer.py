"""A referee's log: as it is stored, and handed to the game's `viewer` command."""

import os
import subprocess
import zlib
from pathlib import Path

from farm.arena.referee_output import MOST_LOG_BYTES
from farm.errors import FarmError, InputError
from farm.model.config import FILE, Config
from farm.programs.protocols import LOG, SEED
from farm.system.commands import Command
from farm.system.machine import write_for_user
from farm.system.processes import ending


def view(
    log: bytes | None,
    game_name: str,
    config: Config,
    seed: int | None,
    match_id: int,
    path: str | os.PathLike | None = None,
) -> Path:
    """Writes the log to a file, runs the viewer on it if the game has one, and returns the file.

    The viewer is the one in farm.toml now, never a stored command.
    """
    if log is None:
        raise InputError(
            f"no log is kept of match {match_id}: only each version's recent losses and faults have one. "
            f"To play its seed again: farm play {game_name} VERSION... --game-seed {seed}"
        )
    content = zlib.decompressobj().decompress(log, 2 * MOST_LOG_BYTES)
    suffix = ".json" if content.lstrip().startswith(b"{") else ".log"
    file = config.folder / (path or f"match-{match_id}{suffix}")
    write_for_user(file, content)
    if game_name in config.games and (viewer := config[game_name].viewer):
        command = Command(viewer, f"{FILE}: [games.{game_name}] viewer")
        command.check([*LOG, *SEED])
        if not command.placeholders & set(LOG):
            command = Command(f"{command.text} {LOG[0]}", command.what)
        command.check_program(config.folder, "install it, or give its path")
        values = dict.fromkeys(LOG, str(file.absolute())) | dict.fromkeys(SEED, str(seed))
        if exit_code := subprocess.run(command.arguments(values), cwd=config.folder).returncode:
            raise FarmError(f"the viewer failed on {file}: {ending(exit_code)}")
    return file
