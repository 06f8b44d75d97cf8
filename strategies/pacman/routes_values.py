"""What `routes` expects to find on each cell."""

import numpy as np

from sim import Constant, Record, jit, record
from sim.pacman import DEAD, MAX_CELLS, MAX_PACS, NOWHERE, PELLET, SUPER_PELLET, UNSEEN

from .doubts import doubt_corridors, doubt_track

VALUE_CONSTANTS = {
    "remember": Constant(True, help="Remember the cells known to be empty"),
    "baseline": Constant(True, help="An unknown cell is worth its share of the points left, not a whole one"),
    "unknown_worth": Constant(1.0, 0.4, 1.3, help="What an unknown cell's expected points are multiplied by"),
    "doubt_sightings": Constant(True, help="Expect less around an enemy that was seen"),
    "sighting_radius": Constant(4, 1, 10, help="Steps from an enemy over which that doubt fades"),
    "sighting_doubt": Constant(
        0.3, 0.0, 0.9, help="Share of a cell's weight lost beside an enemy, each turn"
    ),
    "doubt_tracks": Constant(True, help="Expect less on the shortest path between two sightings of an enemy"),
    "track_doubt": Constant(0.7, 0.0, 1.0, help="Share of a cell's weight lost on that path"),
    "deduce_presence": Constant(True, help="What visible pellets shut off from every start is still there"),
    "deduce_absence": Constant(True, help="A corridor whose mouth an enemy has emptied is probably empty"),
    "absence_doubt": Constant(0.7, 0.0, 1.0, help="Share of a cell's weight lost in such a corridor"),
}

VALUES = record(
    worth=(np.float32, MAX_CELLS),
    weight=(np.float32, MAX_CELLS),  # an unknown cell's claim on the points that are left
    empty=(np.uint8, MAX_CELLS),
    exposed=(np.uint8, MAX_CELLS),  # an enemy may have been there
    queue=(np.int16, MAX_CELLS),
    last_seen=(np.int64, MAX_PACS),  # the cell of each enemy
    starts=(np.int64, MAX_PACS),  # the enemies'
    total=np.int64,  # points on the map at the start
)


@jit
def begin(values: Record, chart: Record, view: Record) -> None:
    values.total = view.maze.cells - 2 * view.pacs + view.super_count * (SUPER_PELLET - PELLET)
    for cell in range(view.maze.cells):
        values.weight[cell] = 1
    for number in range(view.pacs):
        start = chart.mirror[view.mine[number].cell]
        values.starts[number] = values.last_seen[number] = start
        values.empty[start] = values.empty[view.mine[number].cell] = True
    for index in range(view.super_count):  # they are always shown, so they are never in doubt
        values.empty[view.supers[index]] = True


@jit
def doubt_around(values: Record, chart: Record, constants: Record, enemy: int, cells: int) -> None:
    doubt, radius = np.float32(constants.sighting_doubt), np.float32(constants.sighting_radius + 1)
    for cell in range(cells):
        nearness = max(np.float32(0), np.float32(1) - np.float32(chart.distance[enemy, cell]) / radius)
        values.weight[cell] *= np.float32(1) - doubt * nearness


@jit
def find_exposed(values: Record, chart: Record, view: Record) -> None:
    """Floods from the enemies' starts. None of them can have passed a pellet that is still there."""
    for cell in range(view.maze.cells):
        values.exposed[cell] = False
    done, count = 0, view.pacs
    for number in range(view.pacs):
        values.queue[number], values.exposed[values.starts[number]] = values.starts[number], True
    while done < count:
        cell = values.queue[done]
        for way in range(chart.exit_count[cell]):
            beside = chart.exits[cell, way]
            fresh = (view.pellets[beside] <= 0) & (values.exposed[beside] == 0)
            values.queue[count] = beside
            values.exposed[beside] |= fresh
            count += fresh
        done += 1


@jit
def share_out(values: Record, constants: Record, view: Record) -> None:
    """Gives each cell its worth. The unknown ones share by weight the points that nothing else explains."""
    points, weights = values.total - view.my_score - view.their_score, 1e-6
    for cell in range(view.maze.cells):
        hidden = (view.pellets[cell] == UNSEEN) & (values.empty[cell] == 0)
        intact = hidden & constants.deduce_presence & (values.exposed[cell] == 0)
        sure = max(view.pellets[cell], 0) + intact
        values.worth[cell] = sure
        values.exposed[cell] = hidden & (not intact)
        points -= sure
        weights += values.weight[cell] * values.exposed[cell]
    share = np.float32(max(points, 0) / weights if constants.baseline else 1.0)
    unknown_worth = np.float32(constants.unknown_worth)
    for cell in range(view.maze.cells):
        expected = min(np.float32(1), share * values.weight[cell]) * unknown_worth
        values.worth[cell] += expected * np.float32(values.exposed[cell])


@jit
def update(values: Record, chart: Record, constants: Record, view: Record) -> None:
    for index in range(view.sight_count):
        cell = view.in_sight[index]
        if view.pellets[cell] == 0 and not values.empty[cell]:
            if constants.deduce_absence:
                doubt_corridors(values, chart, view, cell, constants.absence_doubt)
            values.empty[cell] = constants.remember
    for number in range(view.pacs):
        enemy = view.theirs[number]
        if enemy.cell != NOWHERE:
            if constants.doubt_sightings and enemy.type != DEAD:
                doubt_around(values, chart, constants, enemy.cell, view.maze.cells)
            if constants.doubt_tracks:
                doubt_track(values, chart, values.last_seen[number], enemy.cell, constants.track_doubt)
            values.last_seen[number] = enemy.cell
    for index in range(view.sight_count):
        values.weight[view.in_sight[index]] = 1
    if constants.deduce_presence:
        find_exposed(values, chart, view)
    share_out(values, constants, view)
