"""What the pages need from all the matches, worked out ahead so that no page has to wait for it."""

import contextlib
import threading
import time
import traceback
import zlib
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeAlias, TypeVar

from pydantic import TypeAdapter
from sqlalchemy import Connection

from db import finding, matches, outcomes, runs, summaries
from db import versions as version_queries
from db.database import Database, StorageError
from db.records import StoredRun
from farm.catalogue.store import Registry
from farm.ratings.faults import unseen_faults
from farm.ratings.luck import stored_lucks
from farm.ratings.standings import Standings, pool_standings

METHOD = 2  # rises when the same matches would give another summary
LISTED = 8  # losses or faults, for each version or run
WORTH_STORING = 20_000  # matches; fewer are summed up in no time, and leave the database untouched
FIRST_WAIT = 0.6  # seconds past a deadline, when there is no older summary to show
RETRY_SECONDS = 30
BUSY_SHARE = 0.05  # of one core, for keeping up with a run


@dataclass
class Summary:
    last_match: int = 0


@dataclass
class PoolSummary(Summary):
    pool_id: int = 0
    ended_runs: int = 0  # a test that ends corrects the ratings for its luck, though it adds no match
    standings: Standings = field(default_factory=Standings)
    ids: dict[str, int] = field(default_factory=dict)  # of the versions, by the names in the standings


@dataclass
class Highlights(Summary):
    losses: dict[int, list[tuple[float, int]]] = field(default_factory=dict)  # by version: margin and match
    version_faults: dict[int, list[int]] = field(default_factory=dict)  # the newest matches first
    run_faults: dict[int, list[int]] = field(default_factory=dict)
    fault_counts: dict[int, int] = field(default_factory=dict)  # of matches, by run


S = TypeVar("S", bound=Summary)
Extend: TypeAlias = Callable[[Connection, S], S]  # takes in the matches that came after a summary


@dataclass
class _Slot:
    key: str
    kind: type[Summary]
    extend: Extend
    summary: Any = None
    stored_at: int = 0
    refreshes: int = 0
    due: float = 0.0
    worker: threading.Thread | None = None
    error: str = ""

    def load(self, reader: "Reader") -> None:
        row = summaries.get(reader.connection, self.key)
        if row and row.last_match_id <= reader.last_match:
            with contextlib.suppress(ValueError, zlib.error):  # a damaged one is made again
                self.summary = TypeAdapter(self.kind).validate_json(zlib.decompress(row.content))
                self.stored_at = row.last_match_id

    def refresh(self, connection: Connection) -> None:
        found = self.extend(connection, self.summary or self.kind())
        self.summary = replace(found, last_match=matches.last_match_id(connection))
        self.refreshes, self.error = self.refreshes + 1, ""


@dataclass(frozen=True)
class Reader:
    """Whoever wants a summary. With no deadline, it is brought up to date on the spot."""

    connection: Connection
    last_match: int
    deadline: float | None


class Summaries:
    """A summary that is not ready by its reader's deadline comes as it last was, or as None."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self._slots: dict[str, _Slot] = {}
        self._outcomes: dict[int, tuple[int, outcomes.Outcomes]] = {}  # by pool, with the last match read
        self._lock, self._working = threading.Lock(), threading.Lock()

    def pool(self, reader: Reader, pool_id: int, registry: Registry, ended_runs: int) -> PoolSummary | None:
        extend = partial(self._rate, pool_id)
        return self._get(
            reader, f"pool {pool_id}", PoolSummary, extend, lambda one: _holds(one, registry, ended_runs)
        )

    def highlights(self, reader: Reader) -> Highlights | None:
        return self._get(reader, "highlights", Highlights, _pick, lambda _: True)

    @property
    def errors(self) -> list[str]:
        return [slot.error for slot in list(self._slots.values()) if slot.error]

    def _get(
        self, reader: Reader, name: str, kind: type[S], extend: Extend[S], holds: Callable[[S], bool]
    ) -> S | None:
        with self._lock:
            if name not in self._slots:
                self._slots[name] = _Slot(f"{name}, method {METHOD}", kind, extend)
                self._slots[name].load(reader)
            slot = self._slots[name]
            lead = slot.summary.last_match - reader.last_match if slot.summary else -1
            if lead > 0 or (
                lead == 0 and holds(slot.summary)
            ):  # a later one may name what the reader cannot see
                return slot.summary
            if reader.deadline is None:
                slot.refresh(reader.connection)
                self._store(slot)
                return slot.summary
            if time.monotonic() >= slot.due and not (slot.worker and slot.worker.is_alive()):
                slot.worker = threading.Thread(target=self._refresh_behind, args=(slot,), daemon=True)
                slot.worker.start()
        if slot.worker:
            slot.worker.join(
                max(0.0, reader.deadline + (0 if slot.summary else FIRST_WAIT) - time.monotonic())
            )
        return slot.summary

    def _refresh_behind(self, slot: _Slot) -> None:
        try:
            with self._working, self.database.read() as connection:
                started = time.thread_time()
                slot.refresh(connection)
            if slot.refreshes > 1:  # the first pays for imports, and for reading all that came before
                slot.due = time.monotonic() + (time.thread_time() - started) / BUSY_SHARE
            self._store(slot)
        except Exception as error:
            traceback.print_exc()
            slot.error, slot.due = f"A summary could not be made: {error}", time.monotonic() + RETRY_SECONDS

    def _store(self, slot: _Slot) -> None:
        summary = slot.summary
        if summary.last_match - slot.stored_at >= WORTH_STORING:
            content = zlib.compress(TypeAdapter(type(summary)).dump_json(summary))
            with (
                contextlib.suppress(StorageError),
                self.database.write() as connection,
            ):  # it may be read-only
                if (
                    matches.last_match_id(connection) >= summary.last_match
                ):  # or it has been replaced meanwhile
                    summaries.put(connection, slot.key, summary.last_match, content)
            slot.stored_at = summary.last_match

    def _rate(self, pool_id: int, connection: Connection, old: PoolSummary) -> PoolSummary:
        registry = Registry(connection, version_queries.get_pool(connection, pool_id).game)
        ended_runs = count_ended(runs.latest(connection), pool_id)
        if (
            old.last_match
            and _holds(old, registry, ended_runs)
            and not outcomes.any_after(connection, pool_id, old.last_match)
        ):
            return old
        after, known = self._outcomes.get(pool_id, (0, outcomes.Outcomes.empty()))
        played = outcomes.Outcomes.join([known, *outcomes.read_pieces(connection, pool_id, after)])
        self._outcomes[pool_id] = matches.last_match_id(connection), played
        ids: dict[str, int] = {}

        def name_of(version_id: int) -> str:
            ids[name := registry.name(version_id)] = version_id
            return name

        standings = pool_standings(played, name_of, {}, stored_lucks(connection, pool_id))
        standings = replace(standings, unseen_faults=unseen_faults(connection, pool_id))
        return PoolSummary(pool_id=pool_id, ended_runs=ended_runs, standings=standings, ids=ids)


def count_ended(rows: Sequence[StoredRun], pool_id: int) -> int:
    return sum(run.pool_id == pool_id and run.state != runs.State.RUNNING for run in rows)


def _holds(summary: PoolSummary, registry: Registry, ended_runs: int) -> bool:
    return summary.ended_runs == ended_runs and all(
        registry.name(version_id) == name for name, version_id in summary.ids.items()
    )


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
