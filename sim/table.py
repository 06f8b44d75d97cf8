"""A table: one game's buffers, and the Python side of playing a batch of matches through the loop."""

import ctypes
import json
import signal
import sys
import traceback
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from types import ModuleType
from typing import Any, cast

import numpy as np

from sim import loop
from sim.bots import CallbackBot, Compiled, SeatedBot, rng_offset
from sim.constants import Value, layout, pack
from sim.contract import of_game
from sim.entries import DONE, QUIT, RAISED, Hook, checks_actions
from sim.native import ENTRY, NP_RANDOM, PY_RANDOM, TWISTER_BYTES, Native
from sim.results import BEACON, REFEREE, Fault, Results, Status

ALIGNMENT = 64


@dataclass(frozen=True)
class Entrant:
    bot: Compiled | CallbackBot
    constants: Mapping[str, Value]


def buffer(size: int) -> np.ndarray:
    """Zeroed bytes that start on a cache line."""
    raw = np.zeros(size + ALIGNMENT, np.uint8)
    start = -raw.ctypes.data % ALIGNMENT
    return raw[start : start + size]


def explain(error: BaseException) -> str:
    """An exception as a fault's cause: its message, then where it was raised."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename != __file__]
    return "".join([*traceback.format_exception_only(error), *traceback.format_list(frames[-3:])]).strip()


class Table:
    def __init__(
        self, game: ModuleType, native: Native, match_loop: Native, beacon: np.ndarray | None = None
    ):
        self.game, self.seats = game, int(game.SEATS)
        self.beacon = np.zeros(1, BEACON) if beacon is None else beacon
        self.state = self._records(game.STATE, 1)
        self.actions = self._records(game.ACTION, self.seats)
        self.views = [self._records(game.VIEW, 1) for _ in range(self.seats)]
        self.memories = [buffer(1) for _ in range(self.seats)]
        self.native, self._loop = native, match_loop
        self._twisters = [buffer(2 * TWISTER_BYTES) for _ in range(self.seats + 1)]
        self._guest_entry = ENTRY(self._call_guest)
        self._seated: list[Entrant] = []
        self._seated_bots: dict[int, SeatedBot] = {}
        self._faults: dict[tuple[int, int], tuple[Status, str]] = {}  # by match and seat
        self._interrupt: BaseException | None = None
        self._rows = np.zeros(1, loop.TABLE)
        self._table = self._rows[0]
        self._lay()

    def play(
        self,
        options: Mapping[str, Value],
        players: Sequence[Entrant],
        seeds: np.ndarray,
        seating: np.ndarray,
        results: Results | None = None,
    ) -> Results:
        """Plays a match for each seed. `seating[match, seat]` is an index into `players`.

        A seat that already has a fault in `results` sits its match out.
        """
        results = results or Results.empty(len(seeds), self.seats)
        facts = np.zeros(len(seeds), of_game(self.game, "FACTS"))
        constants = [
            pack(p.bot.constants, p.constants) if isinstance(p.bot, Compiled) else None for p in players
        ]
        arrays = {
            "options": pack(layout(of_game(self.game, "OPTIONS")), options),
            "bots": np.array(list(map(self._bot_row, players, constants)), loop.BOT),
            "seeds": np.ascontiguousarray(seeds, np.int64),
            "seating": np.ascontiguousarray(seating, np.int32),
            "results": results.seats,
            "digests": results.digests,
            "facts": facts,
        }
        for name, array in arrays.items():
            self._rows[name] = array.ctypes.data
        self._table.matches, self._table.bot_count = len(seeds), len(players)
        self._reserve_memory(int(arrays["bots"]["memory_size"].max()))
        stride = len(seeds) if all(isinstance(player.bot, Compiled) for player in players) else 1
        for first in range(0, len(seeds), stride):
            seated = [players[index] for index in seating[first]]
            with self._catching(), self._seating_callbacks(first, seated, results) as told_facts:
                ENTRY(self._loop.address)(self._rows.ctypes.data, first, first + stride, 0)
            self._write_causes(results, first, first + stride)
            self._write_facts(results, facts[first : first + stride], first, told_facts)
        return results

    @contextmanager
    def watching(self, watch: Callable[[Hook, int], None]) -> Iterator[None]:
        """Calls `watch(hook, seat)` after each call to the game. It may read the state, views and actions."""
        game = ENTRY(self.native.address)

        def watched(hook: int, state: int, number: int, other: int) -> int:
            answer = game(hook, state, number, other)
            try:
                watch(Hook(hook), number)
            except BaseException as error:  # it cannot pass through compiled code
                self._interrupt = error
                return RAISED
            return answer

        entry = ENTRY(watched)
        self._table.entry = _address(entry)
        try:
            yield
        finally:
            self._table.entry = self.native.address

    @staticmethod
    def _records(dtype: np.dtype, count: int) -> Any:
        return buffer(dtype.itemsize * count).view(dtype)

    def _lay(self) -> None:
        table, game = self._table, self.game
        table.entry, table.seats, table.max_turns = (
            self.native.address,
            self.seats,
            of_game(game, "MAX_TURNS"),
        )
        table.checks_actions = checks_actions(game)
        table.state, table.beacon = self.state.ctypes.data, self.beacon.ctypes.data
        table.state_size, table.view_size = game.STATE.itemsize, game.VIEW.itemsize
        table.action_size, table.facts_size = game.ACTION.itemsize, of_game(game, "FACTS").itemsize
        table.referee.bot.draws, table.referee.twisters = self.native.draws, self._twisters[-1].ctypes.data
        for seat in range(self.seats):
            place = table.places[seat]
            place.sight, place.action = self.views[seat].ctypes.data, self.actions[seat:].ctypes.data
            place.twisters = self._twisters[seat].ctypes.data
        self._turns = [(self.views[seat][0], self.actions[seat]) for seat in range(self.seats)]

    def _reserve_memory(self, size: int) -> None:
        if size > len(self.memories[0]):
            self.memories = [buffer(size) for _ in range(self.seats)]
        self._rows["places"]["memory"][0, : self.seats] = [memory.ctypes.data for memory in self.memories]

    def _bot_row(self, player: Entrant, constants: np.ndarray | None) -> tuple[int, ...]:
        bot = player.bot
        if isinstance(bot, Compiled) and constants is not None:
            return (
                bot.native.address,
                constants.ctypes.data,
                bot.memory.itemsize,
                rng_offset(bot.memory),
                bot.native.draws,
            )
        # A callback bot may call compiled helpers that draw from numba's generators.
        return _address(self._guest_entry), 0, 0, -1, NP_RANDOM | PY_RANDOM

    @contextmanager
    def _catching(self) -> Iterator[None]:
        """Collects what compiled code raises, which numba can only report as unraisable."""
        before, sys.unraisablehook = (
            sys.unraisablehook,
            lambda raised: self._note(raised.exc_value or SystemError()),
        )
        try:
            yield
        finally:
            sys.unraisablehook = before
        interrupt, self._interrupt = self._interrupt, None
        if interrupt:
            raise interrupt

    @contextmanager
    def _seating_callbacks(self, match: int, seated: list[Entrant], results: Results) -> Iterator[dict]:
        """Seats one match's callback bots. The dictionary yielded gets their facts, by seat, as they leave."""
        facts: dict[int, dict] = {}
        self._seated = seated
        try:
            yield facts
        finally:
            while self._seated_bots:
                seat, seated_bot = self._seated_bots.popitem()
                report = seated_bot.leave()
                if report.cpu is not None:
                    results.seats["cpu"][match, seat] = report.cpu
                if report.facts:
                    facts[seat] = report.facts

    def _call_guest(self, *_: int) -> int:
        seat = self.beacon.item(0)[1]
        try:
            if seat not in self._seated_bots:
                callback_bot, constants = (
                    cast(CallbackBot, self._seated[seat].bot),
                    self._seated[seat].constants,
                )
                self._seated_bots[seat] = callback_bot.sit(
                    seat, int(self._table.places[seat].seed), constants
                )
            self._seated_bots[seat].act(*self._turns[seat])
        except BaseException as error:
            self._note(error)
            return QUIT if isinstance(error, Fault) else RAISED
        return DONE

    def _note(self, error: BaseException) -> None:
        if isinstance(error, KeyboardInterrupt) and callable(signal.getsignal(signal.SIGINT)):  # else a bot's
            self._interrupt = error
        if isinstance(error, Fault):
            status, cause = error.status, str(error)
        else:
            by_kind = {MemoryError: Status.MEMORY, SystemExit: Status.CRASH}
            status = next((by_kind[kind] for kind in by_kind if isinstance(error, kind)), Status.EXCEPTION)
            cause = explain(error)
        self._faults[self.beacon.item(0)] = status, cause

    def _write_causes(self, results: Results, first: int, stop: int) -> None:
        statuses = results.seats["status"]
        for row, seat in np.argwhere(statuses[first:stop] != Status.OK).tolist():
            match = first + row
            if statuses[match, seat] == Status.REFEREE:
                endless = f"no end after {self._table.max_turns} turns, or a score that is not finite"
                results.blame(match, REFEREE, *self._faults.get((match, REFEREE), (Status.TIMEOUT, endless)))
            elif seat not in results.causes.get(match, {}):
                illegal = Status.ILLEGAL, "its action is not finite, or the rules forbid it"
                results.blame(match, seat, *self._faults.get((match, seat), illegal))
        self._faults.clear()

    def _write_facts(
        self, results: Results, facts: np.ndarray, first: int, of_guests: dict[int, dict]
    ) -> None:
        names = facts.dtype.names or () if hasattr(self.game, "facts") else ()
        if not names and not of_guests:
            return
        columns = [facts[name].tolist() for name in names]
        for row in range(len(facts)):
            found = {name: column[row] for name, column in zip(names, columns, strict=True)}
            for name in {name for told in of_guests.values() for name in told}:
                found[name] = [of_guests.get(seat, {}).get(name) for seat in range(self.seats)]
            results.facts[first + row] = json.dumps(found, separators=(",", ":"))


def _address(callback: Any) -> int:
    return ctypes.cast(callback, ctypes.c_void_p).value or 0
