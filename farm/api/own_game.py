"""Starting a game of one's own, and checking a game."""

import re
import secrets
import tomllib
from dataclasses import replace
from typing import TYPE_CHECKING, Unpack

from farm.api.bots import write_new
from farm.catalogue.catalogue import Spec
from farm.catalogue.listings import Done
from farm.errors import InputError, argument
from farm.model.config import FILE
from farm.model.frozen import Code
from farm.model.games import Pool
from farm.runner.settings import Settings
from farm.runner.setup import Setup
from farm.runner.workspace import Workspace
from farm.starter import FOUR, GOLD, PLAIN

if TYPE_CHECKING:
    from farm.check.examination import Checked

GAME_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,39}")
CHECK_GAMES = 6000
CHECK_SECONDS = 20.0


def new_game(farm: Workspace, name: str, turns: bool, python: bool) -> Done:
    if turns and python:
        raise InputError(
            f"give {argument('turns')} or {argument('python')}; a game in plain Python takes turns when "
            "its `movers` gives one seat"
        )
    starter = PLAIN if python else FOUR if turns else GOLD
    if not GAME_NAME.fullmatch(name):
        raise InputError(f"{name!r} cannot name a game: use a letter, then up to 39 letters, digits, _ and -")
    if name in farm.config.games:
        raise InputError(f"there is a game {name} already; choose another name")
    config = farm.folder / FILE
    before = config.read_bytes() if config.exists() else b""
    gap = "" if not before else "\n" if before.endswith(b"\n") else "\n\n"
    entry = (gap + starter.entry(name)).replace("\n", "\r\n" if b"\r\n" in before else "\n").encode()
    try:
        tomllib.loads((before + entry).decode("utf-8-sig"))
    except tomllib.TOMLDecodeError:
        raise InputError(
            f"{FILE} has its games in one inline table, which cannot be added to; write each as [games.NAME]"
        ) from None
    write_new(Code.read(starter.folder, starter.files, "game.py"), farm.folder / name)
    with config.open("ab") as file:
        file.write(entry)
    paths = [f"{name}/{path}" for path in starter.files]
    commands = [f"tournament {name}", f"sweep {name} {starter.bots[-1]} {starter.sweep}", f"check {name}"]
    lines = [f"Wrote {', '.join(paths)}, and declared {name} in {FILE}. Try:", *commands]
    return Done(message="\n    farm ".join(lines), files=paths)


def check(
    farm: Workspace, game: str, *versions: Spec, games: int | None, **settings: Unpack[Settings]
) -> "Checked":
    from farm.check.examination import Examination

    if settings.get("dry_run"):
        raise InputError(f"a check is not a run and stores no match, so it has no {argument('dry_run')}")
    setup = Setup(farm, game, settings, watched=True)
    catalogue = setup.catalogue
    games = setup.games(games, CHECK_GAMES)
    specs = [*(versions or catalogue.declared_bots or catalogue.active())]
    tried = list({version.hash: version for version in catalogue.resolve(specs, playable=False)}.values())
    if not tried:
        raise InputError(f"{game} has no bots to check it with; name one: farm check {game} VERSION")
    catalogue.check_playable(tried)
    setup.game.compile([one.code for one in tried], farm.progress.say, checked=True)
    terms, seed = replace(setup.terms(), checked=True), settings.get("seed")
    allowance = terms.allowance(setup.game)
    farm.progress.say(
        f"Checking {game} with {', '.join(one.name for one in tried)}. "
        f"A hang shows after {allowance:g} s in a bot, and longer in the game; --timeout shortens that."
    )
    pool = Pool(replace(setup.game, timeout=allowance), setup.pool.options)
    examination = Examination(pool, tried, terms, secrets.randbits(32) if seed is None else seed)
    return examination.run(games, setup.budget or CHECK_SECONDS)
