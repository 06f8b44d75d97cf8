"""The user's own files, as they are now, under the names by which frozen code knows them."""

import hashlib
import os
import time
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from farm.model.frozen import Code, digest, fingerprints
from farm.model.reads import Home, Kind, Need, Reads

OURS = ("farm.db", "farm.toml", "report.html")
NEVER_LENT = (".git", "__pycache__")
MOST_NEIGHBOURS = 1000  # of one folder's files
CLOCK_STEP = 0.011  # seconds; the kernel stamps a file by a clock that may be this far behind
FOLLOW_LINKS = (".py", ".js", ".mjs", ".cjs")  # their interpreters look for modules beside a link's target
C = TypeVar("C", bound=Code)


def drafted(code: C, folders: Iterable[Path | str], project: Path | str, told: Iterable[str] = ()) -> C:
    """The code as a draft that is frozen now: it has the files that were named, and has not yet been run."""
    places = tuple(dict.fromkeys(map(os.path.abspath, folders)))
    names = [name for folder in places for name in _some_names(folder)]
    return code.with_home(
        folders=places,
        project=os.path.abspath(project),
        time=time.time_ns(),
        is_draft=True,
        told=code.home.told | frozenset(told),
        neighbours=frozenset(map(name_checksum, names)) if len(names) <= MOST_NEIGHBOURS else None,
    )


def with_variables(code: C, names: Iterable[str]) -> C:
    """The code with these environment variables, as they are now, as a part of it."""
    own = set(names) - code.declared.keys()
    needs = {f"${name}": Need(Kind.VARIABLE, os.environ[name]) for name in own if name in os.environ}
    code = replace(code, needs={**code.needs, **needs})
    return code.with_home(unset=code.home.unset | (own - os.environ.keys()))


def variables_of(code: Code) -> dict[str, str | None]:
    """The environment variables that are part of it; None for one that must not be set."""
    held = {name[1:]: need.value for name, need in code.needs.items() if need.kind is Kind.VARIABLE}
    return dict.fromkeys(code.home.unset) | held


def name_checksum(name: str) -> int:
    return zlib.crc32(os.fsencode(name))


