"""The compile cache: each game and bot is described and compiled once a machine, in a process of its own.

A key covers every source that can reach the machine code, and the tools that make it.
"""

import hashlib
import importlib.metadata
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any, ClassVar

from filelock import FileLock

from farm.code.neighbours import SIM
from farm.errors import InputError
from farm.model.frozen import Code, digest
from farm.system import fresh_process
from farm.system.machine import cache_folder, usable_cores, write_atomically
from farm.system.processes import kill_tree

CHECKSUM_BYTES = 32


@dataclass(frozen=True)
class Unit:
    """One thing to compile: the match loop (no game), a game (no bot), or a bot for a game."""

    preparer: ClassVar[str] = "farm.code.builder:prepare"  # the function that imports and describes it

    game: str | Code | None = None  # a shipped game's module name, or a user's game
    bot: Code | None = None
    checked: bool = False  # bounds checks on, whatever the code says
    folder: str = field(default="", compare=False)  # where the user keeps the files, for error messages

    @cached_property
    def sim_packages(self) -> list[Path]:
        """The games' packages in `sim` that the sources mention: no fewer than they import."""
        texts = [self.game.encode()] if isinstance(self.game, str) else []
        texts += [
            text for code in (self.game, self.bot) if isinstance(code, Code) for text in code.files.values()
        ]
        packages = sorted(init.parent for init in SIM.glob("*/__init__.py"))
        return [package for package in packages if any(package.name.encode() in text for text in texts)]

    @cached_property
    def key(self) -> str:
        sources = [
            *SIM.glob("*.py"),
            *(path for package in self.sim_packages for path in package.rglob("*.py")),
        ]
        sources += [
            Path(__file__).with_name(name) for name in ("builder.py", "loader.py", "cache.py", "plain.py")
        ]
        codes = [code.hash if isinstance(code, Code) else code for code in (self.game, self.bot)]
        return digest(_tools(), fingerprint(sources), codes, self.checked, self.preparer)[:32]


class Uncompilable(InputError):
    """A unit's code cannot be imported or compiled."""

    def __init__(self, complaint: str, bot_hash: str | None = None) -> None:
        super().__init__(complaint)
        self.bot_hash = bot_hash


@dataclass
class Built:
    declared: dict[str, Any]  # the module's declarations, by their names in `sim.contract`
    revision: str  # of the `sim` helpers that it imports
    jitted: bool
    machine_code: bytes | None = None  # None until compiled; empty if it must be compiled where it runs
    libraries: dict[str, int] = field(default_factory=dict)  # other files that it imports, and their mtimes

    def is_current(self) -> bool:
        return all(
            os.path.exists(path) and os.stat(path).st_mtime_ns == at for path, at in self.libraries.items()
        )


def fingerprint(paths: Iterable[Path]) -> str:
    return digest([(path.name, hashlib.sha256(path.read_bytes()).hexdigest()) for path in sorted(paths)])


@cache
def _tools() -> list[Any]:
    from llvmlite import binding

    versions = [importlib.metadata.version(name) for name in ("numba", "numpy")]
    settings = sorted(item for item in os.environ.items() if item[0].startswith("NUMBA_"))
    return [
        sys.version,
        versions,
        settings,
        binding.get_host_cpu_name(),
        binding.get_host_cpu_features().flatten(),
    ]


def save(key: str, built: Built) -> None:
    payload = pickle.dumps(built)
    write_atomically(cache_folder("built") / key, hashlib.sha256(payload).digest() + payload)


def find(unit: Unit, compiled: bool) -> Built | None:
    """What the cache holds, if it is whole, current and far enough along."""
    path = cache_folder("built") / unit.key
    content = path.read_bytes() if path.exists() else b""
    checksum, payload = content[:CHECKSUM_BYTES], content[CHECKSUM_BYTES:]
    if hashlib.sha256(payload).digest() != checksum:
        return None
    built: Built = pickle.loads(payload)
    return built if built.is_current() and not (compiled and built.machine_code is None) else None


def build(
    units: Sequence[Unit], compiled: bool = True, say: Callable[[str], None] | None = None
) -> list[Built]:
    """Describes, and unless told not to compiles, whatever is missing, on all cores. Raises the first error."""
    found = {unit.key: find(unit, compiled) for unit in units}
    missing = list({unit.key: unit for unit in units if not found[unit.key]}.values())
    if missing and compiled and say:
        names = [
            unit.bot.entry if unit.bot else "the game" if unit.game else "the match loop" for unit in missing
        ]
        say(
            f"Compiling {', '.join(names) if len(names) <= 8 else f'{len(names)} programs'}, once for this machine."
        )
    running: list[subprocess.Popen] = []
    threads = ThreadPoolExecutor(usable_cores())
    try:
        made = threads.map(lambda unit: _build(unit, compiled, running), missing)
        found.update(zip((unit.key for unit in missing), made, strict=True))
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        for process in list(running):
            if process.poll() is None:
                kill_tree(process.pid)
    return [built for unit in units if (built := found[unit.key])]


def _build(unit: Unit, compiled: bool, running: list[subprocess.Popen]) -> Built:
    with FileLock(cache_folder("locks") / unit.key):
        if built := find(unit, compiled):  # another process made it while this one waited
            return built
        try:
            return fresh_process.call(
                "farm.code.builder:build_into_cache", unit, compiled, started=running.append
            )
        except fresh_process.Died as death:
            code = unit.bot or unit.game
            name = os.path.join(unit.folder, code.entry) if isinstance(code, Code) else code
            raise InputError(f"{name or 'the match loop'} cannot be loaded: {death}") from None
