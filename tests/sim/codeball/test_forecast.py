import numpy as np
import pytest

from sim.codeball import forecast as smart
from sim.codeball.rules import BALL, BALL_BIT, EXACT, VIEW
from sim.records import blank

STEPS = 40


def view_of(places, ball):
    view = blank(VIEW)
    view.team_size = len(places) // 2
    for robot, (x, z) in zip(view.robots, places, strict=False):
        robot["x"], robot["y"], robot["z"], robot["radius"], robot["touch"], robot["ny"] = x, 1, z, 1, True, 1
    view.ball.x, view.ball.y, view.ball.z = ball
    view.ball.radius, view.ball.is_ball = 2, True
    return view


def stored(view, targets, ticks, strike=0.0):
    """An exact forecast in which all but robot 0 run at their targets."""
    forecast = blank(smart.FORECAST)
    smart.load(forecast, view, ticks)
    forecast.physics.patience = EXACT
    smart.leave_out(forecast, 0)
    for _ in range(STEPS):
        for robot, target in zip(forecast.now.bodies[1:], targets, strict=False):
            (robot["tx"], robot["tz"]), robot["jump"], robot["strike"] = target, 0, strike
        smart.keep(forecast)
        smart.advance(forecast)
    smart.keep(forecast)
    return forecast


def ends(forecast, view, target, everybody=False, strike=0.0):
    smart.branch(forecast, 0, view.robots[0])
    if everybody:
        smart.wake(forecast, -1)
    lead = forecast.now.bodies[0]
    for _ in range(STEPS):
        (lead["tx"], lead["tz"]), lead["jump"], lead["strike"] = target, 0, strike
        smart.advance(forecast)
    bodies = [smart.body_now(forecast, i) for i in [*range(2 * view.team_size), BALL]]
    return np.array([[body[axis] for axis in "xyz"] for body in bodies])


@pytest.mark.parametrize("ticks", [1, 2])
def test_waking_gives_what_simulating_every_body_gives(ticks):
    dice, woken = np.random.default_rng(ticks), set()
    for _ in range(25):
        angles = np.arange(6) * np.pi / 3 + dice.uniform(-0.3, 0.3, 6)
        places = np.column_stack([np.cos(angles), np.sin(angles)]) * dice.uniform(6, 14, (6, 1))
        view = view_of(places, (0, dice.uniform(2, 5), 0))
        strike = dice.choice([0.0, 15.0])
        forecast = stored(view, -places[1:] * 2 + dice.normal(0, 4, (5, 2)), ticks, strike)
        for _ in range(6):
            target = -places[0] * 2 + dice.normal(0, 12, 2)
            lazily = ends(forecast, view, target, strike=strike)
            woken.add(int(forecast.awake).bit_count())
            assert np.abs(lazily - ends(forecast, view, target, everybody=True, strike=strike)).max() < 1e-5
    assert {1, 2} <= woken and max(woken) >= 6


def test_knocking_a_robot_off_course_wakes_the_ball_that_it_would_have_hit():
    view = view_of([(-6, 14.5), (25, -25), (0, 20), (-25, -25)], (0, 2, 0))
    forecast = stored(view, [(0, 0), (0, -20), (0, 0)], 2)
    assert ends(forecast, view, (0, 0))[-1, 2] < -5 and forecast.awake == 1
    assert ends(forecast, view, (30, 0))[-1, 2] > -1
    assert forecast.awake == 1 | 1 << 2 | BALL_BIT


def test_a_strike_hits_harder():
    view = view_of([(0, -8), (25, -25), (25, 25), (-25, -25)], (0, 2, 0))
    forecast = stored(view, [], 1)
    assert ends(forecast, view, (0, 30), strike=15.0)[-1, 2] > ends(forecast, view, (0, 30))[-1, 2] + 2


def test_a_forecast_refuses_more_steps_than_it_holds():
    forecast = blank(smart.FORECAST)
    smart.load(forecast, view_of([], (0, 2, 0)), 1)
    for _ in range(smart.MAX_STEPS):
        smart.advance(forecast)
    with pytest.raises(IndexError, match="200 steps"):
        smart.advance(forecast)
