"""The champion's plans that are solved for, not drawn: meet the stored ball, or go to a place and wait."""

from math import sqrt

from sim import Record, copy_record, jit, rng
from sim.codeball.forecast import NEVER
from sim.codeball.motion import drive
from sim.codeball.rules import (
    ACCELERATION,
    BALL,
    GOAL_HALF_WIDTH,
    GOAL_LINE,
    GRAVITY,
    GROUND_SPEED,
    JUMP_SPEED,
    MICROTICK,
    NITRO_ACCELERATION,
    ROBOT_RADIUS,
    SPEED_PER_NITRO,
)

from .plans import AGAINST_GRAVITY, draw_leg, spread, stand

CONTACT = 2.9  # between the centres; a little under the radii, so that a small error still hits
HIGHEST_JUMP = JUMP_SPEED**2 / (2 * GRAVITY)
ATTEMPTS = 12


@jit(inline=True)
def _solve_leg(leg: Record, robot: Record, x: float, z: float, seconds: float, driving: float) -> bool:
    """Finds the target that brings a robot to a point on time, and that it reaches while `driving`."""
    dx, dz = x - robot.x - robot.vx * seconds, z - robot.z - robot.vz * seconds
    miss = sqrt(dx * dx + dz * dz) + 1e-9
    spare = seconds**2 - 2 * miss / ACCELERATION
    if spare < 0 or seconds - sqrt(spare) > driving + 0.02:
        return False
    scale = ACCELERATION * (seconds - sqrt(spare)) / miss
    leg.x, leg.z = robot.vx + dx * scale, robot.vz + dz * scale
    return leg.x**2 + leg.z**2 < (GROUND_SPEED + 1) ** 2


@jit(inline=True)
def _contact_point(ball: Record, dice: Record) -> tuple[float, float, float]:
    """Where a robot should be to send the ball roughly at the other goal."""
    dx, dz = spread(dice, GOAL_HALF_WIDTH) - ball.x, GOAL_LINE - ball.z
    slope = spread(dice, 1.5) * rng.uniform(dice)
    dx, dz = dx - dz * slope, dz + dx * slope
    y = max(ball.y - CONTACT * 0.85 * rng.uniform(dice), ROBOT_RADIUS)
    scale = sqrt((CONTACT**2 - (ball.y - y) ** 2) / (dx * dx + dz * dz + 1e-9))
    return ball.x - dx * scale, y, ball.z - dz * scale


@jit
def aim_at_ball(
    plan: Record, robot: Record, forecast: Record, steps: int, dice: Record, constants: Record
) -> bool:
    """Looks for a run and a jump that meet the stored ball. The robot must be on level ground."""
    step_seconds, runner = forecast.microticks * MICROTICK, forecast.before.bodies[BALL]  # scratch
    for _ in range(ATTEMPTS):
        forecast.physics.work += 2
        meeting = 1 + rng.below(dice, steps)
        ball = forecast.frames[meeting].bodies[BALL]
        x, y, z = _contact_point(ball, dice)
        stand(plan)
        rise = y - ROBOT_RADIUS
        if rise < HIGHEST_JUMP and rng.uniform(dice) > constants.lift_chance:
            flight = (JUMP_SPEED - sqrt(JUMP_SPEED**2 - 2 * GRAVITY * rise)) / GRAVITY
        else:
            flight, plan.nitro = rise / JUMP_SPEED, AGAINST_GRAVITY
            if not constants.nitro or flight * NITRO_ACCELERATION > robot.nitro * SPEED_PER_NITRO:
                continue
        jump = meeting - int(flight / step_seconds + 0.5)
        if jump < 0 or ball.goal:
            continue
        plan.jump, plan.strike = jump if jump < meeting else NEVER, JUMP_SPEED
        copy_record(runner, robot)
        draw_leg(plan.first, dice, 0.2)
        plan.turn = rng.below(dice, jump) if rng.uniform(dice) < 0.6 else 0
        runner.tx, runner.ty, runner.tz = plan.first.x, 0.0, plan.first.z
        drive(runner, plan.turn * forecast.microticks, False)
        seconds, driving = (meeting - plan.turn) * step_seconds, (jump - plan.turn) * step_seconds
        if _solve_leg(plan.second, runner, x, z, seconds, driving):
            # A slow run makes a weak hit.
            if plan.second.x**2 + plan.second.z**2 > GROUND_SPEED**2 * rng.uniform(dice) - 100:
                return True
    return False


@jit
def aim_at_place(plan: Record, robot: Record, x: float, z: float, step_seconds: float, dice: Record) -> None:
    """Runs to somewhere near a point, and stops."""
    stand(plan)
    dx, dz = x - robot.x - robot.vx * 0.15, z - robot.z - robot.vz * 0.15  # it has that long a skid
    distance = sqrt(dx * dx + dz * dz) + 1e-9
    speed = min(GROUND_SPEED, distance * (4 + 6 * rng.uniform(dice)))
    plan.first.x, plan.first.z = dx / distance * speed, dz / distance * speed
    plan.turn = int(distance / speed / step_seconds * (1 + spread(dice, 0.2)) + 1)
