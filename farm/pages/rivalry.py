"""Head to head: who beats whom, and where that goes round in a circle."""

import math
from statistics import NormalDist

import numpy as np

from farm.pages import charts
from farm.pages.charts import Figure
from farm.ratings.standings import Standings

FALSE_CYCLE_CHANCE = 0.05
MOST_CYCLES = 12
MOST_WITH_NUMBERS = 14  # versions


def _tallies(standings: Standings) -> tuple[np.ndarray, np.ndarray]:
    """The row's wins over the column, and the games between them."""
    place = {one.version: at for at, one in enumerate(standings.ratings)}
    wins, games = np.zeros((2, len(place), len(place)))
    for one in standings.head_to_head:
        row, column = place[one.version], place[one.opponent]
        wins[row, column], wins[column, row] = one.wins, one.losses
        games[row, column] = games[column, row] = one.wins + one.draws + one.losses
    return wins, games


def cycles(standings: Standings) -> list[tuple[int, int, int]]:
    """Places in the table of three versions that each clearly beat the next; the clearest first.

    "Clearly" is a sign test, so strict that equal versions would show any cycle in about one table of twenty.
    """
    wins, games = _tallies(standings)
    met = (games > 0).astype(float)
    ways_round = max(1.0, np.trace(met @ met @ met) / 3)
    bar = -NormalDist().inv_cdf(min(0.025, (FALSE_CYCLE_CHANCE / ways_round) ** (1 / 3)))
    clarity = (wins - wins.T - 1) / np.sqrt(np.maximum(wins + wins.T, 1))
    found = []
    for lower, higher in np.argwhere(np.tril(clarity > bar)).tolist():  # every cycle has such an upset
        weakest = np.minimum(np.minimum(clarity[higher], clarity[:, lower]), clarity[lower, higher])
        if weakest[third := int(weakest.argmax())] > bar:
            cycle = (higher, third, lower)
            first = cycle.index(min(cycle))
            found.append((-weakest[third], (cycle[first], cycle[(first + 1) % 3], cycle[(first + 2) % 3])))
    return list(dict.fromkeys(cycle for _, cycle in sorted(found)))[:MOST_CYCLES]


def spell_cycles(standings: Standings) -> list[str]:
    names = [one.version for one in standings.ratings]
    return [
        f"{names[a]} beats {names[b]}, which beats {names[c]}, which beats {names[a]}."
        for a, b, c in cycles(standings)
    ]


def heat_map(standings: Standings) -> Figure:
    """In the order of the ratings, blue belongs above the diagonal. A cycle's three pairings are framed."""
    names = [one.version for one in standings.ratings]
    wins, games = _tallies(standings)
    scores = np.round(50 + 50 * (wins - wins.T) / np.maximum(games, 1), 1)
    places = list(range(len(names)))
    reach = max(10, math.ceil(np.abs(scores - 50).max()))
    cells = {
        "type": "heatmap",
        "x": places,
        "y": places,
        "z": np.ma.masked_where(games == 0, scores).tolist(),
        "customdata": games.astype(int).tolist(),
        "zmin": 50 - reach,
        "zmax": 50 + reach,
        "colorscale": charts.LOSING_TO_WINNING,
        "colorbar": {"ticksuffix": "%", "thickness": 10, "outlinewidth": 0},
        "hoverongaps": False,
        "hovertemplate": "%{y} scores %{z}% against %{x}<br>in %{customdata:,} games<extra></extra>",
    }
    if len(names) <= MOST_WITH_NUMBERS:
        shown = [
            [f"{score:.0f}" if count else "" for score, count in zip(*row, strict=True)]
            for row in zip(scores, games, strict=True)
        ]
        cells |= {"text": shown, "texttemplate": "%{text}", "textfont": {"size": 13}, "xgap": 2, "ygap": 2}
    frames = [
        {"type": "rect", "x0": beaten - 0.5, "x1": beaten + 0.5, "y0": one - 0.5, "y1": one + 0.5}
        | {"line": {"color": charts.GOLD, "width": 3}}
        for cycle in cycles(standings)
        for one, beaten in zip(cycle, (*cycle[1:], cycle[0]), strict=True)
    ]
    # The aliases name every row and column in the tips, though only some have a tick.
    aliases = {str(at): charts.label(name) for at, name in enumerate(names)}
    ticks = charts.axis(tickvals=places[:: -(-len(names) // 40)], labelalias=aliases, showgrid=False)
    return charts.figure(
        "Head to head: the row's score against the column",
        [cells],
        height=min(860, 150 + 44 * len(names)),
        xaxis=ticks | {"side": "top", "tickformat": "d"},
        yaxis=ticks | {"autorange": "reversed", "tickformat": "d"},
        margin={"l": 16, "r": 16, "t": 30, "b": 8},
        shapes=frames,
    )
