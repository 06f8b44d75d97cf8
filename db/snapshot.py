"""Reads someone else's SQLite database through a copy, so that the file stays exactly as it is."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlalchemy import Connection

from db.database import Database, NotOurs, StorageError


@contextmanager
def snapshot(path: Path) -> Iterator[Connection]:
    """The database at one moment, migrated if it is from an older release."""
    path = path.resolve()
    # Even a reader makes -wal and -shm files, unless it is told that nobody is writing.
    in_use = any(Path(f"{path}-{suffix}").exists() for suffix in ("wal", "journal"))
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, path.name)
        try:
            with (
                closing(
                    sqlite3.connect(f"{path.as_uri()}?mode=ro&immutable={not in_use:d}", uri=True)
                ) as source,
                closing(sqlite3.connect(copy)) as target,
            ):
                source.backup(target)
            with closing(Database(copy)) as database, database.read() as connection:
                yield connection
        except (sqlite3.Error, StorageError) as error:
            raise NotOurs(str(error).replace(f"{copy}: ", "").replace(str(copy), "it")) from None
