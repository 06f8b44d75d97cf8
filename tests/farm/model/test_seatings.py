import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from farm.model.games import Game, Pool
from farm.model.rounds import EMPTY, Dealer, Played
from farm.model.seatings import line_ups, seatings
from farm.model.seeds import Purpose
from sim.results import Results

SHAPES = [(roles, seats) for seats in range(2, 9) for roles in range(2, seats + 1)]


def dealer(*seats):
    return Dealer(Pool(Game("any", "1", seats, (0, 2**40), 1.0), {}), 1)


@pytest.mark.parametrize(("roles", "seats"), SHAPES)
def test_every_role_takes_every_seat_equally_often(roles, seats):
    table = seatings(roles, seats)
    assert {(table[:, seat] == role).sum() for seat in range(seats) for role in range(roles)} == {
        len(table) / roles
    }


@pytest.mark.parametrize(("roles", "seats"), [shape for shape in SHAPES if shape[1] <= 4])
def test_every_role_has_every_other_in_every_direction_equally_often(roles, seats):
    table = seatings(roles, seats)
    counts = Counter(
        (a, b, gap)
        for gap in range(1, seats)
        for a, b in zip(table.flat, np.roll(table, gap, axis=1).flat, strict=True)
        if a != b
    )
    assert len(counts) == roles * (roles - 1) * (seats - 1)
    assert len(set(counts.values())) == 1


def test_at_a_large_table_neighbours_balance_over_rounds():
    roles = dealer(6).deal([], np.arange(6), Purpose.RATING, np.arange(3000)).roles
    counts = Counter(zip(roles.flat, np.roll(roles, 1, axis=1).flat, strict=True))
    assert len(counts) == 30
    assert max(counts.values()) < 1.25 * min(counts.values())


@given(st.integers(2, 40))
def test_a_cycle_of_pairs_has_each_pair_once(versions):
    assert sorted(map(tuple, line_ups(versions, 2, 1).tolist())) == list(
        itertools.combinations(range(versions), 2)
    )


@given(st.integers(5, 60), st.integers(2, 4), st.integers(1, 200))
def test_versions_play_about_equally_often_wherever_a_tournament_ends(versions, size, rounds):
    tables = line_ups(versions, size, rounds)[:rounds]
    assert all(len(set(table)) == size for table in tables.tolist())
    assert np.ptp(np.bincount(tables.ravel(), minlength=versions)) <= 2


def test_far_more_versions_than_seats_meet_evenly():
    met = Counter(
        pair for table in line_ups(40, 4, 1000).tolist() for pair in itertools.combinations(sorted(table), 2)
    )
    assert len(met) == 40 * 39 // 2
    assert max(met.values()) - min(met.values()) <= 3


def test_the_seed_picks_the_number_of_seats():
    rounds = dealer(2, 3, 4).deal([], np.arange(2), Purpose.RATING, np.arange(300) // 2)
    seats = (rounds.roles != EMPTY).sum(axis=1)
    assert set(seats) == {2, 3, 4}
    assert len(set(zip(rounds.seeds[rounds.round_of_match], seats, strict=True))) == 150


@given(st.sampled_from([(2,), (3,), (4,), (7,), (2, 5)]), st.integers(0, 1000))
def test_when_only_the_seat_matters_a_round_is_exactly_even(seats, seed):
    rounds = dealer(*seats).deal([], np.arange(2), Purpose.RATING, np.arange(5))
    results = Results.empty(*rounds.roles.shape)
    results.seats["rank"] = np.random.default_rng(seed).integers(0, 3, max(seats))
    assert Played(rounds, results).scores() == pytest.approx(0.5)
