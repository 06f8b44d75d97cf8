"""A run's only writer: it stores rounds in launch order, and serves them again when the run is resumed."""

import os
import secrets
import time
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Any

import numpy as np
from sqlalchemy import Connection, Row

from db import matches, retention, runs
from db.database import Database, StorageError, now
from farm.catalogue import store
from farm.errors import FarmError, InputError
from farm.model.rounds import EMPTY, Played, Rounds
from farm.system.processes import identity, is_alive
from sim.results import Results, Status

SILENCE = timedelta(seconds=60)  # after which a driver on another machine is taken for dead
RETRY_PAUSES = (0.2, 0.5, 1, 2, 4, 8)
STATUS_WORDS = [status.word for status in Status]
DEAD = "dead"


def driver_name() -> str:
    return f"{identity(os.getpid())} {secrets.token_hex(4)}"


def state_of(run: Row) -> str:
    """The stored state, or DEAD for a run whose driver went without a word."""
    if run.state != runs.RUNNING:
        return run.state
    alive = is_alive(run.driver)
    return runs.RUNNING if (now() - run.updated < SILENCE if alive is None else alive) else DEAD


def groups(pieces: Sequence[Played]) -> Iterator[Played]:
    """The pieces, joined wherever they can be."""
    start = 0
    for stop in range(1, len(pieces) + 1):
        if stop == len(pieces) or not pieces[stop].rounds.joins(pieces[start].rounds):
            yield Played.join(pieces[start:stop])
            start = stop


class Recorder:
    def __init__(self, database: Database, run_id: int, driver: str) -> None:
        self.database, self.run_id, self.driver = database, run_id, driver
        self.stop_asked = False
        self._ids: dict[str, int] = {}  # of pools and listed versions, by hash

    def claim(self) -> Row:
        """Takes the run over, unless it has a live driver."""
        with self.database.write() as connection:
            run = self._run(connection)
            if run.driver != self.driver and state_of(run) == runs.RUNNING:
                host, pid = run.driver.split()[:2]
                raise InputError(
                    f"run {run.id} is running (process {pid} on {host}); end it with `farm stop {run.id}`"
                )
            runs.amend(
                connection,
                run.id,
                driver=self.driver,
                state=runs.RUNNING,
                stop_asked=False,
                error=None,
                updated=now(),
            )
        return run

    def write(
        self, first_number: int, played: Sequence[Played], patient: bool = True, **columns: Any
    ) -> None:
        """Stores rounds and amends the run's row, all or nothing. If `patient`, outlasts a short outage."""
        for pause in (*(RETRY_PAUSES if patient and not self.database.is_sqlite else ()), None):
            try:
                return self._write(first_number, played, columns)
            except StorageError:
                if pause is None:
                    raise
                time.sleep(pause)

    def replay(self, rounds: Rounds, first_number: int) -> Played:
        with self.database.read() as connection:
            rows = matches.of_run(connection, self.run_id, first_number, first_number + len(rounds))
            causes = (
                list(matches.causes_between(connection, rows[0].match_id, rows[-1].match_id)) if rows else []
            )
        stored = dict(zip(rows[0]._fields, zip(*rows, strict=True), strict=True)) if rows else {}
        taken = rounds.roles != EMPTY
        if stored.get("seed") != tuple(
            rounds.seeds[rounds.round_of_match].repeat(taken.sum(axis=1)).tolist()
        ):
            raise FarmError(
                f"run {self.run_id} cannot be resumed: its stored rounds are not those that it would play now"
            )
        results = Results.empty(*taken.shape)
        for name, column in (
            ("score", "score"),
            ("rank", "rank"),
            ("cpu", "cpu_seconds"),
            ("turns", "turns"),
        ):
            results.seats[name][taken] = np.array(stored[column], float)
        results.seats["status"][taken] = list(map(STATUS_WORDS.index, stored["status"]))
        match_ids, first_rows = np.unique(stored["match_id"], return_index=True)
        results.digests[:] = np.array(stored["digest"])[first_rows]
        row_of = {match_id: row for row, match_id in enumerate(match_ids.tolist())} if causes else {}
        for cause in causes:
            if cause.match_id in row_of:
                results.causes.setdefault(row_of[cause.match_id], {})[cause.seat] = cause.cause
        return Played(rounds, results)

    def _run(self, connection: Connection) -> Row:
        run = runs.get(connection, self.run_id, whole=False)
        if run is None:
            raise FarmError(f"run {self.run_id} is no longer in {self.database.name}")
        return run

    def _write(self, number: int, played: Sequence[Played], columns: dict[str, Any]) -> None:
        learnt = dict(self._ids)
        with self.database.write() as connection:
            run = self._run(connection)
            if run.driver != self.driver:
                raise FarmError(f"run {run.id} was taken over by another driver")
            games = run.games
            for piece in played:
                if number >= run.rounds:  # otherwise an earlier try did commit, and only its answer was lost
                    block = self._block(connection, piece, learnt)
                    first = matches.append(connection, self.run_id, number, block)
                    if piece.rounds.pool.game.has_referee:
                        retention.prune(connection, block.pool_id, first, piece.rounds.matches)
                    games += piece.rounds.matches
                number += len(piece)
            runs.amend(connection, run.id, rounds=number, games=games, updated=now(), **columns)
        self._ids, self.stop_asked = learnt, run.stop_asked

    def _block(self, connection: Connection, played: Played, ids: dict[str, int]) -> matches.RoundBlock:
        rounds, results, game = played.rounds, played.results, played.rounds.pool.game
        if rounds.pool.hash not in ids:
            ids[rounds.pool.hash] = store.save_pool(connection, rounds.pool)
        used = np.unique(rounds.line_ups)
        versions = [rounds.versions[index] for index in used.tolist()]
        new = [version for version in versions if version.hash not in ids]
        saved = dict(
            zip(
                (one.hash for one in new),
                store.save_versions(connection, game.name, new, self.run_id),
                strict=True,
            )
        )
        ids.update((version.hash, saved[version.hash]) for version in new if not version.trial)
        version_ids = np.full(len(rounds.versions) + 1, matches.NO_SEAT)  # the last is where EMPTY points
        version_ids[used] = [ids.get(version.hash) or saved[version.hash] for version in versions]
        in_process = np.ones(len(rounds.versions), bool)
        in_process[used] = [version.code.in_process for version in versions]
        by_the_clock = np.isin(results.seats["status"], (Status.TIMEOUT, Status.MEMORY)).sum(axis=1)
        return matches.RoundBlock(
            pool_id=ids[rounds.pool.hash],
            purpose=rounds.purpose.value,
            paired=game.paired,
            repeatable=in_process[rounds.line_ups].all(axis=1) & (played.by_round(by_the_clock) == 0),
            seeds=rounds.seeds.tolist(),
            starts=rounds.starts,
            version_ids=version_ids[rounds.seating],
            seats=results.seats,
            status_words=STATUS_WORDS,
            digests=results.digests,
            facts=results.facts,
            causes=results.causes,
            logs=results.logs,
        )
