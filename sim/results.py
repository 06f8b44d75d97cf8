"""What comes out of a match, as arrays that pass unchanged from the match loop to the statistics."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np

from sim.records import record


class Status(IntEnum):
    """How a seat's match ended. Anything but OK is a fault."""

    OK = 0
    EXCEPTION = 1
    ILLEGAL = 2  # an action that is not finite or that the rules forbid; a broken protocol
    TIMEOUT = 3
    CRASH = 4  # the process died or exited
    MEMORY = 5
    REFEREE = 6  # on every seat of a match that the game itself failed to finish; counts against nobody

    @property
    def word(self) -> str:
        return self.name.lower()


class Fault(Exception):
    """Puts the seat that is acting out of the match. What it has written in its action still counts."""

    def __init__(self, status: Status, cause: str) -> None:
        super().__init__(cause)
        self.status = status


SEAT = record(score=np.float64, cpu=np.float64, turns=np.int32, rank=np.int8, status=np.uint8)

# Where the match loop is. It lives in shared memory, so another process can see whom to blame.
BEACON = record(match=np.int64, seat=np.int64)
REFEREE = -1  # in place of a seat: the game itself


@dataclass
class Results:
    """The results of consecutive matches. The dictionaries are keyed by a match's row, and are sparse."""

    seats: np.ndarray  # SEAT, by match and seat
    digests: np.ndarray  # int64, by match; 0 when the play is not known
    causes: dict[int, dict[int, str]] = field(default_factory=dict)  # row -> seat or REFEREE -> text
    facts: dict[int, str] = field(default_factory=dict)  # row -> JSON: name -> value, or list by seat
    logs: dict[int, bytes] = field(default_factory=dict)  # row -> what replays a match that is not repeatable
    game_faults: dict[int, Status] = field(default_factory=dict)  # row -> how the game failed; not stored

    @classmethod
    def empty(cls, matches: int, seats: int) -> "Results":
        return cls(np.zeros((matches, seats), SEAT), np.zeros(matches, np.int64))

    @classmethod
    def join(cls, parts: Iterable["Results"]) -> "Results":
        parts = list(parts)
        whole = cls.empty(sum(map(len, parts)), max(part.seats.shape[1] for part in parts))
        start = 0
        for part in parts:
            whole.seats[start : start + len(part), : part.seats.shape[1]] = part.seats
            whole.digests[start : start + len(part)] = part.digests
            for mine, theirs in zip(whole._sparse(), part._sparse(), strict=True):
                mine.update((start + row, value) for row, value in theirs.items())
            start += len(part)
        return whole

    def __len__(self) -> int:
        return len(self.digests)

    def cut(self, start: int, stop: int) -> "Results":
        if start == 0 and stop == len(self):
            return self
        rows = range(start, stop)
        sparse = [{row - start: of[row] for row in rows if row in of} if of else {} for of in self._sparse()]
        return Results(self.seats[start:stop], self.digests[start:stop], *sparse)

    def blame(self, row: int, seat: int, status: Status, cause: str) -> None:
        """Records a fault of one seat, or with REFEREE for a seat, of the game."""
        self.causes.setdefault(row, {})[seat] = cause
        if seat == REFEREE:
            self.seats["status"][row] = Status.REFEREE
            self.game_faults[row] = status
        else:
            self.seats["status"][row, seat] = status

    def _sparse(self) -> list[dict]:
        return [self.causes, self.facts, self.logs, self.game_faults]
