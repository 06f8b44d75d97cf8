"""Reads a game as `farm.toml` declares it."""

import os

from farm.code.cache import Unit, build
from farm.code.neighbours import freeze_python
from farm.errors import InputError
from farm.model.config import FILE, Config
from farm.model.games import Game
from farm.programs.protocols import referee_game


def load_game(name: str, config: Config) -> Game:
    """The game as declared now. A user's files are frozen on the spot."""
    declared = config[name]
    if declared.command is not None:
        return referee_game(name, config)
    code = None
    if declared.path is not None:
        if not (config.folder / declared.path).is_file():
            raise InputError(f"{FILE}: [games.{name}] path: there is no file {declared.path}")
        code = freeze_python(config.folder / declared.path)
    unit = Unit(code or declared.module, folder=os.path.dirname(declared.path or ""))
    found = build([unit], compiled=False)[0].declared
    rules = code.hash[:12] if code else str(found["RULES"])
    timeout, presets = declared.timeout or found["TIMEOUT"], found["PRESETS"] | declared.presets
    return Game(
        name,
        rules,
        (found["SEATS"],),
        found["SEEDS"],
        timeout,
        found["OPTIONS"],
        presets,
        declared.module,
        code,
        startup=declared.startup,
    )
