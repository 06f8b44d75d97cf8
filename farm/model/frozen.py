"""Code: a set of files, identified by their relative paths and contents."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

from farm.errors import FarmError, InputError
from farm.system.machine import cache_folder, write_atomically
from sim.constants import Constant, Value

MAX_BYTES = 256 << 20
MAX_FILES = 5000


def digest(*parts: Any) -> str:
    """A hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


@dataclass(frozen=True, eq=False)
class Code:
    """Files alone. Each kind of code is a subclass: a Python module, a program, a referee's files, a name."""

    in_process: ClassVar[bool] = True  # whether it runs inside the worker, and so plays repeatably
    has_source: ClassVar[bool] = True

    entry: str  # the main file
    files: Mapping[str, bytes] = field(repr=False)
    executable: frozenset[str] = frozenset()
    declared: Mapping[str, Constant] = field(default_factory=dict)  # those that are known without running it

    @classmethod
    def read(cls, root: Path, names: Iterable[str], entry: str) -> Self:
        """Freezes the named files under `root`."""
        return cls(entry, read_files({name: root / name for name in names}, root))

    @property
    def recipe(self) -> Mapping[str, Any] | None:
        """What its kind adds to the files, as it is stored and hashed."""
        return None

    @property
    def commands(self) -> dict[str, str]:
        """Its `run` and `build` commands, if it has any."""
        return {}

    def with_constants(self, old: Mapping[str, Value], new: Mapping[str, Value]) -> "Code":
        """The files to hand out, with the `new` values in place of the declared ones, `old`."""
        return self

    def build_seconds(self, constants: Mapping[str, Value]) -> float:
        """What it costs to try one more set of constants: nothing, unless they are compiled in."""
        return 0.0

    @cached_property
    def hash(self) -> str:
        contents = {name: hashlib.sha256(content).hexdigest() for name, content in self.files.items()}
        return digest(self.entry, contents, sorted(self.executable), self.recipe)

    def write(self, folder: Path) -> None:
        """Makes the folder hold these files, mending any that differ."""
        for name, content in self.files.items():
            path = folder / name
            if Path(name).is_absolute() or ".." in Path(name).parts:  # a database may come from anybody
                raise FarmError(f"stored code names a file outside its own folder: {name}")
            if not path.is_file() or path.read_bytes() != content:
                write_atomically(path, content, 0o755 if name in self.executable else 0o644)

    def unpack(self) -> Path:
        """The folder in the cache that holds these files."""
        folder = cache_folder("code", self.hash[:24])
        self.write(folder)
        return folder


class NameOnly(Code):
    """Stands in for a player that was imported without its code. It is rated, but cannot play."""

    in_process = False
    has_source = False

    @property
    def recipe(self) -> Mapping[str, Any]:
        return {"imported": True}


NAME_ONLY = NameOnly("", {})


def read_files(paths: Mapping[str, Path], root: Path) -> dict[str, bytes]:
    """The contents by name, unless they are too much to freeze."""
    try:
        size = sum(path.stat().st_size for path in paths.values())
        if size > MAX_BYTES or len(paths) > MAX_FILES:
            raise InputError(
                f"{len(paths)} files of {size >> 20} MB under {root} are too much to freeze; "
                f"the limit is {MAX_FILES} files and {MAX_BYTES >> 20} MB"
            )
        return {name: paths[name].read_bytes() for name in sorted(paths)}
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from None
