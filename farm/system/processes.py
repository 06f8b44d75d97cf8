"""Keeping processes from outliving their purpose."""

import contextlib
import ctypes
import os
import signal
import socket
import sys
import threading

import psutil

PR_SET_CHILD_SUBREAPER = 36
CLOCK_SLACK = 10  # seconds by which a process's start may seem to move when the clock is set

residents: set[int] = set()  # the children of this process that serve one batch after another


def python_module(name: str) -> list[str]:
    """The command that runs one of our modules, with the working directory kept off the import path."""
    return [sys.executable, "-P", "-m", name]


def adopt_orphans() -> None:
    """On Linux, keeps a descendant ours after its parent has gone, so that `kill_descendants` finds it."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def kill(pid: int) -> None:
    """A negative number means that process group."""
    assert pid, "0 would mean our own process group"
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.kill(pid, signal.SIGKILL)


def kill_tree(pid: int) -> None:
    """Kills a child that leads its own process group, with all that it started. The caller reaps it."""
    for target in (*_descendants(pid), -pid, pid):
        kill(target)


def _descendants(pid: int) -> list[int]:
    with contextlib.suppress(psutil.Error):
        return [child.pid for child in psutil.Process(pid).children(recursive=True)]
    return []


def kill_descendants() -> None:
    """Kills and reaps everything that this process started. Costs one system call if that is nothing."""
    with contextlib.suppress(ChildProcessError):
        while True:
            if os.waitpid(-1, os.WNOHANG)[0] == 0:
                for pid in _descendants(os.getpid()):
                    kill(pid)
                os.waitpid(-1, 0)


def kill_leftovers() -> None:
    """Kills and reaps all that this process started, but for the residents."""
    if not residents:
        return kill_descendants()
    for child in psutil.Process().children():
        if child.pid not in residents:
            kill_tree(child.pid)
            os.waitpid(child.pid, 0)


def die_with(lifeline: int) -> None:
    """Ends this process and its descendants once the other end of a pipe closes, however that happens."""

    def watch() -> None:
        while os.read(lifeline, 4096):
            pass
        kill_descendants()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def ending(exit_code: int) -> str:
    """How a process ended, from an exit code that is negative for a signal."""
    if exit_code >= 0:
        return f"exited with status {exit_code}"
    return f"killed by {signal.Signals(-exit_code).name} ({signal.strsignal(-exit_code)})"


def identity(pid: int) -> str:
    """Names one process on one machine for good: a pid alone is used again, as after a reboot."""
    return f"{socket.gethostname()} {pid} {psutil.Process(pid).create_time():.0f}"


def is_alive(process: str) -> bool | None:
    """Whether the process with this identity still runs; None if it is on another machine."""
    return is_alive_here(process) if process.split()[0] == socket.gethostname() else None


def is_alive_here(process: str) -> bool:
    """The same for a process that is known to be of this machine, whose name may have changed since."""
    _, pid, created = process.split()[:3]
    try:
        found = psutil.Process(int(pid))
        return (
            abs(found.create_time() - int(created)) < CLOCK_SLACK and found.status() != psutil.STATUS_ZOMBIE
        )
    except psutil.Error:
        return False
