"""What the pages need from all the matches, worked out ahead so that no page has to wait for it."""

import contextlib
import threading
import time
import traceback
import zlib
from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from pydantic import TypeAdapter
from sqlalchemy import Connection

from db import finding, matches, outcomes, summaries
from db import versions as version_queries
from db.database import Database, StorageError
from farm.standings import Standings, pool_standings
from farm.store import Shelf

METHOD = 1  # rises when the same matches would give another summary
LISTED = 8  # losses or faults, for each version or run
WORTH_STORING = 20_000  # matches; fewer are summed up in no time, and leave the database untouched
BUSY_SHARE = 0.05  # of one core, for keeping up with a run


@dataclass
class Summary:
    last_match: int = 0


@dataclass
class PoolSummary(Summary):
    standings: Standings = field(default_factory=Standings)
    ids: dict[str, int] = field(default_factory=dict)  # of the versions, by the names in the standings


@dataclass
class Highlights(Summary):
    losses: dict[int, list[tuple[float, int]]] = field(default_factory=dict)  # by version: margin and match
    version_faults: dict[int, list[int]] = field(default_factory=dict)  # the newest matches first
    run_faults: dict[int, list[int]] = field(default_factory=dict)
    fault_counts: dict[int, int] = field(default_factory=dict)  # of matches, by run


S = TypeVar("S", bound=Summary)


@dataclass
class _Slot:
    summary: Any = None
    stored_at: int = 0
    due: float = 0.0
    worker: threading.Thread | None = None
    error: str = ""


class Summaries:
    """Given a deadline, a summary that is not ready by then comes as it last was, or as None.

    Without one, it is brought up to date on the spot.
    """

    def __init__(self, database: Database) -> None:
        self.database = database
        self._slots: dict[str, _Slot] = {}
        self._outcomes: dict[int, tuple[int, outcomes.Outcomes]] = {}  # by pool, with the last match read
        self._lock, self._working = threading.Lock(), threading.Lock()

    def pool(self, shelf: Shelf, pool_id: int, last_match: int, deadline: float | None) -> PoolSummary | None:
        def is_current(summary: PoolSummary) -> bool:
            return summary.last_match >= last_match and _same_names(summary, shelf)

        return self._get(
            f"pool {pool_id}", PoolSummary, is_current, lambda *given: self._rate(pool_id, *given), deadline
        )

    def highlights(self, last_match: int, deadline: float | None) -> Highlights | None:
        return self._get("highlights", Highlights, lambda one: one.last_match >= last_match, _pick, deadline)

    @property
    def errors(self) -> list[str]:
        return [slot.error for slot in list(self._slots.values()) if slot.error]

    def _get(
        self,
        name: str,
        kind: type[S],
        is_current: Callable[[S], bool],
        extend: Callable[[Connection, S], S],
        deadline: float | None,
    ) -> S | None:
        key = f"{name}, method {METHOD}"

        def refresh() -> None:
            with self._working, self.database.read() as connection:
                started = time.thread_time(), time.monotonic()
                found = extend(connection, slot.summary or kind())
                slot.summary, slot.error = replace(found, last_match=matches.last_match_id(connection)), ""
            cost = (
                time.thread_time() - started[0] if self.database.is_sqlite else time.monotonic() - started[1]
            )
            slot.due = time.monotonic() + cost / BUSY_SHARE
            self._store(key, slot)

        def refresh_behind() -> None:
            try:
                refresh()
            except Exception as error:
                traceback.print_exc()
                slot.error, slot.due = f"A summary could not be made: {error}", time.monotonic() + 30

        with self._lock:
            slot = self._slots[key] = self._slots.get(key) or self._load(key, kind)
            if slot.summary and is_current(slot.summary):
                return slot.summary
            if deadline is None:
                refresh()
                return slot.summary
            if time.monotonic() >= slot.due and not (slot.worker and slot.worker.is_alive()):
                slot.worker = threading.Thread(target=refresh_behind, daemon=True)
                slot.worker.start()
        if slot.worker:
            slot.worker.join(max(0.0, deadline - time.monotonic()))
        return slot.summary

    def _load(self, key: str, kind: type[Summary]) -> _Slot:
        with self.database.read() as connection:
            row, last_match = summaries.get(connection, key), matches.last_match_id(connection)
        if row and row.last_match_id <= last_match:
            with contextlib.suppress(ValueError, zlib.error):  # a damaged one is made again
                return _Slot(TypeAdapter(kind).validate_json(zlib.decompress(row.content)), row.last_match_id)
        return _Slot()

    def _store(self, key: str, slot: _Slot) -> None:
        summary = slot.summary
        if summary.last_match - slot.stored_at >= WORTH_STORING:
            content = zlib.compress(TypeAdapter(type(summary)).dump_json(summary))
            with (
                contextlib.suppress(StorageError),
                self.database.write() as connection,
            ):  # it may be read-only
                summaries.put(connection, key, summary.last_match, content)
            slot.stored_at = summary.last_match

    def _rate(self, pool_id: int, connection: Connection, old: PoolSummary) -> PoolSummary:
        shelf = Shelf(connection, version_queries.get_pool(connection, pool_id).game)
        news = outcomes.read_pieces(connection, pool_id, old.last_match)
        if old.last_match and _same_names(old, shelf) and next(news, None) is None:
            return old
        after, known = self._outcomes.get(pool_id, (0, outcomes.Outcomes.empty()))
        played = outcomes.Outcomes.join([known, *outcomes.read_pieces(connection, pool_id, after)])
        self._outcomes[pool_id] = matches.last_match_id(connection), played
        ids: dict[str, int] = {}

        def name_of(version_id: int) -> str:
            ids[name := shelf.name(version_id)] = version_id
            return name

        return PoolSummary(standings=pool_standings(played, name_of, {}), ids=ids)


def _same_names(summary: PoolSummary, shelf: Shelf) -> bool:
    return all(shelf.name(version_id) == name for name, version_id in summary.ids.items())


def _pick(connection: Connection, old: Highlights) -> Highlights:
    found = deepcopy(old)
    for row in finding.worst_losses_of_all(connection, old.last_match, LISTED):
        losses = {*found.losses.get(row.version_id, ()), (row.margin, row.match_id)}
        found.losses[row.version_id] = sorted(losses, key=lambda loss: (loss[0], -loss[1]))[:LISTED]
    for match, version_id, status, run in finding.all_faults(connection, old.last_match):
        if status != finding.VOID:
            _put_first(found.version_faults, version_id, match)
        found.fault_counts[run] = found.fault_counts.get(run, 0) + _put_first(found.run_faults, run, match)
    return found


def _put_first(lists: dict[int, list[int]], key: int, match: int) -> bool:
    """Says whether it is new: a match comes once for each seat that failed."""
    is_new = lists.get(key, [0])[0] != match
    if is_new:
        lists[key] = [match, *lists.get(key, ())][:LISTED]
    return is_new
