"""`farm rename` and `delete`."""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from farm.cli.common import GameName, OneVersion, app, command
from farm.errors import InputError

if TYPE_CHECKING:
    from farm import Farm
    from farm.output.result import Result

delete = typer.Typer(help="Delete a run or a version for good.", no_args_is_help=True, rich_markup_mode=None)
app.add_typer(delete, name="delete")

Yes = Annotated[bool, Option("--yes", help="Do not ask first.")]


@command()
def rename(
    farm: "Farm",
    game: GameName,
    old: Annotated[str, Argument(metavar="OLD")],
    new: Annotated[str, Argument(metavar="NEW")],
) -> "Result":
    """Change a version's name, or a label's."""
    return farm.rename(game, old, new)


@command(name="run", group=delete)
def delete_run(farm: "Farm", run: Annotated[int, Argument(metavar="RUN")], yes: Yes = False) -> "Result":
    """Delete a run with its matches."""
    return _once_agreed(lambda agreed: farm.delete_run(run, agreed), yes)


@command(name="version", group=delete)
def delete_version(farm: "Farm", game: GameName, version: OneVersion, yes: Yes = False) -> "Result":
    """Delete a version with its files and its matches."""
    return _once_agreed(lambda agreed: farm.delete_version(game, version, agreed), yes)


def _once_agreed(act: Callable[[bool], "Result"], yes: bool) -> "Result":
    if not yes:
        shown = act(False)
        print(f"{shown}\n\nThis cannot be undone. Delete? [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise InputError("nothing was deleted; answer y, or give --yes")
        if act(False) != shown:
            raise InputError("nothing was deleted, since what would go has changed meanwhile")
    return act(True)
