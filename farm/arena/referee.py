"""Matches played by a referee: a program that starts the bots, holds their clocks and prints a result."""

import contextlib
import os
import re
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from farm.arena import relay
from farm.arena.launchers import ENTRANT, Launchers
from farm.arena.referee_output import MOST_LOG_BYTES, RefereeResult, Unreadable, pack, read_json, read_scores
from farm.arena.wire import RunLimits, input_file
from farm.errors import FarmError
from farm.model.batch import Entrant, Terms
from farm.model.frozen import digest
from farm.model.games import Game
from farm.programs import builds
from farm.programs.protocols import LOG, RELAYED, SEED, Referee, for_seats
from farm.system.child import WATCH_SECONDS, Child, Remarks, with_tail
from farm.system.clock import Clock
from farm.system.facts import as_json
from farm.system.process_tree import ProcessTree, Reaper, kill
from farm.system.processes import ending
from sim.constants import Value
from sim.results import BEACON, REFEREE, Results, Status

SUFFIX = re.compile(r"%(?:P\d|ALL_PLAYERS)%([\w.+-]+)")
SAYS_TIMEOUT = re.compile(r"time[d -]*out|out of time|too slow|in due time", re.IGNORECASE)
REFEREE_SHARE = 0.5  # of a bot's time; the worker's own limit, which keeps no stderr, must come later
REFEREE_MEMORY = 4  # times what its bots may hold; a JVM takes what it is offered


