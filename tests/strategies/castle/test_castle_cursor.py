"""The vectorised cursor search against trying every rotation."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from sim import RNG
from sim.castle import board, game
from sim.records import blank
from strategies.castle import cursor

SPINS = board.CLOCKWISE, board.ANTICLOCKWISE


def position(chance):
    view = blank(game.VIEW)
    view.board.tiles = np.where(board.IS_ROAD, chance.integers(0, 4, board.CELLS), board.EMPTY)
    board.mark_walkable(view.board)
    for seat in range(4):
        view.soldiers[seat] = chance.choice([*np.flatnonzero(view.board.tiles == seat), *board.GATES[seat]])
    return view


def gain(view, seat, potential, anchor, spin):
    after = blank(board.BOARD)
    after.tiles = view.board.tiles
    board.rotate(after, anchor, spin)
    return potential[after.tiles == seat].sum(dtype=int) - potential[view.board.tiles == seat].sum(dtype=int)


def legal_rotations(view):
    return [(int(at), spin) for at in cursor.ANCHORS if board.can_rotate(view, at) for spin in SPINS]


@settings(max_examples=25)
@given(st.integers(0, 2**32), st.booleans())
def test_the_best_rotation_is_the_best_legal_one_even_at_the_limits_of_16_bits(seed, against):
    chance = np.random.default_rng(seed)
    view, gains = position(chance), blank(cursor.GAINS)
    top = cursor.HIGHEST // (2 if against else 1)
    potentials = chance.choice([0, 1, top // 2, top], (4, board.CELLS)).astype(np.int16)
    opponents = range(1, 4 if against else 1)
    cursor.rate_rotations(view, 0, potentials[0], gains)
    for seat in opponents:
        cursor.count_against(view, seat, potentials[seat], gains)
    cursor.list_choices(view, 0, True, gains)
    worth = {
        move: gain(view, 0, potentials[0], *move)
        - sum(gain(view, s, potentials[s], *move) for s in opponents)
        for move in legal_rotations(view)
    }
    anchor, spin, best = cursor.best_rotation(gains, blank(RNG))
    assert best == worth[anchor, spin] == max(worth.values())
    listed = {at for at in range(cursor.FIRST, cursor.STOP) if gains.choices[at] >= cursor.LOWEST}
    assert listed == {at for at, _ in worth}


@given(st.integers(0, 2**32))
def test_updating_gives_what_rating_afresh_does(seed):
    chance = np.random.default_rng(seed)
    view, kept, fresh = position(chance), blank(cursor.GAINS), blank(cursor.GAINS)
    potential = chance.integers(0, cursor.HIGHEST, board.CELLS, np.int16)
    cursor.rate_rotations(view, 0, potential, kept)
    for _ in range(30):
        for anchor in chance.choice(cursor.ANCHORS, chance.integers(3)):
            board.rotate(view.board, anchor, chance.choice(SPINS))
        cursor.update_rotations(view, potential, kept)
        cursor.rate_rotations(view, 0, potential, fresh)
        assert kept.tobytes() == fresh.tobytes()


def test_ties_reach_every_legal_rotation():
    view, gains, generator = position(np.random.default_rng(1)), blank(cursor.GAINS), blank(RNG)
    potential = np.zeros(board.CELLS, np.int16)
    cursor.rate_rotations(view, 0, potential, gains)
    cursor.list_choices(view, 0, True, gains)
    drawn = {cursor.best_rotation(gains, generator)[:2] for _ in range(20_000)}
    assert drawn == set(legal_rotations(view))
