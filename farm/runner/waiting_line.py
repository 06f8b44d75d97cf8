"""Taking turns at the machine, for runs started with `--queue`."""

import fcntl
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO

from farm.system.machine import state_folder

POLL_SECONDS = 0.1


@contextmanager
def place_in_line(queue: bool, waiting: Callable[[bool], None]) -> Iterator[None]:
    """Marks this run as playing. With `queue`, first waits until no other is, calling `waiting(is_first_call)`."""
    with (
        open(state_folder() / "queue.lock", "w") as line,
        open(state_folder() / "playing.lock", "w") as playing,
    ):
        if queue:
            first = True
            while not (_try_alone(line) and _try_alone(playing)):
                waiting(first)
                first = False
                time.sleep(POLL_SECONDS)
        fcntl.flock(playing, fcntl.LOCK_SH)
        yield


def _try_alone(file: IO) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
