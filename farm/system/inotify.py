"""Linux's notices of what was done in some folders. They come afterwards, and cost a program nothing."""

import ctypes
import os
import struct
import weakref
from collections.abc import Iterator
from contextlib import suppress

OPENED = 0x20
WRITTEN = 0x2 | 0x4 | 0x40 | 0x80 | 0x100 | 0x200  # changed, made, moved or removed
LOST = 0x4000  # too many came at once
EVENT = struct.Struct("iIII")


class Inotify:
    """Raises OSError past the system's limits."""

    def __init__(self) -> None:
        self._libc = ctypes.CDLL(None, use_errno=True)
        self._descriptor = _checked(self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC))
        weakref.finalize(self, os.close, self._descriptor)

    def watch(self, folder: str) -> int:
        return _checked(self._libc.inotify_add_watch(self._descriptor, os.fsencode(folder), OPENED | WRITTEN))

    def events(self) -> Iterator[tuple[int, int, str]]:
        """Those since the last call: what `watch` gave for the folder, what was done, and to which name."""
        with suppress(BlockingIOError):
            while data := os.read(self._descriptor, 1 << 16):
                start = 0
                while start < len(data):
                    watch, what, _, length = EVENT.unpack_from(data, start)
                    start += EVENT.size + length
                    yield watch, what, os.fsdecode(data[start - length : start].rstrip(b"\0"))


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
