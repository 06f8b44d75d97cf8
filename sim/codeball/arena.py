"""The arena's shape. It is symmetric in x and z, so the pieces are written for x >= 0 and z >= 0."""

from math import copysign, sqrt

from sim import jit
from sim.codeball.rules import (
    BALL_RADIUS,
    CEILING_FILLET,
    CORNER_RADIUS,
    FLOOR_FILLET,
    GOAL_DEPTH,
    GOAL_FILLET,
    GOAL_HALF_WIDTH,
    GOAL_HEIGHT,
    HALF_DEPTH,
    HALF_WIDTH,
    HEIGHT,
    RIM_RADIUS,
)

Surface = tuple[float, float, float, float]  # the distance to it, negative inside, and its unit normal

# The axes about which the arena's edges are rounded.
CORNER_X, CORNER_Z = HALF_WIDTH - CORNER_RADIUS, HALF_DEPTH - CORNER_RADIUS
RIM_X, RIM_Y, RIM_Z = GOAL_HALF_WIDTH + RIM_RADIUS, GOAL_HEIGHT + RIM_RADIUS, HALF_DEPTH + RIM_RADIUS
NET_X, NET_Y = GOAL_HALF_WIDTH - GOAL_FILLET, GOAL_HEIGHT - GOAL_FILLET
NET_Z = HALF_DEPTH + GOAL_DEPTH - GOAL_FILLET
EAVES = HEIGHT - CEILING_FILLET


@jit(inline=True)
def _nearer(one: Surface, other: Surface) -> Surface:
    return other if other[0] < one[0] else one


@jit(inline=True)
def _hollow(dx: float, dy: float, dz: float, radius: float) -> Surface:
    """The inside of a sphere, for a point at this offset from its centre."""
    length = sqrt(dx * dx + dy * dy + dz * dz)
    inwards = -1 / length
    return radius - length, dx * inwards, dy * inwards, dz * inwards


@jit(inline=True)
def _end_wall(x: float, y: float, z: float) -> Surface:
    """The end wall, or in front of the goal's mouth its rim."""
    if x >= RIM_X or y >= RIM_Y:
        return HALF_DEPTH - z, 0.0, 0.0, -1.0
    if x > NET_X and y > NET_Y:
        inside, nx, ny, _ = _hollow(x - NET_X, y - NET_Y, 0.0, GOAL_FILLET + RIM_RADIUS)
    else:
        inside, nx, ny, _ = _nearer((RIM_X - x, -1.0, 0.0, 0.0), (RIM_Y - y, 0.0, -1.0, 0.0))
    if inside <= 0:
        return HALF_DEPTH - z, 0.0, 0.0, -1.0
    distance, nx, ny, nz = _hollow(-inside * nx, -inside * ny, RIM_Z - z, RIM_RADIUS)
    return -distance, nx, ny, nz


@jit(inline=True)
def _hall(x: float, y: float, z: float) -> Surface:
    if x > CORNER_X and z > CORNER_Z:
        wall = _hollow(x - CORNER_X, 0.0, z - CORNER_Z, CORNER_RADIUS)
    else:
        wall = _nearer((HALF_WIDTH - x, -1.0, 0.0, 0.0), _end_wall(x, y, z))
    distance, nx, _, nz = wall
    # The fillets follow the walls all the way round.
    if y < FLOOR_FILLET and distance < FLOOR_FILLET:
        beyond = distance - FLOOR_FILLET
        return _hollow(beyond * nx, y - FLOOR_FILLET, beyond * nz, FLOOR_FILLET)
    if y > EAVES and distance < CEILING_FILLET:
        beyond = distance - CEILING_FILLET
        return _hollow(beyond * nx, y - EAVES, beyond * nz, CEILING_FILLET)
    return _nearer(_nearer((y, 0.0, 1.0, 0.0), (HEIGHT - y, 0.0, -1.0, 0.0)), wall)


@jit(inline=True)
def _goal(x: float, y: float, z: float) -> Surface:
    """A box with rounded edges."""
    if x > NET_X or z > NET_Z or not GOAL_FILLET <= y <= NET_Y:
        dy = y - min(max(y, GOAL_FILLET), NET_Y)
        return _hollow(max(x - NET_X, 0.0), dy, max(z - NET_Z, 0.0), GOAL_FILLET)
    walls = _nearer((NET_Z + GOAL_FILLET - z, 0.0, 0.0, -1.0), (GOAL_HALF_WIDTH - x, -1.0, 0.0, 0.0))
    return _nearer(_nearer((y, 0.0, 1.0, 0.0), (GOAL_HEIGHT - y, 0.0, -1.0, 0.0)), walls)


@jit
def nearest(x: float, y: float, z: float) -> Surface:
    """The distance from a point to the arena's nearest surface, and that surface's normal."""
    if abs(z) >= RIM_Z and abs(x) < RIM_X and y < RIM_Y:
        distance, nx, ny, nz = _goal(abs(x), y, abs(z))
    else:
        distance, nx, ny, nz = _hall(abs(x), y, abs(z))
    return distance, nx * copysign(1.0, x), ny, nz * copysign(1.0, z)


@jit(inline=True)
def room(x: float, y: float, z: float) -> float:
    """How far a body can surely go from here and meet nothing but flat floor; negative beside a wall."""
    x, z = abs(x), abs(z)
    if x > CORNER_X and z > CORNER_Z:
        walls = CORNER_RADIUS - sqrt((x - CORNER_X) ** 2 + (z - CORNER_Z) ** 2)
    else:
        walls = min(HALF_WIDTH - x, HALF_DEPTH - z)
    if y > NET_Y:
        return max(
            min(walls - FLOOR_FILLET, EAVES - y), min(walls - CEILING_FILLET, HEIGHT - BALL_RADIUS - y)
        )
    return max(min(walls - FLOOR_FILLET, EAVES - y), min(min(NET_X - x, NET_Z - z), NET_Y - y))


@jit
def side_wall_room(y: float, z: float) -> float:
    """How far a body beside a side wall can go before that wall curves."""
    return min(min(y - FLOOR_FILLET, EAVES - y), CORNER_Z - abs(z))
