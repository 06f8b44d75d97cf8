"""Moving bodies in strides: runs of microticks that end where the next contact could first happen.

Each bound is safe, and tightens quadratically near a contact, so a few strides land on its very microtick.
With the patience `EXACT` the result is that of playing every microtick.
"""

from math import sqrt

from sim import jit, members
from sim.codeball.arena import nearest, room, side_wall_room
from sim.codeball.collisions import collide, meet_arena
from sim.codeball.motion import (
    BURN,
    THRUST,
    TOP_SPEED_SQUARED,
    burns,
    drive,
    drives,
    fall,
    glide,
    move,
    rolls,
    soar,
)
from sim.codeball.rules import (
    ACCELERATION,
    EXACT,
    FLOOR_FILLET,
    GOAL_LINE,
    GRAVITY,
    HALF_WIDTH,
    MICROTICK,
    MICROTICKS,
    NITRO_ACCELERATION,
    SPEED_LIMIT,
    TICK,
)
from sim.records import Record

LONGEST_STEP = 2 * MICROTICKS
ON_GROUND = ACCELERATION + NITRO_ACCELERATION  # the greatest accelerations
IN_AIR = GRAVITY + NITRO_ACCELERATION
SPURT = ON_GROUND * 2 * TICK  # the most speed that a body gains in a step, short of a collision
BOW = 0.1  # covers how far two smooth paths stray from their chords in a step, and a robot's swelling
SAG = 1e-6  # covers how far a driving robot sinks in a microtick before the floor pushes it back
ROUNDING = 1e-10
STRIDE_WORK = 3


@jit(inline=True)
def _closes(gap: float, speed: float, acceleration: float) -> int:
    """The first microtick by which `speed * t + acceleration * t^2 / 2` could have used up a gap."""
    if gap <= (speed + acceleration * MICROTICK / 2) * MICROTICK:
        return 1
    seconds = (sqrt(speed * speed + 2 * acceleration * gap) - speed) / acceleration
    return int(min(seconds * (1 / MICROTICK), LONGEST_STEP)) + 1


@jit(inline=True)
def _covers(distance: float, speed: float) -> int:
    """The first microtick by which a steady speed has gone further than a distance."""
    return int(min(max(distance, 0.0) / (speed * MICROTICK + 1e-300), LONGEST_STEP)) + 1


@jit(inline=True)
def _clear_of_walls(body: Record, speed: float, pull: float) -> int:
    """The first microtick in which a flying body could touch any surface."""
    distance, nx, ny, nz = nearest(body.x, body.y, body.z)
    if (
        abs(nx) == 1
        and abs(body.x) > HALF_WIDTH - FLOOR_FILLET
        and not burns(body)
        and distance >= body.radius
    ):
        flat = _covers(side_wall_room(body.y, body.z), speed)
        return flat if body.vx * nx >= 0 else min(flat, _covers(distance - body.radius, abs(body.vx)))
    # No hollow is tighter than the floor's fillet, so a sphere of that size fits against any surface. The
    # body is free while it stays inside; the gap is in squared distances from the sphere's centre.
    sphere = max(distance, FLOOR_FILLET)
    offset, free = sphere - distance, sphere - body.radius
    outwards = THRUST - (body.vx * nx + body.vy * ny + body.vz * nz)
    return _closes(free * free - offset * offset, 2 * offset * outwards, 2 * (speed * speed + pull * offset))


