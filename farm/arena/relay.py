"""cg-brutaltester's old protocol, in which we start the bots and carry lines between them and the referee."""

import contextlib
import math
import re
import time
from collections.abc import Sequence

from farm.arena.referee_output import RefereeResult, Unreadable
from farm.arena.wire import ProgramWire, RunLimits
from farm.model.batch import Entrant
from farm.system.child import KEPT_HEAD, WATCH_SECONDS, Child
from farm.system.process_tree import ProcessTree
from farm.system.processes import ending
from sim.results import Fault, Status

ORDER = re.compile(r"###(?:(Input|Error) (\d)\b ?(.*)|(Output) (\d) (\d{1,6})|(End)((?: +\d+)+))\s*")


class Relay:
    def __init__(self, referee: Child, limits: RunLimits, limit: float, entrants: Sequence[Entrant]) -> None:
        self._referee, self._limit, self._entrants = referee, limit, entrants
        self._wires = [ProgramWire(limits, ProcessTree(), seat) for seat in range(len(entrants))]
        self._faults: dict[int, tuple[Status, str]] = {}
        self._deadline = time.monotonic() + limit
        self._transcript = bytearray()

    def play(self, seed: int | None) -> tuple[RefereeResult, dict[int, tuple[Status, str]]]:
        """The result, and the seats' faults. The referee's output is left holding all that it said."""
        with contextlib.ExitStack() as started:
            for wire in self._wires:
                started.callback(wire.close)
            try:
                places = self._carry(seed)
            finally:
                self._referee.output[:0] = self._transcript
        result = RefereeResult.by_rank(places, [seat in self._faults for seat in range(len(places))])
        for seat, wire in enumerate(self._wires):
            result.of_match |= wire.remarks.told.of_match
            result.by_seat[seat] = wire.remarks.told.of_seat
        faults = {
            seat: (status, self._wires[seat].remarks.after(why))
            for seat, (status, why) in self._faults.items()
        }
        return result, faults

    def _carry(self, seed: int | None) -> list[int]:
        seats, seat, pending = range(len(self._wires)), 0, [""] * len(self._wires)
        self._referee.send((f"###Seed {seed}\n" * (seed is not None) + f"###Start {len(seats)}\n").encode())
        try:
            for seat, (code, constants) in enumerate(self._entrants):
                self._wires[seat].open(code, constants, 0)
            hearer = None
            while True:
                line = self._line()
                if not (order := ORDER.fullmatch(line)):
                    if hearer is not None and not line.startswith("###"):
                        pending[hearer] += f"{line}\n"
                    continue
                word, *rest = (group for group in order.groups() if group is not None)
                if word == "End":
                    groups = rest[0].split()
                    places = {int(digit): place for place, group in enumerate(groups) for digit in group}
                    return [places.get(seat, len(groups)) for seat in seats]
                if (seat := int(rest[0])) not in seats:
                    raise Unreadable(f"named a seat that is not playing: {line[:80]}")
                hearer = seat if word == "Input" else None
                if word == "Error":
                    self._faults[seat] = Status.ILLEGAL, f"the referee says: {rest[1][:500]}"
                elif word == "Output":
                    self._wires[seat].send(pending[seat], math.inf)
                    pending[seat] = ""
                    self._referee.send(
                        "".join(f"{self._wires[seat].line()}\n" for _ in range(int(rest[1]))).encode()
                    )
        except Fault as fault:  # the protocol has no way to tell the referee, so the others share the win
            self._faults[seat] = fault.status, str(fault)
            return [int(other in self._faults) for other in seats]

    def _line(self) -> str:
        referee = self._referee
        while (end := referee.output.find(b"\n") + 1) == 0 and not referee.at_end:
            if time.monotonic() > self._deadline:
                break
            referee.pump(WATCH_SECONDS)
        if time.monotonic() > self._deadline:
            raise Unreadable(f"had not ended after {self._limit:g} s")
        if not referee.output:
            exit_code = referee.finish(1.0)
            raise Unreadable(
                f"never said ###End: {'closed its output' if exit_code is None else ending(exit_code)}"
            )
        line = bytes(referee.output[: end or len(referee.output)])
        del referee.output[: len(line)]
        self._transcript += line[: max(0, KEPT_HEAD - len(self._transcript))]
        return line.decode(errors="replace").rstrip("\r\n")
