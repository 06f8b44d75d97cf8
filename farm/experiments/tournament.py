"""A round robin, or a gauntlet of one version against the rest."""

import math
from dataclasses import dataclass, field

import numpy as np

from farm.experiments.base import UNLIMITED, Experiment, Session
from farm.experiments.scoresheet import Scoresheet
from farm.rounds import Dealer, Rounds
from farm.seatings import line_ups
from farm.seeds import Purpose
from farm.standings import Standings
from farm.stats.estimates import detectable
from farm.versions import Version

ENOUGH_SEEDS = 30  # for intervals that are clustered by seed
FEW_LINE_UPS = 6


@dataclass(kw_only=True)
class Tournament(Experiment[Standings]):
    kind = "tournament"
    conclusion = Standings

    versions: list[Version]
    gauntlet: bool = False  # the first version sits at every table
    table: list[int] = field(default_factory=list)  # the version in each seat, if some hold more than others
    anchors: dict[str, float] = field(default_factory=dict)  # by name

    def __post_init__(self) -> None:
        self._size = min(len(self.versions), max(self.pool.game.seats))
        self._sheet = Scoresheet(max(self.pool.game.seats))

    def announce(self) -> str:
        form = "a gauntlet" if self.gauntlet else "a round robin"
        plan = f"{form} of {len(self.versions)} versions at {self.pool.game.name}"
        if self.games >= UNLIMITED:
            return f"{plan}."
        gap = detectable(self.games / (len(self.versions) - 1))
        return f"{plan}, {self.games:,} games. It can usually rank two versions that are {gap:.0f} Elo apart."

    def play(self, session: Session) -> None:
        dealer = Dealer(self.pool, session.seed, self.table)
        count = dealer.rounds_for(self.games, self._size)
        tables, per_seed = self._design(count)

        def make(numbers: np.ndarray) -> Rounds:
            cycle, place = np.divmod(numbers, len(tables))
            seated = tables[place]
            # Where the seed picks a small table, it seats only the first of a line-up, so all take turns at that.
            if len(self.pool.game.seats) > 1 and not self.table:
                free = seated[:, int(self.gauntlet) :]
                turned = (np.arange(free.shape[1]) + (cycle + place)[:, None]) % free.shape[1]
                free[:] = np.take_along_axis(free, turned, axis=1)
            return dealer.deal(self.versions, seated, Purpose.RATING, numbers // per_seed)

        session.launch(count, make)
        for played in session.stream(count):
            self._sheet.add(played)

    def conclude(self) -> Standings:
        return self._sheet.standings([version.name for version in self.versions], self.anchors)

    def _design(self, rounds: int) -> tuple[np.ndarray, int]:
        """The cycle of line-ups, and how many of them share a seed.

        All share each seed if the budget allows. Otherwise each seed is met by every version once, since a few
        seeds say little however many games are played on them.
        """
        others, size = len(self.versions) - self.gauntlet, self._size - self.gauntlet
        tables = line_ups(others, size, rounds)
        if self.gauntlet:
            tables = np.insert(tables + 1, 0, 0, axis=1)
        different = math.comb(others, size)
        affordable = self.games < UNLIMITED and rounds >= ENOUGH_SEEDS * different
        few = different <= FEW_LINE_UPS and (self._size == 2 or self.games >= UNLIMITED)
        return tables, different if affordable or few else max(1, others // size)
