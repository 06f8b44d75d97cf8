"""Two deductions about pellets out of sight. `beliefs` is any record with `weight` and `empty` by cell."""

from sim import Record, jit
from sim.pacman import UNSEEN


@jit
def doubt_track(beliefs: Record, chart: Record, start: int, end: int, doubt: float) -> None:
    """An enemy has gone from one cell to another, probably by a shortest path."""
    cell = start
    while cell != end:
        for way in range(chart.exit_count[cell]):
            if chart.distance[end, chart.exits[cell, way]] < chart.distance[end, cell]:
                cell = chart.exits[cell, way]
                break
        beliefs.weight[cell] *= 1 - doubt


@jit
def doubt_corridors(beliefs: Record, chart: Record, view: Record, mouth: int, doubt: float) -> None:
    """An enemy has emptied a cell. Unless its way both in and out is in sight, it used a hidden corridor."""
    emptied = hidden = 0
    for way in range(chart.exit_count[mouth]):
        beside = chart.exits[mouth, way]
        emptied += view.pellets[beside] == 0
        hidden += view.pellets[beside] == UNSEEN
    for way in range(chart.exit_count[mouth] if emptied < 2 else 0):
        before, cell = mouth, chart.exits[mouth, way]
        while view.pellets[cell] == UNSEEN and not beliefs.empty[cell]:
            beliefs.weight[cell] *= 1 - doubt * min(1.0, (2 - emptied) / hidden)
            if chart.exit_count[cell] != 2:
                break
            before, cell = cell, chart.exits[cell, 0] + chart.exits[cell, 1] - before
