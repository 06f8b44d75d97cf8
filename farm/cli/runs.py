"""`farm runs`, `resume`, `stop`, `wait` and `backup`."""

import signal
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

from farm.cli.common import PLAYING, command

if TYPE_CHECKING:
    from farm import Farm
    from farm.output.result import Result

AnyRun = Annotated[int | None, Argument(metavar="[RUN]")]


@command()
def runs(farm: "Farm", run: AnyRun = None) -> "Result":
    """List the runs, or show one with its conclusion."""
    return farm.runs() if run is None else farm.run(run)


@command([option for option in PLAYING if option.name not in ("seed", "preset", "options")])
def resume(farm: "Farm", run: AnyRun = None, **settings: Any) -> "Result":
    """Go on with a run; by default the latest unfinished."""
    return farm.resume(run, **settings)


@command()
def stop(farm: "Farm", run: Annotated[int, Argument(metavar="RUN")]) -> "Result":
    """Stop a run, keeping what it has played."""
    return farm.stop(run)


@command()
def wait(farm: "Farm", run: AnyRun = None) -> "Result":
    """Return when a run has ended, or all on this machine; exits as it did."""
    # Only a command that Ctrl-C kills makes a shell drop the rest of `farm wait; sudo poweroff`.
    handler = signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        return farm.wait(run)
    finally:
        signal.signal(signal.SIGINT, handler)


@command()
def backup(farm: "Farm", file: Annotated[str, Argument(metavar="FILE")]) -> "Result":
    """Copy the database to one file; safe during a run."""
    return farm.backup(file)
