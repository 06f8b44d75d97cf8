"""Turns a draft, which has only the files that were named, into code with all that it reads.

If the database has code from the same draft whose files are all unchanged, that is it, and nothing is run.
"""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from sqlalchemy import Connection, Row

import strategies
from db import code as queries
from db.database import Database
from farm.catalogue import store
from farm.code.build_cache import CacheEntry
from farm.code.cache import build, keep_for
from farm.code.lookout import LOOKOUT, UNWATCHED
from farm.code.originals import Originals, drafted, with_variables
from farm.code.working_copy import WorkingCopy
from farm.model.batch import Terms
from farm.model.config import Config
from farm.model.frozen import MOST_LISTED, Code, digest, listing
from farm.model.games import Game, Say, Source, defaults
from farm.model.reads import Kind, Need, Reads
from farm.programs import builds
from farm.programs.program import Program
from farm.system import fresh_process
from farm.system.machine import cache_folder, memory_allowance
from farm.system.watcher import Use
from sim.constants import Value

SHIPPED = os.path.dirname(strategies.__file__)


def is_shipped(code: Code) -> bool:
    """Whether it comes with the farm or with a library's game."""
    return any(folder.startswith((SHIPPED, str(cache_folder("code")))) for folder in code.home.folders[:1])


def holdings(code: Code) -> str:
    """What is frozen with it, in words."""
    by_kind = {
        "the fingerprint of": [name for name, need in code.needs.items() if need.kind is Kind.FINGERPRINT],
        "the value of": [name for name, need in code.needs.items() if need.kind is Kind.VARIABLE],
    }
    data_first = sorted(code.files, key=code.is_source)
    more = [f"{words} {listing(names)}" for words, names in by_kind.items() if names]
    return "; ".join([listing(code.files if len(code.files) <= MOST_LISTED else data_first), *more])


class Freezer:
    def __init__(self, database: Database, game: Game, config: Config, say: Say) -> None:
        self._database = database
        self._game = game
        self._config = config
        self._say = say

    def complete(self, sources: Sequence[Source], to_play: bool = False) -> list[Code]:
        """The code of each. If they are `to_play`, what has to be imported is compiled at the same time."""
        drafts = {one: self._in_project(one.code) for one in sources if one.code.home.is_draft}
        with self._database.read() as connection:
            known = {one: _unchanged(connection, draft) for one, draft in drafts.items()}
        new = {one: Source(drafts[one], one.folder) for one in drafts if not known[one]}
        if any(one.code.in_process for one in new.values()):
            everyone = [new.get(one) or one._replace(code=known.get(one) or one.code) for one in sources]
            self._game.describe_bots(everyone, self._config, self._say, to_play)
        for one, source in new.items():
            code = self._observed(source)
            with self._database.read() as connection:
                known[one] = _told_apart(connection, source.code, code)
        return [known.get(one) or one.code for one in sources]

    def _in_project(self, draft: Code) -> Code:
        """A bot is run by hand from its own folder or from the project's, so it may name files from either."""
        if not is_shipped(draft):
            draft = drafted(draft, [*draft.home.folders, self._config.folder], self._config.folder)
            declared = self._config.games.get(self._game.name)
            draft = with_variables(draft, declared.env if declared else ())
        return draft.with_home(draft=digest(draft.hash, sorted(draft.home.unset), sorted(draft.home.told)))

    def _observed(self, source: Source) -> Code:
        draft = code = source.code
        if isinstance(code, Program):
            if LOOKOUT.watcher is None:
                self._say(UNWATCHED.format(why=LOOKOUT.why_blind))
            code = builds.built(code, defaults(code.declared), self._say)[0]
            code = _from_the_top(code, code.files)
            constants = defaults(code.declared)
        elif unit := self._game.unit_of(source):
            [built] = build([unit], compiled=False)
            code = built.completing(code)
            if built.jitted:  # compiled code opens no files
                return code
            constants = defaults(built.declared.constants or code.declared)
        else:
            return code.with_home(is_draft=False)
        code = code.with_home(is_draft=True)
        seen = self._rehearsed(code, constants) if LOOKOUT.watcher else []
        before = set(code.files)
        for reads in seen:
            code = code.with_reads(reads)
        if isinstance(code, Program):
            code = _without_unread(code, draft, seen)
            if opened := code.files.keys() - before:
                code = _from_the_top(code, opened, only_from_the_project=True)
        code = code.with_home(is_draft=False)
        if code.in_process:
            keep_for(code, unit, built)
        return code

    def _rehearsed(self, code: Code, constants: dict[str, Value]) -> list[Reads]:
        from farm.arena import rehearsal

        game, terms = (
            self._game,
            Terms("rehearsal", str(self._config.folder), memory_allowance(), is_rehearsal=True),
        )

        def rehearse() -> list[Reads]:
            if game.has_referee:
                assert isinstance(code, Program)
                return rehearsal.under_referee(game, code, constants, terms)
            try:
                return fresh_process.call("farm.arena.rehearsal:apart", game, code, constants, terms)
            except fresh_process.Died:  # a real match will tell whose fault that is
                return []

        entry = CacheEntry[list[Reads]]("rehearsals", digest(game.name, game.rules, code.hash)[:24])
        return entry.get(lambda seen: all(map(Originals(code).would_repeat, seen)), rehearse)


