"""What a launcher sees of its bot under a referee: all that it is sent, and whether it dies."""

import contextlib
import os
import shlex
import shutil
import signal
import subprocess
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from farm.programs.builds import exports
from farm.system.processes import ending

ENTRANT = "FARM_ENTRANT"  # in a bot's environment: tells whose process it is
DIES_WITH_LAUNCHER = ("setpriv", "--pdeathsig", "KILL", "--")  # a referee kills only what it has started
SIGNALLED = 128  # a shell adds this to the number of the signal
CRASH_SIGNALS = (signal.SIGSEGV, signal.SIGABRT, signal.SIGFPE, signal.SIGILL, signal.SIGBUS, signal.SIGTRAP)
MOST_INPUT = 1 << 20  # bytes of each process, enough to tell one match from another

# tee writes its stdout first, so the file never lags behind the bot.
COPY_INPUT = """\
mkfifo {pipe}; exec 3<&0
tee {pipe} <&3 >>{file} 2>&- &
exec <{pipe} 3<&-"""
TAP = """\
if [ -e {switch} ]; then
printf %s "$*" >{file}
if [ -p /dev/stdin ]; then
{copy}
fi
fi"""
# Only at the end of its input does dd succeed with nothing to show.
REPORT_DEATH = """\
status=$?
[ $status = 0 ] && exit 0
closed=
[ /dev/stdin -ef /dev/null ] || closed=$(dd iflag=nonblock bs=1 count=1 2>/dev/null && echo yes)
echo $status "$closed" >{file}
exit $status"""


class Death(NamedTuple):
    entrant: int
    cause: str
    is_sure: bool  # if not, its input had been closed, as at the end of a match


class Seen(NamedTuple):
    deaths: Sequence[Death] = ()
    inputs: Sequence[tuple[int, bytes]] = ()  # of each process that was tapped, with its entrant


class BotWatch:
    """Writes the end of each launcher, and reads what the launchers have left in a folder after a match."""

    def __init__(self, folder: Path, sees_deaths: bool) -> None:
        self._folder = folder / "seen"
        self._switch = folder / "tap"
        self.sees_deaths = sees_deaths and _can_wait_for_bots()

    def reset(self, tap: bool) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
        self._folder.mkdir()
        self._switch.unlink(missing_ok=True)
        if tap:
            self._switch.touch()

    def script(
        self, entrant: int, arguments: Sequence[str], variables: Mapping[str, str | None], copy: str | None
    ) -> str:
        """Lines of shell that run the bot. `copy` is a file that gets all of its input."""
        own = f"{self._folder}/{entrant}.$$"
        lines = []
        if copy:
            lines.append(f": >{shlex.quote(copy)}")
            lines.append(COPY_INPUT.format(pipe=f"{own}.copy", file=shlex.quote(copy)))
        tapping = COPY_INPUT.format(pipe=f"{own}.pipe", file=f"{own}.input")
        lines.append(TAP.format(switch=self._switch, file=f"{own}.input", copy=tapping))
        lines += exports({**variables, ENTRANT: str(entrant)})
        if self.sees_deaths:
            lines.append(f'{shlex.join([*DIES_WITH_LAUNCHER, *arguments])} "$@"')
            lines.append(REPORT_DEATH.format(file=f"{own}.death"))
        else:
            lines.append(f'exec {shlex.join(arguments)} "$@"')
        return "\n".join(lines) + "\n"

    def take(self) -> Seen:
        """What was seen since the last time."""
        deaths = []
        inputs = []
        for name in os.listdir(self._folder):
            entrant, _, kind = name.split(".")
            path = self._folder / name
            if kind == "input":
                with path.open("rb") as file:
                    inputs.append((int(entrant), file.read(MOST_INPUT)))
            elif kind == "death" and (death := _death(int(entrant), path.read_bytes())):
                deaths.append(death)
            path.unlink()
        return Seen(deaths, sorted(inputs))


def _death(entrant: int, report: bytes) -> Death | None:
    """A bot that stops in an ordinary way on a closed pipe, even with an error, has not crashed."""
    if not report.endswith(b"\n"):
        return None
    status, _, closed = report.partition(b" ")
    number = int(status) - SIGNALLED
    is_sure = closed != b"yes\n"
    if number == signal.SIGPIPE or not (is_sure or number in CRASH_SIGNALS):
        return None
    return Death(entrant, ending(-number if number in set(signal.Signals) else int(status)), is_sure)


@cache
def _can_wait_for_bots() -> bool:
    """Without util-linux's setpriv a launcher has to become its bot, and so cannot see it die."""
    with contextlib.suppress(OSError):
        return subprocess.run([*DIES_WITH_LAUNCHER, "true"], capture_output=True).returncode == 0
    return False
