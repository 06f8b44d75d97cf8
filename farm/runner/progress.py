"""Progress on stderr: redrawn in place on a terminal, and plain lines elsewhere."""

import sys
import time
from typing import Any

from farm.output.result import duration, printable

FIRST_LINE_SECONDS = 5.0
LONGEST_PAUSE_SECONDS = 60.0
BAR = 24


class Progress:
    def __init__(self, quiet: bool = False) -> None:
        self.quiet = quiet
        self._live: Any = None
        self._next_line = 0.0
        self._pause = FIRST_LINE_SECONDS

    def say(self, text: str) -> None:
        if self._live:
            self._live.console.print(
                printable(text), markup=False, highlight=False, emoji=False, soft_wrap=True
            )
        elif not self.quiet:
            print(printable(text), file=sys.stderr, flush=True)

    def begin(self, in_place: bool) -> None:
        """`in_place` is False when bots may print or a debugger may prompt."""
        self._pause, self._next_line = FIRST_LINE_SECONDS, time.monotonic() + FIRST_LINE_SECONDS
        if in_place and not self.quiet and sys.stderr.isatty():
            from rich.console import Console
            from rich.live import Live

            self._live = Live(
                console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False
            )
            self._live.start()

    def show(
        self, games: int, planned: int | None, rate: float, left: float | None, standings: str, headline: str
    ) -> None:
        line = (
            f"{games:,}"
            + (f" of {planned:,}" if planned else "")
            + f" games, {rate:,.{0 if rate >= 10 else 2}f} a second"
        )
        line += f", {duration(left)} left" if left is not None else ""
        if self._live:
            from rich.text import Text

            filled = min(BAR, BAR * games // planned) if planned else 0
            bar = f"{'━' * filled}{'·' * (BAR - filled)} " if planned else ""
            self._live.update(Text(f"{bar}{line}\n{printable(standings)}", no_wrap=True), refresh=True)
        elif time.monotonic() >= self._next_line:
            self.say(f"{line}. {headline}".rstrip())
            self._pause = min(self._pause * 1.3, LONGEST_PAUSE_SECONDS)
            self._next_line = time.monotonic() + self._pause

    def end(self) -> None:
        if self._live:
            self._live.stop()
        self._live = None
