"""CodeBall in a replay: the hall in three dimensions, with heights, nitro and goals."""

import math

import numpy as np

from sim.canvas import Canvas, Colour, Point
from sim.codeball.rules import (
    BALL,
    CEILING_FILLET,
    CORNER_RADIUS,
    FLOOR_FILLET,
    FULL_TANK,
    GOAL_DEPTH,
    GOAL_HALF_WIDTH,
    GOAL_HEIGHT,
    HALF_DEPTH,
    HALF_WIDTH,
    HEIGHT,
    PACK_RADIUS,
    PACK_X,
    PACK_Y,
    PACK_Z,
    PAUSE_TICKS,
    TICKS_PER_SECOND,
)
from sim.records import Record

NITRO, BALL_COLOUR = "#f0a81c", "#e9edf2"
TRAIL_TICKS, FLAME_TICKS = 40, 12
PACK_PLACES = [(x, PACK_Y, z) for x in (-PACK_X, PACK_X) for z in (-PACK_Z, PACK_Z)]
# The wall in section, from the floor to the ceiling: a height, and how far in from the wall it is there.
QUARTER = np.linspace(0, math.pi / 2, 6)
SECTION = [(FLOOR_FILLET * (1 - math.cos(a)), FLOOR_FILLET * (1 - math.sin(a))) for a in QUARTER] + [
    (HEIGHT - CEILING_FILLET * (1 - math.sin(a)), CEILING_FILLET * (1 - math.cos(a))) for a in QUARTER
]


