"""Waits for a referee's process, and ends the bots that it lets eat the memory, run for ever or deadlock."""

import contextlib
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Protocol

from farm.arena.bot_watch import ENTRANT
from farm.arena.referee_output import Faults
from farm.model.batch import too_large, too_slow
from farm.system.child import WATCH_SECONDS
from farm.system.clock import Clock
from farm.system.process_tree import ProcessTree
from farm.system.processes import kill
from sim.results import Status

REFEREE_MEMORY = 4  # times what its bots may hold; a JVM takes what it is offered
WAKING_SECONDS = 0.5  # in which a referee shows that it was waiting for a bot that has been killed
WAKING_CPU = 0.01  # seconds; an idle JVM uses less than this meanwhile


class Running(Protocol):
    """A referee that is playing a match, in a process of its own or in a warm JVM."""

    tree: ProcessTree

    @property
    def output(self) -> bytes | bytearray: ...

    def finish(self, seconds: float) -> int | None: ...


class RefereeWait:
    """One match. `culprits` are the entrants that had to be killed; `suspects` were killed to find them."""

    def __init__(self, child: Running, allowance: float, memory: int, on_look: Callable[[], None]) -> None:
        self.culprits: Faults = {}
        self.suspects: set[int] = set()
        self._child = child
        self._tree = child.tree
        self._allowance = allowance
        self._memory = memory
        self._on_look = on_look

    def exit_code(self, limit: float, wall_limit: float, on_overtime: Callable[[], None]) -> int | None:
        """None if the referee runs out of time. Most matches are over before any look."""
        if (exit_code := self._child.finish(WATCH_SECONDS)) is not None:
            return exit_code
        clock = Clock(self._tree)
        deadline = time.monotonic() + wall_limit - 2 * WATCH_SECONDS
        while clock.charged < limit and time.monotonic() < deadline:
            clock.look()
            self._on_look()
            self._restrain(is_late=clock.charged > self._allowance)
            if (exit_code := self._child.finish(WATCH_SECONDS)) is not None:
                return exit_code
        on_overtime()
        if not self.culprits and self._referee_cpu() < limit / 2:
            self._find_awaited_bot()
        return None

    def _restrain(self, is_late: bool) -> None:
        memory = self._tree.memory()
        over = {pid for pid, size in memory.items() if size > self._memory}
        slow = {pid for pid, seconds in self._tree.cpu().items() if is_late and seconds > self._allowance}
        owners = self._owners() if over | slow else {}
        for pid in over | slow:
            if pid in owners and pid in over:
                self.culprits[owners[pid]] = too_large(self._memory)
            elif pid in owners:
                self.culprits[owners[pid]] = too_slow(self._allowance)
            if pid in owners or memory.get(pid, 0) > REFEREE_MEMORY * self._memory:
                kill(pid)

    def _find_awaited_bot(self) -> None:
        """Kills one bot after another. The referee was waiting for the one whose death sets it going."""
        processes = defaultdict(list)
        for pid, entrant in self._owners().items():
            processes[entrant].append(pid)
        for entrant in sorted(processes, key=lambda entrant: any(map(_is_reading, processes[entrant]))):
            others = [pid for other in processes.keys() - {entrant} for pid in processes[other]]
            before = self._tree.cpu()
            self.suspects.add(entrant)
            for pid in processes[entrant]:
                kill(pid)
            has_ended = self._ends_soon()
            now = self._tree.cpu()
            if has_ended or any(now.get(pid, 0) - before.get(pid, 0) > WAKING_CPU for pid in others):
                cause = f"it kept the referee waiting past the {self._allowance:g} s allowed for a match"
                self.culprits[entrant] = Status.TIMEOUT, f"{cause}; is it stuck, or does it not flush?"
                return

    def _ends_soon(self) -> bool:
        clock = Clock(self._tree)
        while clock.charged < WAKING_SECONDS:
            if self._child.finish(clock.pause) is not None:
                return True
            clock.look()
        return False

    def _referee_cpu(self) -> float:
        owners = self._owners()
        return sum(seconds for pid, seconds in self._tree.cpu().items() if pid not in owners)

    def _owners(self) -> dict[int, int]:
        """The entrant of each process that is a bot's."""
        marks = self._tree.each(lambda process: process.environ().get(ENTRANT))
        return {pid: int(mark) for pid, mark in marks if mark}


def _is_reading(pid: int) -> bool:
    """Whether it waits on a pipe, as a healthy bot does between turns. Only Linux tells."""
    with contextlib.suppress(OSError):
        return any("pipe_" in file.read_text() for file in Path(f"/proc/{pid}/task").glob("*/wchan"))
    return False
