"""Finds the files that a program needs: those that its commands name, and those that its sources name."""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from farm.code.neighbours import NEVER_DATA, freeze_python
from farm.errors import InputError
from farm.model.frozen import MAX_FILES, read_files
from farm.system.commands import Command

LONGEST_SOURCE = 4 << 20
SYSTEM = tuple(map(Path, "/bin /dev /etc /lib /nix /opt /proc /sbin /sys /usr /Library /System".split()))
NAMED_IN_SOURCE = re.compile(rb"""["']([\w ./+-]{1,120})["']|#\s*include\s*<([\w./+-]{1,120})>""")
NAMED_IN_SCRIPT = re.compile(rb"(?<![\w./$-])[\w.][\w./+-]{1,120}")
BESIDE_A_SCRIPT = re.compile(rb'(?:[)}"]|\$\w+)/([\w.][\w./+-]{0,120})')  # as in "$(dirname "$0")/bot"
RUST_MODULE = re.compile(rb"\bmod\s+(\w+)\s*;")
PATH_IN_WORD = re.compile(r"(?:-[IL]|@|-[\w.-]+=)?(.+)", re.DOTALL)


def is_binary(content: bytes) -> bool:
    return b"\0" in content[:4096]


class Gathering:
    """Files by the names that they will have in the frozen copy: as seen from `folder`, if they lie in it."""

    def __init__(self, folder: Path) -> None:
        self.folder = _normal(folder)
        self.paths: dict[str, Path] = {}

    def add(self, path: Path, alone: bool = False) -> str:
        """Takes a folder, or a file with those that it names, and returns its name.

        If `alone`, it need not keep its place among the rest, so it lies as near the top as it can.
        """
        path = _normal(self.folder / path)
        if not path.exists():
            raise InputError(f"there is no file {path}")
        group = list(_files_under(path)) if path.is_dir() else self._with_neighbours(path)
        inside = all(one.is_relative_to(self.folder) for one in (path, *group)) and not alone
        root = self.folder if inside else Path(os.path.commonpath([one.parent for one in (path, *group)]))
        for one in group:
            name = one.relative_to(root).as_posix()
            if self.paths.setdefault(name, one) != one:
                raise InputError(f"{one} and {self.paths[name]} would both be frozen as {name}; rename one")
        return path.relative_to(root).as_posix()

    def add_named(self, command: Command, built: bool = False) -> Command:
        """Takes what a command names, and returns it as it must read in the frozen copy.

        If a build comes before it, a binary that it starts is that build's to make.
        """
        renamed: dict[str, str] = {}
        for place, (before, word) in enumerate(command.operands()):
            if before == "-o" or before.endswith(">") or not (found := PATH_IN_WORD.fullmatch(word)):
                continue
            written = found[1]
            for implied in self._implied(before, word):
                self.add(implied)
            path = _normal(self.folder / os.path.expanduser(written))
            if (place == 0 and "/" not in word) or not os.path.exists(path):
                continue
            if built and place == 0 and path.is_file() and is_binary(_head(path)):
                self.paths = {name: one for name, one in self.paths.items() if one != path}
                name = os.path.relpath(path, self.folder) if path.is_relative_to(self.folder) else written
            elif self._is_wanted(path, written) or any(map(path.samefile, self.paths.values())):
                name = self.add(path)
            elif written.startswith("/") or path == self.folder or _is_output(path):
                continue
            else:  # an interpreter in a virtual environment, say
                name = str(path)
            if name != os.path.normpath(written):
                renamed[word] = word[: found.start(1)] + os.path.join(".", name)
        return command.with_words(lambda word: renamed.get(word, word))

    def read(self) -> tuple[dict[str, bytes], frozenset[str]]:
        """The files' contents, and which are executable."""
        executable = frozenset(name for name, path in self.paths.items() if os.access(path, os.X_OK))
        return read_files(self.paths, self.folder), executable

    def _implied(self, before: str, word: str) -> list[Path]:
        """The files that a word means without spelling them out."""
        if word == "make" or before == "-m":
            names = ["Makefile", "makefile"] if word == "make" else [f"{word}.py", word.partition(".")[0]]
            return [self.folder / name for name in names if name and os.path.exists(self.folder / name)]
        if os.path.isfile(self.folder / f"{word}.class"):
            word = "*.class"
        is_pattern = re.fullmatch(r"[\w./-]*\*[\w.-]+", word)
        return (
            [self.folder / name for name in sorted(glob.glob(word, root_dir=self.folder))]
            if is_pattern
            else []
        )

    def _is_wanted(self, path: Path, written: str) -> bool:
        inside = path.is_relative_to(self.folder)
        if path.is_dir():
            return not self.folder.is_relative_to(path) and (inside or not written.startswith(("/", "~")))
        if not path.is_file() or _is_output(path) or (path.parent.parent / "pyvenv.cfg").exists():
            return False
        if written.startswith("/") and not path.stat().st_size:  # there to be written to
            return False
        installed = str(path.parent) in os.get_exec_path() or path.parent.name == "bin"
        return inside or not (installed or any(map(path.is_relative_to, SYSTEM)))

    def _with_neighbours(self, path: Path) -> list[Path]:
        if path.suffix == ".py":
            return [path.parent / name for name in freeze_python(path).files]
        found = [path]
        for source in found:
            for neighbour in self._named_in(source):
                found += [one for one in self._python_or_self(neighbour) if one not in found]
        return found

    def _python_or_self(self, path: Path) -> list[Path]:
        return self._with_neighbours(path) if path.suffix == ".py" else [path]

    def _named_in(self, source: Path) -> Iterator[Path]:
        if source.suffix == ".py" or source.stat().st_size > LONGEST_SOURCE or is_binary(_head(source)):
            return
        content = _head(source, LONGEST_SOURCE)
        names = {b"".join(groups).decode() for groups in NAMED_IN_SOURCE.findall(content)}
        if content.startswith(b"#!") or source.suffix == ".sh" or source.name.lower() == "makefile":
            names |= {f"./{word.decode()}" for word in BESIDE_A_SCRIPT.findall(content)}
            names |= {word.decode() for word in NAMED_IN_SCRIPT.findall(content)}
        for module in map(bytes.decode, RUST_MODULE.findall(content) if source.suffix == ".rs" else ()):
            names |= {f"{module}.rs", f"{module}/mod.rs", f"{source.stem}/{module}.rs"}
        for name in sorted(name for name in names if "." in name and not name.startswith("/")):
            places = (source.parent / name, source.parent / f"{name}{source.suffix}", self.folder / name)
            path = next(filter(os.path.isfile, places), None)
            if path and not _is_output(path) and not path.name.startswith("."):
                yield _normal(path)


def _normal(path: Path) -> Path:
    """Absolute and without `..`, but with links as they are: the program knows a link by its own name."""
    return Path(os.path.abspath(path))


def _head(path: Path, size: int = 4096) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(size)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def _is_output(path: Path) -> bool:
    return path.name.startswith(NEVER_DATA) or path.suffix == ".log"


def _is_made(folder: Path) -> bool:
    """Whether a folder is hidden, or is a tool's own, as Cargo's `target` and a virtual environment are."""
    tagged = any((folder / tag).exists() for tag in ("CACHEDIR.TAG", "pyvenv.cfg"))
    return tagged or folder.name.startswith(".") or folder.name == "__pycache__"


def _files_under(folder: Path) -> Iterable[Path]:
    found: list[Path] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not _is_made(Path(parent, name))]
        paths = (Path(parent, name) for name in names if not name.startswith("."))
        found += [path for path in paths if path.is_file() and not _is_output(path)]
        if len(found) > MAX_FILES:
            raise InputError(f"{folder} holds more than {MAX_FILES} files, too many to freeze; name fewer")
    return found
