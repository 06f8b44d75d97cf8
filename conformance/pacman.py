"""Official Pac-Man setups (`maps*`) and games (`traces*`), played through the match loop and the protocol."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from conformance import Check, UnknownKind, cases
from farm.local import Local
from sim.bots import SeatReport
from sim.constants import Value
from sim.entries import Hook
from sim.pacman.protocol import Conversation, maze_rows
from sim.pacman.terms import PELLET, SEATS, SUPER_PELLET
from sim.records import Record
from sim.results import Fault, Status
from sim.table import Entrant, Table


class Script:
    """A bot, and the wire to it, that answers with recorded lines and keeps what it is sent."""

    token, spent = "", 0.0

    def __init__(self, lines: list[str | None]) -> None:
        self.lines = iter(lines)
        self.heard: list[str] = []
        self.act = Conversation(self).turn

    def sit(self, seat: int, seed: int, constants: Mapping[str, Value]) -> Any:
        return self

    def leave(self) -> SeatReport:
        return SeatReport()

    def send(self, text: str, seconds: float) -> None:
        self.heard.append(text)

    def line(self) -> str:
        line = next(self.lines, None)
        if line is None:
            raise Fault(Status.TIMEOUT, "the script has no answer")
        return line


def pac_rows(state: Record, position: Record) -> list[list[int]]:
    maze, pacs = state.maze, position.pacs[: state.pac_count]
    columns = [maze.x[pacs["cell"]], maze.y[pacs["cell"]]]
    return np.column_stack(columns + [pacs[name] for name in ("type", "speed", "cooldown", "dead")]).tolist()


def places(state: Record, value: int) -> list[list[int]]:
    cells = np.flatnonzero(state.pellets == value)
    return np.column_stack([state.maze.x[cells], state.maze.y[cells]]).tolist()


def setup(state: Record) -> dict[str, Any]:
    return {
        "map": maze_rows(state.maze),
        "pacs": pac_rows(state, state.now),
        "pellets": places(state, PELLET),
        "super_pellets": places(state, SUPER_PELLET),
    }


def after_step(state: Record, position: Record) -> dict[str, Any]:
    maze = state.maze
    meals = sorted((int(pac.cell), int(pac.ate)) for pac in position.pacs if pac.ate)
    return {
        "pacs": pac_rows(state, position),
        "scores": position.scores.tolist(),
        "eaten": [[int(maze.x[cell]), int(maze.y[cell]), value] for cell, value in meals],
        "out": position.out.astype(int).tolist(),
    }


def replay(table: Table, seed: int, commands: list[list[str | None]]) -> dict[str, Any]:
    """Plays the lines of both seats, and returns what happened in the form of a trace."""
    scripts = [Script([lines[seat] for lines in commands]) for seat in range(SEATS)]
    state = table.state[0]
    played: dict[str, Any] = {"turns": []}

    def watch(hook: Hook, _: int) -> None:
        if hook == Hook.START:
            played.update(setup(state))
        elif hook == Hook.STEP:
            steps = [after_step(state, position) for position in (state.midway, state.now)[-state.steps :]]
            played["turns"].append({"steps": steps, "input": [script.heard[-1] for script in scripts]})

    with table.watching(watch):
        players = [Entrant(script, {}) for script in scripts]
        results = table.play({"pacs": 0}, players, np.array([seed]), np.array([range(SEATS)]))
    return played | {"final_scores": results.seats["score"][0].tolist()}


def setup_pairs(table: Table, case: dict[str, Any]) -> Iterator[tuple[str, Any, Any]]:
    played = replay(table, case["seed"], [])
    for key in ("map", "pacs", "super_pellets"):
        yield key, case[key], played[key]


def trace_pairs(table: Table, case: dict[str, Any]) -> Iterator[tuple[str, Any, Any]]:
    played = replay(table, case["seed"], [turn["commands"] for turn in case["turns"]])
    for key in ("map", "pacs", "pellets", "super_pellets"):
        yield key, case[key], played[key]
    for number, (recorded, ours) in enumerate(zip(case["turns"], played["turns"], strict=False), 1):
        if "input" in recorded:
            yield f"turn {number}, input", recorded["input"], ours["input"]
        yield f"turn {number}, steps", recorded["steps"], ours["steps"]
    yield "number of turns", len(case["turns"]), len(played["turns"])
    yield "final_scores", case["final_scores"], played["final_scores"]


KINDS: dict[str, Callable[..., Iterator[tuple[str, Any, Any]]]] = {"maps": setup_pairs, "traces": trace_pairs}


def check(path: Path) -> Check:
    pairs = next((pairs for kind, pairs in KINDS.items() if kind in path.name), None)
    if pairs is None:
        raise UnknownKind(f"the name of a Pac-Man file must contain {' or '.join(map(repr, KINDS))}")
    table, count = Local("pacman").table, 0
    for case in cases(path):
        count += 1
        for what, recorded, ours in pairs(table, case):
            if recorded != ours:
                yield f"seed {case['seed']}, {what}: recorded {recorded}, simulated {ours}"
                break  # all that follows would differ too
    return count