@jit
def calm(body: Record, microticks: int, exact: bool) -> int:
    """How many of these microticks `glide` may take at once: only the last may bring a contact."""
    if body.touch and not drives(body):
        return 1
    speed = sqrt(body.vx**2 + body.vy**2 + body.vz**2) + SPURT
    if speed > SPEED_LIMIT:
        return 1
    pull = GRAVITY
    if burns(body):
        if body.touch and (body.ty != 0 or body.tx**2 + body.tz**2 > TOP_SPEED_SQUARED):
            return 1
        microticks, pull = min(microticks, max(int(body.nitro * (1 / BURN)), 1)), IN_AIR
    if body.is_ball and abs(body.z) <= GOAL_LINE:
        microticks = min(microticks, _covers(GOAL_LINE - abs(body.z), abs(body.vz)))
    elif body.is_ball and body.vz * body.z < 0:
        return 1
    in_room = _covers(room(body.x, body.y, body.z), speed)
    if body.touch or (rolls(body) and not exact):
        return min(microticks, in_room if exact else max(in_room, MICROTICKS // 2))
    above_floor = _closes(body.y - body.radius - ROUNDING, (pull - GRAVITY) * MICROTICK - body.vy, pull)
    microticks = min(microticks, above_floor)
    if in_room >= microticks:
        return microticks
    return min(microticks, max(in_room, _clear_of_walls(body, speed, pull)))


@jit(inline=True)
def _apart(a: Record, b: Record) -> int:
    """The first microtick in which two calm bodies could touch."""
    dx, dy, dz = b.x - a.x, b.y - a.y, b.z - a.z
    distance = sqrt(dx * dx + dy * dy + dz * dz)
    gap = distance - a.radius - b.radius - SAG
    if gap < -2 * SAG:
        return 1
    pull = (ON_GROUND if a.touch else IN_AIR) + (ON_GROUND if b.touch else IN_AIR)
    closing = ((a.vx - b.vx) * dx + (a.vy - b.vy) * dy + (a.vz - b.vz) * dz) / distance
    return _closes(gap, closing + pull * MICROTICK, pull)


@jit(inline=True)
def _rides(body: Record) -> bool:
    """It runs along a curve, where each microtick is a contact."""
    return body.touch and body.ny < 1 and body.jump == 0


@jit(inline=True)
def _take(body: Record, microticks: int, smooth: bool, exact: bool) -> None:
    if smooth and microticks > 1:
        glide(body, microticks, exact)
    else:
        move(body, microticks * MICROTICK)


@jit
def stride_alone(body: Record, microticks: int, physics: Record) -> None:
    patience, exact = physics.patience, physics.patience == EXACT
    while microticks > 0:
        smooth = patience > 0 and (exact or not _rides(body))
        contact = calm(body, microticks + 1, exact) if smooth else min(microticks, physics.rough_stride)
        stride = min(contact, microticks)
        _take(body, stride, smooth, exact)
        if contact == stride or body.touch or not exact and rolls(body):
            meet_arena(body)
        microticks, patience = microticks - stride, patience - 1
        physics.work += STRIDE_WORK


@jit(inline=True)
def travel(body: Record, seconds: float) -> float:
    """More than the body can go in a step by itself, unless it jumps."""
    return (abs(body.vx) + abs(body.vy) + abs(body.vz) + SPURT) * seconds


@jit(inline=True)
def coast(body: Record, microticks: int, physics: Record) -> None:
    """Moves a body through a step as if it were alone. Most steps are in the open, and one closed form."""
    seconds = microticks * MICROTICK
    far = travel(body, seconds)
    physics.work += 1
    if room(body.x, body.y, body.z) > far and far < SPEED_LIMIT * seconds:
        if body.touch:
            if drives(body) and not burns(body) and physics.patience > 0:
                drive(body, microticks, False)
                return
        elif min(body.y, body.y + (body.vy - IN_AIR * seconds) * seconds) > body.radius:
            if not burns(body):
                if not body.is_ball or (abs(body.z) + far < GOAL_LINE and physics.patience != EXACT):
                    fall(body, seconds)
                    return
            elif physics.patience != EXACT and body.nitro > microticks * BURN:
                soar(body, microticks)
                return
    stride_alone(body, microticks, physics)


@jit
def stride_together(frame: Record, crowd: int, microticks: int, physics: Record) -> None:
    """Moves a crowd of bodies that may meet each other."""
    bodies, patience, exact = frame.bodies, 2 * physics.patience - 1, physics.patience == EXACT
    while microticks > 0:
        stride = microticks if patience > 0 else min(microticks, physics.rough_stride)
        for i in members(crowd if patience > 0 else 0):
            for j in members(crowd & ((1 << i) - 1) if stride > 1 else 0):
                stride = min(stride, _apart(bodies[i], bodies[j]))
            if stride > 1:
                stride = calm(bodies[i], stride, exact)
        for i in members(crowd):
            _take(bodies[i], stride, patience > 0, exact)
            physics.work += STRIDE_WORK
        collide(frame, crowd, physics)
        microticks, patience = microticks - stride, patience - 1


@jit(inline=True)
def may_meet(a_start: Record, a_end: Record, b_start: Record, b_end: Record) -> bool:
    """Whether two bodies could have touched in a step, judged by the chords of their paths."""
    x, y, z = b_end.x - a_end.x, b_end.y - a_end.y, b_end.z - a_end.z
    dx, dy, dz = b_start.x - a_start.x - x, b_start.y - a_start.y - y, b_start.z - a_start.z - z
    within = (a_end.radius + b_end.radius + a_end.sway + b_end.sway + BOW) ** 2
    apart, moved = x * x + y * y + z * z, dx * dx + dy * dy + dz * dz
    if apart > 2 * (within + moved):
        return False
    back = min(max(-(x * dx + y * dy + z * dz) / (moved + 1e-300), 0.0), 1.0)
    return (x + dx * back) ** 2 + (y + dy * back) ** 2 + (z + dz * back) ** 2 < within
