"""What happens when a body meets the arena or another body. The referee and the forecasts share it."""

from math import sqrt

from sim import jit, members, rng
from sim.codeball.arena import nearest, room
from sim.codeball.rules import (
    BALL,
    BALL_BIT,
    BALL_BOUNCE,
    BALL_MASS,
    GOAL_LINE,
    LEAST_RESTITUTION,
    MOST_RESTITUTION,
    ROBOT_MASS,
    TICK,
)
from sim.records import Record

# A change of velocity takes a body off the chord of its step by at most a quarter of a step's worth.
SWAY_PER_SPEED = 2 * TICK / 4


@jit(inline=True)
def _shove(body: Record, nx: float, ny: float, nz: float, distance: float, speed: float) -> None:
    body.x, body.y, body.z = body.x + nx * distance, body.y + ny * distance, body.z + nz * distance
    body.vx, body.vy, body.vz = body.vx + nx * speed, body.vy + ny * speed, body.vz + nz * speed
    body.sway += abs(distance) + abs(speed) * SWAY_PER_SPEED


@jit
def meet_arena(body: Record) -> None:
    if room(body.x, body.y, body.z) > 0:
        distance, nx, ny, nz = body.y, 0.0, 1.0, 0.0
    else:
        distance, nx, ny, nz = nearest(body.x, body.y, body.z)
    body.touch = False
    if distance < body.radius:
        closing = body.jump - (body.vx * nx + body.vy * ny + body.vz * nz)
        rebound = max(closing, 0.0) * (1 + BALL_BOUNCE if body.is_ball else 1.0)
        _shove(body, nx, ny, nz, body.radius - distance, rebound)
        body.touch = closing > 0 and not body.is_ball
        body.nx, body.ny, body.nz = nx, ny, nz
    if body.is_ball and abs(body.z) > GOAL_LINE:
        body.goal = 1 if body.z > 0 else -1
        if body.vz * body.z < 0:  # the goal holds the ball
            body.sway += abs(body.vz) * SWAY_PER_SPEED
            body.vz = 0.0


@jit
def _meet(frame: Record, i: int, j: int, physics: Record) -> None:
    """Robot `i` meets body `j`, if they overlap."""
    a, b = frame.bodies[i], frame.bodies[j]
    dx, dy, dz = b.x - a.x, b.y - a.y, b.z - a.z
    squared = dx * dx + dy * dy + dz * dz
    if squared >= (a.radius + b.radius) ** 2 or squared == 0:
        return
    distance = sqrt(squared)
    nx, ny, nz = dx / distance, dy / distance, dz / distance
    overlap = a.radius + b.radius - distance
    closing = (a.vx - b.vx) * nx + (a.vy - b.vy) * ny + (a.vz - b.vz) * nz + a.jump + b.jump
    restitution = physics.restitution
    if physics.random:
        restitution = LEAST_RESTITUTION + (MOST_RESTITUTION - LEAST_RESTITUTION) * rng.uniform(physics.rng)
    impulse = (1 + restitution) * max(closing, 0.0)
    share = BALL_MASS / (BALL_MASS + ROBOT_MASS) if b.is_ball else 0.5
    _shove(a, nx, ny, nz, -overlap * share, -impulse * share)
    _shove(b, nx, ny, nz, overlap * (1 - share), impulse * (1 - share))
    a.touched |= 1 << j
    b.touched |= 1 << i


@jit(inline=True)
def line_up(crowd: int, physics: Record) -> int:
    """Puts a crowd's robots in `physics.order`, shuffled if the physics is random. Returns their number."""
    order, count = physics.order, 0
    for robot in members(crowd & ~BALL_BIT):
        place = rng.below(physics.rng, count + 1) if physics.random and count else count
        order[count] = order[place]
        order[place] = robot
        count += 1
    return count


@jit(inline=True)
def collide(frame: Record, crowd: int, physics: Record) -> None:
    """The collisions that end a microtick, in the rules' order."""
    count = line_up(crowd, physics)
    for later in range(count):
        for earlier in range(later):
            _meet(frame, physics.order[later], physics.order[earlier], physics)
    for place in range(count):
        robot = physics.order[place]
        for ball in members(crowd & BALL_BIT):
            _meet(frame, robot, ball, physics)
        meet_arena(frame.bodies[robot])
    if crowd & BALL_BIT:
        meet_arena(frame.bodies[BALL])
