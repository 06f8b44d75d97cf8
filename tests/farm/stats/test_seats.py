"""Ratings of histories in which the seats are not shared evenly."""

import itertools

import numpy as np
import pytest

from farm.stats.estimates import ELO
from farm.stats.ratings import rate

TRUE = np.array([-90.0, -30.0, 0.0, 40.0, 80.0])


def play(rng, seating, worths):
    strengths = (TRUE[seating] + worths[: seating.shape[1]]) / ELO
    return (-(strengths + rng.gumbel(size=seating.shape))).argsort(axis=1).argsort(axis=1)


def rated(seating, ranks, even_seats=True, **how):
    return rate(seating, ranks, np.arange(len(seating)), seating.max() + 1, even_seats=even_seats, **how)


def test_one_who_only_ever_had_the_first_seat_is_not_flattered():
    seating = np.array([[0, 1], [1, 0], [2, 0], [2, 1]]).repeat(200, axis=0)
    ranks = np.where((np.arange(800) % 10 < 7)[:, None], [0, 1], [1, 0])
    found = rated(seating, ranks)
    assert found.elo == pytest.approx([0, 0, 0], abs=0.5)
    assert [round(one.elo) for one in found.advantages] == [147, -147]
    assert rated(seating, ranks, even_seats=False).elo[2] == pytest.approx(98, abs=1)


@pytest.mark.parametrize("seats", [2, 4])
def test_an_even_history_is_rated_as_if_there_were_no_seats_and_one_more_game_changes_little(seats):
    seating = np.array(list(itertools.permutations(range(5), seats))).repeat(50, axis=0)
    ranks = play(np.random.default_rng(1), seating, np.array([200, 0, -50, 0]))
    found = rated(seating, ranks)
    assert (found.advantages, found.elo.tolist()) == (
        [],
        rated(seating, ranks, even_seats=False).elo.tolist(),
    )
    nearly = rated(seating[1:], ranks[1:])
    assert nearly.advantages and nearly.elo == pytest.approx(found.elo, abs=1.5)


@pytest.mark.parametrize("seats", [2, 4])
def test_intervals_hold_the_ratings_that_even_seats_would_give(seats):
    rng, worths = np.random.default_rng(2), np.array([150, 0, -60, 0])
    even = np.array(list(itertools.permutations(range(5), seats)))
    many = even.repeat(200_000 // len(even), axis=0)
    truth = rated(many, play(rng, many, worths)).elo
    odds = np.where(even[:, 0] == 1, 12, 1) * (even[:, 0] != 4)
    errors, covered = [], []
    for _ in range(60):
        seating = rng.choice(even, 1500, p=odds / odds.sum())
        found = rated(seating, play(rng, seating, worths))
        errors.append(found.elo - truth)
        covered.append((found.low < truth) & (truth < found.high))
    assert np.abs(np.mean(errors, axis=0)).max() < 7
    assert 0.91 < np.mean(covered) < 0.99


def test_a_list_with_the_winner_first_has_no_seats():
    seating = np.array([[0, 1]] * 30 + [[1, 0]] * 10)
    found = rated(seating, np.tile([0, 1], (40, 1)))
    assert (found.advantages, round(found.elo[0] - found.elo[1])) == ([], 191)
    rounds, ranks = np.tile([[0, 1], [1, 0]], (20, 1)), np.tile([[0, 1], [1, 0]], (20, 1))
    clusters = np.append(np.arange(40), 100 + np.arange(40) // 2)
    whole = np.vstack([seating, rounds]), np.vstack([np.tile([0, 1], (40, 1)), ranks])
    assert rate(*whole, clusters, 2, even_seats=True).advantages == []


def test_where_seat_and_strength_cannot_be_told_apart_the_interval_says_so():
    ranks = np.array([[0, 1]] * 700 + [[1, 0]] * 300)
    found = rated(np.tile([0, 1], (1000, 1)), ranks, anchors={1: 0})
    assert round(found.elo[0]) == 147 and found.low[0] < -300


def test_a_perfect_score_stays_finite_at_tables_of_several_sizes():
    rng = np.random.default_rng(3)
    seating = np.array([rng.permutation(5)[:3] for _ in range(400)])
    ranks = np.where(seating == 4, -1, play(rng, seating, np.zeros(3))) + 1
    seating[::2, 2] = -1
    found, plain = rated(seating, ranks), rated(seating, ranks, even_seats=False)
    assert [one.seats for one in found.advantages] == [2, 2, 3, 3, 3]
    assert found.elo == pytest.approx(plain.elo, abs=25)
