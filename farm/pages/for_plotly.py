"""Charts as Plotly's figures, for `result.figure`. No page needs Plotly."""

import html
import json
import math
from functools import singledispatch
from typing import Any

import plotly.graph_objects as go
from plotly.subplots import make_subplots

from farm.output.names import tell_apart
from farm.pages.charts import BLUE, GOLD, GREY, RED, Axis, Chart, Estimates, HeatMap, Panels, Plot
from farm.pages.markup import for_notebook

ROW_PIXELS = 26
PANELS_A_ROW = 4
LONGEST_LABEL = 32
MOST_WITH_NUMBERS = 14  # columns


class Figure(go.Figure):
    """Plotly's own display fails in a kernel without nbformat, and is blank in a notebook without its extension."""

    _ipython_display_ = None
    _as_made: tuple[str, Chart] | None = None

    def _repr_mimebundle_(self, *_: object, **__: object) -> dict[str, Any]:
        """A notebook shows the first of these that it can. Unless it was changed, that spares 5 MB of script."""
        now = self.to_json()
        if self._as_made and self._as_made[0] == now:
            drawn = for_notebook([], [self._as_made[1]])
        else:
            drawn = self.to_html(full_html=False)
        return {"application/vnd.plotly.v1+json": json.loads(now), "text/html": drawn}


def figure(chart: Chart) -> Figure:
    title = {"text": _text(chart.title), "subtitle": {"text": _text(chart.caption)}}
    made = Figure(_drawn(chart)).update_layout(title=title, template="plotly_white", showlegend=False)
    made._as_made = made.to_json(), chart
    return made


def _text(users: object) -> str:
    """Plotly reads tags in its labels."""
    return html.escape(str(users), quote=False)


def _axis(axis: Axis) -> dict[str, Any]:
    ends = [axis.low, axis.high]
    return {
        "title": _text(axis.title),
        "type": "log" if axis.log else "linear",
        "range": list(map(math.log10, ends)) if axis.log else ends,
        "tickvals": [tick.value for tick in axis.ticks],
        "ticktext": [_text(tick.label) for tick in axis.ticks],
    }


def _named_axis(names: Any, title: str = "") -> dict[str, Any]:
    """Its places are 0, 1, 2 and so on, since names, unlike Plotly's categories, may repeat or look like numbers."""
    labels = list(map(_text, tell_apart(names, LONGEST_LABEL)))
    return {
        "title": _text(title),
        "tickvals": list(range(len(names))),
        "ticktext": labels,
        "showgrid": False,
        "zeroline": False,
    }


def _whiskers(intervals: list[tuple[float, float, float]]) -> dict[str, Any]:
    above = [high - middle for _, middle, high in intervals]
    return {"array": above, "arrayminus": [middle - low for low, middle, _ in intervals], "color": GREY}


@singledispatch
def _drawn(chart: Chart) -> go.Figure:
    raise NotImplementedError


@_drawn.register
def _plot(plot: Plot) -> go.Figure:
    made = make_subplots()
    _add(made, plot, row=1, col=1)
    return made


@_drawn.register
def _panels(panels: Panels) -> go.Figure:
    columns = min(len(panels.plots), PANELS_A_ROW)
    rows = math.ceil(len(panels.plots) / columns)
    made = make_subplots(rows, columns, subplot_titles=[_text(plot.title) for plot in panels.plots])
    for at, plot in enumerate(panels.plots):
        _add(made, plot, row=at // columns + 1, col=at % columns + 1)
    return made.update_layout(height=180 + 190 * rows)


def _add(made: go.Figure, plot: Plot, **place: int) -> None:
    for line in plot.lines:
        made.add_scatter(
            x=list(line.xs), y=list(line.ys), mode="lines", line_color=line.colour, name="", **place
        )
    intervals = [(low, dot.y, high) for dot in plot.dots for low, high in [dot.interval or (dot.y, dot.y)]]
    as_dots = {"type": "scatter", "mode": "markers+text", "textposition": "top right", "marker_size": 10}
    for marks, style in (
        (plot.dots, as_dots | {"error_y": _whiskers(intervals)}),
        (plot.bars, {"type": "bar"}),
    ):
        if marks:
            trace = {
                "x": [mark.x for mark in marks],
                "y": [mark.y for mark in marks],
                "text": [_text(mark.label) for mark in marks],
                "hovertext": [_text(mark.tip) for mark in marks],
                "hoverinfo": "text",
                "marker_color": [mark.colour for mark in marks],
            }
            made.add_trace(trace | style, **place)
    for level in plot.levels:
        label = {"text": _text(level.label), "textposition": "start", "font_color": level.colour}
        made.add_hline(
            level.y, line={"color": level.colour, "dash": "dash", "width": 1.5}, label=label, **place
        )
    made.update_xaxes(_axis(plot.x), **place).update_yaxes(_axis(plot.y), **place)


@_drawn.register
def _estimates(chart: Estimates) -> go.Figure:
    rows = chart.rows
    dots = go.Scatter(
        x=[row.elo for row in rows],
        y=list(range(len(rows))),
        error_x=_whiskers([(row.low, row.elo, row.high) for row in rows]),
        mode="lines+markers" if chart.joined else "markers",
        line_color=GREY,
        marker={"color": [row.colour for row in rows], "size": 9},
        hovertext=[_text(f"{row.name}: {row.figure} Elo ({row.interval}) {row.remark}") for row in rows],
        hoverinfo="text",
    )
    names = _named_axis([row.name for row in rows]) | {"range": [len(rows) - 0.5, -0.5]}
    return go.Figure(
        dots, {"xaxis": _axis(chart.axis), "yaxis": names, "height": 220 + ROW_PIXELS * len(rows)}
    )


@_drawn.register
def _heat_map(chart: HeatMap) -> go.Figure:
    cells = go.Heatmap(
        z=[[cell and cell.value for cell in row] for row in chart.cells],
        text=[[cell.text if cell else "" for cell in row] for row in chart.cells],
        hovertext=[[_text(cell.tip) if cell else "" for cell in row] for row in chart.cells],
        hoverinfo="text",
        hoverongaps=False,
        texttemplate="%{text}" if len(chart.columns) <= MOST_WITH_NUMBERS else None,
        zmin=chart.middle - chart.reach,
        zmax=chart.middle + chart.reach,
        colorscale=[RED, "#f3f4f6", BLUE],
    )
    frames = [
        {
            "type": "rect",
            "x0": x - 0.5,
            "x1": x + 0.5,
            "y0": y - 0.5,
            "y1": y + 0.5,
            "line": {"color": GOLD, "width": 3},
        }
        for y, x in sorted(chart.framed)
    ]
    layout = {
        "xaxis": _named_axis(chart.columns, chart.across),
        "yaxis": _named_axis(chart.rows, chart.down) | {"autorange": "reversed"},
        "height": min(1200, 300 + ROW_PIXELS * len(chart.rows)),
        "shapes": frames,
    }
    return go.Figure(cells, layout)
