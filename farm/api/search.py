"""What `sweep` and `tune` check and settle before anything is played: opponents, names and the budget."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from farm.api.setup import MOST_GAMES, Setup
from farm.api.workspace import Workspace
from farm.catalogue import Spec
from farm.errors import InputError
from farm.rounds import Dealer
from farm.settings import Settings

# The confirmation takes a quarter of a small budget, and a tenth of a large one.
SMALL_SHARE, LARGE_SHARE, PLENTY = 1 / 4, 1 / 10, 20_000
FEWEST_CONFIRMING = 16  # seeds


class Plan:
    def __init__(
        self,
        farm: Workspace,
        game: str,
        version: Spec,
        against: Spec | Sequence[Spec] | None,
        keep: str | None,
        label: str | None,
        confirm_preset: str | None,
        settings: Settings,
    ) -> None:
        self.setup = setup = Setup(farm, game, settings)
        self.confirmation_pool = (
            setup.pool if confirm_preset is None else setup.game.pool(confirm_preset, settings.get("options"))
        )
        for name, is_label in ((keep, False), (label, True)):
            if name is not None:
                setup.catalogue.check_name(name, label=is_label)
        if keep is not None and keep == label:
            raise InputError(
                f"{keep!r} cannot be both the name, which never moves, and the label, which does"
            )
        self._names = {"name": keep, "label": label}
        self.start, *self.against = setup.catalogue.resolve([version, *opponents(farm, game, against)])
        self.games_a_round = Dealer(setup.pool, 0).matches_per_round()
        self.games_a_duel = self.games_a_round * (2 if self.against else 1)

    @property
    def fixed_by_preset(self) -> set[str]:
        """Constants that a preset sets for every seat, so that a version's own value is never played."""
        return {*self.setup.pool.options, *self.confirmation_pool.options} - self.setup.game.options.keys()

    def check_free(self, names: Iterable[str]) -> None:
        for name in sorted(self.fixed_by_preset.intersection(names)):
            raise InputError(
                f"the preset sets {name} for every seat, so its values cannot differ; leave it out, or the preset"
            )

    def divide(
        self, asked: int | None, confirming: int | None, usual: int, least: float, what: str
    ) -> tuple[float, dict[str, Any]]:
        """The games for the search, which needs `least`, and the fields of a `Search`."""
        fewest = math.ceil(FEWEST_CONFIRMING * self.games_a_duel)
        if confirming is not None and not fewest <= confirming <= MOST_GAMES:
            raise InputError(f"--confirm-games must be from {fewest} to {MOST_GAMES:,}")
        needed = math.ceil(least + (confirming or max(fewest, least * SMALL_SHARE / (1 - SMALL_SHARE))))
        games = self._games(asked, max(usual, needed), confirming)
        if games < needed:
            budget = (
                f"--for allows only about {games:,} games"
                if self.setup.settings.get("duration") and games != asked
                else f"--games {games} is too few"
            )
            raise InputError(
                f"{budget}: {what} and a confirmation need at least {needed}; give a larger budget, or try fewer"
            )
        duels = math.ceil((confirming or max(fewest, _reserve(games))) / self.games_a_duel)
        fields = {
            "pool": self.setup.pool,
            "games": games,
            "start": self.start,
            "against": self.against,
            **self._names,
        }
        return games - duels * self.games_a_duel, fields | {
            "confirmation_pool": self.confirmation_pool,
            "confirmation_duels": duels,
        }

    def _games(self, asked: int | None, usual: int, confirming: int | None) -> int:
        """With `--for`, allows for a confirmation whose games take longer than the search's."""
        setup, line_up = self.setup, [self.start, *(self.against or [self.start])[:1]]
        slow = None
        if setup.budget and self.confirmation_pool.hash != setup.pool.hash:
            slow = Setup(setup.farm, self.confirmation_pool, setup.settings).fixed_games(None, usual, line_up)
        if slow is None:
            return setup.fixed_games(asked, usual, line_up)
        quick, most = (
            setup.fixed_games(None, usual, line_up),
            MOST_GAMES if asked is None else setup.games(asked, usual),
        )
        if confirming:
            return min(most, max(1, int(confirming + quick * (1 - confirming / slow))))
        games = quick
        for _ in range(20):  # the share depends a little on the total
            share = _reserve(games) / games
            games = max(1, int(1 / ((1 - share) / quick + share / slow)))
        return min(most, games)


def _reserve(games: int) -> float:
    return max(min(games * SMALL_SHARE, PLENTY), games * LARGE_SHARE)


def opponents(farm: Workspace, game: str, against: Spec | Sequence[Spec] | None) -> list[Spec]:
    return [] if against is None else list(against) if isinstance(against, list | tuple) else [against]
