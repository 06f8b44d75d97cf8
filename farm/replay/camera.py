"""Watches one match on a table, and has the game and its bots draw each frame."""

import io
import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from farm.code.complaints import as_written
from farm.replay.fields import draw_fields
from farm.replay.film import LONGEST_TEXT, Film
from sim.canvas import Canvas, Shape
from sim.entries import RAISED, Hook
from sim.records import Record
from sim.results import REFEREE, Results, Status
from sim.table import Table, buffer, explain

Draw = Callable[[Record, Canvas], None]
Explain = Callable[[Record, Record, Canvas], None]  # takes the view and the action


class Camera(io.TextIOBase):
    """A frame is a position, with what the bots made of it. As a stream, it takes what they print."""

    def __init__(
        self,
        table: Table,
        entry: Callable[[int, int, int, int], int],
        draw: Draw | None,
        explainers: Mapping[int, Explain],
        names: Sequence[str],
    ) -> None:
        """`entry` is the game's own, for asking about a copy of the state."""
        self.table, self.entry, self.draw, self.explainers = table, entry, draw, dict(explainers)
        self.canvas = Canvas(self._observe, names)
        self.film = Film(self.canvas)
        self.warnings: list[str] = []
        self.fault_times: dict[int, str] = {}  # by seat, or REFEREE; such as "turn 12"
        self._fault_frames: dict[int, int] = {}
        self._movers: list[int] = []
        self._printed: dict[int, str] = {}
        self._notes: dict[int, list[Shape]] = {}  # by seat; they stay until its next turn
        self._scores: list[float | None] = []
        self._state = self._spare = copy_of(table.state)
        self._score = np.zeros(1)
        self._views: dict[int, np.ndarray] = {}

    def write(self, text: str) -> int:
        seat = self.table.beacon.item(0)[1]
        self._printed[seat] = (self._printed.get(seat, "") + text)[:LONGEST_TEXT]
        return len(text)

    def watch(self, hook: Hook, seat: int) -> None:
        if self.film.is_full:
            return
        if hook == Hook.OBSERVE:
            self._movers.append(seat)
        elif hook == Hook.FORFEIT:
            self._fault_frames[seat] = len(self.film.frames)
        elif hook == Hook.START:
            self._open_frame()
        elif hook == Hook.STEP:
            self._close_frame()
            self.canvas.before, self.canvas.actions = self._state[0], self.table.actions.copy()
            self._open_frame()

    def finish(self, results: Results) -> str:
        seats, causes = results.seats[0], results.causes.get(0, {})
        if self.film.is_full:
            self.warnings.append(f"Only the first {len(self.film.frames):,} frames are shown.")
        else:
            self._notes = {}
            if REFEREE in causes:  # it gave no final scores, so the last that it gave stay
                self._fault_frames = {REFEREE: len(self.film.frames)}
            else:
                self._scores = seats["score"].tolist()
            self._close_frame()
        for seat, frame in self._fault_frames.items():
            self._mark_fault(frame, seat, Status(seats["status"][seat]), causes.get(seat, ""))
        return self.film.finish()

    def _mark_fault(self, frame: int, seat: int, status: Status, cause: str) -> None:
        who = "The game fails" if seat == REFEREE else f"{self.canvas.names[seat]} faults ({status.word})"
        reason = cause.partition("\n")[0][:LONGEST_TEXT]
        self.film.faults.append([frame, f"{who}: {reason}", seat])
        self.fault_times[seat] = f"{self.canvas.unit} {frame:,}"

    def _open_frame(self) -> None:
        canvas, self._state = self.canvas, copy_of(self.table.state)
        self._spare = copy_of(
            self.table.state
        )  # the game's hooks could write to the state that they are given
        self._scores = list(map(self._ask_score, range(self.table.seats)))
        canvas.shapes, canvas.events = [], []
        if self.draw and not self._survives(partial(self.draw, self._state[0], canvas), "The game's draw"):
            self.draw, canvas.shapes = None, []
        if not self.draw:
            draw_fields(self._state[0], canvas)

    def _close_frame(self) -> None:
        canvas = self.canvas
        for seat in self._movers:
            self._notes.pop(seat, None)
            printed = self._printed.get(seat, "").rstrip()
            if printed or seat in self.explainers:
                with canvas.lent_to(seat) as self._notes[seat]:
                    self._explain(seat)
                    if printed:
                        canvas.note(printed, seat)
        self._movers, self._printed = [], {}
        self.film.add(chain(canvas.shapes, *self._notes.values()), self._scores, canvas.events)

    def _explain(self, seat: int) -> None:
        if seat in self.explainers:
            view, action = copy_of(self.table.views[seat])[0], self.table.actions.copy()[seat]
            call = partial(self.explainers[seat], view, action, self.canvas)
            if not self._survives(call, f"Seat {seat}'s explain"):
                del self.explainers[seat]

    def _survives(self, call: Callable[[], None], what: str) -> bool:
        """A mistake in a drawing costs that drawing, and not the replay."""
        start = len(self.canvas.shapes)
        try:
            call()
            hash(tuple(look for look, _, _ in self.canvas.shapes))  # a list for a colour, say
        except (Exception, SystemExit) as error:
            del self.canvas.shapes[start:]
            where = f"{self.canvas.unit} {len(self.film.frames)}"
            self.warnings.append(f"{what} failed at {where}, and is left out: {as_written(explain(error))}")
            return False
        return True

    def _ask_score(self, seat: int) -> float | None:
        answer = self.entry(Hook.SCORE, self._spare.ctypes.data, seat, self._score.ctypes.data)
        return self._score.item() if answer != RAISED and math.isfinite(self._score.item()) else None

    def _observe(self, seat: int) -> Record:
        if not 0 <= seat < self.table.seats:
            raise IndexError(f"there is no seat {seat}")
        if seat not in self._views:
            self._views[seat] = buffer(self.table.views[seat].nbytes).view(self.table.views[seat].dtype)
        self.entry(Hook.OBSERVE, self._spare.ctypes.data, int(seat), self._views[seat].ctypes.data)
        return self._views[seat][0]


def copy_of(records: np.ndarray) -> Any:
    """As bytes: numpy would copy field by field, which is slow, and leave the padding unset."""
    return records.view(np.uint8).copy().view(records.dtype)
