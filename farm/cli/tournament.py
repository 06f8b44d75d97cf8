"""`farm tournament`, `ratings` and `play`."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from farm.cli.common import PLAYING, POOL, GameName, Games, command
from farm.errors import InputError

if TYPE_CHECKING:
    from farm import Farm
    from farm.output.result import Result

Anchors = Annotated[
    list[str] | None, Option("--anchor", metavar="VERSION=ELO", help="Fix a version's rating.")
]
Seeds = Annotated[
    str | None,
    Option("--seeds", metavar="N,N...|FILE", help="Play these maps, each once; they are not rated."),
]


def read_anchors(texts: list[str] | None) -> dict[str, float]:
    from farm.model.versions import assignments

    form = "write --anchor VERSION=ELO, such as --anchor greedy=0"
    try:
        return {
            name: float(elo)
            for name, elo in assignments(texts or [], f"an anchor; {form}", str.rpartition).items()
        }
    except ValueError:
        raise InputError(form) from None


@command(PLAYING)
def tournament(
    farm: "Farm",
    game: GameName,
    versions: Annotated[
        list[str] | None, Argument(metavar="[VERSION]...", help="By default the game's own bots.")
    ] = None,
    games: Games = None,
    gauntlet: Annotated[
        str | None, Option(metavar="VERSION", help="Play only this version against the others.")
    ] = None,
    anchor: Anchors = None,
    seeds: Seeds = None,
    **settings: Any,
) -> "Result":
    """Play a round robin; print Elo and head-to-head."""
    return farm.tournament(
        game,
        *versions or [],
        games=games,
        gauntlet=gauntlet,
        anchors=read_anchors(anchor),
        seeds=seeds,
        **settings,
    )


@command(POOL)
def ratings(
    farm: "Farm",
    game: GameName,
    anchor: Anchors = None,
    where: Annotated[
        list[str] | None, Option(metavar="CONDITION", help="Only matches whose fact is so: 'size>=20'.")
    ] = None,
    split: Annotated[
        list[str] | None, Option(metavar="FACT", help="Also rate for each value or range of a fact.")
    ] = None,
    of: Annotated[
        str | None, Option(metavar="VERSION", help="Only its matches, with the facts of its seat.")
    ] = None,
    means: Annotated[bool, Option("--means", help="Show each version's mean of each seat's facts.")] = False,
    rules: Annotated[
        str | None, Option(metavar="ID", help="Rate the pool under these earlier rules.")
    ] = None,
    **settings: Any,
) -> "Result":
    """Rate every version on all the stored matches of a pool."""
    return farm.ratings(
        game,
        read_anchors(anchor),
        where=where or (),
        split=split or (),
        of=of,
        means=means,
        rules=rules,
        **settings,
    )


@command([option for option in PLAYING if option.name not in ("duration", "address", "queue", "detach")])
def play(
    farm: "Farm",
    game: GameName,
    versions: Annotated[
        list[str], Argument(metavar="VERSION...", help="By seat; the last takes any seats left.")
    ],
    game_seed: Annotated[
        int | None, Option(metavar="N", help="The game's own seed, which picks the map.")
    ] = None,
    inputs: Annotated[
        str | None, Option(metavar="DIR", help="Write what each program is sent to DIR/seatN.txt.")
    ] = None,
    **settings: Any,
) -> "Result":
    """Play one unrated match, with the bots' output shown."""
    return farm.play(game, *versions, game_seed=game_seed, inputs=inputs, **settings)


@command(PLAYING)
def league(farm: "Farm", game: GameName, games: Games = None, **settings: Any) -> "Result":
    """Keep playing the most informative matches, taking in new versions."""
    return farm.league(game, games, **settings)
