import numpy as np

from farm.stats.blame import Split


def test_equal_failures_seldom_reach_long_odds_however_often_they_are_read():
    reached = 0
    for tosses in np.random.default_rng(1).random((400, 100)) < 0.5:
        split = Split()
        for this_fails in tosses.tolist():
            split.add(this_fails, not this_fails)
            if split.odds >= 20:
                reached += 1
                break
    assert 0 < reached <= 400 / 20


def test_only_seeds_on_which_they_differ_are_evidence():
    split = Split(only_this=12)
    split.add(True, True)
    split.add(False, False)
    assert split.odds < 1000
    split.add(True, False)
    assert split.odds > 1000
