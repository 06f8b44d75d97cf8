"""A scripted bot with no search: one robot keeps goal, and the others run round the ball and into it.

Every bot sees itself defending negative z. The first `team_size` of `view.robots` are its own.
"""

from math import hypot

from numba import njit

from sim import Constant, Record
from sim.codeball.rules import GOAL_LINE, GROUND_SPEED, JUMP_SPEED

CONSTANTS = {
    "lead": Constant(0.02, 0.0, 0.06, help="seconds of the ball's flight to allow for each unit of distance"),
    "behind": Constant(1.5, 0.0, 4.0, help="how far behind the ball to aim"),
    "jump_within": Constant(4.5, 3.0, 8.0, help="jump when the ball is ahead and this near"),
    "keeper_range": Constant(20.0, 0.0, 40.0, help="the keeper goes for a ball this near its goal"),
}
BOUNDS_CHECKS = False


@njit
def run_to(robot: Record, x: float, z: float, order: Record) -> None:
    """Full speed towards a point, slowing down over the last stretch."""
    dx, dz = x - robot.x, z - robot.z
    scale = GROUND_SPEED / max(hypot(dx, dz), 2.0)
    order.tx, order.tz = dx * scale, dz * scale


@njit
def act(view: Record, memory: Record, constants: Record, action: Record) -> None:
    ball = view.ball
    for i in range(view.team_size):
        robot, order = view.robots[i], action.robots[i]
        distance = hypot(ball.x - robot.x, ball.z - robot.z)
        # Where the ball will be by the time the robot gets there.
        x = ball.x + ball.vx * distance * constants.lead
        z = ball.z + ball.vz * distance * constants.lead
        if i == 0 and hypot(ball.x, ball.z + GOAL_LINE) > constants.keeper_range:
            run_to(robot, min(max(x, -8.0), 8.0), 1 - GOAL_LINE, order)
        elif robot.z > ball.z:
            # On the wrong side: pass the ball at a safe distance.
            run_to(robot, x + (4 if robot.x > x else -4), z - 6, order)
        else:
            to_goal = hypot(x, GOAL_LINE - z) + 1e-9
            back = constants.behind / to_goal
            run_to(robot, x + x * back, z - (GOAL_LINE - z) * back, order)
        if robot.z < ball.z and hypot(distance, ball.y - robot.y) < constants.jump_within:
            order.jump = JUMP_SPEED
