"""Keeps the cost of watching a referee's matches small, where a match takes only milliseconds.

There only some matches are watched. For the others each copy is filled with stubs of the files at home, and a
match that opens one is played again, watched.
"""

import os
import resource
import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import TypeVar
from weakref import WeakSet, ref

from farm.code.lookout import LOOKOUT
from farm.code.working_copy import WorkingCopy
from farm.system import inotify

SHARE = 0.015  # of the matches' CPU time that watching may add
SHARE_OF_WALL = 0.001  # for matches that mostly wait
SECONDS_A_CALL = 1e-4  # what one held system call costs
FIRST_MATCHES = 3  # of each bot, which are always watched
MOST_STUBS = 1000  # in one copy, nearest first
T = TypeVar("T")


class SpotChecks:
    def __init__(self, home: WorkingCopy) -> None:
        """`home` is the referee's copy."""
        self._home = home
        self._credit = 0.0
        self._watched = Counter[str]()
        self._notices: inotify.Inotify | None = None
        self._folders: dict[int, tuple[ref[WorkingCopy], str]] = {}
        self._ready = WeakSet[WorkingCopy]()

    def play(self, match: Callable[[], T], bots: Sequence[WorkingCopy], keeps_logs: bool) -> T:
        """Plays a match between the bots of these copies, and then makes all the copies as good as new."""
        copies = [self._home, *dict.fromkeys(bots)]
        spent = _cpu(), time.monotonic(), self._calls_held()
        LOOKOUT.is_resting = is_resting = self._may_rest(copies)
        try:
            played = match()
        finally:
            LOOKOUT.is_resting = False
        is_sound = self._hear_notices() if is_resting else True
        if is_sound and keeps_logs:
            self._home.hand_over()
        outside = set(self._home.wrote_outside)  # a referee that stays running may come back to them
        for copy in copies:
            LOOKOUT.after_match(copy)
            if not is_resting:
                self._watched[copy.code.hash] += 1
        self._home.wrote_outside = outside
        self._credit += SHARE * (_cpu() - spent[0]) + SHARE_OF_WALL * (time.monotonic() - spent[1])
        self._credit -= SECONDS_A_CALL * (self._calls_held() - spent[2])
        if not is_sound:
            self._credit = 0.0
            return self.play(match, bots, keeps_logs)
        return played

    def _may_rest(self, copies: list[WorkingCopy]) -> bool:
        if self._credit >= 0 or not (LOOKOUT.lends and LOOKOUT.watcher):
            return False
        if any(self._watched[one.code.hash] < FIRST_MATCHES or not one.may_go_unwatched() for one in copies):
            return False
        try:
            self._notices = self._notices or inotify.Inotify()
            for copy in copies:
                if copy not in self._ready or copy.has_grown:
                    self._lay_stubs(copy, self._notices)
        except OSError:
            return False
        for _ in self._notices.events():  # our own doing
            pass
        return True

    def _lay_stubs(self, copy: WorkingCopy, notices: inotify.Inotify) -> None:
        folders = ["."]
        for name in folders:
            if len(copy.stubs) < MOST_STUBS:
                folders += copy.list_folder(name)
        for folder, inner, _ in os.walk(copy.top):
            inner[:] = [name for name in inner if name != "__pycache__"]
            self._folders[notices.watch(folder)] = ref(copy), os.path.relpath(folder, copy.root)
        copy.has_grown = False
        self._ready.add(copy)

    def _hear_notices(self) -> bool:
        """Whether the match had all that it asked for."""
        assert self._notices
        is_sound = True
        for watch, what, entry in self._notices.events():
            if what & inotify.LOST:
                raise OSError("a bot opens too many files to follow")
            find_copy, folder = self._folders[watch]
            if entry and (copy := find_copy()):
                name = os.path.normpath(os.path.join(folder, entry))
                if name in copy.stubs and not (os.path.isdir(copy.path(name)) and copy.is_listed(name)):
                    is_sound = False
                if what & inotify.WRITTEN:
                    is_sound &= copy.note_unwatched_write(name)
        return is_sound

    def _calls_held(self) -> int:
        return LOOKOUT.watcher.calls_held if LOOKOUT.watcher else 0


def _cpu() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
