"""Renaming versions, and deleting runs and versions."""

from collections.abc import Callable
from dataclasses import dataclass

from sqlalchemy import Connection

from db import runs
from db import versions as queries
from db.database import StorageError
from db.deleting import drop_name
from db.runs import State
from farm.api.lookup import stored_name
from farm.catalogue import store
from farm.catalogue.catalogue import Spec
from farm.catalogue.listings import Done
from farm.errors import FarmError, InputError
from farm.model.config import FILE
from farm.output.result import Block, Result
from farm.runner import deletion
from farm.runner.deletion import Deletion
from farm.runner.recorder import state_of
from farm.runner.workspace import Workspace


@dataclass(frozen=True, kw_only=True)
class Deleted(Result):
    deleted: bool  # False if this only says what would go
    subject: str
    games: int
    runs: list[int]
    parts: list[str]

    def blocks(self) -> list[Block]:
        parts = [f"{self.games:,} games", *self.parts]
        start = "Deleted" if self.deleted else "This would delete"
        return ["\n".join([f"{start} {self.subject}, with:", *(f"  {part}" for part in parts)])]


def rename(farm: Workspace, game: str, old: Spec, new: str) -> Done:
    today, catalogue = stored_name(farm, game, old), farm.catalogue(game)
    with catalogue.registry() as registry:
        named = registry.names.get(old if isinstance(old, str) and old in registry.names else today)
        version = registry.version(registry.find(today))
    if named and named.kind == store.DECLARED and named.name == old:
        raise InputError(
            f"{old} is one of the game's declared bots, whose names stand in {FILE}. "
            f"To give it another as well: farm add {game} {old} --name {new}"
        )
    catalogue.check_name(new)
    if named is None or named.kind == store.DECLARED or (named.kind == store.LABEL and named.name != old):
        catalogue.name(version, new)
        return Done(message=f"{today} is now {new}.", version=new, hash=version.hash)
    with farm.database.write() as connection:
        if new in queries.all_names(connection, game):
            raise InputError(f"the name {new!r} has just been taken; choose another")
        drop_name(connection, game, named.name)
        queries.set_name(connection, game, new, named.kind, named.version_id)
    field = farm.config[game].field if game in farm.config.games else []
    notes = [f"The field in {FILE} still says {named.name}."] if named.name in field else []
    return Done(message=f"{named.name} is now {new}.", version=new, hash=version.hash, notes=notes)


def delete_run(farm: Workspace, run: int, yes: bool) -> Deleted:
    return _delete(farm, lambda connection: deletion.of_run(connection, run), yes)


def delete_version(farm: Workspace, game: str, version: Spec, yes: bool) -> Deleted:
    name = stored_name(farm, game, version)
    return _delete(farm, lambda connection: deletion.of_version(connection, game, name), yes)


def _delete(farm: Workspace, work_out: Callable[[Connection], Deletion], yes: bool) -> Deleted:
    database = farm.database_to_read
    with database.write() if yes else database.read() as connection:
        found = work_out(connection)
        is_idle = all(state_of(run) != State.RUNNING for run in runs.latest(connection))
        if yes:
            found.carry_out(connection)
    # Rewriting the file holds up every run, so while one plays it is done only to be rid of a bot's files.
    if yes and (is_idle or found.frees_files):
        try:
            cause = "" if database.scrub() else "another program is reading it"
        except StorageError as error:
            cause = str(error)
        if cause:
            raise FarmError(
                f"{found.subject} is deleted, but its bytes may still be in {database.name}: {cause}. "
                "SQLite's VACUUM removes them."
            )
    told = {"subject": found.subject, "games": found.games, "runs": found.runs, "parts": found.parts}
    return Deleted(deleted=yes, notes=found.notes, **told)  # type: ignore[arg-type]
