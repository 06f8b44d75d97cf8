"""How often a search says KEEP, by simulation: the real experiments, with matches decided by dice."""

from dataclasses import asdict

import numpy as np
import pytest

from farm.experiments.ranges import range_of
from farm.experiments.sweep import Sweep
from farm.experiments.tune import Tune
from farm.model.frozen import Code
from farm.model.games import Game, Pool
from farm.model.rounds import Dealer, Played
from farm.model.versions import Version
from farm.stats.estimates import ELO
from sim import Constant
from sim.results import Results

BOT = Version(Code("bot.py", {}), {"x": Constant(0, 0, 100)}, {"x": 0}, "", "bot")


class Dice:
    """A session in which a version's Elo is `worth` times its constant."""

    def __init__(self, pool, seed, worth):
        self.seed, self.dealer, self.worth = seed, Dealer(pool, seed), worth
        self.rng, self.waiting = np.random.default_rng(seed), []

    def launch(self, count, make):
        self.waiting.append(make(np.arange(count)))

    def take(self, count):
        first = self.waiting.pop(0)
        rounds = first.cut(0, count)
        self.waiting[:0] = [first.cut(count, len(first))] if count < len(first) else []
        strengths = np.array([version.constants["x"] for version in rounds.versions]) * self.worth / ELO
        points = strengths[rounds.seating] + self.rng.gumbel(size=rounds.roles.shape)
        results = Results.empty(*points.shape)
        results.seats["score"], results.seats["rank"] = points, (-points).argsort().argsort()
        return Played(rounds, results)


def searched(kind, seed, worth=0.0, seats=2, against=(), confirming=40, **own):
    pool = Pool(Game("dice", "1", (seats,), (0, 2**53 - 1), 1.0), {})
    shared = {"pool": pool, "confirmation_pool": pool, "games": 0, "start": BOT, "against": list(against)}
    experiment = kind(**shared, confirmation_duels=confirming, **own)
    assert experiment.conclude().elo is None
    experiment.play(Dice(pool, seed, worth))
    return experiment.conclude()


def test_fifty_values_of_a_constant_that_does_nothing_are_kept_in_at_most_one_run_of_twenty():
    grid = {"constants": ["x"], "values": [list(range(1, 51))], "rounds": 250}
    runs = [searched(Sweep, seed, **grid) for seed in range(200)]
    assert np.mean([run.keep for run in runs]) <= 0.05
    assert abs(np.mean([run.elo for run in runs])) < 8
    flattered = [point.elo for run in runs for point in run.points if point.values == run.best]
    assert np.mean(flattered) > 100


@pytest.mark.parametrize(
    ("seats", "against"), [(2, ()), (3, ()), (4, ()), (6, ()), (2, [BOT.but({"x": 50})])]
)
def test_the_reported_gain_is_the_true_one_with_any_seats_and_against_others(seats, against):
    tuning = {"ranges": [asdict(range_of(BOT, "x"))], "duels": 3000, "confirming": 1500}
    found = searched(Tune, 1, 1.0, seats, against, **tuning)
    assert found.keep and found.best["x"] > 50
    assert found.elo == pytest.approx(found.best["x"], abs=found.high - found.low)
    assert found.high - found.low < 45
