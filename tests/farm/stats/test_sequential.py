import json
from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from farm.model.seatings import seatings
from farm.stats.estimates import ELO, EMPTY_CELL, PAIR_SCORES, Sample, Scale, fixed
from farm.stats.sequential import Test

TESTS = 2000
TEST = Test(0, 25)  # wider than the default only to be quick: the error rates do not depend on it
LOOK = 2  # rounds


def pentanomial(counts):
    return Sample(dict(zip(PAIR_SCORES, counts, strict=True)))


def round_scores(seats, elo):
    """The scores that a round of two Plackett-Luce versions can have, and their chances."""
    random, roles = np.random.default_rng(0), seatings(2, seats)
    performance = (roles == 0) * elo / ELO + random.gumbel(size=(200_000, *roles.shape))
    opposed = (roles == 0)[:, :, None] & (roles == 1)[:, None, :]
    scores = ((performance[..., :, None] > performance[..., None, :]) & opposed).sum(
        axis=(1, 2, 3)
    ) / opposed.sum()
    scores, counts = np.unique(np.append(scores, PAIR_SCORES), return_counts=True)
    chances, gaps = counts / counts.sum(), scores - Scale().score(elo)
    return scores, chances * (1 - gaps * (chances @ gaps) / (chances @ gaps**2))  # so that the mean is exact


def run_tests(scores, chances):
    random = np.random.default_rng(1)
    counts, llrs = np.zeros((TESTS, len(scores)), int), np.zeros(TESTS)
    while len(going := np.flatnonzero(np.abs(llrs) < TEST.bound)):
        counts[going] += random.multinomial(LOOK, chances / chances.sum(), len(going))
        llrs[going] = TEST.llrs(scores, np.maximum(counts[going], EMPTY_CELL), Scale())
    return counts, llrs


def test_figures_match_the_reference(shared):
    for case in json.loads((shared / "stats/pentanomial.json").read_text())["cases"]:
        sample, expected = pentanomial(case["counts"]), case["fishtest"]
        found = dict(zip(("elo", "elo_low", "elo_high", "los"), astuple(fixed(sample, Scale())), strict=True))
        found["llr_logistic"] = Test(case["elo0"], case["elo1"]).llr(sample, Scale())
        known = {name: expected[name] for name in found if expected[name] is not None}
        assert {name: found[name] for name in known} == pytest.approx(known, abs=1e-6), case["name"]
        assert sample.normalised_elo == pytest.approx(case["converged"]["nelo"], abs=1e-6)


@pytest.mark.parametrize(("seats", "elo"), [(2, 0), (2, 25), (2, -1), (2, 12), (2, 120), (4, 0), (4, 25)])
def test_errors_are_as_stated_and_the_interval_covers_and_agrees(seats, elo):
    scores, chances = round_scores(seats, elo)
    counts, llrs = run_tests(scores, chances)
    sampling_error = 2.5 * np.sqrt(0.05 * 0.95 / TESTS)
    if elo <= TEST.elo0:
        assert (llrs > 0).mean() <= TEST.errors + sampling_error
    if elo >= TEST.elo1:
        assert (llrs < 0).mean() <= TEST.errors + sampling_error
    covered = []
    for row, llr in zip(counts[:500].tolist(), llrs, strict=False):
        found = TEST.estimate(Sample(dict(zip(scores.tolist(), row, strict=True))), Scale(), llr)
        assert found.low > TEST.elo0 and found.los > 0.94 if llr > 0 else found.high < TEST.elo1
        covered.append(found.low <= elo <= found.high)
    assert 0.95 - 2 * sampling_error <= np.mean(covered) <= 0.99


@given(st.lists(st.integers(0, 3000), min_size=5, max_size=5).filter(any), st.sampled_from([None, 0.3, 1.0]))
def test_figures_are_finite_and_in_order_for_any_counts(counts, level):
    sample, scale = pentanomial(counts), Scale(level)
    found = Test().estimate(sample, scale, Test().llr(sample, scale))
    assert np.isfinite(astuple(found)).all()
    assert found.low <= found.elo <= found.high
    assert 0 <= found.los <= 1


@given(st.floats(-300, 300), st.floats(0.1, 0.9))
def test_a_scale_goes_there_and_back(elo, level):
    assert Scale(level).elo(Scale(level).score(elo)) == pytest.approx(elo, abs=1e-6)


def test_the_margin_sees_a_shift_that_results_hardly_show():
    random = np.random.default_rng(0)
    deal, luck = random.normal(0, 5, (2, 300, 1)) * [1, -1], random.normal(0, 1, (2, 300, 2))
    margins = np.array([-0.3, 0.3])[:, None, None] + deal + luck
    columns = [np.stack([np.ones(300), (pairs > 0).mean(axis=1), pairs.mean(axis=1)]) for pairs in margins]
    worse, better = (Test().margin_llr(one @ one.T, Scale()) for one in columns)
    assert worse < -Test().bound < Test().bound < better


def test_an_acceptance_on_a_few_decisive_rounds_is_likely_superior():
    sample = pentanomial([0, 0, 140, 0, 5])
    llr = Test().llr(sample, Scale())
    assert llr >= Test().bound
    assert Test().estimate(sample, Scale(), llr).los >= 0.95


@pytest.mark.parametrize("elo", [0, 50])
def test_when_wins_are_quick_only_launch_order_keeps_the_error_rates(elo):
    """256 workers, and a win takes a third as long as a loss."""
    random, test, every = np.random.default_rng(elo), Test(0, 50), np.arange(TESTS)
    wins = random.binomial(2, Scale().score(elo), (TESTS, 1200))
    free_at, ends = np.zeros((TESTS, 256)), np.zeros(wins.shape)
    for launched, won in enumerate(wins.T):
        worker = free_at.argmin(axis=1)
        free_at[every, worker] += won + 3 * (2 - won)
        ends[:, launched] = free_at[every, worker]

    def accepted(in_order):
        counts, llrs = np.full((TESTS, len(PAIR_SCORES)), EMPTY_CELL), np.zeros(TESTS)
        for won in in_order.T:
            if len(going := np.flatnonzero(np.abs(llrs) < test.bound)):
                counts[going, 2 * won[going]] += 1
                llrs[going] = test.llrs(np.array(PAIR_SCORES), counts[going], Scale())
        return (llrs > 0).mean()

    share = accepted(wins)
    assert (1 - share if elo else share) <= test.errors + 2.5 * np.sqrt(0.05 * 0.95 / TESTS)
    assert accepted(np.take_along_axis(wins, ends.argsort(axis=1, kind="stable"), axis=1)) > 0.5