def draw(state: Record, canvas: Canvas) -> None:
    canvas.pace(TICKS_PER_SECOND, "tick", precision=0.01)
    canvas.once(_draw_hall)
    world, size = state.world, state.team_size
    # One conversion to Python's numbers is much quicker than reading field by field, 18,000 times.
    bodies = world.now.bodies[["x", "y", "z", "radius", "nitro", "use_nitro"]].tolist()
    for index, (*centre, radius, nitro, burning) in enumerate(bodies[: 2 * size]):
        _draw_body(centre, radius, index // size, canvas)
        canvas.text(centre, index % size, 1.5, "white")
        if world.has_nitro:
            canvas.note(
                f"{index % size}  nitro {nitro:3.0f} {'▮' * round(10 * nitro / FULL_TANK)}", index // size
            )
            _draw_nitro(centre, nitro, burning, canvas)
    *centre, radius, _, _ = bodies[BALL]
    _draw_body(centre, radius, BALL_COLOUR, canvas)
    if state.tick % 2 == 0:
        with canvas.layer("Ball's trail"), canvas.lasting(TRAIL_TICKS):
            canvas.sphere(centre, 0.22, "ink", 0.6)
    if world.has_nitro:
        for pack, wait in zip(PACK_PLACES, world.packs.tolist(), strict=True):
            canvas.sphere(pack, PACK_RADIUS * 1.4, NITRO, 0.2 if wait else 1)
    if canvas.before is None or canvas.before.pause == 1:
        canvas.memory.touches = []  # the robots that have met the ball since the kickoff
    if touched := int(world.now.bodies[BALL].touched):
        canvas.memory.touches += [index for index in range(2 * size) if touched >> index & 1]
    if canvas.before is not None and state.pause > canvas.before.pause:
        _draw_goal_scored(state, centre, canvas)


def _draw_body(centre: Point, radius: float, colour: Colour, canvas: Canvas) -> None:
    x, y, z = centre
    canvas.circle((x, 0, z), radius, "black", opacity=0.28)
    if y > radius + 0.1:
        canvas.line([(x, 0, z), centre], "ink", 1, 0.5)
    canvas.sphere(centre, radius, colour)


def _draw_nitro(centre: Point, nitro: float, burning: bool, canvas: Canvas) -> None:
    x, y, z = centre
    if nitro >= 1:
        canvas.text((x, y + 2.4, z), round(nitro), 1.3, NITRO)
    if burning and nitro > 0:
        with canvas.lasting(FLAME_TICKS):
            canvas.sphere(centre, 0.6, NITRO, 0.7)


def _draw_goal_scored(state: Record, ball: Point, canvas: Canvas) -> None:
    goals = state.facts.goals
    seat = int(np.argmax(goals - canvas.before.facts.goals))
    scorer = _scorer(seat, int(state.team_size), canvas)
    canvas.event(f"Goal, {goals[0]}:{goals[1]}: {scorer}", seat)
    with canvas.lasting(PAUSE_TICKS):
        canvas.sphere(ball, 3, seat, 0.6)
        canvas.text((0, HEIGHT / 2, 0), f"Goal  {goals[0]}:{goals[1]}", 6, seat)


def _scorer(seat: int, size: int, canvas: Canvas) -> str:
    """The last robot of the scoring team to meet the ball, and any defender that met it after that."""
    touches = canvas.memory.touches
    own = [index for index in touches if index // size == seat]
    robots = [f"{canvas.names[index // size]}'s robot {index % size}" for index in own[-1:] + touches[-1:]]
    if not own:
        return f"an own goal by {robots[0]}" if robots else f"for {canvas.names[seat]}"
    return f"{robots[0]} scores" if own[-1] == touches[-1] else f"{robots[0]} scores, off {robots[1]}"


def _outline(y: float, inset: float) -> list[Point]:
    """The hall's rounded rectangle at a height."""
    points: list[Point] = []
    for corner, (right, far) in enumerate([(1, 1), (-1, 1), (-1, -1), (1, -1)]):
        x, z = right * (HALF_WIDTH - CORNER_RADIUS), far * (HALF_DEPTH - CORNER_RADIUS)
        angles, radius = QUARTER + corner * math.pi / 2, CORNER_RADIUS - inset
        points += [(x + radius * math.cos(angle), y, z + radius * math.sin(angle)) for angle in angles]
    return points


def _draw_hall(canvas: Canvas) -> None:
    canvas.bearing(1, lambda x, y, z: (x, y, -z))
    canvas.polygon(_outline(0, 0), "#3f9b6b", opacity=0.42)
    canvas.polygon(_outline(0, FLOOR_FILLET), "ink", 1.5, 0.45)
    canvas.line([(FLOOR_FILLET - HALF_WIDTH, 0, 0), (HALF_WIDTH - FLOOR_FILLET, 0, 0)], "ink", 1.5, 0.45)
    canvas.circle((0, 0, 0), 8, "ink", 1.5, 0.45)
    with canvas.layer("Walls"):
        rings = [_outline(y, inset) for y, inset in SECTION]
        for ring in (rings[len(QUARTER) - 1], rings[len(QUARTER)], rings[-1]):
            canvas.polygon(ring, "ink", 1, 0.16)
        for rib in zip(*rings, strict=True):
            canvas.line(rib, "ink", 1, 0.1)
    for seat, side in enumerate((-1, 1)):
        _draw_goal(seat, side * HALF_DEPTH, side * (HALF_DEPTH + GOAL_DEPTH), canvas)


def _draw_goal(seat: int, mouth: float, back: float, canvas: Canvas) -> None:
    """A goal, in the colour of the seat that defends it."""
    width = GOAL_HALF_WIDTH
    frame = [(-width, 0.0), (-width, GOAL_HEIGHT), (width, GOAL_HEIGHT), (width, 0.0)]
    for (x, y), (x2, y2) in zip(frame, frame[1:] + frame[:1], strict=True):
        side = [(x, y, mouth), (x2, y2, mouth), (x2, y2, back), (x, y, back)]
        canvas.polygon(side, seat, opacity=0.3 if y == y2 == 0 else 0.08)
        canvas.polygon(side, seat, 1, 0.5)
    canvas.line([(x, y, mouth) for x, y in frame], seat, 3)
