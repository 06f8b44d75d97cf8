"""Code: a set of files, identified by their relative paths and contents."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from farm.errors import FarmError, InputError
from farm.system.machine import cache_folder, write_atomically

MAX_BYTES = 256 << 20
MAX_FILES = 5000


def digest(*parts: Any) -> str:
    """A hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


@dataclass(frozen=True, eq=False)
class Code:
    entry: str  # the main file
    files: Mapping[str, bytes] = field(repr=False)
    executable: frozenset[str] = frozenset()
    recipe: Mapping[str, Any] | None = None  # how to build and run it as a process; None for a Python module

    @classmethod
    def read(
        cls, root: Path, names: Iterable[str], entry: str, recipe: Mapping[str, Any] | None = None
    ) -> "Code":
        """Freezes the named files under `root`."""
        paths = {name: root / name for name in sorted(set(names))}
        try:
            size = sum(path.stat().st_size for path in paths.values())
            if size > MAX_BYTES or len(paths) > MAX_FILES:
                raise InputError(
                    f"{len(paths)} files of {size >> 20} MB under {root} are too much to freeze; "
                    f"the limit is {MAX_FILES} files and {MAX_BYTES >> 20} MB"
                )
            files = {name: path.read_bytes() for name, path in paths.items()}
        except OSError as error:
            raise InputError(f"cannot read {error.filename}: {error.strerror}") from None
        executable = frozenset(name for name, path in paths.items() if recipe and os.access(path, os.X_OK))
        return cls(entry, files, executable, recipe)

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
