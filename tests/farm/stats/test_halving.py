"""Successive halving and the fitted surface, on grids whose best point is known."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from farm.stats.estimates import ELO
from farm.stats.halving import Halving
from farm.stats.surface import Surface
from farm.stats.tuning import LAG, run_ahead


def swept(elos, rounds, seed=0, known=None):
    halving, rng, dealt = Halving(elos.shape, rounds, known), np.random.default_rng(seed), []

    def finish(step):
        points, seeds = step.deal(np.arange(step.rounds))
        dealt.extend(zip(points.tolist(), seeds.tolist(), strict=True))
        halving.receive(points, rng.binomial(2, 1 / (1 + np.exp(-elos.ravel()[points] / ELO))) / 2)

    run_ahead(halving.steps(), finish, LAG)
    return halving, dealt


@settings(max_examples=25)
@given(st.lists(st.integers(2, 5), min_size=1, max_size=3), st.integers(0, 300), st.sampled_from([None, 1]))
def test_the_budget_is_spent_and_all_points_meet_the_same_seeds(shape, extra, known):
    rounds = 4 * int(np.prod(shape)) + extra
    halving, dealt = swept(np.zeros(shape), rounds, known=known)
    assert len(dealt) == rounds
    assert sorted(dealt) == [
        (point, seed) for point, count in enumerate(halving.rounds) for seed in range(count)
    ]
    assert np.flatnonzero(halving.rounds == 0).tolist() == ([] if known is None else [known])


def test_a_lone_spike_is_not_smoothed_away_and_gets_the_most_games():
    elos = np.where(np.arange(16) == 5, 70.0, 0)
    for seed in range(5):
        halving, _ = swept(elos, 4000, seed)
        assert halving.fit().scores.argmax() == 5
        assert halving.rounds[5] == halving.rounds.max() > 3 * 4000 / 16


def test_a_smooth_hill_is_found_with_a_few_games_a_point():
    across, down = np.meshgrid(np.linspace(-1, 1, 12), np.linspace(-1, 1, 12), indexing="ij")
    elos = -90 * (across - 0.3) ** 2 - 60 * (down + 0.4) ** 2
    regrets = [-elos.ravel()[swept(elos, 2000, seed)[0].fit().scores.argmax()] for seed in range(6)]
    assert np.mean(regrets) < 6


def test_the_curve_recovers_a_cubic_between_the_points_and_noise_is_not_called_smooth():
    def score(place):
        return 0.5 + 0.1 * (place / 4 - 1) ** 3 - 0.1 * (place / 4 - 1) ** 2

    surface, between = Surface([9]), np.arange(0.5, 8)
    fit = surface.fit(score(np.arange(9)), np.full(9, 1e-7))
    assert surface.curve(fit, between[:, None]) == pytest.approx(score(between), abs=2e-3)
    assert fit.smoothness > 0.99
    assert (
        Surface([30]).fit(np.random.default_rng(0).normal(0.5, 0.03, 30), np.full(30, 1e-5)).smoothness < 0.1
    )
