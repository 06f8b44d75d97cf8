"""CodeBall's numbers and records. `x` runs across the pitch, `y` up, `z` towards the opposing goal."""

import numpy as np

from sim.records import RNG, record

TICKS_PER_SECOND = 60
MICROTICKS = 100  # in a tick
TICK = 1 / TICKS_PER_SECOND
MICROTICK = TICK / MICROTICKS
PAUSE_TICKS = 120

GRAVITY = 30.0
SPEED_LIMIT = 100.0
BALL_RADIUS, BALL_MASS, BALL_BOUNCE = 2.0, 1.0, 0.7
ROBOT_RADIUS, SWOLLEN_RADIUS, ROBOT_MASS = 1.0, 1.05, 2.0
JUMP_SPEED = 15.0
ACCELERATION, GROUND_SPEED = 100.0, 30.0
LEAST_RESTITUTION, MEAN_RESTITUTION, MOST_RESTITUTION = 0.4, 0.45, 0.5

NITRO_ACCELERATION = 30.0
SPEED_PER_NITRO = 0.6
FULL_TANK, KICKOFF_TANK, EMPTY_TANK = 100.0, 50.0, 1e-9
PACKS = 4  # at (-x, -z), (-x, +z), (+x, -z), (+x, +z)
PACK_X, PACK_Y, PACK_Z, PACK_RADIUS = 20.0, 1.0, 30.0, 0.5
PACK_TICKS = 600

HALF_WIDTH, HEIGHT, HALF_DEPTH = 30.0, 20.0, 40.0
FLOOR_FILLET, CEILING_FILLET, CORNER_RADIUS = 3.0, 7.0, 13.0
GOAL_HALF_WIDTH, GOAL_HEIGHT, GOAL_DEPTH, GOAL_FILLET, RIM_RADIUS = 15.0, 10.0, 10.0, 3.0, 1.0
GOAL_LINE = HALF_DEPTH + BALL_RADIUS  # a ball whose centre is past it is in

MAX_TEAM = 3
BALL = 2 * MAX_TEAM  # its place among the bodies, after the robots
BALL_BIT = 1 << BALL
BODIES = BALL + 1

Float = np.float64

BODY = record(
    x=Float,
    y=Float,
    z=Float,
    vx=Float,
    vy=Float,
    vz=Float,
    radius=Float,
    nitro=Float,
    nx=Float,  # the normal of the surface that a robot touches
    ny=Float,
    nz=Float,
    tx=Float,  # a robot's orders: its target velocity, `jump` and `use_nitro`
    ty=Float,
    tz=Float,
    jump=Float,
    strike=Float,  # in a forecast: the jump speed that it takes for a step in which it meets the ball
    sway=Float,  # how far collisions may have taken it from a smooth path in the last step
    reach=Float,  # on a stored path: all that it touched in the last step was this near its centre
    touch=np.bool_,
    use_nitro=np.bool_,
    is_ball=np.bool_,
    goal=np.int8,  # the ball has been in a goal: the sign of that goal's z
    touched=np.uint8,  # the mask of the bodies that it met in the last step
)

FRAME = record(bodies=(BODY, BODIES), present=np.int64)  # `present` is the mask of the bodies in play

EXACT = 1 << 30  # a patience that never runs out

PHYSICS = record(
    patience=np.int64,  # the strides in a step that stop at the next contact; any later ones are rough
    rough_stride=np.int64,  # microticks
    restitution=Float,
    random=np.bool_,  # draw each restitution and the order of collisions, as the referee does
    rng=RNG,
    order=(np.int64, BODIES),
    work=np.int64,  # what has been simulated: one for a body's step in the open, more for harder ones
)

USUAL_BUDGET = 4000

VIEW = record(
    tick=np.int64,
    ticks=np.int64,  # in the whole match
    team_size=np.int64,
    budget=np.int64,  # the simulation work that a searching bot should spend on a tick
    player=np.int64,  # 1 or 2
    score=np.int64,
    opponent_score=np.int64,
    has_nitro=np.bool_,
    packs=(np.int64, PACKS),  # ticks until each is back, or 0
    ball=BODY,
    robots=(BODY, 2 * MAX_TEAM),  # `team_size` of one's own, then as many opponents; no orders are shown
)

ORDER = record(tx=Float, ty=Float, tz=Float, jump=Float, use_nitro=np.bool_)
ACTION = record(robots=(ORDER, MAX_TEAM), plans=np.uint32)  # `plans` reports how many the bot has just tried
