"""How often a search says KEEP, by simulation: the real experiments, with matches decided by dice."""

import numpy as np
import pytest

from farm.experiments.confirmation import EDITION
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
    """A session in which a version's Elo is `worth` times its constant. `greed` widens its wins likewise."""

    def __init__(self, pool, seed, worth, greed=0):
        self.seed, self.dealer, self.worth, self.greed = seed, Dealer(pool, seed), worth, greed
        self.rng, self.waiting = np.random.default_rng(seed), []

    def launch(self, count, make):
        self.waiting.append(make(np.arange(count)))

    def take(self, count):
        first = self.waiting.pop(0)
        rounds = first.cut(0, count)
        self.waiting[:0] = [first.cut(count, len(first))] if count < len(first) else []
        values = np.array([version.constants["x"] for version in rounds.versions])[rounds.seating]
        points = values * self.worth / ELO + self.rng.gumbel(size=values.shape)
        points = (points - points.min(axis=1, keepdims=True)) * np.exp(self.greed * values)
        results = Results.empty(*points.shape)
        results.seats["score"], results.seats["rank"] = points, (-points).argsort().argsort()
        return Played(rounds, results)


def searched(kind, seed, worth=0.0, seats=2, against=(), confirming=40, greed=0, start=BOT, **own):
    pool = Pool(Game("dice", "1", (seats,), (0, 2**53 - 1), 1.0), {})
    shared = {"pool": pool, "confirmation_pool": pool, "games": 0, "start": start, "against": list(against)}
    experiment = kind(**shared, confirmation_duels=confirming, edition=EDITION, **own)
    assert experiment.conclude().elo is None
    experiment.play(Dice(pool, seed, worth, greed))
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
    tuning = {"ranges": [range_of(BOT, "x")], "duels": 3000, "confirming": 1500}
    found = searched(Tune, 1, 1.0, seats, against, **tuning)
    assert found.keep and found.best["x"] > 50
    assert found.elo == pytest.approx(found.best["x"], abs=found.high - found.low)
    assert found.high - found.low < 45


@pytest.mark.parametrize(("tuner", "highest"), [("duel", 10), ("spsa", 40)])
def test_a_tuning_follows_wins_where_points_oppose_them(tuner, highest):
    start = BOT.but({"x": 50})
    tuning = {"ranges": [range_of(start, "x")], "duels": 3000, "confirming": 1000, "tuner": tuner}
    found = searched(Tune, 1, -1.0, greed=0.03, start=start, **tuning)
    assert found.keep and found.best["x"] <= highest
    assert "Points and wins disagreed on x" in str(found)


def test_points_that_agree_with_wins_are_trusted():
    found = searched(Tune, 1, 1.0, ranges=[range_of(BOT, "x")], duels=3000)
    assert found.misled == []


@pytest.mark.parametrize(("names", "words"), [("x", "Mattered: x."), ("xy", "The changes matter together")])
def test_a_confirmed_gain_is_never_said_to_have_no_cause(monkeypatch, names, words):
    monkeypatch.setattr("farm.experiments.tune.CONVINCING_ODDS", np.inf)  # as after a very short search
    declared = dict.fromkeys(names, Constant(0, 0, 100))
    start = Version(BOT.code, declared, dict.fromkeys(names, 0), "", "bot")
    ranges = [range_of(start, name) for name in names]
    found = searched(Tune, 1, 3.0, start=start, ranges=ranges, duels=200, confirming=200)
    assert found.keep and words in str(found) and "No constant" not in str(found)
