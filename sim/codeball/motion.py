"""One body's motion: a microtick by the rules, and many at once in closed form."""

from math import sqrt

from sim import jit
from sim.codeball.rules import (
    ACCELERATION,
    BALL_RADIUS,
    EMPTY_TANK,
    GRAVITY,
    GROUND_SPEED,
    JUMP_SPEED,
    MICROTICK,
    NITRO_ACCELERATION,
    ROBOT_RADIUS,
    SPEED_LIMIT,
    SPEED_PER_NITRO,
    SWOLLEN_RADIUS,
)
from sim.records import Record

THRUST = NITRO_ACCELERATION * MICROTICK  # the speed that nitro gives in a microtick
BURN = THRUST / SPEED_PER_NITRO  # and what that takes from the tank
GRIP = ACCELERATION * MICROTICK
TOP_SPEED_SQUARED = GROUND_SPEED**2 + 1e-11  # a target that is too long by a rounding error is left alone


@jit(inline=True)
def prepare(body: Record) -> None:
    """Begins a step, once the orders are given."""
    body.sway, body.touched = 0.0, 0
    if not body.is_ball:
        body.radius = ROBOT_RADIUS + (SWOLLEN_RADIUS - ROBOT_RADIUS) / JUMP_SPEED * body.jump


@jit(inline=True)
def burns(body: Record) -> bool:
    return body.use_nitro and body.nitro > EMPTY_TANK


@jit(inline=True)
def drives(body: Record) -> bool:
    """It is on level ground, and stays there."""
    return body.touch and body.ny == 1 and body.vy == 0 and body.jump == 0 and body.y == ROBOT_RADIUS


@jit(inline=True)
def rolls(body: Record) -> bool:
    """It is the ball, and its hops are too low for a forecast to follow."""
    return body.is_ball and body.y < BALL_RADIUS + 0.002 and abs(body.vy) < 0.35


@jit(inline=True)
def _shortening(body: Record) -> float:
    """The factor that makes the target one for driving."""
    squared = body.tx**2 + body.ty**2 + body.tz**2
    return GROUND_SPEED / sqrt(squared) if squared > TOP_SPEED_SQUARED else 1.0


@jit(inline=True)
def _approach(body: Record, x: float, y: float, z: float, most: float) -> float:
    """Moves the velocity straight towards (x, y, z). Returns by how much."""
    dx, dy, dz = x - body.vx, y - body.vy, z - body.vz
    length = sqrt(dx * dx + dy * dy + dz * dz)
    share = most / length if length > most else 1.0
    body.vx += dx * share
    body.vy += dy * share
    body.vz += dz * share
    return min(length, most)


@jit(inline=True)
def fall(body: Record, seconds: float) -> None:
    body.x += body.vx * seconds
    body.y += (body.vy - GRAVITY / 2 * seconds) * seconds
    body.z += body.vz * seconds
    body.vy -= GRAVITY * seconds


@jit(inline=True)
def _fall_by_microticks(ball: Record, microticks: int) -> None:
    """A ball that starts from round numbers can end a microtick exactly on the floor. Then rounding decides
    whether it bounces, so the referee sums its height as the rules do."""
    y, vy = ball.y, ball.vy
    for _ in range(microticks):
        y, vy = y + vy * MICROTICK - GRAVITY * MICROTICK * MICROTICK / 2, vy - GRAVITY * MICROTICK
    fall(ball, microticks * MICROTICK)
    ball.y, ball.vy = y, vy


@jit(inline=True)
def _burn(body: Record, seconds: float) -> None:
    most = min(NITRO_ACCELERATION * seconds, SPEED_PER_NITRO * body.nitro)
    body.nitro -= _approach(body, body.tx, body.ty, body.tz, most) * (1 / SPEED_PER_NITRO)


