"""Stores those of a history's matches that the database does not have yet.

A file may hold the same match many times, so copies are counted: the third in the file is new unless three
are stored. A match from a farm is known by its pool, seed, versions and digest. Any other gets, in place of a
digest of its play, a hash of its line and of which copy of that line it is, and is known by that alone.
"""

from collections.abc import Iterator, Mapping

import numpy as np
from sqlalchemy import Connection

from db import matches
from db.histories import Scope
from farm.histories.pages import PURPOSES, STATUSES, Page, mix, mix_seats, stored_pages, text_hash
from farm.histories.sources import History


class Intake:
    def __init__(
        self,
        connection: Connection,
        history: History,
        pool_ids: Mapping[int, int],
        version_ids: Mapping[int, int],
        source: str,
    ) -> None:
        """The mappings go from the history's numbers to the database's ids."""
        self._connection, self._history = connection, history
        self._pools, self._versions = _lookup(pool_ids), _lookup(version_ids)
        self._source = np.array([text_hash(source)], np.uint64)
        self.rounds = self.games = self.unpaired = 0
        self.by_pool: dict[int, int] = {}

        marks, foreign = np.zeros(history.games, np.uint64), np.zeros(history.games, bool)
        for span, page in self._pages():
            foreign[span] = page.matches["foreign"]
            marks[span] = np.where(foreign[span], page.matches["digest"].astype(np.uint64), _marks(page))
        self._copies = _copy_numbers(marks)
        for span, page in self._pages() if foreign.any() else ():
            marks[span] = np.where(foreign[span], _line_marks(self._stamped(span, page)), marks[span])
        self._is_new = np.where(foreign, 0, self._copies) >= self._held(marks, set(pool_ids.values()))
        self.skipped_foreign = int((foreign & ~self._is_new).sum())

    @property
    def has_news(self) -> bool:
        return bool(self._is_new.any())

    def store(self, run_id: int) -> None:
        for span, whole in self._pages():
            page = self._stamped(span, whole)[self._is_new[span]]
            if len(self._history.seeds) < 2:  # one seed for all is a script's way of saying that it has none
                page.matches["paired"] &= ~page.matches["foreign"]
            kinds = (page.matches["pool"] * len(PURPOSES) + page.matches["purpose"]) * 2 + page.matches[
                "paired"
            ]
            for kind in np.unique(kinds):
                block = _block(page[kinds == kind])
                matches.append(self._connection, run_id, self.rounds, block)
                count = len(block.digests)
                self.rounds, self.games = self.rounds + len(block.seeds), self.games + count
                self.unpaired += count * (not block.paired)
                self.by_pool[block.pool_id] = self.by_pool.get(block.pool_id, 0) + count

    def _pages(self) -> Iterator[tuple[slice, Page]]:
        start = 0
        for page in self._history.pages():
            page.matches["pool"] = self._pools[page.matches["pool"]]
            page.seats["version"] = self._versions[page.seats["version"]]
            yield slice(start, start + len(page)), page
            start += len(page)

    def _stamped(self, span: slice, page: Page) -> Page:
        digests, foreign = page.matches["digest"], page.matches["foreign"]
        digests[foreign] = mix(digests, self._copies[span], self._source)[foreign]
        return page

    def _held(self, marks: np.ndarray, pool_ids: set[int]) -> np.ndarray:
        """For each mark, how many stored matches have it."""
        order = np.argsort(marks)
        in_order, counts = marks[order], np.zeros(len(marks), np.int32)
        for page in stored_pages(self._connection, Scope(pool_ids)) if len(marks) else ():
            stored = np.concatenate([_marks(page), _line_marks(page)])
            places = np.searchsorted(in_order, stored).clip(max=len(marks) - 1)
            np.add.at(counts, places[in_order[places] == stored], 1)
        held = np.zeros_like(counts)
        held[order] = counts[_first_of_equals(in_order)]
        return held


def _lookup(ids: Mapping[int, int]) -> np.ndarray:
    """The mapping as an array, in which -1 gives -1 unless it is mapped."""
    table = np.full(max(ids, default=0) + 2, matches.NO_SEAT)
    table[list(ids)] = list(ids.values())
    return table


def _marks(page: Page) -> np.ndarray:
    of_matches = (page.matches[name] for name in ("pool", "seed", "digest", "purpose"))
    return mix(*of_matches, mix_seats(page, page.seats["version"]))


def _line_marks(page: Page) -> np.ndarray:
    return mix(page.matches["pool"], page.matches["digest"])


def _first_of_equals(in_order: np.ndarray) -> np.ndarray:
    firsts = np.arange(len(in_order), dtype=np.int32)
    firsts[1:] *= in_order[1:] != in_order[:-1]
    return np.maximum.accumulate(firsts)


def _copy_numbers(marks: np.ndarray) -> np.ndarray:
    """For each mark, how many equal ones come before it."""
    order, numbers = np.argsort(marks, kind="stable"), np.zeros(len(marks), np.int32)
    numbers[order] = np.arange(len(marks), dtype=np.int32) - _first_of_equals(marks[order])
    return numbers


def _block(page: Page) -> matches.RoundBlock:
    """A page of one pool and purpose, all paired or all not."""
    of_matches, first = page.matches, page.matches[0]
    opens = np.append(True, np.diff(of_matches["round"]) != 0)
    return matches.RoundBlock(
        pool_id=int(first["pool"]),
        purpose=PURPOSES[first["purpose"]],
        paired=bool(first["paired"]),
        repeatable=of_matches["repeatable"][opens],
        seeds=page[opens].seeds,
        starts=np.append(np.flatnonzero(opens), len(page)),
        version_ids=page.seats["version"],
        seats=page.seats,
        status_words=STATUSES,
        digests=of_matches["digest"],
        facts={row: text for row, text in enumerate(of_matches["facts"].tolist()) if text},
        causes={row: told for row, told in enumerate(of_matches["causes"].tolist()) if told},
    )
