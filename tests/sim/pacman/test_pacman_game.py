import json
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.sparse.csgraph import shortest_path

from farm.local import Local
from sim.bots import SeatReport
from sim.entries import Hook
from sim.pacman import CHART, DEAD, MOVE, NOWHERE, PAPER, SPEED, SWITCH, UNSEEN, game, survey
from sim.records import blank
from sim.results import Status
from sim.table import Entrant

seeds = st.integers(*game.SEEDS)


def guest(act):
    visit = SimpleNamespace(act=act, leave=SeatReport)
    return Entrant(SimpleNamespace(sit=lambda *_: visit), {})


def play(local, acts, arrange=lambda state: None):
    """One match of two pacs a side between plain functions, from a position that `arrange` may change."""
    table = local.table
    with table.watching(lambda hook, _: hook == Hook.START and arrange(table.state[0])):
        results = table.play({"pacs": 2}, list(map(guest, acts)), np.array([1]), np.array([[0, 1]]))
    return results.seats[0], table.state[0]


def idle(view, action):
    pass


def test_golden_matches_pin_the_rules(local):
    """If these change, so must RULES: stored matches could no longer be rated with new ones."""
    scores = local.play(["greedy:speed=on", "random"], [0, -1, 2**63 - 1]).seats["score"].tolist()
    scores += local.play(["greedy:speed=on", "greedy:super_reach=9"], [1, 2, 3]).seats["score"].tolist()
    assert game.RULES == 1
    assert scores == [[131, 34], [120, 97], [150, 114], [65, 138], [83, 105], [79, 168]]


@given(seeds)
@example(game.SEEDS[0])
@example(game.SEEDS[1])
def test_a_maze_is_symmetric_and_connected_and_has_no_square_of_floor(local, seed):
    local.play(["random", "random"], [seed])
    maze = local.table.state[0].maze
    floor = maze.cell_at[: maze.height, : maze.width] != NOWHERE
    assert (floor == floor[:, ::-1]).all()
    assert not (floor[1:] & floor[:-1] & np.roll(floor[1:] & floor[:-1], 1, axis=1)).any()
    assert np.isfinite(distances(maze)).all()


def distances(maze):
    cells, ways = np.nonzero(maze.neighbours[: maze.cells] != NOWHERE)
    return shortest_path(csr_array((np.ones(len(cells)), (cells, maze.neighbours[cells, ways]))))


@settings(max_examples=30)
@given(seeds)
def test_the_chart_agrees_with_the_maze(local, seed):
    local.play(["random", "random"], [seed])
    maze, chart = local.table.state[0].maze, blank(CHART)
    survey(chart, maze)
    cells = np.arange(maze.cells)
    assert (chart.distance[: maze.cells, : maze.cells] == distances(maze)).all()
    assert (maze.x[chart.mirror[cells]] == maze.width - 1 - maze.x[cells]).all()
    on_loops, inside = cells[chart.depth[cells] == 0], cells[chart.depth[cells] > 0]
    assert (chart.depth[cells] == chart.distance[cells][:, on_loops].min(axis=1)).all()
    assert (chart.depth[chart.way_out[inside]] == chart.depth[inside] - 1).all()
    for cell in on_loops:
        assert (chart.depth[chart.exits[cell, : chart.exit_count[cell]]] == 0).sum() >= 2


@settings(max_examples=20)
@given(seeds)
def test_points_are_conserved_and_living_pacs_never_share_a_cell(local, seed):
    state, totals = local.table.state[0], set()

    def watch(hook, _):
        if hook in (Hook.START, Hook.STEP):
            pacs = state.now.pacs[: state.pac_count]
            cells = pacs["cell"][~pacs["dead"]]
            assert len(set(cells)) == len(cells)
            assert state.remaining == state.pellets.sum()
            totals.add(state.remaining + state.now.scores.sum())

    with local.table.watching(watch):
        local.play(["greedy:speed=on", "random"], [seed])
    assert totals == {state.maze.cells - state.pac_count + 36}


def test_a_view_is_the_same_whatever_lies_out_of_sight(local):
    views = []

    def look_once(view, action):
        views.append(local.table.views[0].view(np.uint8).copy())
        raise RuntimeError

    def rearrange(state):
        seen = views[0].view(game.VIEW)[0]
        hidden = np.flatnonzero(seen.pellets[: state.maze.cells] == UNSEEN)
        state.pellets[hidden] = 0
        [unseen] = np.nonzero(seen.theirs["cell"][:2] == NOWHERE)
        assert len(unseen)
        for number in unseen:
            enemy = state.now.pacs[2 * number + 1]
            enemy.cell, enemy.type, enemy.speed, enemy.cooldown = hidden[number], PAPER, 3, 7

    play(local, [look_once, idle])
    play(local, [look_once, idle], rearrange)
    assert views[0].tobytes() == views[1].tobytes()


def test_nobody_gets_the_rest_when_both_sides_are_out(local):
    def fail(view, action):
        raise RuntimeError

    seats, state = play(local, [fail, fail])
    assert (state.turn, seats["score"].tolist(), seats["rank"].tolist()) == (1, [0, 0], [0, 0])


@pytest.mark.parametrize("bad", [(MOVE, 35, 1, 0), (MOVE, 1, -1, 0), (SWITCH, 0, 0, DEAD), (9, 0, 0, 0)])
@pytest.mark.parametrize("number", [0, 1])
def test_a_bad_order_is_a_fault_and_only_those_before_it_count(local, bad, number):
    def act(view, action):
        action.orders[number], action.orders[1 - number].kind = bad, SPEED

    seats, state = play(local, [act, idle])
    assert seats["status"].tolist() == [Status.ILLEGAL, Status.OK]
    assert (state.turn, seats["score"][1]) == (1, state.remaining)
    assert state.now.pacs["speed"][[0, 2]].tolist() == [6 * number, 0]


def test_an_order_for_a_pac_that_never_was_is_a_fault_but_one_for_the_dead_is_not(local):
    def order(number):
        return lambda view, action: action.orders.__setitem__(number, (MOVE, -5, -5, 0))

    def bury(state):
        state.now.pacs[0].dead = state.now.pacs[0].killed = True

    assert play(local, [order(2), idle])[0]["status"][0] == Status.ILLEGAL
    assert play(local, [order(0), idle], bury)[0]["status"][0] == Status.OK


def test_a_bot_that_is_out_by_a_fault_ranks_last_even_with_more_points(local):
    def fail_on_the_last_turn(view, action):
        assert view.turn < 200

    seats, _ = play(local, [fail_on_the_last_turn, idle], lambda state: state.now.scores.put(0, 50))
    assert (seats["score"].tolist(), seats["rank"].tolist()) == ([50, 0], [1, 0])


def test_the_option_sets_the_number_of_pacs_and_leaves_the_maze(local):
    def facts(local):
        return [json.loads(text) for text in local.play(["greedy", "random"], range(30)).facts.values()]

    contest, duel = facts(local), facts(Local("pacman", preset="duel"))
    assert ({match["pacs"] for match in contest}, {match["pacs"] for match in duel}) == ({2, 3, 4, 5}, {1})
    assert [match["cells"] for match in contest] == [match["cells"] for match in duel]
