"""The bot's side of the protocol, which a submission carries."""

import json
import sys
from typing import Any

from sim.codeball.protocol import BODY_KEYS, ORDER_KEYS
from sim.codeball.rules import USUAL_BUDGET
from sim.records import Record


def read_view(view: Record, first: bool) -> None:
    if first:
        print("json", sys.argv[3], sep="\n", flush=True)
        rules = json.loads(input())
        view.ticks, view.team_size = rules["max_tick_count"], rules["team_size"]
        view.budget = USUAL_BUDGET  # the contest has no such thing
    game = json.loads(input())
    view.tick, view.has_nitro = game["current_tick"], bool(game["nitro_packs"])
    for player in game["players"]:
        if player["me"]:
            view.player, view.score = player["id"], player["score"]
        else:
            view.opponent_score = player["score"]
    read_body(view.ball, game["ball"])
    view.ball.is_ball = True
    robots = sorted(game["robots"], key=lambda robot: (not robot["is_teammate"], robot["id"]))
    for body, robot in zip(view.robots, robots, strict=False):
        read_body(body, robot)
        body.nitro, body.touch = robot["nitro_amount"], robot["touch"]
        body.nx, body.ny, body.nz = (robot[f"touch_normal_{axis}"] or 0.0 for axis in "xyz")
    for pack in game["nitro_packs"]:
        view.packs[2 * (pack["x"] > 0) + (pack["z"] > 0)] = pack["respawn_ticks"] or 0


def read_body(body: Record, told: dict[str, Any]) -> None:
    body.x, body.y, body.z, body.vx, body.vy, body.vz, body.radius = (told[key] for key in BODY_KEYS)


def write_action(view: Record, action: Record) -> str:
    orders = {}
    for index, order in enumerate(action.robots[: view.team_size]):
        numbers = {key: float(getattr(order, field)) for field, key in ORDER_KEYS.items()}
        orders[str((view.player - 1) * view.team_size + index + 1)] = numbers | {
            "use_nitro": bool(order.use_nitro)
        }
    return json.dumps(orders) + "\n<end>"
