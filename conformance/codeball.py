"""CodeBall's reference data, replayed on the referee."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from conformance import Check, UnknownKind, cases
from sim.codeball import arena, referee
from sim.codeball.rules import BALL, GOAL_LINE, MEAN_RESTITUTION, ORDER
from sim.records import Record, blank

MOTION = ("x", "y", "z", "vx", "vy", "vz")
NORMAL = ("nx", "ny", "nz")
ARENA_TOLERANCE, STEP_TOLERANCE, OFFICIAL_TOLERANCE, DRIFT_TOLERANCE = 1e-12, 1e-9, 1e-8, 1e-6


def load(state: dict[str, Any], restitution: float = MEAN_RESTITUTION) -> Record:
    """The world in a recorded state."""
    world = blank(referee.WORLD)
    referee.set_up(world, len(state["robots"]) // 2, bool(state["packs"]))
    world.physics.restitution = restitution
    world.packs[: len(state["packs"])] = state["packs"]
    _fill(world.now.bodies[BALL], MOTION, state["ball"])
    for body, robot in zip(world.now.bodies, state["robots"], strict=False):
        _fill(body, (*MOTION, "radius", "nitro"), [*robot["p"], *robot["v"], robot["radius"], robot["nitro"]])
        _fill(body, ("touch", *NORMAL), [robot["touch"] is not None, *(robot["touch"] or (0, 0, 0))])
    return world


def _fill(body: Record, fields: tuple[str, ...], values: list[float]) -> None:
    for field, value in zip(fields, values, strict=True):
        body[field] = value


def play(world: Record, actions: list[list[float]]) -> int:
    """Plays a tick. Returns the side of the goal that the ball has been in, or 0."""
    orders = np.array(list(map(tuple, actions)), ORDER)
    for body, order in zip(world.now.bodies, orders, strict=False):
        referee.command(body, order, 1.0)
    referee.tick(world)
    return int(world.now.bodies[BALL]["goal"])


def _far(what: str, ours: list[Any], theirs: list[float], tolerance: float) -> Iterator[str]:
    error = np.abs(np.subtract(ours, theirs)).max()
    if not error <= tolerance:
        yield f"{what} is off by {error:.2g}"


def differences(world: Record, state: dict[str, Any], tolerance: float) -> Iterator[str]:
    bodies = world.now.bodies
    yield from _far("the ball", [bodies[BALL][field] for field in MOTION], state["ball"], tolerance)
    for number, (body, robot) in enumerate(zip(bodies, state["robots"], strict=False), 1):
        ours = [body[field] for field in (*MOTION, "radius", "nitro")]
        theirs = [*robot["p"], *robot["v"], robot["radius"], robot["nitro"]]
        yield from _far(f"robot {number}", ours, theirs, tolerance)
        if body["touch"] != (robot["touch"] is not None):
            yield f"robot {number} has touch {body['touch']}"
        elif body["touch"]:
            yield from _far(f"robot {number}'s normal", [body[n] for n in NORMAL], robot["touch"], tolerance)
    if world.packs[: len(state["packs"])].tolist() != state["packs"]:
        yield f"the packs are {world.packs.tolist()}, not {state['packs']}"


def _arena_point(case: dict[str, Any]) -> Iterator[str]:
    found = arena.nearest(*map(float, case["p"]))
    yield from _far(case["name"], list(found), [case["distance"], *case["normal"]], ARENA_TOLERANCE)


def _single_tick(case: dict[str, Any]) -> Iterator[str]:
    world = load(case["before"], case["e"])
    goal = play(world, case["actions"])
    if abs(case["before"]["ball"][2]) > GOAL_LINE:  # it was scored in an earlier tick
        goal = 0
    if goal != case["goal"]:
        yield f"the goal is {goal}, not {case['goal']}"
    yield from differences(world, case["after"], STEP_TOLERANCE)


def _sequence(case: dict[str, Any]) -> Iterator[str]:
    """Plays from the start, and again from each checkpoint to the next."""
    whole, leg = load(case["start"], case["e"]), load(case["start"], case["e"])
    checkpoints = {checkpoint["tick"]: checkpoint["state"] for checkpoint in case["checkpoints"]}
    goal = None
    for tick, actions in enumerate(case["actions"], 1):
        play(leg, actions)
        if (side := play(whole, actions)) and not goal:
            goal = {"tick": tick, "side": side}
        if state := checkpoints.get(tick):
            yield from (f"tick {tick}: {text}" for text in differences(leg, state, STEP_TOLERANCE))
            yield from (f"ticks 0 to {tick}: {text}" for text in differences(whole, state, DRIFT_TOLERANCE))
            leg = load(state, case["e"])
    if goal != case["goal"]:
        yield f"the goal is {goal}, not {case['goal']}"


def _ball_flight(case: dict[str, Any]) -> Iterator[str]:
    def alone(ball: list[float]) -> dict[str, Any]:
        return {"ball": ball, "robots": [], "packs": []}

    checkpoints = [{"tick": at["tick"], "state": alone(at["ball"])} for at in case["checkpoints"]]
    ticks = max(checkpoints[-1]["tick"], case["goal"]["tick"] if case["goal"] else 0)
    start = {"start": alone(case["ball"]), "e": MEAN_RESTITUTION, "actions": [[]] * ticks}
    return _sequence(case | start | {"checkpoints": checkpoints})


def _official_games(path: Path) -> Check:
    """Only the steps that do not depend on the official random stream can be compared."""
    lines, compared = list(cases(path)), 0
    for line, following in zip(lines, lines[1:], strict=False):
        if (step := line["step"]) and step["order_free"]:
            world = load(line["state"], step["e"] or MEAN_RESTITUTION)
            goal = play(world, step["actions"])
            found = list(differences(world, following["state"], OFFICIAL_TOLERANCE))
            if line["reset_ticks"] is None and bool(goal) != (following["score"] != line["score"]):
                found.append(f"the goal is {goal}, and the score {following['score']}")
            yield from (f"game {line['game']}, tick {line['tick']}: {text}" for text in found)
            compared += 1
    return compared


KINDS = {
    "arena_points": _arena_point,
    "ball_flights": _ball_flight,
    "single_ticks": _single_tick,
    "sequences": _sequence,
}


def check(path: Path) -> Check:
    kind = path.name.partition(".")[0]
    if kind == "official_games":
        return (yield from _official_games(path))
    if kind not in KINDS:
        raise UnknownKind(f"the name must begin with one of {', '.join(KINDS)} or official_games")
    number = 0
    for number, case in enumerate(cases(path), 1):
        yield from (f"case {number}: {text}" for text in KINDS[kind](case))
    return number
