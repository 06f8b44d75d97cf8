"""Queries on runs."""

from collections.abc import Sequence
from enum import StrEnum
from typing import Any

from sqlalchemy import Connection, Row, Select, select, update

from db.database import insert_row, now
from db.schema import pools, runs

BULKY = ("arguments", "conclusion")


class State(StrEnum):
    RUNNING = "running"
    STOPPED = "stopped"
    FAILED = "failed"
    FINISHED = "finished"
    DEAD = "dead"  # never stored: its driver went without a word


def add(connection: Connection, **columns: Any) -> int:
    fresh = {
        "state": State.RUNNING,
        "rounds": 0,
        "games": 0,
        "seconds": 0,
        "core_seconds": 0,
        "stop_asked": False,
    }
    values = fresh | {"started": now(), "updated": now()} | columns
    return insert_row(connection, runs, **values)


def amend(connection: Connection, run_id: int, **columns: Any) -> None:
    connection.execute(update(runs).where(runs.c.id == run_id).values(columns))


def _runs(whole: bool) -> Select:
    columns = (column for column in runs.c if whole or column.name not in BULKY)
    return select(*columns, pools.c.game).join_from(runs, pools)


def get(connection: Connection, run_id: int, whole: bool = True) -> Row | None:
    """A run, with the name of its game. `whole=False` leaves out its arguments and conclusion."""
    return connection.execute(_runs(whole).where(runs.c.id == run_id)).first()


def arguments(connection: Connection, run_id: int) -> Any:
    return connection.scalar(select(runs.c.arguments).where(runs.c.id == run_id))


def all_arguments(connection: Connection, game: str | None = None) -> dict[int, Any]:
    query = select(runs.c.id, runs.c.arguments).join_from(runs, pools)
    return dict(connection.execute(query if game is None else query.where(pools.c.game == game)).all())


def latest(connection: Connection, game: str | None = None) -> Sequence[Row]:
    """All runs, newest first, without their arguments and conclusions."""
    query = _runs(whole=False).order_by(runs.c.id.desc())
    return connection.execute(query if game is None else query.where(pools.c.game == game)).all()
