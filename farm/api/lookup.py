"""Arguments that several calls read alike."""

import os

from farm.catalogue.catalogue import Spec
from farm.catalogue.store import Registry
from farm.errors import InputError, argument
from farm.experiments.chosen_seeds import Chosen, read_seeds
from farm.runner.setup import Setup
from farm.runner.workspace import Workspace


def stored_name(farm: Workspace, game: str, spec: Spec) -> str:
    """A name means what is stored under it. A file, a revision or overrides are frozen to find out."""
    with farm.database_to_read.read() as connection:
        registry = Registry(connection, game)
        try:
            return registry.name(registry.find(spec if isinstance(spec, str) else ""))
        except InputError:
            if (
                isinstance(spec, str)
                and not {":", "@"} & set(spec)
                and not os.path.isfile(farm.folder / spec)
            ):
                raise
    [version] = farm.catalogue_to_read(game).resolve([spec], playable=False, keep=False)
    with farm.database.read() as connection:
        registry = Registry(connection, game)
        if (id_ := registry.by_hash(version.hash)) is None:
            raise InputError(
                f"{spec if isinstance(spec, str) else version.name} is not a stored version of {game}"
            )
        return registry.name(id_)


def chosen_seeds(setup: Setup, seeds: Chosen | None, games: int | None) -> list[int]:
    if seeds is None:
        return []
    if games is not None or setup.budget:
        other = argument("duration" if games is None else "games")
        raise InputError(f"{argument('seeds')} plays each seed once, so leave out {other}")
    if not setup.game.paired:
        raise InputError(f"the seed does not reach {setup.game.name}, so its maps cannot be chosen")
    return read_seeds(seeds, setup.farm.folder, setup.game)
