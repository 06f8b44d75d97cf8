"""The tuners on synthetic bots, whose best constants are known."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from farm.stats.duel import Duel
from farm.stats.estimates import ELO
from farm.stats.margins import Margins
from farm.stats.responses import GRID
from farm.stats.spsa import Spsa
from farm.stats.tuning import Space, run_ahead

both = pytest.mark.parametrize("kind", [Duel, Spsa])


def space(size, start=0.0, low=-1.0, high=1.0, log=False, whole=False):
    return Space(*(np.broadcast_to(part, size).copy() for part in (start, low, high, log, whole)))


def tuned(kind, space, elo, rounds, seed=0, stay=1):
    tuner, rng = kind(space, rounds, seed, stay), np.random.default_rng(seed)

    def finish(batch):
        elos = elo(batch.points)
        chances = 1 / (1 + np.exp((elos[:, 1] - elos[:, 0]) / ELO))
        tuner.receive(batch, rng.binomial(2, chances[batch.trial_of(np.arange(batch.rounds))]) / 2)

    run_ahead(tuner.batches(), finish, tuner.lag)
    return tuner


def bowl(size, gap=80):
    peak = np.resize([0.4, -0.4], size)
    return lambda points: -gap * ((points - peak) ** 2).sum(axis=-1) / (peak @ peak)


@both
@pytest.mark.parametrize(
    ("size", "rounds", "stay"), [(1, 1500, 1), (8, 6000, 1), (8, 6000, 32), (100, 60_000, 1)]
)
def test_most_of_the_gap_is_closed(kind, size, rounds, stay):
    gap = max(80, 4 * size)
    assert bowl(size, gap)(tuned(kind, space(size), bowl(size, gap), rounds, stay=stay).best()) > -gap / 8


@both
def test_a_bot_that_starts_a_thousand_elo_down_is_tuned(kind):
    assert bowl(4, 1000)(tuned(kind, space(4), bowl(4, 1000), 4000).best()) > -10


@pytest.mark.parametrize("rounds", [3000, 7500])
def test_the_tuner_stops_short_of_a_cliff(rounds):
    def elo(points):
        return 60 * points[..., 0] - 400 * (points[..., 0] > 0.3)

    ends = [tuned(Duel, space(1, start=-0.6), elo, rounds, seed).best()[0] for seed in range(8)]
    assert -0.3 < min(ends) <= max(ends) < 0.3


@both
def test_log_and_integer_constants_and_a_peak_beyond_the_range(kind):
    mixed = space(3, [1.0, 2.0, 0.5], [1e-4, 0, 0], [10, 9, 1], [True, False, False], [False, True, False])

    def elo(points):
        assert (
            (points[..., 1] % 1 == 0).all() and (mixed.low <= points).all() and (points <= mixed.high).all()
        )
        return (
            -20 * np.log10(points[..., 0] / 0.01) ** 2 - 15 * (points[..., 1] - 6) ** 2 + 150 * points[..., 2]
        )

    rate, count, share = mixed.nearest(tuned(kind, mixed, elo, 8000).best())
    assert (0.005 < rate < 0.02, count, share > 0.95) == (True, 6, True)


@pytest.mark.parametrize("log", [False, True])
@given(st.floats(-0.5, 0.5), st.floats(0, 0.3))
def test_integers_round_without_bias_and_the_two_sides_differ(log, centre, reach):
    draws = 1000
    integers = space(draws, 1.0, 1.0, 20.0, log, True)
    lower, upper = np.full(draws, centre - reach), np.full(draws, centre + reach)
    played = integers.playable(lower, upper, (np.arange(draws) + 0.5) / draws)
    assert (played % 1 == 0).all() and (played[1] > played[0]).all()
    assert played.mean() == pytest.approx(
        (integers.values(lower) + integers.values(upper)).mean() / 2, abs=2e-3
    )


def test_constants_that_do_nothing_are_seldom_said_to_matter():
    odds = np.array(
        [
            tuned(Duel, space(40), lambda x: bowl(2)(x[..., :2]), 2000, seed).responses.odds()
            for seed in range(5)
        ]
    )
    assert (odds[:, :2] > 20).all()
    assert (odds[:, 2:] > 20).mean() < 0.05


def test_two_hundred_constants_and_two_million_games_need_few_points_and_little_memory():
    tuner, trials = Duel(space(200), 10**6, 0), 0
    for batch in tuner.batches():
        trials += len(batch.signs)
    assert trials < 30_000
    tuner.receive(batch, np.full(batch.rounds, 0.5))
    assert len(pickle.dumps(tuner)) < 3 << 20


@both
def test_the_budget_is_spent_exactly_with_enough_rounds_in_flight_and_long_enough_stays(kind):
    tuner = kind(space(5), 5000, 0)
    batches = list(tuner.batches())
    assert sum(batch.rounds for batch in batches) == 5000
    assert (tuner.lag - 1) * min(batch.rounds for batch in batches[:-1]) >= 6 * 32
    assert all(
        batch.rounds >= 50 * len(batch.signs) for batch in list(kind(space(5), 5000, 0, 50).batches())[:-1]
    )


@both
def test_void_rounds_and_endless_draws_leave_it_finite(kind):
    tuner = kind(space(3, start=0.2), 2000, 0)
    for number, batch in enumerate(tuner.batches()):
        tuner.receive(batch, np.full(batch.rounds, 0.5 if number % 2 else np.nan))
    assert tuner.best() == pytest.approx(0.2, abs=0.1)
    assert (tuner.responses.odds() < 1).all()


def test_margins_keep_the_mean_and_cut_the_noise_even_beside_a_huge_one():
    games = np.random.default_rng(0).normal(0.15, 1, (50_000, 2))
    results, margins = (games > 0).mean(axis=1), games.mean(axis=1)
    margins[0] = 1e300
    scores = Margins().scores(results, margins)
    assert scores.mean() == pytest.approx(results.mean(), abs=0.005)
    assert scores.var() < 0.8 * results.var()


def test_margins_that_contradict_the_results_are_ignored():
    results = np.resize([0, 0.5, 1, np.nan], 40)
    np.testing.assert_array_equal(Margins().scores(results, 0.5 - results), results)


def test_beating_a_hopeless_opponent_by_more_earns_nothing():
    rng, opponents = np.random.default_rng(0), np.arange(200) % 2
    margins = np.where(opponents, 500 + rng.normal(size=200), rng.normal(size=200))
    results = np.where(opponents, 0.5, margins > 0)
    scores = Margins(2).scores(results, margins, opponents)
    assert (scores[1::2] == 0.5).all() and (scores[::2] != results[::2]).all()


def test_the_doubt_about_a_move_covers_its_true_gain_and_shrinks_with_games():
    held = np.zeros(8)
    truth = bowl(8)(np.eye(8)[:, None] * GRID[:, None]) - bowl(8)(held)
    doubts = []
    for rounds in (500, 8000):
        gains, variances = tuned(Duel, space(8), bowl(8), rounds).responses.gains_from(held)
        assert np.mean((gains - truth) ** 2 <= 9 * variances + 1e-6) > 0.85
        doubts.append(variances.mean())
    assert doubts[1] < doubts[0] / 2
