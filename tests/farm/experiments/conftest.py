import numpy as np
import pytest

from farm.model.rounds import Dealer, Played
from sim.results import Results


class Dice:
    """A session without workers. `points(constant, rng)` scores the seats; `constant(name)` is by match and seat."""

    def __init__(self, pool, seed, points):
        self.seed, self.dealer, self.points = seed, Dealer(pool, seed), points
        self.rng, self.waiting, self.taken = np.random.default_rng(seed), [], []

    def launch(self, count, make):
        self.waiting += [make(np.arange(count))] if count else []

    def take(self, count):
        first = self.waiting.pop(0)
        rounds = first.cut(0, count)
        self.waiting[:0] = [first.cut(count, len(first))] if count < len(first) else []
        self.taken.append(rounds)

        def constant(name):
            return np.array([version.constants[name] for version in rounds.versions])[rounds.seating]

        points = self.points(constant, self.rng)
        results = Results.empty(*points.shape)
        results.seats["score"], results.seats["rank"] = points, (-points).argsort().argsort()
        return Played(rounds, results)

    def stream(self, count):
        if count:
            yield self.take(count)

    def drop(self):
        self.waiting = []


@pytest.fixture(scope="session")
def dice():
    return Dice
