"""The parts that figures are made of. A figure is Plotly's JSON, so that pages need not import Plotly."""

import html
from collections.abc import Sequence
from typing import Any, TypeAlias

Figure: TypeAlias = dict[str, Any]

# Chosen to read on both a light and a dark page.
BLUE, GREEN, RED, GOLD, GREY = "#4585f0", "#2fa468", "#e5534b", "#dba511", "#8b95a5"
PALE = "rgba(139,149,165,0.14)"
LOW_TO_HIGH = [[0, PALE], [1, BLUE]]
# Steepest in the middle, where close rivals are.
LOSING_TO_WINNING = [
    [0, RED],
    [0.38, "rgba(229,83,75,0.5)"],
    [0.5, PALE],
    [0.62, "rgba(69,133,240,0.5)"],
    [1, BLUE],
]
ROW_PIXELS = 26
LONGEST_LABEL = 40


def text(users: object) -> str:
    """Plotly reads tags in its labels."""
    return html.escape(str(users), quote=False)


def label(name: str) -> str:
    return text(name if len(name) <= LONGEST_LABEL else f"{name[: LONGEST_LABEL - 13]}…{name[-12:]}")


def figure(title: str, data: list[dict], height: int = 340, **layout: Any) -> Figure:
    margin = {"l": 56, "r": 16, "t": 16, "b": 44}
    usual = {"title": {"text": text(title)}, "height": height, "margin": margin, "showlegend": False}
    return {"data": data, "layout": usual | layout}


def axis(title: str = "", **more: Any) -> dict[str, Any]:
    return {"title": {"text": text(title), "standoff": 10}, "automargin": True, "zeroline": False} | more


def named_axis(names: Sequence[str], most: int = 60, **more: Any) -> dict[str, Any]:
    """An axis whose positions 0, 1, 2 and so on have names, which unlike categories may repeat."""
    ticks = range(0, len(names), -(-len(names) // most) or 1)
    return axis(showgrid=False, tickvals=list(ticks), ticktext=[label(names[at]) for at in ticks]) | more


def line(xs: Sequence[Any], ys: Sequence[Any], colour: str = BLUE, hover: str = "", **more: Any) -> dict:
    tip = {"hovertemplate": f"{hover}<extra></extra>"} if hover else {"hoverinfo": "skip"}
    trace = {"type": "scatter", "mode": "lines", "x": list(xs), "y": list(ys)}
    return trace | {"line": {"color": colour, "width": 2}} | tip | more


def intervals(
    places: Sequence[Any], estimates: Sequence[Any], tips: Sequence[str], along: str = "y", **more: Any
) -> dict:
    """Points with error bars. Each estimate has an `elo`, a `low` and a `high`, shown on the axis `along`."""
    bars = {
        "array": [one.high - one.elo for one in estimates],
        "arrayminus": [one.elo - one.low for one in estimates],
        "color": GREY,
        "thickness": 1.5,
        "width": 3,
    }
    hover = [
        f"{text(tip)}<br>{one.elo:+z.1f} Elo ({one.low:+z.1f} to {one.high:+z.1f})"
        for tip, one in zip(tips, estimates, strict=True)
    ]
    return {
        "type": "scatter",
        "mode": "markers",
        along: [one.elo for one in estimates],
        "x" if along == "y" else "y": list(places),
        f"error_{along}": bars,
        "marker": {"color": BLUE, "size": 9},
        "hovertext": hover,
        "hoverinfo": "text",
    } | more


def level(y: float, colour: str = GREY, words: str = "", side: str = "top", axes: str = "") -> dict:
    """A dashed line across the plot."""
    ends = {"xref": f"x{axes} domain", "x0": 0, "x1": 1, "yref": f"y{axes}", "y0": y, "y1": y}
    caption = {
        "text": f"  {text(words)}",
        "textposition": "start",
        "padding": 5,
        "yanchor": "bottom" if side == "top" else "top",
        "font": {"color": colour},
    }
    return {"type": "line", "line": {"color": colour, "width": 1.5, "dash": "dash"}, "label": caption} | ends
