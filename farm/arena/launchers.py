"""A scratch folder in which a referee finds its bots: a launcher each, and files under psyleague's names."""

import contextlib
import os
import shlex
import shutil
import tempfile
import weakref
from collections.abc import Mapping
from pathlib import Path

from farm.arena.bot_watch import BotWatch
from farm.code.working_copy import WorkingCopy
from farm.errors import FarmError
from farm.programs import copies
from farm.programs.builds import OUTPUT, SETUP_NAME
from farm.programs.program import Program
from farm.system.commands import PLAIN, SHELL, parsed
from farm.system.machine import cache_folder, scratch_folder, state_folder
from sim.constants import Value

# Both sh and Python read this, since a psyleague script may start a bot's file with either.
EITHER_WAY = """\
#!/bin/sh
"exec" "{launcher}" "$@"
import os, sys
flags = sys.orig_argv[1 : -len(sys.argv)] if hasattr(sys, "orig_argv") else ["-u"]
words = [{bare!r}, sys.executable] + flags + [{script!r}] if {script!r} else [{launcher!r}]
os.execv(words[0], words + sys.argv[1:])
"""


class Launchers:
    """A referee may split a bot's command on spaces or hand it to a shell, so each is one plain path."""

    def __init__(self, sees_deaths: bool) -> None:
        root = cache_folder("stages")
        if not PLAIN.fullmatch(str(root)):
            root = state_folder() / "stages"
        if not PLAIN.fullmatch(str(root)):
            raise FarmError(
                f"a referee's bots need a folder without spaces, unlike {root}; set FARM_STATE to one"
            )
        root.mkdir(exist_ok=True)
        self.folder = scratch_folder(root)
        self.copies: dict[int, WorkingCopy] = {}  # by entrant
        self.bots, self.log = self.folder / "bots", self.folder / "log.json"
        self.watch = BotWatch(self.folder, sees_deaths)
        self._needed: list[Path] = []
        self._names: list[str] = []
        weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)

    def clear(self) -> None:
        shutil.rmtree(self.bots, ignore_errors=True)
        self.bots.mkdir(parents=True)
        self._needed, self._names, self.copies = [], [], {}

    def launcher(self, entrant: int, code: Program, constants: Mapping[str, Value], copy: str | None) -> Path:
        """A script that runs the bot. `copy` is a file that gets all of its input.

        A second one, with the suffix `.bare`, runs its own arguments as that bot.
        """
        path = self.folder / f"bot{entrant}"
        own = self.copies[entrant] = copies.copy_for(code, constants, entrant)
        folder = Path(own.root)
        arguments = parsed(code.run).arguments(code.placeholders(constants))
        for file, words in ((path, arguments), (path.with_suffix(".bare"), [])):
            script = self.watch.script(entrant, words, copies.environment(own, code, constants), copy)
            _write_script(file, f"#!{SHELL}\ncd {shlex.quote(str(folder))} || exit\n{script}")
        self._needed += [path, *(folder / name for name in (code.entry, OUTPUT) if (folder / name).exists())]
        return path

    def check(self) -> None:
        """Raises OSError if the cache has been deleted or its disk is full, so that no bot is blamed for that."""
        for path in self._needed:
            path.stat()
        with tempfile.TemporaryFile(dir=self.folder, buffering=0) as file:
            file.write(b"room")

    def publish(
        self, name: str, entrant: int, code: Program, constants: Mapping[str, Value], suffixes: set[str]
    ) -> None:
        """Puts in `bots` what psyleague's set-up command made for this name, and otherwise the launcher.

        The launcher stands in for the bot's own file too, unless only another interpreter can read that file.
        """
        folder, launcher = Path(self.copies[entrant].root), self.folder / f"bot{entrant}"
        self._names.append(name)
        words = parsed(code.run).arguments(code.placeholders(constants))
        main = folder / words[-1]
        starter = Path(words[0]).name if len(words) == 2 else ""
        is_python = starter.startswith(("python", "pypy"))
        stand_in = launcher.with_suffix(".py")
        script = str(main) if is_python else ""
        bare = str(launcher.with_suffix(".bare"))
        _write_script(stand_in, EITHER_WAY.format(launcher=str(launcher), bare=bare, script=script))
        targets = dict.fromkeys({"", ".exe", ".py", *suffixes}, stand_in)
        files = {
            made.name.removeprefix(SETUP_NAME): made for made in (folder / OUTPUT).glob(f"{SETUP_NAME}*")
        }
        is_plain = not code.environment(constants)
        is_one_file = len(code.files) == 1 and not (code.needs or code.home.is_draft)
        if len(words) > 1 and main == folder / code.entry and main.suffix and is_plain:
            files.setdefault(main.suffix, main)
        for ending, file in files.items():
            is_replaced = file == main and (len(words) == 1 or starter == "sh" or is_python)
            if is_python and ending == ".py" and is_plain and is_one_file and not self.watch.sees_deaths:
                is_replaced = False  # which spares a second start of Python
            targets[ending] = stand_in if is_replaced else file
        for ending, target in targets.items():
            with contextlib.suppress(FileExistsError):
                (self.bots / f"{name}{ending}").symlink_to(target)

    def show_in(self, referee: WorkingCopy, dir_bots: str) -> None:
        """Puts the bots where a script looks for them by itself. The user's files of those names are withheld."""
        folder = Path(referee.path(dir_bots))
        folder.mkdir(parents=True, exist_ok=True)
        for old in folder.iterdir():
            if old.is_symlink() and old.readlink().parent == self.bots:
                old.unlink()
        for bot in self.bots.iterdir():
            (folder / bot.name).unlink(missing_ok=True)
            (folder / bot.name).symlink_to(bot)
            referee.stubs.pop(f"{dir_bots}/{bot.name}", None)
        referee.withheld = tuple(f"{dir_bots}/{name}." for name in self._names)


def _write_script(path: Path, text: str) -> None:
    path.unlink(missing_ok=True)
    path.write_bytes(os.fsencode(text))
    path.chmod(0o755)
