"""One game's versions: finding them by name or path, freezing them, and naming them."""

import os
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

from db import versions as queries
from db.database import Database
from farm.catalogue import store
from farm.code.cache import Uncompilable
from farm.errors import InputError, argument, unknown
from farm.model.config import Config
from farm.model.frozen import Code
from farm.model.games import Described, Game, Source, defaults
from farm.model.versions import Version, split_overrides
from strategies import REWORDED

NAME = re.compile(r"\w[\w.+-]{0,63}")
LONGEST_TYPED = 60

Spec: TypeAlias = str | os.PathLike | Version


@dataclass(frozen=True, eq=False)
class _Wanted:
    """A version as far as it is known before its code has been imported."""

    source: Version | Path
    code: Code
    declared_name: str | None = None
    declared_overrides: dict[str, str] | None = None


class Catalogue:
    def __init__(self, database: Database, game: Game, config: Config, say: Callable[[str], None]) -> None:
        self.database, self.game, self.config, self.say = database, game, config, say
        self.declared_bots = config.games[game.name].bots if game.name in config.games else {}

    @contextmanager
    def registry(self) -> Iterator[store.Registry]:
        with self.database.read() as connection:
            yield store.Registry(connection, self.game.name)

    def resolve(self, specs: Sequence[Spec], playable: bool = True) -> list[Version]:
        """The versions that names or paths mean, with their overrides. They are stored.

        If they are to be played, they and the game are compiled now, so that an error is shown once.
        """
        parts: list[tuple[str | Version, dict[str, str]]] = [
            (spec, {}) if isinstance(spec, Version) else self._split(os.fspath(spec)) for spec in specs
        ]
        with self.registry() as registry:
            wanted = {base: self._find(base, registry) for base in dict.fromkeys(base for base, _ in parts)}
        bases = dict(zip(wanted, self._describe(list(wanted.values()), playable), strict=True))
        versions = [bases[base].but(overrides) for base, overrides in parts]
        if playable:
            self.check_playable(versions)
        with self.database.write() as connection:
            ids = store.save_versions(connection, self.game.name, [*bases.values(), *versions])
            for one, version_id in zip(wanted.values(), ids, strict=False):
                if one.declared_name:
                    queries.set_name(
                        connection, self.game.name, one.declared_name, store.DECLARED, version_id
                    )
            registry = store.Registry(connection, self.game.name)
            stored_names = [registry.name(version_id) for version_id in ids[len(bases) :]]
        # A version is shown as it was typed, unless that was a path, whose meaning will change, or is long.
        typed = [
            str(spec) if bases[base].label == base and len(str(spec)) <= LONGEST_TYPED else ""
            for spec, (base, _) in zip(specs, parts, strict=True)
        ]
        return [
            replace(one, label=mine or one.label or stored)
            for one, mine, stored in zip(versions, typed, stored_names, strict=True)
        ]

    def check_playable(self, versions: Sequence[Version]) -> None:
        """Builds the versions that are processes, and refuses any that this game cannot seat."""
        for version in versions:
            if not version.code.has_source:
                raise InputError(
                    f"{version.name} was imported without its code, so it is rated but cannot play; if you "
                    f"have it, import the file again with {argument('players')} {version.name}=FILE"
                )
        self.game.check_playable(versions, self.config.folder, self.say)

    def save(self, version: Version, run_id: int | None = None) -> int:
        with self.database.write() as connection:
            return store.save_versions(connection, self.game.name, [version], run_id)[0]

    def check_name(self, name: str, version: Version | None = None, label: bool = False) -> None:
        """Refuses a name that is ill-formed, or that means something else and may not move."""
        if not NAME.fullmatch(name) or name.endswith(".py"):
            raise InputError(
                f"{name!r} cannot be a name: use up to 64 letters, digits and . _ + -, not ending in .py"
            )
        if name in self.declared_bots and not (version and version.label == name):
            raise InputError(f"{name!r} is one of the game's declared bots; choose another name")
        with self.registry() as registry:
            self._check_free(registry, name, version, label)

    def name(self, version: Version, name: str, label: bool = False, run_id: int | None = None) -> Version:
        """Stores the version under a name, which never moves, or a label, which does."""
        self.check_name(name, version, label)
        with self.database.write() as connection:
            self._check_free(store.Registry(connection, self.game.name), name, version, label)
            [version_id] = store.save_versions(connection, self.game.name, [version.listed()], run_id)
            if name not in self.declared_bots:
                queries.set_name(
                    connection, self.game.name, name, store.LABEL if label else store.GIVEN, version_id
                )
        return replace(version.listed(), label=name)

    def amend(self, version: Version, **columns: str | bool) -> None:
        version_id = self.save(version)
        with self.database.write() as connection:
            queries.amend(connection, version_id, **columns)

    def active(self, loaded: Sequence[Version] = ()) -> list[Version]:
        """The versions that have a name or a label, and are not retired; oldest first. `loaded` are not read again."""
        known = {(version.hash, version.name): version for version in loaded}
        with self.registry() as registry:
            named = sorted({row.version_id for row in registry.names.values()})
            rows = [row for row in map(registry.row, named) if not row.retired]
            return [known.get((row.hash, registry.name(row.id))) or registry.version(row.id) for row in rows]

    @staticmethod
    def _check_free(registry: store.Registry, name: str, version: Version | None, label: bool) -> None:
        taken = registry.names.get(name)
        if taken is None or (label and taken.kind == store.LABEL):
            return
        holder = registry.row(taken.version_id).hash
        if version is None or holder != version.hash:
            raise InputError(
                f"the name {name!r} already means other content ({holder[:8]}); choose another name"
            )

    def _split(self, spec: str) -> tuple[str, dict[str, str]]:
        return (spec, {}) if os.path.isfile(self.config.folder / spec) else split_overrides(spec)

    def _find(self, base: str | Version, registry: store.Registry) -> _Wanted:
        if isinstance(base, Version):
            return _Wanted(base, base.code)
        named = registry.names.get(base)
        if base in self.declared_bots and (named is None or named.kind == store.DECLARED):
            file, overrides = split_overrides(self.declared_bots[base])
            code = _as_stored(self.game.freeze_bot(Path(file), self.config), registry)
            return _Wanted(Path(file), code, base, overrides)
        path = self.config.folder / os.path.expanduser(base)
        if named is not None:
            version = replace(registry.version(named.version_id), label=base)
        elif os.path.isfile(path):
            return _Wanted(path, self.game.freeze_bot(path, self.config))
        elif version_id := registry.by_hash(base):
            version = registry.version(version_id).listed()
        elif "/" in base or re.search(r"\.[a-z]+$", base):
            raise InputError(
                f"{base} is a folder; name the bot's main file"
                if path.is_dir()
                else f"there is no file {base}"
            )
        else:
            raise unknown(f"{self.game.name} version", base, [*self.declared_bots, *registry.names])
        return _Wanted(version, version.code)

    def _describe(self, wanted: list[_Wanted], playable: bool) -> list[Version]:
        sources = [Source(one.code, self._folder(one)) for one in wanted]
        try:
            described = self.game.describe_bots(sources, self.config, self.say, playable)
        except Uncompilable as error:
            failed = [one.source for one in wanted if one.code.hash == error.bot_hash]
            if stranded := " ".join(one.name for one in failed if isinstance(one, Version)):
                raise InputError(
                    f"{stranded} is stranded: it was stored, and no longer compiles with {self.game.name}.\n{error}\n"
                    f"Undo the change to the game, or go on without it: farm retire {self.game.name} {stranded}"
                ) from None
            raise
        return list(map(self._version, wanted, described))

    def _version(self, wanted: _Wanted, found: Described) -> Version:
        if isinstance(stored := wanted.source, Version):
            if found.revision in (None, stored.revision):
                return stored
            # Helpers that behave differently now make it another version.
            return replace(stored, revision=found.revision or "", parent=stored, label="")
        origin = wanted.declared_name or os.path.splitext(self._relative(stored))[0]
        version = Version(
            wanted.code, found.constants, defaults(found.constants), found.revision or "", origin
        )
        version = version.but(wanted.declared_overrides or {})
        return replace(version, parent=None, label=wanted.declared_name or "", commit=_commit(stored))

    def _relative(self, path: Path) -> str:
        return (
            str(path.relative_to(self.config.folder))
            if path.is_relative_to(self.config.folder)
            else path.name
        )

    def _folder(self, one: _Wanted) -> str | None:
        if isinstance(one.source, Version):
            return None
        return os.path.dirname(
            self._relative(one.source) if one.source.is_relative_to(self.config.folder) else one.source
        )


def _as_stored(code: Code, registry: store.Registry) -> Code:
    """A shipped bot's earlier wording, if this database already knows the bot by that; otherwise the code itself."""
    if earlier := REWORDED.get(code.hash[:16]):
        for row in registry.names.values():
            if (
                row.kind == store.DECLARED
                and (stored := registry.version(row.version_id).code).hash[:16] == earlier
            ):
                return stored
    return code


def _commit(path: Path) -> str | None:
    """The commit of the repository that holds a file, marked if the file has changed since."""
    if not shutil.which("git"):
        return None
    git = ["git", "--no-optional-locks", "-C", str(path.parent)]
    status = subprocess.run(
        [*git, "status", "--porcelain=2", "--branch", "--ignored=matching", "--", path.name],
        capture_output=True,
        text=True,
        errors="replace",
    )
    head = re.search(r"^# branch.oid ([0-9a-f]+)$", status.stdout, re.M)
    if head is None or re.search(r"^!", status.stdout, re.M):
        return None
    return head[1] + ("+edits" if re.search(r"^[^#]", status.stdout, re.M) else "")
