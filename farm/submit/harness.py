"""Runs a submission for its check, as `python harness.py NOTES PROTOCOL [ARGUMENT...]` beside `main.py`.

It appends a line of JSON to NOTES on starting, on an error, and for each few milliseconds that the bot computes.
"""

import importlib
import json
import pickle
import signal
import sys
import time
import traceback
from collections.abc import Callable
from types import FrameType
from typing import Any

SAMPLE_SECONDS = 0.004
OWN_PROTOCOL, RECORDS = "own", "records"


def run(notes_path: str, protocol: str) -> None:
    notes = open(notes_path, "a", buffering=1)

    def note(**parts: object) -> None:
        notes.write(json.dumps(parts) + "\n")

    def lines(frames: Any) -> list[int]:
        return [line for frame, line in frames if frame.f_globals["__name__"] == "main"]

    def sample(_: int, frame: FrameType | None) -> None:
        note(busy=lines(traceback.walk_stack(frame)))
        signal.setitimer(signal.ITIMER_PROF, SAMPLE_SECONDS)

    def play_match(view: Any, read: Callable, choose: Callable, write: Callable) -> None:
        note(started=time.process_time())
        signal.signal(signal.SIGPROF, sample)
        signal.setitimer(signal.ITIMER_PROF, SAMPLE_SECONDS)
        if protocol == RECORDS:
            read, write = by_records(write)
        own_loop(view, read, choose, write)

    try:
        main: Any = importlib.import_module("main")
        own_loop, main.play_match = main.play_match, play_match
        main.main()
    except Exception as error:
        signal.setitimer(signal.ITIMER_PROF, 0)
        note(error=f"{type(error).__name__}: {error}", at=lines(traceback.walk_tb(error.__traceback__))[::-1])
        raise
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def by_records(own_write: Callable) -> tuple[Callable, Callable]:
    """For a game without the referee's side of its protocol: views and actions travel as they are."""
    actions: Any = None

    def read(view: Any, first: bool) -> None:
        nonlocal actions
        views, actions = pickle.loads(bytes.fromhex(input()))
        for name in views.dtype.names:
            view[name] = views[name][0]

    def write(view: Any, action: Any) -> str:
        own_write(view, action)
        actions[0] = action
        return actions.tobytes().hex()

    return read, write


if __name__ == "__main__":
    run(sys.argv.pop(1), sys.argv.pop(1))
