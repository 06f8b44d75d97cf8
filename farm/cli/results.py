"""`farm pools`, `results` and `import`."""

from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Context, Option

from farm.cli.common import POOL, GameName, command
from farm.errors import InputError

if TYPE_CHECKING:
    from farm import Farm
    from farm.output.result import Result

STDOUT = 1


@command()
def pools(
    farm: "Farm",
    game: GameName,
    join: Annotated[
        tuple[int, int] | None, Option(metavar="A B", help="Rate these two pools as one from now on.")
    ] = None,
) -> "Result":
    """List a game's pools and what differs between them, or join two."""
    return farm.pools(game, join)


@command(POOL)
def results(
    farm: "Farm",
    context: Context,
    game: GameName,
    run: Annotated[int | None, Option("--run", metavar="RUN", help="Only this run's matches.")] = None,
    form: Annotated[str | None, Option("--format", metavar="csv|jsonl|pgn", help="By default csv.")] = None,
    **settings: Any,
) -> None:
    """Write a game's stored matches to stdout."""
    if context.params["as_json"] and form:
        raise InputError("--json is a format of its own; give it or --format, not both")
    form = "json" if context.params["as_json"] else form or "csv"
    # A stream of its own is UTF-8 in any locale, and leaves nothing to flush once `head` has closed the pipe.
    with suppress(BrokenPipeError), open(STDOUT, "w", encoding="utf-8", newline="", closefd=False) as out:
        farm.write_results(game, out, form, run, **settings)


@command(POOL, name="import")
def import_(
    farm: "Farm",
    game: Annotated[str, Argument(metavar="GAME", help="Any game; a new name can be rated but not played.")],
    file: Annotated[
        str, Argument(metavar="FILE", help="psyleague.games, PGN, our CSV or JSON Lines, or a farm.db.")
    ],
    player: Annotated[
        list[str] | None, Option(metavar="NAME=VERSION", help="Say which version a player of the file is.")
    ] = None,
    prefix: Annotated[str, Option(metavar="TEXT", help="Put before players that are only names.")] = "",
    source: Annotated[
        str, Option(metavar="NAME", help="Never take these games for copies of another source's.")
    ] = "",
    **settings: Any,
) -> "Result":
    """Add the matches of a file or another database; those already here are skipped."""
    from farm.model.versions import assignments

    players = assignments(player or [], "a player; write --player NAME=VERSION, such as --player v39=bot.cpp")
    return farm.import_(game, file, players, prefix, source, **settings)
