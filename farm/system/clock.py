"""A bot's clock, which runs while it computes or sleeps, and stands while it waits for a busy machine."""

import time

from farm.system.process_tree import ProcessTree

SHORTEST_LOOK, LONGEST_LOOK = 0.005, 0.05  # seconds
LATENESS = 3  # looks; if we wake later than that, the machine was holding everybody up
LONGEST_STALL = 5.0  # seconds without a core, after which a bot is taken to be stuck: macOS shows no sleep


class Clock:
    """A stretch between two looks costs the CPU time used in it, or all of it if the bot slept at both.

    It never costs more than its length, so threads are free, and so is thinking between turns.
    """

    def __init__(self, tree: ProcessTree) -> None:
        self._tree = tree
        self._cpu: dict[int, float] = {}
        self.start()

    @property
    def cpu(self) -> float:
        return sum(self._cpu.values())

    @property
    def pause(self) -> float:
        """How long to wait before the next look."""
        return max(0.0, self._looked + self._interval - time.monotonic())

    def start(self) -> None:
        self.charged = self._stalled = 0.0
        self._was_asleep, self._interval = False, SHORTEST_LOOK
        self._cpu |= self._tree.cpu()
        self._started = self._looked = time.monotonic()

    def look(self, answered: bool = False) -> None:
        if not answered:
            self._tree.refresh()
        asleep = not answered and not self._tree.wants_a_core()
        cpu, now = self._tree.cpu(), time.monotonic()
        used = sum(seconds - self._cpu.get(pid, seconds) for pid, seconds in cpu.items())
        length = now - self._looked
        watched = min(length, LATENESS * self._interval)
        self._stalled = 0.0 if used else self._stalled + watched
        slept = (asleep and self._was_asleep) or self._stalled > LONGEST_STALL
        self.charged += min(length, max(used, watched if slept else 0.0))
        self._cpu |= cpu
        self._looked, self._was_asleep = now, asleep
        self._interval = min(max((now - self._started) / 10, SHORTEST_LOOK), LONGEST_LOOK)
