"""The bot's side of the protocol, which a submission carries. It is never told its seat, so `view.seat` stays 0."""

from sim.pacman.protocol import TYPE_NAMES
from sim.pacman.terms import (
    DEAD,
    DIRECTIONS,
    MAX_CELLS,
    MOVE,
    NOWHERE,
    SPEED,
    STEP_X,
    STEP_Y,
    SUPER_PELLET,
    SWITCH,
    UNSEEN,
)
from sim.records import Record


def read_view(view: Record, first: bool) -> None:
    if first:
        read_maze(view.maze)
    view.turn += 1
    view.my_score, view.their_score = map(int, input().split())
    read_pacs(view)
    read_pellets(view)


def read_maze(maze: Record) -> None:
    maze.width, maze.height = map(int, input().split())
    for y in range(maze.height):
        for x, square in enumerate(input().ljust(maze.width)):
            maze.cell_at[y][x] = NOWHERE
            if square != "#":
                maze.cell_at[y][x], maze.x[maze.cells], maze.y[maze.cells] = maze.cells, x, y
                maze.cells += 1
    for cell in range(maze.cells):
        for direction in range(DIRECTIONS):
            x, y = (maze.x[cell] + STEP_X[direction]) % maze.width, maze.y[cell] + STEP_Y[direction]
            maze.neighbours[cell][direction] = maze.cell_at[y][x]


def read_pacs(view: Record) -> None:
    lines = [input().split() for _ in range(int(input()))]
    view.pacs = max(view.pacs, sum(line[1] == "1" for line in lines))
    for number in range(view.pacs):
        enemy = view.theirs[number]
        enemy.cell, enemy.type, enemy.speed, enemy.cooldown = NOWHERE, 0, 0, 0
    for digit, mine, x, y, kind, speed, cooldown in lines:
        pac = (view.mine if mine == "1" else view.theirs)[int(digit)]
        pac.cell, pac.type = view.maze.cell_at[int(y)][int(x)], TYPE_NAMES.index(kind)
        pac.speed, pac.cooldown = int(speed), int(cooldown)


def read_pellets(view: Record) -> None:
    """The input lists only the pellets, so the empty cells in sight are worked out."""
    in_sight = cells_in_sight(view)
    view.in_sight[: len(in_sight)], view.sight_count = in_sight, len(in_sight)
    view.pellets[:] = [UNSEEN] * MAX_CELLS
    for cell in in_sight:
        view.pellets[cell] = 0
    supers = []
    for _ in range(int(input())):
        x, y, value = map(int, input().split())
        view.pellets[view.maze.cell_at[y][x]] = value
        if value == SUPER_PELLET:
            supers.append(view.maze.cell_at[y][x])
    view.supers[: len(supers)], view.super_count = sorted(supers), len(supers)


def cells_in_sight(view: Record) -> list[int]:
    cells = []
    for pac in view.mine[: view.pacs]:
        if pac.type == DEAD:
            continue
        cells.append(pac.cell)
        for direction in range(DIRECTIONS):
            cell = view.maze.neighbours[pac.cell][direction]
            while cell not in (NOWHERE, pac.cell):
                cells.append(cell)
                cell = view.maze.neighbours[cell][direction]
    return list(dict.fromkeys(cells))


def write_action(view: Record, action: Record) -> str:
    orders = []
    for number in range(view.pacs):
        order = action.orders[number]
        if view.mine[number].type == DEAD:
            continue
        if order.kind == MOVE:
            orders.append(f"MOVE {number} {order.x} {order.y}")
        elif order.kind == SPEED:
            orders.append(f"SPEED {number}")
        elif order.kind == SWITCH:
            orders.append(f"SWITCH {number} {TYPE_NAMES[order.type]}")
    return "|".join(orders)
