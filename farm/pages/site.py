"""What every page is made with: one view of the database, its summaries, and the way to link to another."""

import html
import json
import time
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from sqlalchemy import Connection, Row

from db import matches, runs
from db import versions as version_queries
from farm.errors import InputError
from farm.model.versions import spell_all
from farm.pages.markup import Page, render, templates
from farm.pages.summaries import Highlights, PoolSummary, Reader, Summaries
from farm.ratings.standings import Rating
from farm.replay.finder import Registries

PATIENCE_SECONDS = 0.4  # of a served page, for fresh summaries

templates.filters |= {
    "figure_json": lambda figure: json.dumps(figure, separators=(",", ":")),
    "figure_title": lambda figure: html.unescape(figure["layout"]["title"]["text"]),
}


class NoSuchPage(InputError):
    pass


@dataclass
class Site:
    connection: Connection
    summaries: Summaries
    token: str | None = None  # a served site has one, for its replay buttons
    embedded: Collection[int] = ()  # the matches whose replays a report holds
    linked: dict[str, None] = field(default_factory=dict)  # the paths that its pages have linked to

    def __post_init__(self) -> None:
        self.live = self.token is not None
        self.registries = Registries(self.connection)
        self.last_match = matches.last_match_id(self.connection)
        deadline = time.monotonic() + PATIENCE_SECONDS if self.live else None
        self._reader = Reader(self.connection, self.last_match, deadline)
        self._ratings: dict[str, dict[int, dict[int, Rating]]] = {}

    def link(self, *parts: object) -> str:
        path = "/" + "/".join(map(str, parts))
        self.linked.setdefault(path)
        return path if self.live else f"#{path}"

    def page(self, template: str, path: str, title: str, updates: bool = True, **context: Any) -> Page:
        return Page(path, title, render(template, site=self, title=title, **context), updates)

    @cached_property
    def runs(self) -> list[Row]:
        return list(runs.latest(self.connection))

    @cached_property
    def pools(self) -> dict[int, Row]:
        """By id, the most recently played first."""
        rows = {row.id: row for row in version_queries.all_pools(self.connection)}
        return {run.pool_id: rows[run.pool_id] for run in self.runs} | rows

    def pool_name(self, pool_id: int) -> str:
        pool = self.pools[pool_id]
        usual = {name: one["default"] for name, one in pool.definition["options"].items()}
        changed = {name: value for name, value in pool.options.items() if usual.get(name) != value}
        newest = max(
            (other for other in self.pools.values() if other.game == pool.game), key=lambda one: one.id
        )
        details = [spell_all(changed, ", "), f"rules {pool.rules}" * (pool.rules != newest.rules)]
        return pool.game + (f" ({', '.join(filter(None, details))})" if any(details) else "")

    def pool_summary(self, pool_id: int) -> PoolSummary | None:
        registry = self.registries[self.pools[pool_id].game]
        return self.summaries.pool(self._reader, pool_id, registry)

    def ratings(self, game: str) -> dict[int, dict[int, Rating]]:
        """By pool and version."""
        if game not in self._ratings:
            found = {pool.id: self.pool_summary(pool.id) for pool in self.pools.values() if pool.game == game}
            self._ratings[game] = {
                pool_id: {summary.ids[one.version]: one for one in summary.standings.ratings}
                for pool_id, summary in found.items()
                if summary and summary.standings.ratings
            }
        return self._ratings[game]

    @cached_property
    def highlights(self) -> Highlights | None:
        return self.summaries.highlights(self._reader)
