"""Learns what Python bots declare, for the kinds of game that import them."""

from collections.abc import Sequence

from farm.code.cache import Unit, build
from farm.model.games import Described, Game, Say, Source


def describe_imported(
    game: Game,
    bots: Sequence[Source],
    to_play: bool,
    compiled_with: Sequence[Unit] = (),
    say: Say | None = None,
) -> list[Described]:
    """Imports those that are new or will be played, each in a process of its own.

    Given units to be `compiled_with`, they are all compiled at the same time.
    """
    units = {
        bot: game.unit_of(bot) for bot in bots if bot.code.in_process and (to_play or bot.folder is not None)
    }
    built = build([*compiled_with, *units.values()], bool(compiled_with), say)[len(compiled_with) :]
    found = {
        bot: Described(one.declared.constants or bot.code.declared, one.revision)
        for bot, one in zip(units, built, strict=True)
    }
    return [found.get(bot, Described(bot.code.declared)) for bot in bots]
