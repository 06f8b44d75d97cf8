"""`farm up` and `down`."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from farm.cli.common import command

if TYPE_CHECKING:
    from farm import Farm
    from farm.output.result import Result


@command()
def up(
    farm: "Farm",
    workers: Annotated[int | None, Option(metavar="N", help="By default one a core.")] = None,
    host: Annotated[
        str | None, Option(metavar="ADDRESS", help="Head a cluster on this private address.")
    ] = None,
    port: Annotated[int | None, Option(metavar="N", help="The head's port; 6379 by default.")] = None,
    join: Annotated[
        str | None, Option("--join", "--address", metavar="HOST:PORT", help="Join this head.")
    ] = None,
    token_file: Annotated[str | None, Option(metavar="PATH", help="A copy of the head's token.")] = None,
) -> "Result":
    """Keep Ray and its workers warm; head or join a cluster."""
    return farm.up(workers, host, port, join, token_file)


@command()
def down(farm: "Farm") -> "Result":
    """End what `farm up` started on this machine."""
    return farm.down()