def fingerprint(path: str) -> str | None:
    """None if it cannot be read."""
    with suppress(OSError):
        status = os.stat(path)
        if time.time() - status.st_ctime < CLOCK_STEP:  # another edit could still leave the same stamp
            return _fingerprint.__wrapped__(path, ())
        return _fingerprint(path, (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return None


@lru_cache(8192)
def _fingerprint(path: str, stamp: tuple[int, ...]) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Originals:
    def __init__(self, code: Code) -> None:
        self.home = code.home
        self._links: list[tuple[str, str]] = []  # a link's name, and the folder of its target
        for name in code.files:
            if name == code.entry or name.endswith(FOLLOW_LINKS[1:]):
                self.note_link(name)

    def find(self, name: str, spelt: str | None = None) -> str | None:
        return next(filter(os.path.exists, self._places(name, spelt)), None)

    def note_link(self, name: str) -> None:
        if (path := self.find(name)) and os.path.islink(path):
            self._links.append((name, os.path.dirname(os.path.realpath(path))))

    def is_newer(self, path: str) -> bool:
        """Whether a file has been written, moved there or linked anew since the code was frozen."""
        links = [one for one in (Path(path), *Path(path).parents) if one.is_symlink()]
        return any(one.st_ctime_ns > self.home.time for one in (os.stat(path), *map(os.lstat, links)))

    def was_there(self, name: str) -> bool | None:
        """Whether it lay in the code's own folder when that was frozen. None if that is not known."""
        if self.home.neighbours is None or name.startswith(("../", "/")):
            return None
        if name_checksum(name.partition("/")[0]) not in self.home.neighbours:
            return None if self._links else False
        return None if "/" in name else True

    def differs_in_a_twin(self, name: str, path: str) -> bool:
        twins = filter(os.path.isdir, self.home.twins)
        return any(fingerprint(os.path.join(twin, name)) != fingerprint(path) for twin in twins)

    def entries(self, name: str) -> dict[str, str]:
        """The paths in a folder, by their names. Of a crowded one, the commonest kinds are left out."""
        folders = [place for place in self._places(name) if os.path.isdir(place)]
        linked = [folder for link, folder in self._links if (os.path.dirname(link) or ".") == name]
        found: dict[str, str] = {}
        for folder in (*folders[:1], *linked):
            for entry in _uncrowded(folder):
                if entry not in NEVER_LENT and not entry.startswith(OURS):
                    found.setdefault(entry, os.path.join(folder, entry))
        return found

    def listing(self, name: str) -> str:
        """A digest of the names in a folder that a bot could care for."""
        return digest(
            sorted(one for one in self.entries(name) if one[0] != "." and not one.endswith(".log"))
        )[:16]

    def differences(self, files: Mapping[str, str], needs: Mapping[str, Need]) -> list[str]:
        """Those of some files, given by their SHA-256, and needs that are otherwise now."""
        found = [name for name, known in files.items() if fingerprint(self.find(name) or "") != known]
        return found + [name for name, need in needs.items() if not self._meets(name, need)]

    def would_find_the_same(self, seen: Reads | Home) -> bool:
        """Whether what was absent still is, and the folders that were listed hold the same names."""
        if any(map(self.find, seen.absent - seen.made)):
            return False
        return all(self.listing(name) == listing for name, listing in seen.listed.items())

    def would_repeat(self, reads: Reads) -> bool:
        return not self.differences(fingerprints(reads.files), reads.needs) and self.would_find_the_same(
            reads
        )

    def _meets(self, name: str, need: Need) -> bool:
        if need.kind in (Kind.VARIABLE, Kind.SPELT_OUT):  # a draft has those already
            return True
        path = self.find(name)
        if path is None or need.kind is Kind.ABSENT:
            return path is None and need.kind in (Kind.ABSENT, Kind.FOLDER)
        if need.kind is Kind.FINGERPRINT:
            return fingerprint(path) == need.value
        if need.kind is Kind.FROZEN_AS:
            return fingerprint(path) == fingerprint(self.find(need.value) or "")
        if need.kind is Kind.INSTALLED:
            return os.path.abspath(path) == need.value
        return need.kind is Kind.FOLDER or os.path.getsize(path) == int(need.value)

    def _places(self, name: str, spelt: str | None = None) -> Iterator[str]:
        if os.path.isabs(name):
            yield name
            return
        beside: dict[bool, list[str]] = {True: [], False: []}
        for link, folder in self._links:
            suffix = os.path.splitext(link)[1]
            comes_first = suffix in FOLLOW_LINKS and name.endswith(suffix) and name != link
            beside[comes_first].append(
                os.path.join(folder, os.path.relpath(name, os.path.dirname(link) or "."))
            )
        yield from beside[True]
        for folder in self.home.folders:
            yield os.path.join(folder, spelt or self.home.spelt.get(name, name))
        yield from beside[False]


def _some_names(folder: str) -> list[str]:
    with suppress(OSError), os.scandir(folder) as entries:
        return [entry.name for entry, _ in zip(entries, range(MOST_NEIGHBOURS + 1), strict=False)]
    return []


def _uncrowded(folder: str) -> tuple[str, ...]:
    with suppress(OSError):
        status = os.stat(folder)
        if time.time() - status.st_ctime < CLOCK_STEP:
            return _names_in.__wrapped__(folder, 0)
        return _names_in(folder, status.st_ctime_ns)
    return ()


@lru_cache(256)
def _names_in(folder: str, stamp: int) -> tuple[str, ...]:
    names = os.listdir(folder)
    if len(names) <= MOST_NEIGHBOURS:
        return tuple(names)
    kinds = defaultdict(list)
    for name in names:
        _, dot, suffix = name.rpartition(".")
        kinds[suffix if dot and suffix.isalpha() else "".join(filter(str.isalpha, name))].append(name)
    kept: list[str] = []
    for kind in sorted(kinds.values(), key=len):
        if len(kept) + len(kind) <= MOST_NEIGHBOURS:
            kept += kind
    return tuple(kept)
