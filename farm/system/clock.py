"""A bot's clock, which runs while it computes or sleeps, and stands while it waits for a busy machine."""

import time

import psutil

from farm.system.process_tree import ProcessTree

SHORTEST_LOOK, LONGEST_LOOK = 0.005, 0.05  # seconds
LATENESS = 3  # looks; if we wake later than that, the machine was holding everybody up
LONGEST_STALL = 5.0  # seconds without a core, after which a bot is taken to be stuck: macOS shows no sleep
STEAL_SECONDS = 0.1  # between readings of the stolen time, which cost more than a quick bot's turn


class Clock:
    """A stretch between two looks costs the CPU time used in it, or all of it if the bot slept at both.

    It never costs more than its length, so threads are free, and so is thinking between turns.
    """

    def __init__(self, tree: ProcessTree) -> None:
        self._tree = tree
        self._cpu: dict[int, float] = {}
        self._stolen: list[float] = []
        self._stolen_read = -STEAL_SECONDS
        self.start()

    @property
    def cpu(self) -> float:
        return sum(self._cpu.values())

    @property
    def pause(self) -> float:
        """How long to wait before the next look."""
        return max(0.0, self._looked + self._interval - time.monotonic())

    def start(self) -> None:
        self.charged = self.slept = self._stalled = self._unwatched = 0.0
        self._was_asleep, self._interval = False, SHORTEST_LOOK
        if time.monotonic() > self._stolen_read + STEAL_SECONDS:
            self._stolen = stolen_by_core()
            self._stolen_read = time.monotonic()
        self._cpu |= self._tree.cpu()
        self._looked = time.monotonic()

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
        cost = min(length, max(used, watched if slept else 0.0))
        self.charged += cost
        self.slept += watched if slept else 0.0
        self._unwatched += max(0.0, cost - watched)
        self._cpu |= cpu
        self._looked, self._was_asleep = now, asleep
        # It grows with what is charged, so that after a long wait for a core one look cannot cost a whole turn.
        self._interval = min(max(self.charged / 10, SHORTEST_LOOK), LONGEST_LOOK)

    def doubt(self) -> float:
        """How much of what was charged may have been a pause of the machine itself.

        When a host takes a core away from a virtual machine, Linux can book that time as the CPU time of whatever
        ran on it. It shows as stolen time, or if the host does not tell, as a look of ours that came late.
        """
        stolen = max(
            (now - then for now, then in zip(stolen_by_core(), self._stolen, strict=False)), default=0
        )
        return min(self.charged - self.slept, max(stolen, self._unwatched))


def stolen_by_core() -> list[float]:
    return [getattr(times, "steal", 0.0) for times in psutil.cpu_times(percpu=True)]
