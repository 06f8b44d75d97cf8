"""What a sweep and a tuning share: a search for a winner, then its confirmation on fresh seeds.

Whatever is picked from many looks better than it is. So the search's games only pick, and the confirmation,
whose size is fixed before the search begins, alone says what was gained.
"""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from farm.errors import InputError
from farm.experiments.base import Conclusion, Experiment, Session
from farm.games import Pool
from farm.result import Block
from farm.rounds import Dealer, Played, Rounds
from farm.seeds import Purpose
from farm.versions import Version, changes, spell_all
from sim.constants import Value

if TYPE_CHECKING:
    from farm.catalogue import Catalogue


@dataclass(frozen=True, kw_only=True)
class Confirmed(Conclusion):
    """`elo`, `low` and `high` are the confirmation's alone, and None until it has begun."""

    start: str
    against: list[str]
    best: dict[str, Value]  # every constant that was searched
    changed: dict[str, Value]  # those that differ from the start
    winner: str = ""
    finished: bool = False
    keep: bool = False
    elo: float | None = None
    low: float | None = None
    high: float | None = None
    confirmation_games: int = 0
    confirmation_options: dict[str, Value] = field(
        default_factory=dict
    )  # where they differ from the search's
    objection: str = ""  # why nothing can be claimed
    kept_as: list[str] = field(default_factory=list)

    @abstractmethod
    def findings(self) -> list[Block]:
        """What the search saw."""

    def headline(self) -> str:
        if self.objection:
            return f"DISCARD: {self.objection}."
        if self.elo is None:
            return f"Searching; so far {self.winner} leads." if self.changed else "Searching."
        gain = f"{self.elo:+.1f} Elo (95%: {self.low:+.1f} to {self.high:+.1f})"
        if not self.finished:
            return f"Confirming {self.winner}: so far {gain}."
        return f"{'KEEP' if self.keep else 'DISCARD'}: {self.winner} is {gain} over {self.start}."

    def blocks(self) -> list[Block]:
        lines = [self.headline()]
        if self.confirmation_games:
            field_ = f", both against {', '.join(self.against)}" if self.against else ""
            options = (
                f", with {spell_all(self.confirmation_options, ', ')}" if self.confirmation_options else ""
            )
            lines.append(f"Confirmation: {self.confirmation_games:,} games on fresh seeds{field_}{options}.")
        if self.finished and self.changed:
            lines.append(f"Winner: {self._spelt()}")
            lines += self._advice()
        return [*self.findings(), "\n".join(lines)]

    def _spelt(self) -> str:
        return f"{self.start}{',' if ':' in self.start else ':'}{spell_all(self.changed)}"

    def _advice(self) -> list[str]:
        if self.kept_as:
            return [f"Kept as {' and '.join(self.kept_as)}."]
        if self.keep or self.objection:
            return []
        if self.high is not None and self.high < 0:
            return [f"It is weaker: stay with {self.start}."]
        return [f"No gain was shown: stay with {self.start}, or try again with more --games."]


C = TypeVar("C", bound=Confirmed)


@dataclass(kw_only=True)
class Search(Experiment[C]):
    start: Version
    against: list[Version]
    confirmation_pool: Pool
    confirmation_duels: int  # see `deal_duels`
    name: str | None = None  # for the winner, if it is confirmed
    label: str | None = None  # moved to it

    def __post_init__(self) -> None:
        self._winner: Version | None = None
        self._confirmation_games = 0
        self._finished = False
        self._scores: list[np.ndarray] = []

    @abstractmethod
    def search(self, session: Session) -> None: ...

    @abstractmethod
    def best(self) -> dict[str, Value]:
        """The values that lead so far."""

    @property
    def rounds_a_duel(self) -> int:
        return 2 if self.against else 1

    def plan(self) -> str:
        """The end of the run's announcement."""
        games = round(self.confirmation_duels * self.rounds_a_duel * Dealer(self.pool, 0).matches_per_round())
        gain = 2.8 * 347 * self.rounds_a_duel / math.sqrt(games)
        return f"{self.games:,} games. The last {games:,} confirm the winner, and can tell a gain of about {gain:.0f} Elo."

    def play(self, session: Session) -> None:
        self.search(session)
        self._winner = self.start.but(self.best())
        if self._winner is not self.start:
            dealer, pair = Dealer(self.confirmation_pool, session.seed), [self._winner, self.start]
            count = self.confirmation_duels * self.rounds_a_duel
            session.launch(
                count,
                lambda numbers: self.deal_duels(
                    dealer, pair, np.zeros_like(numbers), numbers, Purpose.CONFIRMATION
                ),
            )
            for done in range(0, count, 1000):
                played = session.take(min(1000, count - done))
                self._confirmation_games += played.rounds.matches
                self._scores.append(self.duel_scores(played))
        self._finished = True

    def deal_duels(
        self,
        dealer: Dealer,
        sides: Sequence[Version],
        pairs: np.ndarray,
        numbers: np.ndarray,
        purpose: Purpose,
    ) -> Rounds:
        """A duel is a round between a pair of `sides`, or if there are opponents, a round of each against one."""
        indices, side = np.divmod(numbers, self.rounds_a_duel)
        others = len(sides) + indices % len(self.against) if self.against else 2 * pairs + 1
        return dealer.deal(
            [*sides, *self.against], np.stack([2 * pairs + side, others], axis=1), purpose, indices
        )

    def duel_scores(self, played: Played) -> np.ndarray:
        scores = np.where(played.valid, played.scores(), np.nan)
        return scores[::2] - scores[1::2] + 0.5 if self.against else scores

    def confirmed(self) -> dict[str, Any]:
        """The fields of `Confirmed`."""
        best = self.best()
        winner = self._winner or self.start.but(best)
        found: dict[str, Any] = {
            "start": self.start.name,
            "against": [version.name for version in self.against],
            "best": best,
            "changed": changes(self.start.constants, best),
            "winner": winner.name,
            "finished": self._finished,
            "confirmation_games": self._confirmation_games,
            "confirmation_options": changes(self.pool.options, self.confirmation_pool.options),
        }
        if self._winner is self.start:
            return found | {
                "elo": 0.0,
                "low": 0.0,
                "high": 0.0,
                "objection": f"nothing better than {self.start.name} was found, so there is nothing to confirm",
            }
        if not self._scores:
            return found
        s = np.concatenate(self._scores)
        m, e = np.nanmean(s), 1.96 * np.nanstd(s) / math.sqrt(len(s))
        elo, low, high = (
            float(173.7 * np.log(x / (1 - x))) for x in np.clip([m, m - e, m + e], 0.001, 0.999)
        )
        return found | {"elo": elo, "low": low, "high": high, "keep": self._finished and low > 0}

    def keep(self, conclusion: C, catalogue: "Catalogue") -> C:
        kept, notes = [], list(conclusion.notes)
        for name, is_label in ((self.name, False), (self.label, True)):
            if name and conclusion.keep and self._winner:
                try:
                    catalogue.name(self._winner, name, is_label, conclusion.run)
                    kept.append(name)
                except InputError as error:  # the name was free when the run began
                    notes.append(
                        f"The winner could not be named: {error}, with `farm add {self.pool.game.name} {conclusion.winner} --name NAME`."
                    )
        return replace(conclusion, kept_as=kept, notes=notes)
