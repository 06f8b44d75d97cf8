import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from farm.errors import InputError
from farm.model.seeds import Purpose, Seeds


@given(st.integers(-(2**63), 2**63 - 1), st.integers(-50, 50), st.integers(1, 400))
def test_a_small_range_is_used_whole_before_any_seed_repeats(run_seed, lowest, thirds):
    seeds = Seeds(run_seed, lowest, max(lowest, 0) + 3 * thirds - 1)
    dealt = np.concatenate([seeds.at(purpose, np.arange(thirds)) for purpose in Purpose])
    assert sorted(dealt) == list(range(max(lowest, 0), max(lowest, 0) + 3 * thirds))


def test_neighbouring_run_seeds_share_no_seed_and_all_are_exact_in_a_double():
    one, two = (Seeds(seed, -(2**63), 2**63 - 1).at(Purpose.RATING, np.arange(100_000)) for seed in (1, 2))
    assert not np.intersect1d(one, two).size
    assert 0 <= one.min() and one.max() < 2**53


def test_seeds_stay_the_same_from_release_to_release():
    assert Seeds(1, 0, 2**31 - 2).at(Purpose.CONFIRMATION, np.arange(3)).tolist() == [
        1010152952,
        1148222347,
        976111212,
    ]


def test_running_out_of_seeds_is_refused():
    with pytest.raises(InputError, match="only 30 seeds"):
        Seeds(1, 0, 29).at(Purpose.RATING, np.arange(11))
