"""Each kind of result's figures. A new experiment's page needs nothing more, and does without if need be."""

from collections.abc import Sequence
from dataclasses import replace
from functools import singledispatch
from typing import Any

from farm.experiments.ablate import Ablation
from farm.experiments.compare import Comparison
from farm.experiments.sweep import Curve, Swept
from farm.experiments.tune import Tuning
from farm.model.versions import spell, spell_all
from farm.output.result import Result
from farm.pages import charts, rivalry
from farm.pages.charts import GOLD, GREEN, GREY, RED, Figure, axis, figure, line
from farm.ratings.standings import Rating, Standings
from farm.runner.listing import RunDetails

MOST_PANELS, PANELS_A_ROW = 24, 4
MOST_CURVES = 6


@singledispatch
def figures(result: Result | None) -> list[Figure]:
    return []


def for_plotly(result: Result) -> list[Any]:
    """With room for the title, which a page shows as a heading."""
    import plotly.graph_objects as go

    made = [go.Figure(one) for one in figures(result)]
    for one in made:
        layout = one.layout
        one.update_layout(template="plotly_white", margin_t=layout.margin.t + 56, height=layout.height + 56)
    return made


@figures.register
def _run(details: RunDetails) -> list[Figure]:
    return figures(details.conclusion)


@figures.register
def _standings(standings: Standings) -> list[Figure]:
    ratings = standings.ratings
    if len(ratings) < 2:
        return []
    names = [one.version for one in ratings]
    heat_map = rivalry.heat_map(standings)
    board = figure(
        "Elo, with 95% intervals",
        [charts.intervals(range(len(names)), ratings, names, along="x")],
        height=heat_map["layout"]["height"],
        xaxis=axis("Elo"),
        yaxis=charts.named_axis(names, 40, range=[len(names) - 0.5, -0.5]),
    )
    return [board, heat_map]


def lineage(ratings: Sequence[Rating], pool: str) -> Figure:
    """The oldest ancestor first."""
    names = [one.version for one in ratings]
    return figure(
        f"Elo along its lineage, in {pool}",
        [charts.intervals(range(len(names)), ratings, names, mode="lines+markers")],
        xaxis=charts.named_axis(names, 25),
        yaxis=axis("Elo"),
    )


@figures.register
def _comparison(found: Comparison) -> list[Figure]:
    games, llrs, bound = found.trace_games, found.trace_llr, found.llr_bound
    low, high = found.bounds
    reach = 1.3 * max(bound, *map(abs, llrs), 0)
    tip = "LLR %{y:+.2f} after %{x:,} games"
    now = line(games[-1:], llrs[-1:], hover=tip, mode="markers", marker={"size": 10}, cliponaxis=False)
    walk = figure(
        "Log-likelihood ratio" + (", which a test of fixed size does not stop on" if found.fixed else ""),
        [line(games, llrs, hover=tip), now],
        xaxis=axis("Games", range=[0, 1.03 * max([1, *games])]),
        yaxis=axis("LLR", range=[-reach, reach], zeroline=True),
        shapes=[
            charts.level(bound, GREEN, f"Better: {high:g} Elo rather than {low:g}"),
            charts.level(-bound, RED, f"Not better: {low:g} Elo rather than {high:g}", "bottom"),
        ],
    )
    colours = [GREEN if score > 0.5 else RED if score < 0.5 else GREY for score in found.scores]
    bars = {"type": "bar", "x": found.scores, "y": found.counts, "marker": {"color": colours}}
    bars["hovertemplate"] = "%{y:,} scored %{x:.0%}<extra></extra>"
    ticks = {"tickvals": found.scores} if len(found.scores) <= 9 else {}
    spread = figure(
        f"How {found.new.version} did on each seed",
        [bars],
        xaxis=axis("Its score", tickformat=".0%", showgrid=False, **ticks),
        yaxis=axis("Seeds"),
    )
    return [walk, spread]


@figures.register
def _ablation(ablation: Ablation) -> list[Figure]:
    switches = [one for one in ablation.switches if one.games]
    if not switches:
        return []
    names = [one.switch for one in switches]
    colours = [GREEN if one.low > 0 else RED if one.high < 0 else GREY for one in switches]
    style = {"type": "bar", "orientation": "h", "marker": {"color": colours, "opacity": 0.75}}
    bars = charts.intervals(range(len(names)), switches, names, along="x", **style)
    del bars["mode"]
    return [
        figure(
            "What each switch is worth when on; the grey ones are too close to call",
            [bars],
            height=max(200, 70 + charts.ROW_PIXELS * len(names)),
            xaxis=axis("Elo", zeroline=True),
            yaxis=charts.named_axis(names, len(names), range=[len(names) - 0.5, -0.5]),
        )
    ]


@figures.register
def _sweep(swept: Swept) -> list[Figure]:
    if not any(point.games for point in swept.points):
        return []
    names = list(swept.points[0].values)
    curves = {curve.constant: curve for curve in swept.curves}
    along = [_sweep_curve(swept, name, curves.get(name)) for name in names[:MOST_CURVES]]
    return along if len(names) == 1 else [_sweep_map(swept, *names[:2]), *along]


def _slice(swept: Swept, *free: str) -> list:
    """The points that have every other constant as the leading point has."""
    leader = max(swept.points, key=lambda point: point.fitted).values
    held = [name for name in leader if name not in free]
    return [point for point in swept.points if all(point.values[name] == leader[name] for name in held)]


