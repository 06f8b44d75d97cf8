import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from farm.experiments.matchup import RoundScores
from farm.experiments.trial import Trial, Verdict
from farm.stats.estimates import PAIR_SCORES, Scale
from farm.stats.sequential import Test


class Named:
    def __init__(self, name):
        self.name = self.hash = name


def rounds(scores):
    zeros = np.zeros(len(scores), np.uint64)
    ones = np.ones(len(scores), int)
    ends = np.zeros((len(scores), 0), np.uint64)
    return RoundScores(
        np.array(scores), 0.0 * ones, ones > 0, zeros, ends, 2 * ones, 2 * ones, np.zeros((len(ones), 2, 3))
    )


def trial_of(test, against=0, fixed=False):
    return Trial(Named("new"), Named("old"), [Named("other")] * against, test, fixed)


def against_the_field(test, new, old, rng):
    trial = trial_of(test, against=1)
    while not trial.is_decided:
        count = trial.patience()
        trial.tally.add_duels(*(rounds(rng.binomial(2, Scale().score(elo), count) / 2) for elo in (new, old)))
        trial.look()
    return trial.verdict(trial.estimate())[0]


@pytest.mark.parametrize(("gain", "wrong"), [(0, Verdict.BETTER), (150, Verdict.NOT_BETTER)])
def test_errors_are_as_stated_against_a_weaker_field(gain, wrong):
    rng = np.random.default_rng(0)
    verdicts = [against_the_field(Test(0, 150), 100 + gain, 100, rng) for _ in range(200)]
    assert verdicts.count(wrong) <= 16
    assert Verdict.INCONCLUSIVE not in verdicts


def test_a_loss_shows_even_against_opponents_that_both_nearly_always_beat():
    assert against_the_field(Test(), 450, 1000, np.random.default_rng(0)) == Verdict.NOT_BETTER


@given(
    st.lists(st.sampled_from(PAIR_SCORES), min_size=1, max_size=6),
    st.integers(1, 60),
    st.sampled_from([(0, 10), (-10, 0), (-400, -100), (100, 400), (0, 300), (-300, 300)]),
    st.booleans(),
)
def test_the_words_never_contradict_the_interval(pattern, length, bounds, fixed):
    trial = trial_of(Test(*bounds), fixed=fixed)
    for score in np.resize(pattern, length):
        if not trial.is_decided:
            trial.tally.add_duels(rounds([score]))
            trial.look()
    was_decided, trial.is_finished = trial.is_decided, True
    found = trial.estimate()
    verdict, words = trial.verdict(found)
    assert (verdict == Verdict.INCONCLUSIVE) == (found.low <= bounds[0] and bounds[1] <= found.high)
    assert fixed or was_decided == (verdict != Verdict.INCONCLUSIVE)
    assert ("is stronger" in words) == (found.low > 0)
    assert ("is weaker" in words) == (found.high < 0)


def test_a_fixed_trial_that_is_stopped_by_hand_shows_the_interval_that_allows_for_it():
    trial = trial_of(Test(), fixed=True)
    trial.tally.add_duels(rounds([1, 0.5, 0.5, 1, 0] * 20))
    midway, trial.is_finished = trial.estimate(), True
    assert midway.low < 0 < trial.estimate().low
