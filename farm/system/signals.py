"""Ctrl-C and its kin during a run: heard at once, and acted on between two steps so that nothing is half done."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


class _State(threading.local):
    heard = False
    interruptible = False


_state = _State()


def heard() -> bool:
    return _state.heard


@contextmanager
def deferred() -> Iterator[None]:
    """The first signal is only noted. A second raises KeyboardInterrupt."""

    def hear(*_: object) -> None:
        again, _state.heard = _state.heard, True
        if again or _state.interruptible:
            raise KeyboardInterrupt

    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
        numbers.append(signal.SIGHUP)
    on_main_thread = threading.current_thread() is threading.main_thread()
    before = {number: signal.signal(number, hear) for number in numbers if on_main_thread}
    try:
        yield
    finally:
        _state.heard = False
        for number, handler in before.items():
            signal.signal(number, handler or signal.SIG_DFL)


@contextmanager
def interruptible() -> Iterator[None]:
    """Marks a long step that may be abandoned at any point.

    A callback from compiled code, or a bot, can swallow the KeyboardInterrupt. What the step then gives is not to be
    trusted, so it is raised again at the end.
    """
    _state.interruptible = True
    try:
        yield
    finally:
        _state.interruptible = False
    if _state.heard:
        raise KeyboardInterrupt
