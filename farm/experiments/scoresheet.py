"""A tournament's own record of its matches, from which its standings are drawn while it plays."""

from collections.abc import Mapping, Sequence

import numpy as np

from farm.model.rounds import Played
from farm.ratings.standings import Standings, standings
from sim.results import Status


class Scoresheet:
    """Collects rounds as they are played, in a few bytes a match. Versions keep their indices in the rounds."""

    def __init__(self, seats: int) -> None:
        self._count = 0
        self._faults = np.zeros(0, np.int64)
        self._columns: list[np.ndarray] = [
            np.zeros((0, seats), np.int16),
            np.zeros((0, seats), np.int8),
            np.zeros(0, np.int64),
            np.zeros(0, np.int64),
        ]

    def add(self, played: Played) -> None:
        rounds, seats = played.rounds, played.results.seats
        kept = played.valid[rounds.round_of_match]
        clusters = (
            rounds.seeds[rounds.round_of_match]
            if rounds.pool.game.paired
            else self._count + np.arange(rounds.matches)
        )
        stop = self._count + int(kept.sum())
        for column, values in zip(
            self._columns, (rounds.seating, seats["rank"], clusters, played.results.digests), strict=True
        ):
            if stop > len(column):
                column.resize((stop + stop // 8 + 1024, *column.shape[1:]), refcheck=False)
            column[self._count : stop] = values[kept]
        self._count = stop
        faults = np.bincount(
            rounds.seating[kept[:, None] & (seats["status"] != Status.OK)], minlength=len(rounds.versions)
        )
        self._faults = faults + np.pad(self._faults, (0, len(faults) - len(self._faults)))

    def standings(self, names: Sequence[str], anchors: Mapping[str, float]) -> Standings:
        seating, ranks, clusters, digests = (column[: self._count] for column in self._columns)
        return standings(
            names,
            seating,
            ranks,
            clusters,
            digests,
            np.pad(self._faults, (0, len(names) - len(self._faults))),
            anchors,
        )