def _without_unread(code: Program, draft: Code, seen: Sequence[Reads]) -> Program:
    """Drops data that the run command names and that the rehearsal did not read, such as a login."""
    kept = {code.entry, *code.home.told, *(name for reads in seen for name in reads.used)}
    unread = [
        name for name in draft.files.keys() & code.files.keys() - kept if name not in (code.build or "")
    ]
    if any(reads.is_whole for reads in seen):
        return code.without([name for name in unread if not code.is_source(name)])
    return code.without_contents(list(filter(code.may_be_secret, unread))) if seen else code


def _from_the_top(code: Program, opened: Collection[str], only_from_the_project: bool = False) -> Program:
    """A lone source file lies at the top of its copy, unless it reaches into other folders: then theirs is."""
    originals, home = Originals(code), code.home
    paths = {name: os.path.abspath(originals.find(name) or "/") for name in code.files}
    is_own = {name: path.startswith(f"{home.folders[0]}/") for name, path in paths.items()}
    is_lone = home.told == {code.entry} and home.shift == "." and "{source}" in f"{code.build} {code.run}"
    if not is_lone or code.needs or home.spelt or all(is_own.values()):
        return code
    top = os.path.commonpath([os.path.dirname(path) for path in paths.values()])
    names = {name: os.path.relpath(path, top) for name, path in paths.items()}
    if only_from_the_project and any(names[name] != name for name in opened):
        return code
    if not only_from_the_project and any(
        name in f"{code.build} {code.run}" for name in names if name != code.entry
    ):
        return code
    shift = os.path.relpath(top, home.folders[0])
    inputs = home.build_inputs and frozenset(names.get(name, name) for name in home.build_inputs)
    moved = replace(
        code,
        entry=names[code.entry],
        files=dict(sorted((names[name], content) for name, content in code.files.items())),
        executable=frozenset(names[name] for name in code.executable),
    )
    folders = tuple(dict.fromkeys((top, *home.folders)))
    absent = frozenset(
        os.path.relpath(os.path.join(home.folders[0], name), top) for name in home.absent if name[0] != "/"
    )
    absent = frozenset(name for name in absent if not any(os.path.exists(f"{one}/{name}") for one in folders))
    moved = moved.with_home(
        shift=shift, build_inputs=inputs, absent=absent, listed={}, neighbours=None, folders=folders
    )
    return moved


def _here(stored: Code, draft: Code) -> Code:
    """Stored code as if it had been frozen where the draft is, and just now."""
    top = os.path.normpath(os.path.join(draft.home.folders[0], stored.home.shift))
    return stored.with_home(
        folders=tuple(dict.fromkeys((top, *draft.home.folders))),
        project=draft.home.project,
        time=draft.home.time,
        neighbours=draft.home.neighbours if stored.home.shift == "." else None,
        draft=draft.home.draft,
        twins=(),
    )


def _outline(row: Row) -> tuple[Code, Mapping[str, str]]:
    """Stored code with its files left empty, and their fingerprints. It spares reading them."""
    contents = row.notes["contents"]
    return Code(row.entry, dict.fromkeys(contents, b"")).with_notes(row.notes), contents


def _clashes(row: Row, draft: Code) -> list[str]:
    """The files that are not now as this stored code has them, or found them."""
    if not (row.notes and row.notes["home"]["folders"]):
        return []
    outline, contents = _outline(row)
    home, originals = outline.home, Originals(_here(outline, draft))
    appeared = filter(originals.find, home.absent - home.made)
    return [*originals.differences(contents, outline.needs), *(home.changed - contents.keys()), *appeared]


def _unchanged(connection: Connection, draft: Code) -> Code | None:
    for row in queries.from_draft(connection, draft.home.draft):
        outline = _here(_outline(row)[0], draft)
        if not _clashes(row, draft) and Originals(outline).would_find_the_same(outline.home):
            return _taken_up(connection, row, draft)
    return None


def _told_apart(connection: Connection, draft: Code, code: Code) -> Code:
    """The stored code that it is, if any. Where only a late file differs, that file goes into its hash."""
    while same := queries.by_hash(connection, code.hash):
        other = with_files_as_they_are(code, _clashes(same, draft))
        if other.hash == code.hash:
            return _taken_up(connection, same, draft, code)
        code = other
    return code


def with_files_as_they_are(code: Code, names: Collection[str]) -> Code:
    if not names:
        return code
    copy, originals = (
        WorkingCopy(code.with_home(is_draft=True, absent=frozenset(), made=frozenset())),
        Originals(code),
    )
    for name in names:
        if originals.find(name) is None:
            copy.reads.needs[name] = Need(Kind.ABSENT)
        elif os.path.isabs(name):
            copy.see_outside(name, Use.READ, may_redirect=True)
        else:
            copy.see(copy.path(name), Use.LOOK if os.path.isdir(originals.find(name) or "") else Use.READ)
    return code.with_reads(copy.take_reads())


def _taken_up(connection: Connection, row: Row, draft: Code, observed: Code | None = None) -> Code:
    """Stored code that the draft has turned out to be. A name keeps meaning the files of its own time."""
    stored = store.load_code(connection, row.id)[0]
    if not stored.home.folders and observed:  # as release 0.1.0 stored it
        return replace(stored, home=observed.home)
    if observed:
        stored = stored.with_home(listed=observed.home.listed, draft=draft.home.draft)
    here = _here(stored, draft)
    if not (queries.has_name(connection, row.id, store.DECLARED) and Path(stored.home.folders[0]).is_dir()):
        return here
    twins = {*stored.home.twins, here.home.folders[0]} - {stored.home.folders[0]}
    return stored.with_home(twins=tuple(sorted(twins)))
