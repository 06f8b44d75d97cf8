"""What a bot can work out from the maze alone, once a match."""

import numpy as np

from sim import jit
from sim.pacman.terms import DIRECTIONS, MAX_CELLS, NOWHERE
from sim.records import Record, record

FAR = 250  # further than any two cells are apart
BLOCK = 64  # rows of distances are worked on in whole blocks, which vectorise with no remainder

CHART = record(
    distance=(np.uint8, (MAX_CELLS, MAX_CELLS + -MAX_CELLS % BLOCK)),
    exits=(np.int16, (MAX_CELLS, DIRECTIONS)),  # a cell's neighbours without the walls
    exit_count=(np.uint8, MAX_CELLS),
    mirror=(np.int16, MAX_CELLS),
    depth=(np.uint8, MAX_CELLS),  # steps into a dead end; 0 on a loop or between loops
    way_out=(np.int16, MAX_CELLS),  # the next cell towards the mouth of the dead end, or NOWHERE
)


@jit
def shorten(row: np.ndarray, beside: np.ndarray, length: int) -> int:
    """Lets one cell's distances go through a neighbour. Nonzero if that shortened any."""
    changed = np.uint8(0)
    for other in range(length):
        shortest = min(row[other], np.uint8(beside[other] + 1))
        changed = np.uint8(changed | (shortest ^ row[other]))
        row[other] = shortest
    return int(changed)


def search_distances(chart: Record, cells: int) -> None:
    """A search from each cell, which is the quicker way in plain Python."""
    exits = [[int(beside) for beside in chart.exits[cell][: chart.exit_count[cell]]] for cell in range(cells)]
    for start in range(cells):
        row = [FAR] * (cells + -cells % BLOCK)
        row[start] = 0
        queue = [start]
        for cell in queue:
            for beside in exits[cell]:
                if row[beside] == FAR:
                    row[beside] = row[cell] + 1
                    queue.append(beside)
        chart.distance[start][: len(row)] = row


@jit(plain=search_distances)
def measure_distances(chart: Record, cells: int) -> None:
    """Relaxes whole rows, sweeping down and up in turn: vectorised, this beats a search from each cell."""
    length = cells + -cells % BLOCK
    for cell in range(cells):
        for other in range(length):
            chart.distance[cell, other] = FAR
        chart.distance[cell, cell] = 0
    changed, downwards = 1, True
    while changed:
        changed = 0
        for index in range(cells):
            cell = index if downwards else cells - 1 - index
            for way in range(chart.exit_count[cell]):
                changed |= shorten(chart.distance[cell], chart.distance[chart.exits[cell, way]], length)
        downwards = not downwards


@jit
def find_dead_ends(chart: Record, cells: int) -> None:
    """Peels cells with one way out until only loops, and the corridors between them, are left."""
    for tip in range(cells):
        cell = tip
        while chart.way_out[cell] == NOWHERE:
            ways, way_out = 0, NOWHERE
            for way in range(chart.exit_count[cell]):
                if chart.way_out[chart.exits[cell, way]] == NOWHERE:
                    ways, way_out = ways + 1, chart.exits[cell, way]
            if ways != 1:
                break
            chart.way_out[cell] = way_out
            cell = way_out
    for start in range(cells):
        cell, depth = start, 0
        while chart.way_out[cell] != NOWHERE:
            cell, depth = chart.way_out[cell], depth + 1
        chart.depth[start] = depth


@jit
def survey(chart: Record, maze: Record) -> None:
    """Fills a CHART."""
    for cell in range(maze.cells):
        count = 0
        for direction in range(DIRECTIONS):
            if maze.neighbours[cell, direction] != NOWHERE:
                chart.exits[cell, count] = maze.neighbours[cell, direction]
                count += 1
        chart.exit_count[cell], chart.way_out[cell] = count, NOWHERE
        chart.mirror[cell] = maze.cell_at[maze.y[cell], maze.width - 1 - maze.x[cell]]
    measure_distances(chart, maze.cells)
    find_dead_ends(chart, maze.cells)
