"""`farm compare` and `ablate`."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from farm.cli.common import PLAYING, Against, GameName, Games, OneVersion, command
from farm.cli.tournament import Seeds
from farm.errors import InputError

if TYPE_CHECKING:
    from farm import Farm
    from farm.output.result import Result


@command(PLAYING)
def compare(
    farm: "Farm",
    game: GameName,
    new: Annotated[list[str], Argument(metavar="NEW...")],
    old: Annotated[str, Argument(metavar="OLD")],
    bounds: Annotated[
        str, Option(metavar="ELO0,ELO1", help="Tell a gain of ELO1 from one of ELO0.")
    ] = "0,10",
    games: Annotated[int | None, Option(metavar="MAX", help="Give up after this many matches.")] = None,
    fixed: Annotated[bool, Option("--fixed", help="Play all of --games, with no early stop.")] = False,
    against: Against = None,
    head_to_head: Annotated[
        bool, Option("--head-to-head", help="Leave out the standing field of farm.toml.")
    ] = False,
    errors: Annotated[
        float, Option(metavar="SHARE", help="How often it may be wrong at either bound.")
    ] = 0.05,
    margin: Annotated[bool, Option("--margin", help="Let the score margin reject early.")] = False,
    equal_cpu: Annotated[
        str | None, Option(metavar="CONSTANT", help="First set this cost of NEW to use OLD's CPU time.")
    ] = None,
    label: Annotated[
        str | None, Option(metavar="NAME", help="Move this label to the winner, if one is better.")
    ] = None,
    seeds: Seeds = None,
    **settings: Any,
) -> "Result":
    """Test whether each NEW is stronger than OLD. Exits 0 better, 1 not better, 3 inconclusive."""
    try:
        elos = [float(part) for part in bounds.strip("[]() ").replace(":", ",").split(",")]
    except ValueError:
        raise InputError(f"--bounds {bounds}: write two Elo figures, such as 0,10") from None
    opponents = against or ([] if head_to_head else None)
    one_or_several = new[0] if len(new) == 1 else new
    return farm.compare(
        game,
        one_or_several,
        old,
        elos,
        games,
        fixed,
        opponents,
        errors,
        margin,
        equal_cpu,
        label,
        seeds,
        **settings,
    )


@command(PLAYING)
def ablate(
    farm: "Farm",
    game: GameName,
    version: OneVersion,
    switches: Annotated[list[str] | None, Argument(metavar="[SWITCH]...", help="By default all.")] = None,
    games: Games = None,
    against: Against = None,
    **settings: Any,
) -> "Result":
    """Flip each switch in turn, and print what it is worth."""
    return farm.ablate(game, version, *switches or [], games=games, against=against or None, **settings)
