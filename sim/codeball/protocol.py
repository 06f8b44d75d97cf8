"""The contest's protocol: lines of JSON over TCP."""

import json
import math
from typing import Any

from sim.codeball import rules
from sim.records import Record
from sim.results import Fault, Status
from sim.wire import Wire

TICK_LIMIT = 20.0  # seconds for one answer
MATCH_LIMIT, MATCH_LIMIT_PER_TICK = 20.0, 0.02  # seconds for all of them

BODY_KEYS = ("x", "y", "z", "velocity_x", "velocity_y", "velocity_z", "radius")  # a body's first fields
ORDER_KEYS = {
    "tx": "target_velocity_x",
    "ty": "target_velocity_y",
    "tz": "target_velocity_z",
    "jump": "jump_speed",
}


def rules_message(view: Record) -> dict[str, Any]:
    return {
        "seed": 0,  # the real one would tell a bot every bounce to come
        "max_tick_count": int(view.ticks),
        "arena": {
            "width": 2 * rules.HALF_WIDTH,
            "height": rules.HEIGHT,
            "depth": 2 * rules.HALF_DEPTH,
            "bottom_radius": rules.FLOOR_FILLET,
            "top_radius": rules.CEILING_FILLET,
            "corner_radius": rules.CORNER_RADIUS,
            "goal_top_radius": rules.GOAL_FILLET,
            "goal_width": 2 * rules.GOAL_HALF_WIDTH,
            "goal_height": rules.GOAL_HEIGHT,
            "goal_depth": rules.GOAL_DEPTH,
            "goal_side_radius": rules.RIM_RADIUS,
        },
        "team_size": int(view.team_size),
        "ROBOT_MIN_RADIUS": rules.ROBOT_RADIUS,
        "ROBOT_MAX_RADIUS": rules.SWOLLEN_RADIUS,
        "ROBOT_MAX_JUMP_SPEED": rules.JUMP_SPEED,
        "ROBOT_ACCELERATION": rules.ACCELERATION,
        "ROBOT_NITRO_ACCELERATION": rules.NITRO_ACCELERATION,
        "ROBOT_MAX_GROUND_SPEED": rules.GROUND_SPEED,
        "ROBOT_ARENA_E": 0.0,
        "ROBOT_RADIUS": rules.ROBOT_RADIUS,
        "ROBOT_MASS": rules.ROBOT_MASS,
        "TICKS_PER_SECOND": rules.TICKS_PER_SECOND,
        "MICROTICKS_PER_TICK": rules.MICROTICKS,
        "RESET_TICKS": rules.PAUSE_TICKS,
        "BALL_ARENA_E": rules.BALL_BOUNCE,
        "BALL_RADIUS": rules.BALL_RADIUS,
        "BALL_MASS": rules.BALL_MASS,
        "MIN_HIT_E": rules.LEAST_RESTITUTION,
        "MAX_HIT_E": rules.MOST_RESTITUTION,
        "MAX_ENTITY_SPEED": rules.SPEED_LIMIT,
        "MAX_NITRO_AMOUNT": rules.FULL_TANK,
        "START_NITRO_AMOUNT": rules.KICKOFF_TANK,
        "NITRO_POINT_VELOCITY_CHANGE": rules.SPEED_PER_NITRO,
        "NITRO_PACK_X": rules.PACK_X,
        "NITRO_PACK_Y": rules.PACK_Y,
        "NITRO_PACK_Z": rules.PACK_Z,
        "NITRO_PACK_RADIUS": rules.PACK_RADIUS,
        "NITRO_PACK_AMOUNT": rules.FULL_TANK,
        "NITRO_PACK_RESPAWN_TICKS": rules.PACK_TICKS,
        "GRAVITY": rules.GRAVITY,
    }


def game_message(view: Record) -> dict[str, Any]:
    me, size = int(view.player), int(view.team_size)
    scores = {me: int(view.score), 3 - me: int(view.opponent_score)}
    return {
        "current_tick": int(view.tick),
        # A match ends with the first crash, so no bot ever hears of one.
        "players": [{"id": p, "me": p == me, "strategy_crashed": False, "score": scores[p]} for p in (1, 2)],
        "robots": [_robot(view, index, size, me) for index in range(2 * size)],
        "nitro_packs": [
            _pack(view, index, size, me) for index in range(rules.PACKS if view.has_nitro else 0)
        ],
        "ball": _body(view.ball),
    }