class RefereeArena:
    def __init__(self, game: Game, referee: Referee, terms: Terms, beacon: np.ndarray | None = None) -> None:
        self.game, self.terms, self.referee = game, terms, referee
        self.beacon = np.zeros(1, BEACON) if beacon is None else beacon
        self.home = game.code.unpack() if game.code else Path(terms.folder)
        self.commands = {seats: for_seats(self.referee.command, seats) for seats in game.seats}
        if not self.home.is_dir():
            raise FarmError(
                f"a worker has no folder {self.home} to run the referee in; "
                f"list what it needs under `files` in [games.{game.name}], and they will travel with the run"
            )
        self.launchers, self.tree = Launchers(), ProcessTree(WATCH_SECONDS)
        self._names: Sequence[str] = ()
        self._written_for: object = None
        self._players: list[tuple[str, str]] = []  # by entrant: its launcher and its name
        self._folder = self.home
        self._culprits: dict[int, tuple[Status, str]] = {}  # entrants that we had to kill in this match

    def prepare(self, entrants: Sequence[Entrant], names: Sequence[str] = ()) -> None:
        self._names = names
        for code, constants in entrants:
            builds.built(code, constants)

    def play(
        self,
        options: Mapping[str, Value],
        entrants: Sequence[Entrant],
        seeds: np.ndarray,
        seating: np.ndarray,
        results: Results,
    ) -> None:
        entrants = [(code, {**options, **constants}) for code, constants in entrants]
        self._write_launchers(entrants)
        results.seats["cpu"] = np.nan
        with Reaper() as reaper, contextlib.ExitStack() as afterwards:
            afterwards.callback(self.tree.sweep)
            limits = RunLimits(self.terms, self.terms.allowance(self.game), self.game.startup, reaper)
            for row, (seed, seats) in enumerate(zip(seeds.tolist(), seating.tolist(), strict=True)):
                self.beacon[0] = row, REFEREE
                self._play_one(limits, seed, [index for index in seats if index >= 0], entrants, results, row)

    def _write_launchers(self, entrants: Sequence[Entrant]) -> None:
        keys = [digest(code.hash, constants)[:8] for code, constants in entrants]
        if self._written_for == (keys, self._names) and self.launchers.bots.exists():
            return
        self._written_for, self._players = (keys, self._names), []
        self.launchers.clear()
        suffixes = set(SUFFIX.findall(self.referee.command))
        for index, (code, constants) in enumerate(entrants):
            copy = input_file(self.terms, index) if self.terms.inputs else None  # there, entrants are seats
            launcher = self.launchers.launcher(index, code, constants, copy)
            name = re.sub(r"[^\w.+-]", "_", self._names[index])[:100] if self._names else f"bot-{keys[index]}"
            if any(name.casefold() == taken.casefold() for _, taken in self._players):
                name = f"{name}-{keys[index]}-{index}"
            self._players.append((str(launcher), name))
            if "%" in self.referee.command:
                self.launchers.publish(name, launcher, code, constants, suffixes)
        if dir_bots := self.referee.dir_bots:
            self._folder = self.launchers.mirror(self.home, dir_bots)
        # A script that takes its arguments for commands finds them too.
        self.tree.environment["PATH"] = os.pathsep.join([*os.get_exec_path(), str(self.launchers.bots)])

    def _play_one(
        self,
        limits: RunLimits,
        seed: int,
        seated: list[int],
        entrants: Sequence[Entrant],
        results: Results,
        row: int,
    ) -> None:
        remarks, self._culprits = Remarks(self.terms.show_output), {}
        arguments, relayed = self._arguments(seed, seated), self.referee.protocol == RELAYED
        try:
            child = Child(arguments, self._folder, self.tree, limits.reaper, remarks, listens=relayed)
        except OSError as error:
            results.blame(row, REFEREE, Status.REFEREE, f"{arguments[0]} cannot start: {error.strerror}")
            return
        limit, log, told = self._limit(len(seated)), b"", None
        try:
            with child:
                if relayed:
                    match = relay.Relay(child, limits, limit, [entrants[index] for index in seated])
                    told, faults = match.play(seed if self.game.paired else None)
                else:
                    exit_code = self._await(child, len(seated))
            log = self._take_log()
            if told is None:
                told, faults = self._read(child, exit_code, limit, log, seated)
        except Unreadable as error:
            results.blame(row, REFEREE, Status.REFEREE, self._cause(f"on seed {seed} it {error}", child))
        else:
            self._write(told, remarks, results, row)
            for seat, (status, cause) in faults.items():
                results.blame(row, seat, status, cause)
        if told is None or any(told.ranks) or any(told.failed) or self.terms.record:
            results.logs[row] = pack(log or bytes(child.output[:MOST_LOG_BYTES]) + remarks.end)

    def _arguments(self, seed: int, seated: list[int]) -> list[str]:
        values = {"%DIR%": str(self.launchers.bots)} | dict.fromkeys(SEED, str(seed))
        values |= dict.fromkeys(LOG, str(self.launchers.log))
        for number, index in enumerate(seated, 1):
            values[f"{{P{number}}}"], values[f"%P{number}%"] = self._players[index]
        return self.commands[len(seated)].arguments(values)

    def _limit(self, seats: int) -> float:
        return self.terms.allowance(self.game) * (seats + REFEREE_SHARE)

    def _await(self, child: Child, seats: int) -> int | None:
        """The referee's exit code, or None if it runs out of time. Most matches are over before any look."""
        longest = max(self._limit(seats), self.game.timeout * (seats + REFEREE_SHARE))
        if (exit_code := child.finish(WATCH_SECONDS)) is None:
            clock, deadline = Clock(self.tree), time.monotonic() + longest - 2 * WATCH_SECONDS
            while exit_code is None and clock.charged < self._limit(seats) and time.monotonic() < deadline:
                clock.look()
                self._restrain(clock.charged > self.terms.allowance(self.game))
                exit_code = child.finish(WATCH_SECONDS)
        return exit_code

    def _take_log(self) -> bytes:
        with contextlib.suppress(FileNotFoundError), open(self.launchers.log, "rb") as file:
            self.launchers.log.unlink()
            return file.read(MOST_LOG_BYTES)
        return b""

    def _restrain(self, is_late: bool) -> None:
        """Kills a bot that the referee lets eat the memory or run for ever, and notes whose it was."""
        allowance, memory, cpu = self.terms.allowance(self.game), self.tree.memory(), self.tree.cpu()
        over = {pid for pid, size in memory.items() if size > self.terms.memory}
        slow = {pid for pid, seconds in cpu.items() if is_late and seconds > allowance}
        owners = dict(self.tree.each(lambda one: one.environ().get(ENTRANT))) if over | slow else {}
        for pid in over | slow:
            if owner := owners.get(pid):
                self._culprits[int(owner)] = (
                    (Status.MEMORY, f"took more than {self.terms.memory >> 20} MB of memory")
                    if pid in over
                    else (Status.TIMEOUT, f"took more than the {allowance:g} s allowed for a match")
                )
            if owner or memory.get(pid, 0) > REFEREE_MEMORY * self.terms.memory:
                kill(pid)

    def _read(
        self, child: Child, exit_code: int | None, limit: float, log: bytes, seated: list[int]
    ) -> tuple[RefereeResult, dict[int, tuple[Status, str]]]:
        output, seats = child.output.decode(errors="replace").replace("\ufeff", ""), len(seated)
        by_scores = self.referee.protocol == "brutaltester"
        culprits = {
            seat: self._culprits[index] for seat, index in enumerate(seated) if index in self._culprits
        }
        try:
            if exit_code is None:
                raise Unreadable(f"had not ended after {limit:g} s")
            if exit_code < 0 or (exit_code and not by_scores):  # cg-brutaltester pays no heed to the status
                raise Unreadable(ending(exit_code).replace("killed", "was killed"))
            told = (
                read_scores(output, log.decode(errors="replace"), seats)
                if by_scores
                else read_json(output, seats)
            )
        except Unreadable:
            if not culprits:
                raise
            told = RefereeResult.by_rank([0] * seats, [False] * seats)
        told.failed = [failed or seat in culprits for seat, failed in enumerate(told.failed)]
        if any(told.failed):  # as on a simulator, a seat that failed ranks below all that did not
            places = [rank + seats * failed for rank, failed in zip(told.ranks, told.failed, strict=True)]
            told.ranks = RefereeResult.by_rank(places, told.failed).ranks
        faults = {}
        for seat in (seat for seat in range(seats) if told.failed[seat]):
            said = told.remarks.get(seat, "").strip()
            cause = "the referee says that it failed"
            cause = (
                with_tail(cause, "its stderr", said) if said else child.remarks.after(cause, "the referee's")
            )
            faults[seat] = culprits.get(seat) or (
                Status.TIMEOUT if SAYS_TIMEOUT.search(cause) else Status.CRASH,
                cause,
            )
        return told, faults

    def _cause(self, what: str, child: Child) -> str:
        cause = with_tail(what, "its stdout", child.output[-600:].decode(errors="replace"))
        frozen = "\nIt ran in a copy that holds only its `files` from farm.toml." if self.game.code else ""
        return child.remarks.after(cause) + frozen

    def _write(self, told: RefereeResult, remarks: Remarks, results: Results, row: int) -> None:
        seats = len(told.ranks)
        results.seats["rank"][row, :seats], results.seats["score"][row, :seats] = told.ranks, told.scores
        facts = remarks.told.of_match | ({"seats": seats} if len(self.game.seats) > 1 else {}) | told.facts
        if facts:
            results.facts[row] = as_json(facts)
