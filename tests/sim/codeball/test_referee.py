import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba import njit

from sim.codeball import arena, game, referee
from sim.codeball.collisions import collide
from sim.codeball.compiling import members
from sim.codeball.motion import move, prepare
from sim.codeball.rules import BALL, MICROTICK, MICROTICKS, VIEW
from sim.constants import layout, pack
from sim.records import blank


def started(seed=1, **options):
    values = {name: option.default for name, option in game.OPTIONS.items()} | options
    state = blank(game.STATE)
    game.start(state, pack(layout(game.OPTIONS), values)[0], seed)
    return state, np.zeros(2, game.ACTION)


def seen(state, seat):
    view = blank(VIEW)
    game.observe(state, seat, view)
    return view


@njit
def plain_tick(world):
    """Every microtick of every body, as the rules have it, but for packs."""
    for i in members(world.now.present):
        prepare(world.now.bodies[i])
    for _ in range(MICROTICKS):
        for i in members(world.now.present):
            move(world.now.bodies[i], MICROTICK)
        collide(world.now, world.now.present, world.physics)


@pytest.mark.parametrize("seed", range(12))
def test_strides_give_what_every_microtick_gives(seed):
    """Robots chase the ball, so there are melees, on the walls and in the goals too."""
    dice = np.random.default_rng(seed)
    state, actions = started(seed)
    world, plain = state.world, blank(referee.WORLD)
    world.physics.random, world.has_nitro = False, False
    bodies, order = world.now.bodies, actions["robots"][0, 0]
    bodies["vx"][BALL], bodies["vy"][BALL], bodies["vz"][BALL] = dice.uniform(-55, 55, 3)
    for tick in range(600):
        for robot in bodies[:BALL] if tick % 12 == 0 else ():
            towards = [bodies[BALL][axis] - robot[axis] for axis in "xyz"] + dice.normal(0, 2, 3)
            order["tx"], order["ty"], order["tz"] = towards * dice.choice([1, 20]) * [1, dice.integers(2), 1]
            order["jump"], order["use_nitro"] = dice.choice([0, 0, 0, 0, 6, 15]), dice.random() < 0.2
            referee.command(robot, order, 1.0)
        plain.now, plain.physics = world.now, world.physics
        referee.tick(world)
        plain_tick(plain)
        for field in ("x", "y", "z", "vx", "vy", "vz", "nitro", "goal"):
            assert np.abs(bodies[field] - plain.now.bodies[field]).max() < 1e-7, (tick, field)


@given(st.floats(-30, 30), st.floats(0, 20), st.floats(-50, 50))
def test_the_nearest_surface_is_where_the_arena_says(x, y, z):
    distance, *normal = arena.nearest(x, y, z)
    if distance > 0:
        assert np.linalg.norm(normal) == pytest.approx(1)
        assert arena.nearest(*(np.array([x, y, z]) - distance * np.array(normal)))[0] == pytest.approx(
            0, abs=1e-9
        )


@pytest.mark.parametrize(("size", "degrees"), [(2, [30, -30]), (3, [30, 0, -30])])
def test_kickoff(size, degrees):
    view = seen(started(team_size=size)[0], 0)
    ours, theirs = view.robots[:size], view.robots[size : 2 * size]
    turns = np.arctan2(ours["x"], -ours["z"]) - np.radians(degrees)
    assert np.ptp(turns) < 1e-12 and abs(turns[0]) <= 0.3
    assert np.hypot(ours["x"], ours["z"]) == pytest.approx(20)
    assert (theirs["x"] == -ours["x"]).all() and (theirs["z"] == -ours["z"]).all()
    assert (ours["nitro"] == 50).all() and ours["touch"].all() and 2 <= view.ball.y < 8


def test_without_nitro_the_tanks_stay_empty_even_on_a_pack():
    state, actions = started(nitro=False)
    state.world.now.bodies["x"][0], state.world.now.bodies["z"][0] = 20, -30
    game.step(state, actions)
    assert not seen(state, 0).robots["nitro"].any()


def test_the_second_player_sees_and_acts_in_a_mirror():
    state, actions = started()
    bodies = state.world.now.bodies
    bodies["x"][3], bodies["z"][3] = 20, 30
    actions["robots"]["tx"][1], actions["robots"]["tz"][1] = 3, 4
    game.step(state, actions)
    first, second = seen(state, 0), seen(state, 1)
    assert second.robots["vz"][0] > 0 and second.robots["vx"][0] > 0
    assert (second.robots["z"][:3] == -first.robots["z"][3:]).all()
    assert (second.robots["x"][:3] == first.robots["x"][3:]).all()
    assert first.packs.tolist() == [0, 0, 0, 599] and second.packs.tolist() == [0, 0, 599, 0]
    assert second.robots["nitro"][0] == 100
    assert not first.robots["tx"].any()  # orders are hidden


def test_a_goal_counts_once_and_the_kickoff_comes_119_ticks_later():
    state, actions = started()
    ball = state.world.now.bodies[BALL]
    ball["z"], ball["vz"], state.world.packs[0] = 41.9, 30, 500
    game.step(state, actions)
    assert (seen(state, 0).score, seen(state, 1).opponent_score, seen(state, 1).score) == (1, 1, 0)
    for _ in range(119):
        assert ball["z"] > 42
        game.step(state, actions)
    assert ball["z"] == 0 and not state.world.packs.any()
    assert (game.score(state, 0), game.score(state, 1)) == (1, 0)


def test_restitution_is_drawn_from_its_range():
    found = []
    for seed in range(60):
        state, actions = started(seed)
        bodies = state.world.now.bodies
        for axis, robot, ball in (("x", 0, 0), ("y", 10, 10), ("z", -3.1, 0), ("vz", 30, 0)):
            bodies[axis][0], bodies[axis][BALL] = robot, ball
        bodies["touch"][0] = False
        game.step(state, actions)
        found.append(bodies["vz"][BALL] / (30 * 2 / 3) - 1)
    assert 0.4 <= min(found) < 0.41 and 0.49 < max(found) < 0.5


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=4, max_size=4))
def test_any_finite_order_leaves_the_world_finite(numbers):
    state, actions = started()
    actions["robots"] = (*numbers, True)
    for _ in range(5):
        game.step(state, actions)
    bodies = state.world.now.bodies
    assert all(np.isfinite(bodies[field]).all() for field in ("x", "y", "z", "vx", "vy", "vz", "nitro"))
    assert bodies["radius"][:BALL].max() <= 1.05 and bodies["nitro"].max() <= 50
