"""`farm results` and `import`."""

from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any

from typer import Context, Option

from farm.cli.common import POOL, GameName, command
from farm.errors import InputError

if TYPE_CHECKING:
    from farm import Farm

STDOUT = 1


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
