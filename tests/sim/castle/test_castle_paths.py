import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sim.castle import board, paths
from sim.records import blank


def scattered(seed, density):
    """A board on which about that share of the road is the viewer's, and a cell where its soldier may be."""
    chance = np.random.default_rng(seed)
    laid = blank(board.BOARD)
    laid.tiles = np.where(board.IS_ROAD & (chance.random(board.CELLS) < density), board.ME, board.EMPTY)
    board.mark_walkable(laid)
    return laid, int(chance.choice([*np.flatnonzero(laid.tiles == board.ME), *board.GATES[board.ME]]))


def steps_to_gates(tiles, soldier):
    steps, queue, gates = {soldier: 0}, [soldier], {}
    for cell in queue:
        for near in cell - 17, cell + 17, cell - 1, cell + 1:
            if near in paths.ENEMY_GATES:
                gates.setdefault(near, steps[cell] + 1)
            elif near < 289 and near not in steps and board.SYMBOLS[tiles[near]] in "0rR":
                steps[near] = steps[cell] + 1
                queue.append(near)
    return gates


@given(st.integers(0, 2**32), st.floats(0.3, 1.0))
def test_flooding_finds_what_a_plain_search_does_and_the_trail_leads_there(seed, density):
    laid, soldier = scattered(seed, density)
    reach, trail = blank(paths.REACH), blank(paths.TRAIL)
    paths.find_gates(laid, soldier, reach)
    found = dict(zip(reach.gates[: reach.count].tolist(), reach.steps[: reach.count].tolist(), strict=True))
    assert found == steps_to_gates(laid.tiles, soldier)
    assert list(found.values()) == sorted(found.values())
    for gate, steps in found.items():
        paths.lay_trail(laid, gate, steps, trail)
        cell = soldier
        for left in range(steps, 0, -1):
            cell += board.OFFSETS[paths.follow_trail(trail, gate, left, cell)]
            assert board.SYMBOLS[laid.tiles[cell]] in ("0rR" if left > 1 else "bgyBGY")
        assert cell == gate
