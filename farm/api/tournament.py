"""Tournaments, and ratings over a pool."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Unpack

from db import outcomes
from farm.catalogue.catalogue import Spec
from farm.catalogue.store import Registry
from farm.errors import InputError
from farm.experiments.tournament import Tournament
from farm.ratings.breakdown import break_down
from farm.ratings.faults import unseen_faults
from farm.ratings.luck import stored_lucks
from farm.ratings.standings import Standings, pool_standings
from farm.runner.settings import Settings
from farm.runner.setup import Setup
from farm.runner.workspace import Workspace
from sim.constants import Value

MOST_VERSIONS = 2000


def tournament(
    farm: Workspace,
    game: str,
    *versions: Spec,
    games: int | None = None,
    gauntlet: Spec | None = None,
    anchors: Mapping[str, float] | None = None,
    **settings: Unpack[Settings],
) -> Standings:
    """A round robin, by default among the game's declared bots, or failing those its named versions.

    A version for each seat, with some repeated, is one table: `"new", "old", "old", "old"`.
    """
    setup = Setup(farm, game, settings)
    catalogue, games = setup.catalogue, setup.games(games, setup.usual_games)
    if len(versions) > MOST_VERSIONS:
        raise InputError(f"a tournament takes at most {MOST_VERSIONS} versions")
    specs = [*([gauntlet] if gauntlet else []), *(versions or catalogue.declared_bots or catalogue.active())]
    given = catalogue.resolve(specs)
    first = {version.hash: version for version in reversed(given)}
    entrants = [version for version in given if first[version.hash] is version]
    if len(entrants) < 2:
        raise InputError(
            f"a tournament needs two different versions; name them, or add some with `farm add {game}`"
        )
    table = []
    if versions and not gauntlet and len(entrants) < len(given) and len(given) in setup.game.seats:
        table = [entrants.index(first[version.hash]) for version in given]
    elif versions:
        for spec, version in zip(versions, given[-len(versions) :], strict=True):
            if version not in entrants and not (gauntlet and version.hash == given[0].hash):
                farm.progress.say(
                    f"{spec} has the same content as {first[version.hash].name}, so they play as one."
                )
    named = {}
    for name, elo in _checked(dict(anchors or {})).items():
        [anchor] = catalogue.resolve([name], playable=False)
        if anchor.hash not in first:
            raise InputError(f"{name} cannot be an anchor, since it is not in the tournament")
        named[first[anchor.hash].name] = elo
    return setup.run(
        Tournament(
            pool=setup.pool,
            games=games,
            versions=entrants,
            gauntlet=bool(gauntlet),
            table=table,
            anchors=named,
        )
    )


def ratings(
    farm: Workspace,
    game: str,
    anchors: Mapping[str, float] | None = None,
    preset: str | None = None,
    options: Mapping[str, Value | str] | None = None,
    where: Sequence[str] | str = (),
    split: Sequence[str] | str = (),
    of: str | None = None,
    means: bool = False,
    rules: str | None = None,
) -> Standings:
    """Elo over all the stored matches of one pool, or over those whose facts are as `where` says."""
    pool_id, notes = farm.find_pool(game, preset, options, rules)
    with farm.database_to_read.read() as connection:
        registry = Registry(connection, game)
        played = outcomes.read(connection, pool_id) if pool_id else outcomes.Outcomes.empty()
        named = {registry.name(registry.find(name)): elo for name, elo in (anchors or {}).items()}
        lucks = stored_lucks(connection, pool_id)
        unseen = unseen_faults(connection, pool_id)
        standings = (
            break_down(connection, registry, played, _checked(named), lucks, where, split, of, means)
            if where or split or of or means
            else pool_standings(played, registry.name, _checked(named), lucks)
        )
    return replace(standings, unseen_faults=unseen, notes=[*standings.notes, *notes])


def _checked(anchors: dict[str, float]) -> dict[str, float]:
    if not all(map(math.isfinite, anchors.values())):
        raise InputError("an anchor's Elo must be a finite number")
    return anchors
