"""Pac-Man in a replay: the maze, each pac's type and timers, and either side's fog."""

import math

import numpy as np

from sim.canvas import Canvas, Point
from sim.pacman.terms import (
    COOLDOWN,
    LAST_TURN,
    NOWHERE,
    PAPER,
    ROCK,
    SEATS,
    SPEED_TIMER,
    SUPER_PELLET,
    UNSEEN,
)
from sim.records import Record

TYPE_NAMES = ("rock", "paper", "scissors")
GOLD = "#f0a81c"
STONE = [(-0.24, 0.04), (-0.15, -0.17), (0.08, -0.23), (0.24, -0.05), (0.19, 0.18), (-0.1, 0.21)]
SHEET = [(-0.18, -0.25), (0.06, -0.25), (0.18, -0.12), (0.18, 0.25), (-0.18, 0.25)]


def draw(state: Record, canvas: Canvas) -> None:
    canvas.pace(3)
    canvas.once(_draw_maze, state.maze)
    views = [canvas.view(seat) for seat in range(SEATS)]
    for cell in np.flatnonzero(state.pellets).tolist():
        radius = 0.3 if state.pellets[cell] == SUPER_PELLET else 0.1
        with canvas.hidden_from(*(seat for seat in range(SEATS) if views[seat].pellets[cell] == UNSEEN)):
            canvas.circle(place(state.maze, cell), radius, GOLD)
    for seat, view in enumerate(views):
        cell_at = _squares(state.maze)
        with canvas.only_for(seat):
            canvas.grid(
                (cell_at != NOWHERE) & (view.pellets[cell_at] == UNSEEN), [None, "wall"], opacity=0.68
            )
    with canvas.hidden_from(*range(SEATS)):
        canvas.note(f"{state.remaining} points left in the maze")
    for seat in range(SEATS):
        for number in range(state.pac_count // SEATS):
            blind = [1 - seat] if views[1 - seat].theirs[number].cell == NOWHERE else []
            with canvas.hidden_from(*blind):
                _draw_pac(state, seat, number, canvas)
    for seat in range(SEATS):
        if state.now.out[1 - seat] and not state.now.out[seat] and state.remaining and state.turn < LAST_TURN:
            canvas.event(
                f"{canvas.names[seat]} is the only side left, and takes the {state.remaining} points in the maze",
                seat,
            )


def place(maze: Record, cell: int) -> Point:
    return int(maze.x[cell]), int(maze.y[cell])


def draw_route(maze: Record, cells: list[int], seat: int, canvas: Canvas) -> None:
    """An arrow along the cells, broken where it goes through a tunnel. For a bot's `explain`."""
    stretch = [place(maze, cells[0])]
    for cell in cells[1:]:
        if math.dist(stretch[-1], place(maze, cell)) > 1:
            canvas.line(stretch, seat, 3, 0.6)
            stretch = []
        stretch.append(place(maze, cell))
    canvas.arrow(stretch, seat, 3, 0.6)


def _squares(maze: Record) -> np.ndarray:
    return maze.cell_at[: maze.height, : maze.width]


def _draw_maze(maze: Record, canvas: Canvas) -> None:
    canvas.grid(_squares(maze) == NOWHERE, ["floor", "wall"])


def _draw_pac(state: Record, seat: int, number: int, canvas: Canvas) -> None:
    index = SEATS * number + seat
    pac = state.now.pacs[index]
    x, y = place(state.maze, pac.cell)
    if pac.dead:
        for slope in (-0.25, 0.25):
            canvas.line([(x - 0.25, y - slope), (x + 0.25, y + slope)], seat, 3, 0.7)
        canvas.note(f"{number}  eaten", seat)
        if not canvas.before.now.pacs[index].dead:
            hunter = _hunter(state, canvas.before, index)
            eater = f"{canvas.names[1 - seat]}'s {_describe(state, hunter)}"
            canvas.event(f"{eater} eats {canvas.names[seat]}'s {_describe(state, index)}", 1 - seat)
        return
    speed, cooldown = max(pac.speed - 1, 0), max(pac.cooldown - 1, 0)  # as a bot is told them
    midway = [place(state.maze, state.midway.pacs[index].cell)] if state.steps == 2 else []
    with canvas.piece(index, *midway, (x, y)):
        canvas.circle((0, 0), 0.43, seat)
        _draw_type(pac.type, canvas)
        _draw_timer(0.5, cooldown / COOLDOWN, "ink", canvas)
        _draw_timer(0.61, speed / SPEED_TIMER, GOLD, canvas)
        canvas.circle((0.42, 0.4), 0.21, "ink")
        canvas.text((0.42, 0.4), number, 0.34, "floor")
    timers = f"  speed {speed}" * bool(speed) + f"  cooldown {cooldown}" * bool(cooldown)
    canvas.note(f"{number}  {TYPE_NAMES[pac.type]:8}{timers}", seat)


def _hunter(state: Record, before: Record, index: int) -> int:
    """The enemy that ate a pac: of those that beat its type, the nearest at the step in which it died."""
    died_midway = state.steps == 2 and state.midway.pacs[index].dead
    earlier = state.midway if state.steps == 2 and not died_midway else before.now
    pacs, maze = (state.midway if died_midway else state.now).pacs, state.maze
    prey = pacs[index]
    hunters = [
        other
        for other in range(1 - prey.seat, state.pac_count, SEATS)
        if not earlier.pacs[other].dead and pacs[other].type == (prey.type + 1) % len(TYPE_NAMES)
    ]
    nearby = [prey.cell, *maze.neighbours[prey.cell]]
    return min(hunters, key=lambda other: (pacs[other].cell != prey.cell, pacs[other].cell not in nearby))


def _describe(state: Record, index: int) -> str:
    return f"pac {index // SEATS} ({TYPE_NAMES[state.now.pacs[index].type]})"


def _draw_type(kind: int, canvas: Canvas) -> None:
    if kind == ROCK:
        canvas.polygon(STONE, "#20242e")
    elif kind == PAPER:
        canvas.polygon(SHEET, "white")
    else:
        for side in (-1, 1):
            canvas.line([(0.17 * side, -0.26), (-0.09 * side, 0.1)], "white", 2)
            canvas.circle((0.13 * side, 0.18), 0.08, "white", 1.5)


def _draw_timer(radius: float, share: float, colour: str, canvas: Canvas) -> None:
    """The share of a ring, clockwise from the top."""
    if share:
        angles = np.linspace(0, share * math.tau, 16)
        canvas.line(zip(radius * np.sin(angles), -radius * np.cos(angles), strict=True), colour, 2.5)