def _body(body: Record) -> dict[str, Any]:
    return dict(zip(BODY_KEYS, body.item(), strict=False))


def _robot(view: Record, index: int, size: int, me: int) -> dict[str, Any]:
    robot, player = view.robots[(index + (me - 1) * size) % (2 * size)], index // size + 1
    touch = bool(robot["touch"])
    return {
        "id": index + 1,
        "player_id": player,
        "is_teammate": player == me,
        **_body(robot),
        "nitro_amount": float(robot["nitro"]),
        "touch": touch,
        **{f"touch_normal_{axis}": float(robot[f"n{axis}"]) if touch else None for axis in "xyz"},
    }


def _pack(view: Record, index: int, size: int, me: int) -> dict[str, Any]:
    seen = index ^ (me - 1)  # where the mirror puts it
    return {
        "id": 2 * size + 1 + index,
        "x": rules.PACK_X if seen & 2 else -rules.PACK_X,
        "y": rules.PACK_Y,
        "z": rules.PACK_Z if seen & 1 else -rules.PACK_Z,
        "radius": rules.PACK_RADIUS,
        "nitro_amount": rules.FULL_TANK,
        "respawn_ticks": int(view.packs[seen]) or None,
    }


def read_orders(text: str, view: Record, action: Record) -> None:
    """Fills the action from the actions object. A robot or a key that is left out stays zero."""
    try:
        orders = json.loads(text, parse_int=float)
    except (ValueError, RecursionError) as error:
        raise Fault(Status.ILLEGAL, f"its actions are not JSON ({error}): {text[:80]!r}") from None
    if not isinstance(orders, dict) or not all(isinstance(order, dict) for order in orders.values()):
        raise Fault(Status.ILLEGAL, f"its actions must be an object of objects, by robot id: {text[:80]!r}")
    size = int(view.team_size)
    own = {str((int(view.player) - 1) * size + index + 1): index for index in range(size)}
    for robot, order in orders.items():
        if robot not in own:
            raise Fault(
                Status.ILLEGAL, f"it gave an action to {robot[:20]!r}; its robots are {', '.join(own)}"
            )
        for field, key in ORDER_KEYS.items():
            number = order.get(key, 0.0)
            if not isinstance(number, float) or not math.isfinite(number):
                raise Fault(Status.ILLEGAL, f"{key} of robot {robot} is not a finite number: {number!r:.40}")
            action.robots[own[robot]][field] = number
        use_nitro = order.get("use_nitro", False)
        if use_nitro not in (True, False):
            raise Fault(Status.ILLEGAL, f"use_nitro of robot {robot} is not true or false: {use_nitro!r:.40}")
        action.robots[own[robot]]["use_nitro"] = use_nitro


def _line(message: dict[str, Any]) -> str:
    return json.dumps(message, separators=(",", ":")) + "\n"


class Conversation:
    TCP = True

    def __init__(self, wire: Wire) -> None:
        self.wire = wire
        self.greeted = False

    def turn(self, view: Record, action: Record) -> None:
        text = _line(game_message(view))
        if not self.greeted:
            self._hear_greeting()
            text = _line(rules_message(view)) + text
        left = MATCH_LIMIT + MATCH_LIMIT_PER_TICK * int(view.ticks) - self.wire.spent
        if left <= 0:
            raise Fault(Status.TIMEOUT, f"it has used its time for the match: {self.wire.spent:.1f} s")
        self.wire.send(text, min(TICK_LIMIT, left))
        orders, _, _drawing = self.wire.line().partition("|")
        read_orders(orders, view, action)
        while self.wire.line().strip() != "<end>":
            pass

    def _hear_greeting(self) -> None:
        greeting = self.wire.line().strip()
        if greeting != "json":
            raise Fault(Status.ILLEGAL, f"its first line must be 'json', not {greeting[:40]!r}")
        self.wire.line()  # the token: each seat has its own port, and the kits may send their default
        self.greeted = True