@jit
def move(body: Record, seconds: float) -> None:
    """The rules' motion for one microtick. Given a longer time, it is a rough stride."""
    if body.touch and body.ny > 0:
        scale = _shortening(body)
        x, y, z = body.tx * scale, body.ty * scale, body.tz * scale
        into = x * body.nx + y * body.ny + z * body.nz
        x, y, z = x - into * body.nx, y - into * body.ny, z - into * body.nz
        _approach(body, x, y, z, ACCELERATION * seconds * body.ny)
    if burns(body):
        _burn(body, seconds)
    squared = body.vx**2 + body.vy**2 + body.vz**2
    if squared > SPEED_LIMIT**2:
        scale = SPEED_LIMIT / sqrt(squared)
        body.vx, body.vy, body.vz = body.vx * scale, body.vy * scale, body.vz * scale
    fall(body, seconds)


@jit(inline=True)
def drive(body: Record, microticks: int, boosted: bool) -> None:
    """Microticks on level ground. The velocity runs straight to its goal, so the path is a plain sum.

    `boosted` adds nitro, which must last, towards a level target that driving does not shorten.
    """
    scale = _shortening(body)
    goal_x, goal_z = body.tx * scale, body.tz * scale
    dx, dz = goal_x - body.vx, goal_z - body.vz
    short = 0.0  # of cruising all the way, as a multiple of (dx, dz)
    if dx != 0 or dz != 0:
        gain = GRIP + THRUST if boosted else GRIP
        length = sqrt(dx * dx + dz * dz) + 1e-300
        share = gain / length
        full = float(int(min(length * (1 / gain), float(microticks))))
        short = full - share * full * (full + 1) / 2
        left = 1 - share * full if full == microticks else 0.0
        body.vx, body.vz = goal_x - dx * left, goal_z - dz * left
        if boosted:
            last = max(length - full * gain - GRIP, 0.0) if full < microticks else 0.0
            body.nitro -= full * BURN + last / SPEED_PER_NITRO
    body.x += (goal_x * microticks - dx * short) * MICROTICK
    body.z += (goal_z * microticks - dz * short) * MICROTICK


@jit(inline=True)
def soar(body: Record, microticks: int) -> None:
    """A forecast's flight on nitro, which must last: the thrust keeps the direction that it has halfway."""
    seconds = microticks * MICROTICK
    dx, dy, dz = body.tx - body.vx, body.ty - body.vy + GRAVITY / 2 * seconds, body.tz - body.vz
    length = sqrt(dx * dx + dy * dy + dz * dz) + 1e-300
    gain = min(NITRO_ACCELERATION * seconds, length)
    share = gain / length
    lead = share * (seconds + MICROTICK) / 2
    fall(body, seconds)
    body.x, body.y, body.z = body.x + dx * lead, body.y + dy * lead, body.z + dz * lead
    body.vx, body.vy, body.vz = body.vx + dx * share, body.vy + dy * share, body.vz + dz * share
    body.nitro -= gain * (1 / SPEED_PER_NITRO)


@jit(inline=True)
def roll(ball: Record, seconds: float) -> None:
    ball.x, ball.y, ball.z = ball.x + ball.vx * seconds, BALL_RADIUS, ball.z + ball.vz * seconds
    ball.vy = 0.0


@jit
def glide(body: Record, microticks: int, exact: bool) -> None:
    """As many microticks as `strides.calm` allows, up to the collisions of the last."""
    if body.touch:
        drive(body, microticks, burns(body))
        body.y -= GRAVITY / 2 * MICROTICK**2
        body.vy = -GRAVITY * MICROTICK
    elif burns(body) and exact:
        for _ in range(microticks):
            _burn(body, MICROTICK)
            fall(body, MICROTICK)
    elif burns(body):
        soar(body, microticks)
    elif body.is_ball and exact:
        _fall_by_microticks(body, microticks)
    elif rolls(body):
        roll(body, microticks * MICROTICK)
    else:
        fall(body, microticks * MICROTICK)
