"""One exact tick of the whole world."""

import numpy as np

from sim import copy_record, jit, members
from sim.codeball.collisions import line_up
from sim.codeball.motion import prepare
from sim.codeball.rules import (
    BALL,
    BALL_BIT,
    BALL_RADIUS,
    EXACT,
    FRAME,
    FULL_TANK,
    JUMP_SPEED,
    MEAN_RESTITUTION,
    MICROTICKS,
    PACK_RADIUS,
    PACK_TICKS,
    PACK_X,
    PACK_Y,
    PACK_Z,
    PACKS,
    PHYSICS,
)
from sim.codeball.strides import BOW, coast, may_meet, stride_together
from sim.records import Record, record

WORLD = record(now=FRAME, before=FRAME, physics=PHYSICS, has_nitro=np.bool_, packs=(np.int64, PACKS))

LONGEST_TARGET = 1e100  # the square of anything much longer overflows


@jit
def set_up(world: Record, team_size: int, has_nitro: bool) -> None:
    """Readies a zeroed world. Its collisions are in id order at the mean restitution until made `random`."""
    world.now.present = BALL_BIT | (1 << 2 * team_size) - 1
    world.has_nitro = has_nitro
    world.physics.patience, world.physics.restitution = EXACT, MEAN_RESTITUTION
    ball = world.now.bodies[BALL]
    ball.is_ball, ball.radius = True, BALL_RADIUS


@jit
def command(robot: Record, order: Record, side: float) -> None:
    """Gives a robot its order. `side` is -1 for a player who sees the pitch mirrored."""
    longest = max(max(abs(order.tx), abs(order.ty)), abs(order.tz))
    scale = LONGEST_TARGET / longest if longest > LONGEST_TARGET else 1.0
    robot.tx, robot.ty, robot.tz = order.tx * scale, order.ty * scale, order.tz * scale * side
    robot.jump, robot.use_nitro = min(max(order.jump, 0.0), JUMP_SPEED), order.use_nitro


@jit(inline=True)
def pack_within(robot: Record, margin: float) -> int:
    """The pack whose place is within a margin of the robot's skin, or -1."""
    squared = (abs(robot.x) - PACK_X) ** 2 + (robot.y - PACK_Y) ** 2 + (abs(robot.z) - PACK_Z) ** 2
    if squared > (robot.radius + PACK_RADIUS + margin) ** 2:
        return -1
    return 2 * (robot.x > 0) + (robot.z > 0)


@jit
def _near_packs(world: Record, robots: int) -> int:
    """Those of the robots, moved through the tick, that may have taken a pack on the way."""
    found = 0
    for i in members(robots if world.has_nitro else 0):
        start, end = world.before.bodies[i], world.now.bodies[i]
        gone = abs(end.x - start.x) + abs(end.y - start.y) + abs(end.z - start.z)
        pack = pack_within(end, gone + end.sway + BOW)
        if pack >= 0 and world.packs[pack] == 0 and end.nitro != FULL_TANK:
            found |= 1 << i
    return found


@jit
def _near_each_other(world: Record, moved: int) -> int:
    """The bodies of every pair that may have met, where at least one of the two has just been moved."""
    before, now, found = world.before.bodies, world.now.bodies, 0
    for i in members(moved):
        for j in members(world.now.present & ~(moved >> i << i)):
            if may_meet(before[i], now[i], before[j], now[j]):
                found |= 1 << i | 1 << j
    return found


@jit(inline=True)
def _take_packs(world: Record, crowd: int, taken: int) -> int:
    """Adds to the mask of the packs taken in this tick."""
    for place in range(line_up(crowd, world.physics)):
        robot = world.now.bodies[world.physics.order[place]]
        pack = pack_within(robot, 0.0)
        if pack >= 0 and world.packs[pack] == 0 and not taken >> pack & 1 and robot.nitro != FULL_TANK:
            robot.nitro, taken = FULL_TANK, taken | 1 << pack
    return taken


@jit
def tick(world: Record) -> None:
    """Moves each body alone, then again together those that may have met, until that reaches no others."""
    now, before, physics = world.now, world.before, world.physics
    for i in members(now.present):
        prepare(now.bodies[i])
        copy_record(before.bodies[i], now.bodies[i])
        coast(now.bodies[i], MICROTICKS, physics)
    moved, crowd, thirsty, taken = now.present, 0, 0, 0
    while True:
        more_thirsty = _near_packs(world, moved & ~BALL_BIT) & ~thirsty
        more = _near_each_other(world, moved) & ~crowd | more_thirsty
        if not more:
            break
        moved = crowd = crowd | more
        thirsty, taken = thirsty | more_thirsty, 0
        for i in members(crowd):
            copy_record(now.bodies[i], before.bodies[i])
        for _ in range(MICROTICKS if thirsty else 1):
            stride_together(now, crowd, 1 if thirsty else MICROTICKS, physics)
            if thirsty:
                taken = _take_packs(world, crowd, taken)
    for pack in range(PACKS):
        world.packs[pack] = max((PACK_TICKS if taken >> pack & 1 else world.packs[pack]) - 1, 0)
