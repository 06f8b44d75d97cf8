"""Turns pages into whole documents that need no network. Every template escapes what it is given."""

import base64
import hashlib
import importlib.util
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from farm.output.result import Result, TextTable, duration

STATIC = Path(__file__).with_name("static")
VIEWER = ("film.js", "painter.js", "viewer.js")
# No script runs but ours, by its hash, and nothing is fetched from anywhere else.
POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data: blob:; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; script-src "
)


def _amount(number: float) -> str:
    if number >= 0.1:
        return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"
    return f"{number:.3f}" if number >= 0.001 else "<0.001" if number else "0"


templates = Environment(
    loader=PackageLoader(__package__),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.filters |= {
    "count": "{:,}".format,
    "signed": lambda elo: f"{round(elo):+d}",
    "duration": duration,
    "amount": _amount,
}
templates.tests["table"] = lambda block: isinstance(block, TextTable)


@dataclass(frozen=True)
class Page:
    path: str
    title: str
    body: Markup
    updates: bool = False  # whether it is fetched again and again when it is served


def render(template: str, **context: Any) -> Markup:
    return Markup(templates.get_template(f"{template}.html").render(context))


def document(
    pages: Sequence[Page], tabs: Sequence[tuple[str, str]] = (), caption: str = "", plotly_path: str = ""
) -> str:
    """One page, or several that the address switches between. With a path for Plotly, it is a served one."""
    has_charts, has_films = (
        any(f'{mark}="' in one.body for one in pages) for mark in ("data-figure", "data-film")
    )
    scripts = [_static(name) for name in ("theme.js", *VIEWER * has_films, "pages.js")]
    plotly = Markup(plotly_script().read_text("utf-8") if has_charts and not plotly_path else "")
    hashes = (base64.b64encode(hashlib.sha256(one.encode()).digest()).decode() for one in (*scripts, plotly))
    sources = [*(f"'sha256-{one}'" for one in hashes), *["'self'"] * bool(plotly_path)]
    return render(
        "shell",
        pages=pages,
        tabs=tabs,
        caption=caption,
        live=bool(plotly_path),
        link=lambda path: path if plotly_path else f"#{path}",
        plotly_path=plotly_path,
        plotly=plotly,
        has_charts=has_charts,
        policy=POLICY + " ".join(sources),
        style=_static("pages.css") + _static("viewer.css") * has_films,
        scripts=scripts,
    )


def for_notebook(result: Result) -> str:
    """Plain tables, which a notebook styles as it does pandas's."""
    return str(render("notebook", blocks=[*result.blocks(), *result.notes]))


def plotly_script() -> Path:
    spec = importlib.util.find_spec("plotly")  # importing it would take longer than a page may
    assert spec and spec.origin
    return Path(spec.origin).with_name("package_data") / "plotly.min.js"


@cache
def _static(name: str) -> Markup:
    return Markup((STATIC / name).read_text("utf-8"))
