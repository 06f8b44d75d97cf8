"""The smart simulator, for bots that try many futures of one robot. The idea is TonyK's, the runner-up.

First the world is played once without that robot, and stored:

    load(forecast, view, ticks)
    leave_out(forecast, robot)
    for each step: give orders to forecast.now.bodies; keep(forecast); advance(forecast)
    keep(forecast)

Then each future is a branch, in which the others sleep on their stored paths until they are disturbed:

    branch(forecast, robot, view.robots[robot])
    for each step: give orders to forecast.now.bodies[robot]; advance(forecast); look at body_now(...)
"""

from math import sqrt

import numpy as np

from sim import copy_record, jit, members
from sim.codeball.motion import prepare
from sim.codeball.referee import pack_within
from sim.codeball.rules import (
    BALL,
    BALL_BIT,
    FRAME,
    FULL_TANK,
    MEAN_RESTITUTION,
    MICROTICK,
    MICROTICKS,
    PACKS,
    PHYSICS,
    SWOLLEN_RADIUS,
)
from sim.codeball.strides import BOW, coast, may_meet, stride_together, travel
from sim.records import Record, record

MAX_STEPS = 200
PATIENCE, ROUGH_STRIDE = 6, 67
NEVER = 1 << 30

FORECAST = record(
    step=np.int64,  # how many are done
    microticks=np.int64,  # in a step
    awake=np.int64,  # the mask of the bodies whose state is in `now`
    lead=np.int64,  # the robot of the branch, or -1 in the stored run
    packs=(np.int64, PACKS),  # the step from which each is there
    physics=PHYSICS,
    now=FRAME,
    before=FRAME,
    frames=(FRAME, MAX_STEPS + 1),  # the stored run: the state that starts each step, with its orders
)


@jit
def load(forecast: Record, view: Record, ticks: int) -> None:
    """Starts from what a player sees, with steps of one or two ticks and no orders given."""
    now, physics = forecast.now, forecast.physics
    forecast.step, forecast.microticks, forecast.lead = 0, ticks * MICROTICKS, -1
    forecast.awake = now.present = BALL_BIT | (1 << 2 * view.team_size) - 1
    physics.patience, physics.rough_stride, physics.restitution = PATIENCE, ROUGH_STRIDE, MEAN_RESTITUTION
    copy_record(now.bodies[BALL], view.ball)
    for robot in range(2 * view.team_size):
        copy_record(now.bodies[robot], view.robots[robot])
    for pack in range(PACKS):
        forecast.packs[pack] = (view.packs[pack] + ticks - 1) // ticks if view.has_nitro else NEVER


@jit
def leave_out(forecast: Record, robot: int) -> None:
    """Takes a robot out of the stored run, and so of its branches, from this step on."""
    forecast.awake = forecast.now.present = forecast.now.present & ~(1 << robot)


@jit
def keep(forecast: Record) -> None:
    """Stores the present state, with the orders for the coming step."""
    frame, last = forecast.frames[forecast.step], forecast.frames[max(forecast.step - 1, 0)]
    frame.present = forecast.now.present
    for i in members(last.present):
        copy_record(frame.bodies[i], forecast.now.bodies[i])
        body, was = frame.bodies[i], last.bodies[i]
        gone = sqrt((body.x - was.x) ** 2 + (body.y - was.y) ** 2 + (body.z - was.z) ** 2)
        body.reach = body.radius + gone + body.sway + BOW


@jit
def branch(forecast: Record, robot: int, body: Record) -> None:
    """Goes back to the start of the stored run, and puts in the robot that was left out."""
    forecast.step, forecast.lead, forecast.awake = 0, robot, 1 << robot
    copy_record(forecast.now.bodies[robot], body)


@jit
def wake(forecast: Record, bodies: int) -> None:
    """Takes the sleepers in a mask off their stored paths."""
    frame = forecast.frames[forecast.step]
    for i in members(bodies & frame.present & ~forecast.awake):
        copy_record(forecast.now.bodies[i], frame.bodies[i])
        forecast.awake |= 1 << i


@jit
def body_now(forecast: Record, index: int) -> Record:
    frame = forecast.now if forecast.awake >> index & 1 else forecast.frames[forecast.step]
    return frame.bodies[index]


@jit(inline=True)
def _with_partners(stored_end: Record, bodies: int) -> int:
    """The bodies, with all that are linked to them by this step's contacts in the stored run."""
    new = bodies
    while new:
        partners = 0
        for i in members(new & stored_end.present):
            partners |= stored_end.bodies[i].touched
        new, bodies = partners & ~bodies, bodies | partners
    return bodies


