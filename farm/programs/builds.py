"""Builds: a program's frozen files, with its built-in constants set, made once on each machine."""

import contextlib
import json
import os
import platform
import shlex
import shutil
import time
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from farm.errors import InputError
from farm.model.frozen import Code, digest
from farm.model.versions import spell_all
from farm.programs.gather import is_binary
from farm.system.child import Child
from farm.system.commands import parsed
from farm.system.machine import cache_folder, write_atomically
from farm.system.process_tree import ProcessTree, Reaper
from farm.system.processes import ending
from sim.constants import Value

if TYPE_CHECKING:
    from farm.programs.program import Program

OUTPUT = "farm-out"  # the folder for what a build makes
SETUP_NAME = "bot"  # what psyleague's %NAME% is in a build, which serves every name that a version may have
LONGEST_BUILD = 1200  # seconds
SHOWN_LINES = 40
UNUSED_SECONDS = 7 * 86400


@dataclass(frozen=True)
class Build:
    folder: Path
    seconds: float  # that it took


_checked: dict[Path, Build] = {}


def built(code: "Program", constants: Mapping[str, Value], say: Callable[[str], None] | None = None) -> Build:
    """The build for these constants, made now if the cache lacks it or holds it damaged."""
    fixed = {name: constants[name] for name in code.built_in}
    folder = (
        cache_folder("programs") / digest(_inputs(code), fixed, platform.system(), platform.machine())[:24]
    )
    manifest = folder.with_suffix(".json")
    with contextlib.suppress(OSError):
        os.utime(manifest)  # it is in use
        if folder in _checked and folder.is_dir():
            return _checked[folder]
    with FileLock(cache_folder("locks") / f"program-{folder.name}"):
        seconds = _seconds_if_whole(folder, manifest)
        if seconds is None:
            if say and code.build:
                say(f"Building {code.entry or 'a bot'}, once for this machine.")
            manifest.unlink(missing_ok=True)
            seconds = _make(code, fixed, folder)
            record = {
                "seconds": seconds,
                "files": {name: _checksum(folder / name) for name in _names(folder)},
            }
            write_atomically(manifest, json.dumps(record).encode())
            _forget_unused(folder.parent)
    _checked[folder] = Build(folder, seconds)
    return _checked[folder]


def script(arguments: Sequence[str], variables: Mapping[str, str]) -> str:
    """Lines of shell that become the program, and pass their own arguments on to it."""
    exports = "".join(f"export {shlex.quote(f'{name}={text}')}\n" for name, text in variables.items())
    return f'{exports}exec {shlex.join(arguments)} "$@"\n'


def listing(names: Sequence[str]) -> str:
    return ", ".join(names[:8]) + (", ..." if len(names) > 8 else "") or "no files"


@lru_cache(64)
def _inputs(code: "Program") -> str:
    """All that a build depends on, so that versions which differ only in how they are run share one."""
    return digest(Code(code.entry, code.files, code.executable).hash, code.build, OUTPUT in code.run)


def _names(folder: Path) -> list[str]:
    files = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return sorted(path.as_posix() for path in files if "__pycache__" not in path.parts)


def _checksum(path: Path) -> list[int]:
    return [zlib.crc32(path.read_bytes()), os.access(path, os.X_OK)]


def _seconds_if_whole(folder: Path, manifest: Path) -> float | None:
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
        record = json.loads(manifest.read_bytes())
        if folder.is_dir() and all(
            _checksum(folder / name) == known for name, known in record["files"].items()
        ):
            return float(record["seconds"])
    return None


def _make(code: "Program", fixed: Mapping[str, Value], folder: Path) -> float:
    started, written, command = time.monotonic(), code.with_marks_set(fixed), code.build
    shutil.rmtree(folder, ignore_errors=True)
    (folder / OUTPUT).mkdir(parents=True)
    written.write(folder)
    main = written.files.get(code.entry, b"\0")
    if OUTPUT in f"{command} {code.run}" and not is_binary(main):
        (folder / OUTPUT / "source.txt").write_bytes(main)  # where cgarena's commands look for it
    if command and (complaint := _run(parsed(command).arguments(code.placeholders(fixed)), folder)):
        held = listing(list(code.files))
        shutil.rmtree(folder, ignore_errors=True)
        values = f" with {spell_all(fixed)}" if written.files != code.files else ""
        raise InputError(
            f"{code.entry or 'the bot'} does not build{values}: `{command}` {complaint}\n"
            f"It was built in a copy that holds {held}."
        )
    return time.monotonic() - started


def _run(arguments: list[str], folder: Path) -> str | None:
    """What went wrong, if anything. A compiler's first complaints are the ones that matter."""
    with Reaper() as reaper:
        try:
            child = Child(arguments, folder, ProcessTree(), reaper, merged=True)
        except OSError as error:
            return f"cannot start: {error.strerror}"
        with child:
            exit_code = child.finish(LONGEST_BUILD)
    if exit_code == 0:
        return None
    lines = child.output.decode(errors="replace").strip().splitlines()
    shown = [line[:300] for line in lines[:SHOWN_LINES]] + ["..."] * (len(lines) > SHOWN_LINES)
    return "\n".join([f"took over {LONGEST_BUILD} s" if exit_code is None else ending(exit_code), *shown])


@cache
def _forget_unused(programs: Path) -> None:
    """A tuning leaves thousands of builds. Each process looks them over once."""
    for manifest in programs.glob("*.json"):
        with contextlib.suppress(OSError):
            if time.time() - manifest.stat().st_mtime > UNUSED_SECONDS:
                manifest.unlink()
                shutil.rmtree(manifest.with_suffix(""))