def _sweep_curve(swept: Swept, name: str, curve: Curve | None) -> Figure:
    # The start does not play itself, and is at 0 by definition.
    points = [
        replace(one, elo=0.0, low=0.0, high=0.0) if one.is_start and not swept.against else one
        for one in _slice(swept, name)
    ]
    points = [point for point in points if point.elo is not None]
    values = [float(point.values[name]) for point in points]
    colours = [GOLD if one.values == swept.best else GREY if one.is_start else charts.BLUE for one in points]
    tips = [f"{spell_all(point.values, ', ')}: {point.games:,} games" for point in points]
    data = [line(curve.values, curve.elos, hover="fitted: %{y:+.0f} Elo", opacity=0.6)] if curve else []
    data.append(charts.intervals(values, points, tips, marker={"color": colours, "size": 10}))
    spread = sorted(values)
    by_ratio = (
        len(spread) > 2 and 0 < 8 * spread[0] <= spread[-1] and spread[len(spread) // 2] < spread[-1] / 3
    )
    ticks = {"tickvals": values, "ticktext": [_short(point.values[name]) for point in points]}
    return figure(
        f"Elo by {name}" + ", the others at their best" * (len(swept.best) > 1) + "; the winner is gold",
        data,
        xaxis=axis(name, type="log" if by_ratio else "linear", **(ticks if len(values) <= 12 else {})),
        yaxis=axis(f"Elo against {', '.join(swept.against) or swept.start}", zeroline=True),
    )


def _sweep_map(swept: Swept, across: str, down: str) -> Figure:
    points = {(one.values[across], one.values[down]): one for one in _slice(swept, across, down)}
    xs, ys = (sorted(set(values)) for values in zip(*points, strict=True))
    grid = [[points.get((x, y)) for x in xs] for y in ys]
    tips = [
        [one and charts.text(f"{spell_all(one.values, ', ')}: {one.games:,} games") for one in row]
        for row in grid
    ]
    cells = {
        "type": "heatmap",
        "z": [[one and round(one.fitted, 1) for one in row] for row in grid],
        "hovertext": tips,
        "hovertemplate": "%{hovertext}<br>%{z:+.1f} Elo, fitted<extra></extra>",
        "hoverongaps": False,
        "colorscale": charts.LOW_TO_HIGH,
        "colorbar": {"thickness": 10, "outlinewidth": 0},
        "xgap": 2,
        "ygap": 2,
    }
    marks = [
        {"type": "rect", "x0": xs.index(x) - 0.5, "x1": xs.index(x) + 0.5}
        | {"y0": ys.index(y) - 0.5, "y1": ys.index(y) + 0.5, "line": {"color": GOLD, "width": 3}}
        for (x, y), point in points.items()
        if point.values == swept.best
    ]
    if max(len(xs), len(ys)) <= 12:
        cells["text"] = [[f"{one.fitted:+z.0f}" if one else "" for one in row] for row in grid]
        cells["texttemplate"] = "%{text}"
    return figure(
        f"Fitted Elo by {across} and {down}; the winner is framed",
        [cells],
        xaxis=charts.named_axis(list(map(_short, xs)), 20, title={"text": charts.text(across)}),
        yaxis=charts.named_axis(list(map(_short, ys)), 20, title={"text": charts.text(down)}),
        shapes=marks,
    )


def _short(value: bool | float) -> str:
    return spell(value) if isinstance(value, bool) else f"{value:.4g}"


@figures.register
def _tuning(tuning: Tuning) -> list[Figure]:
    """A panel for each constant, from its lowest value to its highest."""
    shown = tuning.constants[:MOST_PANELS]
    if not (shown and tuning.history_games):
        return []
    columns = min(len(shown), PANELS_A_ROW)
    rows = -(-len(shown) // columns)
    data, shapes, titles = [], [], []
    axes: dict[str, Any] = {}
    for at, one in enumerate(shown):
        panel, pad = str(at + 1) if at else "", (one.high - one.low) / 25
        colour, hover = charts.BLUE if one.mattered else GREY, "%{y:.4g} after %{x:,} games"
        data.append(
            line(tuning.history_games, one.history, colour, hover, xaxis=f"x{panel}", yaxis=f"y{panel}")
        )
        shapes.append(charts.level(float(one.start), axes=panel))
        place = {"xref": f"x{panel} domain", "yref": f"y{panel} domain", "x": 0, "y": 1, "yanchor": "bottom"}
        titles.append(
            place | {"text": f"<b>{charts.label(one.name)}</b>", "showarrow": False, "xanchor": "left"}
        )
        axes[f"xaxis{panel}"] = {"showgrid": False, "zeroline": False, "nticks": 4}
        axes[f"yaxis{panel}"] = {"range": [one.low - pad, one.high + pad], "zeroline": False, "nticks": 4}
    some = f"The first {len(shown)} constants" if len(shown) < len(tuning.constants) else "Constants"
    return [
        figure(
            f"{some} over the games played; blue ones mattered, and dashes mark the start",
            data,
            height=70 + 170 * rows,
            grid={"rows": rows, "columns": columns, "pattern": "independent", "xgap": 0.22, "ygap": 0.36},
            margin={"l": 44, "r": 16, "t": 30, "b": 30},
            shapes=shapes,
            annotations=titles,
            **axes,
        )
    ]
