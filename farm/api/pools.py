"""A game's pools."""

from farm.catalogue import pools as stored
from farm.runner.workspace import Workspace


def pools(farm: Workspace, game: str, join: tuple[int, int] | None) -> stored.PoolList:
    current = farm.game(game)
    if join is not None:
        with farm.database_to_read.write() as connection:
            stored.join(connection, game, *join)
    with farm.database_to_read.read() as connection:
        return stored.pool_list(connection, current)
