"""Two versions measured against each other, head to head or against the same opponents.

A *duel* is the unit: one round between the two, or with opponents, a round of each against one of them on one seed.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from farm.model.rounds import Dealer, Played, Rounds
from farm.model.seeds import Purpose
from farm.model.versions import Version
from farm.stats.estimates import Estimate, Sample, Scale, elo_of, fixed
from sim.results import Status

MOST_DIGESTS = 1000
FEW_DUELS = 10


def rounds_a_duel(opponents: Sequence[Version]) -> int:
    return 2 if opponents else 1


def deal_duels(
    dealer: Dealer,
    sides: Sequence[Version],
    opponents: Sequence[Version],
    pairs: np.ndarray,
    numbers: np.ndarray,
    purpose: Purpose,
) -> Rounds:
    """Rounds by their numbers. Pair `p` is `sides[2p]` and `sides[2p + 1]`; the opponents take turns by seed."""
    indices, side = np.divmod(numbers, rounds_a_duel(opponents))
    others = len(sides) + indices % len(opponents) if opponents else 2 * pairs + 1
    return dealer.deal([*sides, *opponents], np.stack([2 * pairs + side, others], axis=1), purpose, indices)


@dataclass
class Effort:
    """What one side's seats came to."""

    cpu_seconds: float = 0.0
    turns: int = 0
    faults: int = 0

    @property
    def cpu_per_turn(self) -> float | None:
        return self.cpu_seconds / self.turns if self.turns else None

    def add(self, seats: np.ndarray) -> None:
        timed = seats[~np.isnan(seats["cpu"])]
        self.cpu_seconds += float(timed["cpu"].sum())
        self.turns += int(timed["turns"].sum())
        self.faults += int(((seats["status"] != Status.OK) & (seats["status"] != Status.REFEREE)).sum())


class Tally:
    """The duels of one pair so far, from the first one's side."""

    def __init__(self, opponents: int = 0) -> None:
        self.opponents = opponents
        self.counts = Counter[float]()
        self.moments = np.zeros((3, 3))  # sums of the outer products of (1, score, margin)
        self.efforts = Effort(), Effort()
        self._levels = 0.0
        self._digests: set[int] = set()

    def add(self, played: Played) -> None:
        """Takes whole duels."""
        scores, margins, valid, digests = played.scores(), played.margins(), played.valid, played.digests
        roles, seats = played.rounds.roles, played.results.seats
        side = played.rounds.round_of_match[:, None] % 2
        for number, effort in enumerate(self.efforts):
            effort.add(seats[(roles == 0) & (side == number) if self.opponents else roles == number])
        if self.opponents:
            valid, digests = valid[::2] & valid[1::2], digests[::2] * digests[1::2]
            self._levels += float((scores[::2] + scores[1::2])[valid].sum()) / 2
            scores, margins = (1 + scores[::2] - scores[1::2]) / 2, margins[::2] - margins[1::2]
        self.counts.update(scores[valid].round(9).tolist())
        columns = np.stack([np.ones(len(scores)), scores, np.nan_to_num(margins)])[:, valid]
        self.moments += columns @ columns.T
        if len(self._digests) < MOST_DIGESTS:
            self._digests.update(digests[valid].tolist())

    @property
    def duels(self) -> int:
        return self.counts.total()

    @property
    def sample(self) -> Sample:
        return Sample(dict(self.counts))

    @property
    def scale(self) -> Scale:
        return Scale(self._levels / self.duels if self.opponents and self.duels else None)

    @property
    def is_copies(self) -> bool:
        """Whether each seed has given the very same round, so that all of them say no more than one."""
        different = max(1, self.opponents)
        return 0 not in self._digests and len(self._digests) <= different < self.duels

    def estimate(self, confidence: float = 0.95, wary: bool = True) -> Estimate:
        """For a number of duels that was fixed in advance. Unless `wary`, Fishtest's figures wherever they hold."""
        sample = self.sample
        if self.is_copies or self.scale.is_saturated or not self.duels:
            return Estimate(0.0, elo_of(0), elo_of(1), 0.5)
        return fixed(sample, self.scale, confidence, wary or sample.unusual == 0 or self.duels < FEW_DUELS)