@jit(inline=True)
def _follow_stored_run(forecast: Record) -> None:
    """Wakes those that the awake would have met in this step, and gives the awake their stored orders."""
    stored, lead = forecast.frames[forecast.step], 1 << forecast.lead
    forecast.awake &= stored.present | lead
    wake(forecast, _with_partners(forecast.frames[forecast.step + 1], forecast.awake))
    for i in members(forecast.awake & ~lead & ~BALL_BIT):
        robot, told = forecast.now.bodies[i], stored.bodies[i]
        robot.tx, robot.ty, robot.tz, robot.use_nitro = told.tx, told.ty, told.tz, told.use_nitro
        robot.jump, robot.strike = told.jump, told.strike


@jit
def _near(forecast: Record, moved: int, live: int) -> int:
    """Each pair that may have met, where one has just been moved. Only the `live` are in `now`."""
    before, now, found = forecast.before.bodies, forecast.now.bodies, 0
    stored, stored_end = forecast.frames[forecast.step], forecast.frames[forecast.step + 1]
    sleepers = stored.present & ~live if forecast.lead >= 0 else 0
    for i in members(moved):
        for j in members(live & ~(moved >> i << i)):
            if may_meet(before[i], now[i], before[j], now[j]):
                found |= 1 << i | 1 << j
        for j in members(sleepers):
            if may_meet(before[i], now[i], stored.bodies[j], stored_end.bodies[j]):
                found |= 1 << i | 1 << j
    return found


@jit
def _replay_together(forecast: Record, crowd: int) -> None:
    """Plays the step again for bodies that may have met, until that reaches no others."""
    before, now, live = forecast.before, forecast.now, forecast.awake
    while True:
        if crowd & ~live:
            crowd = _with_partners(forecast.frames[forecast.step + 1], crowd)
            for i in members(crowd & ~live):
                copy_record(before.bodies[i], forecast.frames[forecast.step].bodies[i])
            live |= crowd
        for i in members(crowd):
            copy_record(now.bodies[i], before.bodies[i])
            prepare(now.bodies[i])
        stride_together(now, crowd, forecast.microticks, forecast.physics)
        again = False
        for i in members(now.bodies[BALL].touched if crowd & BALL_BIT else 0):
            if before.bodies[i].strike > before.bodies[i].jump:
                before.bodies[i].jump, again = before.bodies[i].strike, True
        more = 0 if again else _near(forecast, crowd, live) & ~crowd
        if not more and not again:
            break
        crowd |= more
    for i in members(crowd & forecast.awake):
        if now.bodies[i].touched & ~forecast.awake:
            forecast.awake = live


@jit(inline=True)
def _refuel(forecast: Record, robot: Record) -> None:
    pack = pack_within(robot, 0.0)
    if pack >= 0 and forecast.packs[pack] <= forecast.step:
        robot.nitro = FULL_TANK


@jit
def _advance_awake(forecast: Record) -> None:
    if forecast.lead >= 0:
        _follow_stored_run(forecast)
    for i in members(forecast.awake):
        copy_record(forecast.before.bodies[i], forecast.now.bodies[i])
        prepare(forecast.now.bodies[i])
        coast(forecast.now.bodies[i], forecast.microticks, forecast.physics)
        forecast.physics.work += 1
    crowd = _near(forecast, forecast.awake, forecast.awake)
    if crowd:
        _replay_together(forecast, crowd)
    for i in members(forecast.awake & ~BALL_BIT):
        _refuel(forecast, forecast.now.bodies[i])


@jit(inline=True)
def _is_alone(forecast: Record, robot: Record) -> bool:
    """No sleeper can come near the robot in this step."""
    seconds = forecast.microticks * MICROTICK
    reach = SWOLLEN_RADIUS + travel(robot, seconds) + robot.jump * seconds
    stored_end, alone = forecast.frames[forecast.step + 1], True
    for i in members(forecast.frames[forecast.step].present):
        other = stored_end.bodies[i]
        squared = (other.x - robot.x) ** 2 + (other.y - robot.y) ** 2 + (other.z - robot.z) ** 2
        alone &= squared > (reach + other.reach) ** 2
    return alone


@jit(inline=True)
def advance_inline(forecast: Record) -> None:
    """`advance`, for a search's innermost loop."""
    lead = forecast.now.bodies[max(forecast.lead, 0)]
    if forecast.lead >= 0 and forecast.awake == 1 << forecast.lead and _is_alone(forecast, lead):
        prepare(lead)
        coast(lead, forecast.microticks, forecast.physics)
        _refuel(forecast, lead)
    else:
        _advance_awake(forecast)
    forecast.step += 1


@jit
def advance(forecast: Record) -> None:
    """Plays a step. A robot that meets the ball plays it with its `strike`, if that is above its `jump`."""
    if forecast.step >= MAX_STEPS:
        raise IndexError("a forecast holds at most 200 steps")
    advance_inline(forecast)
