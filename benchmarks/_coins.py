"""Real experiments on a game of weighted coins, with no workers and nothing stored."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from farm.experiments.screen import Screen, Screening
from farm.model.frozen import Code
from farm.model.games import Game, Pool
from farm.model.rounds import Dealer, Played, Rounds
from farm.model.versions import Version
from farm.stats.estimates import ELO
from sim.results import Results

POOL = Pool(Game("coin", "1", (2,), (0, 2**40), 1.0), {})


def version(name: str, elo: float) -> Version:
    return Version(Code(name, {}), {}, {"elo": elo}, "", name, name)


class CoinSession:
    """For an experiment that drops each launch before the next."""

    workers = 1

    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.dealer = Dealer(POOL, seed)
        self._random = np.random.default_rng(seed)

    def launch(self, count: int, make: Callable[[np.ndarray], Rounds]) -> None:
        self._make = make
        self._taken = 0

    def take(self, count: int) -> Played:
        rounds = self._make(self._taken + np.arange(count))
        self._taken += count
        elos = np.array([one.constants["elo"] for one in rounds.versions])[rounds.seating]
        performances = elos / ELO + self._random.gumbel(size=elos.shape)
        results = Results.empty(*elos.shape)
        results.seats["rank"] = performances < performances[:, ::-1]
        return Played(rounds, results)

    def stream(self, count: int) -> Iterator[Played]:
        yield self.take(count)

    def drop(self) -> None:
        pass


def screen(elos: Sequence[float], seed: int, field: Sequence[float] = (), **terms: Any) -> Screening:
    """Candidates of these Elos, named by their places, against an OLD of 0."""
    terms = {"bounds": [0, 10], "errors": 0.05, **terms}
    experiment = Screen(
        pool=POOL,
        games=10**7,
        candidates=[version(str(place), elo) for place, elo in enumerate(elos)],
        old=version("old", 0),
        against=[version(f"opponent {place}", elo) for place, elo in enumerate(field)],
        **terms,
    )
    experiment.play(CoinSession(seed))
    return experiment.conclude()
