"""A scratch folder in which a referee finds its bots: a launcher each, and files under psyleague's names."""

import contextlib
import os
import re
import shlex
import shutil
import socket
import tempfile
import weakref
from collections.abc import Mapping
from pathlib import Path

import psutil

from farm.arena.bot_watch import BotWatch
from farm.errors import FarmError
from farm.programs import builds
from farm.programs.builds import OUTPUT, SETUP_NAME
from farm.programs.program import Program
from farm.system.commands import PLAIN, SHELL, parsed
from farm.system.machine import cache_folder, state_folder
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
        root /= re.sub(r"\W", "_", socket.gethostname(), flags=re.ASCII)
        root.mkdir(parents=True, exist_ok=True)
        for old in root.glob("[0-9]*-*"):
            if not psutil.pid_exists(int(old.name.partition("-")[0])):
                shutil.rmtree(old, ignore_errors=True)
        self.folder = Path(tempfile.mkdtemp(prefix=f"{os.getpid()}-", dir=root))
        self.bots, self.log = self.folder / "bots", self.folder / "log.json"
        self.watch = BotWatch(self.folder, sees_deaths)
        self._needed: list[Path] = []
        weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)

    def clear(self) -> None:
        shutil.rmtree(self.bots, ignore_errors=True)
        self.bots.mkdir(parents=True)
        self._needed = []

    def launcher(self, entrant: int, code: Program, constants: Mapping[str, Value], copy: str | None) -> Path:
        """A script that runs the bot. `copy` is a file that gets all of its input.

        A second one, with the suffix `.bare`, runs its own arguments as that bot.
        """
        path = self.folder / f"bot{entrant}"
        folder = builds.built(code, constants).folder
        arguments = parsed(code.run).arguments(code.placeholders(constants))
        for file, words in ((path, arguments), (path.with_suffix(".bare"), [])):
            script = self.watch.script(entrant, words, code.environment(constants), copy)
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
        self, name: str, launcher: Path, code: Program, constants: Mapping[str, Value], suffixes: set[str]
    ) -> None:
        """Puts in `bots` what psyleague's set-up command made for this name, and otherwise the launcher.

        The launcher stands in for the bot's own file too, unless only another interpreter can read that file.
        """
        folder = builds.built(code, constants).folder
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
        if len(words) > 1 and main == folder / code.entry and main.suffix and is_plain:
            files.setdefault(main.suffix, main)
        for ending, file in files.items():
            is_replaced = file == main and (len(words) == 1 or starter == "sh" or is_python)
            if is_python and ending == ".py" and is_plain and not self.watch.sees_deaths:
                is_replaced = False  # which spares a second start of Python
            targets[ending] = stand_in if is_replaced else file
        for ending, target in targets.items():
            with contextlib.suppress(FileExistsError):
                (self.bots / f"{name}{ending}").symlink_to(target)

    def mirror(self, folder: Path, dir_bots: str) -> Path:
        """A folder of links to all that `folder` holds, but with our bots in its `dir_bots`."""
        source, copy = folder, self.folder / "mirror"
        for part in dir_bots.split("/"):
            copy.mkdir(exist_ok=True)
            _link_all(source, copy, but=part)
            source, copy = source / part, copy / part
        with contextlib.suppress(FileExistsError):
            copy.symlink_to(self.bots)
        _link_all(source, self.bots)
        return self.folder / "mirror"


def _link_all(source: Path, copy: Path, but: str = "") -> None:
    for name in set(os.listdir(source) if source.is_dir() else ()) - {but, *os.listdir(copy)}:
        (copy / name).symlink_to(source / name)


def _write_script(path: Path, text: str) -> None:
    path.unlink(missing_ok=True)
    path.write_bytes(os.fsencode(text))
    path.chmod(0o755)
