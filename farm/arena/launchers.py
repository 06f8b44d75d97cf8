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

from farm.errors import FarmError
from farm.programs import builds
from farm.programs.builds import OUTPUT, SETUP_NAME
from farm.programs.program import Program
from farm.system.commands import PLAIN, SHELL, parsed
from farm.system.machine import cache_folder, state_folder
from sim.constants import Value

ENTRANT = "FARM_ENTRANT"  # in a bot's environment: tells whose process it is
PYTHON_LAUNCHER = "#!/usr/bin/env python3\nimport os, sys\nos.execv({0!r}, [{0!r}, *sys.argv[1:]])\n"


class Launchers:
    """A referee may split a bot's command on spaces or hand it to a shell, so each is one plain path."""

    def __init__(self) -> None:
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
        weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)

    def clear(self) -> None:
        shutil.rmtree(self.bots, ignore_errors=True)
        self.bots.mkdir(parents=True)

    def launcher(self, entrant: int, code: Program, constants: Mapping[str, Value], copy: str | None) -> Path:
        """A script that becomes the bot. `copy` is a file that gets all of its input."""
        path, folder = self.folder / f"bot{entrant}", builds.built(code, constants).folder
        arguments = parsed(code.run).arguments(code.placeholders(constants))
        lines = [f"#!{SHELL}", f"cd {shlex.quote(str(folder))} || exit"]
        if copy:
            pipe = f"{path}.$$"
            lines += [
                f"mkfifo {pipe}; exec 3<&0",
                f"tee {shlex.quote(copy)} <&3 >{pipe} 2>&- &",
                f"exec <{pipe} 3<&-",
            ]
        lines.append(builds.script(arguments, code.environment(constants) | {ENTRANT: str(entrant)}))
        _write_script(path, "\n".join(lines))
        return path

    def publish(
        self, name: str, launcher: Path, code: Program, constants: Mapping[str, Value], suffixes: set[str]
    ) -> None:
        """Puts in `bots` what psyleague's set-up command made for this name, and otherwise the launcher."""
        folder, run = builds.built(code, constants).folder, parsed(code.run)
        targets = dict.fromkeys({"", ".exe", *suffixes}, launcher)
        suffix = Path(code.entry).suffix
        is_only_its_file = len(run.words) > 1 and run.words[-1] in ("{source}", code.entry)
        if suffix and is_only_its_file and not code.environment(constants):
            targets[suffix] = folder / code.entry  # the script may bring its own interpreter
        elif ".py" in (suffix, *targets):
            _write_script(launcher.with_suffix(".py"), PYTHON_LAUNCHER.format(str(launcher)))
            targets[".py"] = launcher.with_suffix(".py")
        targets |= {
            made.name.removeprefix(SETUP_NAME): made for made in (folder / OUTPUT).glob(f"{SETUP_NAME}*")
        }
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
