"""The pages. Each reads the database, and none runs anything that is stored in it."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from pydantic import ValidationError
from sqlalchemy.exc import NoResultFound

from db import finding
from db import runs as run_queries
from db import versions as version_queries
from db.runs import State
from farm.catalogue import store
from farm.catalogue.lineage import difference, version_row
from farm.catalogue.listings import constants_table
from farm.errors import InputError
from farm.output.conclusion import Conclusion
from farm.pages import figures, rivalry
from farm.pages.markup import Page
from farm.pages.site import NoSuchPage, Site
from farm.pages.summaries import LISTED, Highlights
from farm.ratings.standings import Standings
from farm.replay import finder
from farm.runner.listing import RunRow, conclusion_of

TABS = [("Overview", "/"), ("Runs", "/runs"), ("Versions", "/versions"), ("Matches", "/matches")]
MOST_RUNS, RECENT_RUNS = 500, 8
MATCHES_FOUND = 40
SEARCH_DEPTH = 40_000  # of each version's games, when a page looks for differences
MOST_DIFF_LINES = 1500
MOST_SOURCE_BYTES = 1 << 20


def open_page(site: Site, path: str, query: Mapping[str, str] | None = None) -> Page:
    if path == "/matches":
        return matches(site, query or {})
    if path in LISTS:
        return LISTS[path](site)
    parts = re.fullmatch(r"/(\w+)/([0-9]{1,18})", path)
    try:
        if parts and parts[1] in ITEMS:
            return ITEMS[parts[1]](site, int(parts[2]))
    except NoResultFound:
        pass
    raise NoSuchPage(f"there is no page {path}")


def overview(site: Site) -> Page:
    runs = [
        RunRow.of(row) for at, row in enumerate(site.runs) if at < RECENT_RUNS or row.state == State.RUNNING
    ]
    pools = {pool_id: site.pool_summary(pool_id) for pool_id in site.pools}
    return site.page("overview", "/", "Overview", runs=runs, pools=pools)


def leaderboard(site: Site, pool_id: int) -> Page:
    if pool_id not in site.pools:
        raise NoResultFound
    summary = site.pool_summary(pool_id)
    standings = summary.standings if summary else Standings()
    charts = [rivalry.heat_map(standings)] if len(standings.ratings) > 1 else []
    cycles = rivalry.spell_cycles(standings)
    title = site.pool_name(pool_id)
    return site.page("leaderboard", f"/pool/{pool_id}", title, summary=summary, charts=charts, cycles=cycles)


def runs(site: Site) -> Page:
    return site.page("runs", "/runs", "Runs", runs=list(map(RunRow.of, site.runs[:MOST_RUNS])))


def run(site: Site, run_id: int) -> Page:
    row = run_queries.get(site.connection, run_id)
    if row is None:
        raise NoResultFound
    conclusion: Conclusion | None
    try:
        conclusion = conclusion_of(row)
    except (ValidationError, ImportError):  # another release's; its headline is still shown
        conclusion = None
    found = site.highlights or Highlights()
    return site.page(
        "run",
        f"/run/{run_id}",
        f"Run {run_id}: {row.kind}" + f" of {row.title}" * bool(row.title),
        run=RunRow.of(row),
        pool_id=row.pool_id,
        conclusion=conclusion,
        charts=figures.figures(conclusion),
        cycles=rivalry.spell_cycles(conclusion) if isinstance(conclusion, Standings) else [],
        faults=site.registries.matches(found.run_faults.get(run_id, [])),
        latest=finder.find(site.registries, row.game, run=run_id, limit=LISTED).matches,
    )


def versions(site: Site) -> Page:
    """Each game's, with their Elo in its most recently played pool that has any."""
    games: dict[str, dict[str, Any]] = {}
    for game in dict.fromkeys(
        [*(pool.game for pool in site.pools.values()), *finding.games(site.connection)]
    ):
        registry = site.registries[game]
        pool_id, ratings = next(iter(site.ratings(game).items()), (None, {}))
        rows = {version_id: version_row(registry, version_id) for version_id in reversed(registry.rows)}
        games[game] = {"rows": rows, "ratings": ratings, "pool_id": pool_id}
    return site.page("versions", "/versions", "Versions", games=games)


def version(site: Site, version_id: int) -> Page:
    row = version_queries.get(site.connection, version_id)
    registry, found = site.registries[row.game], site.highlights or Highlights()
    own = registry.version(version_id)
    rated = {pool: ratings for pool, ratings in site.ratings(row.game).items() if version_id in ratings}
    line = [version_id]
    while (parent := registry.row(line[0]).parent_id) and parent not in line:
        line.insert(0, parent)
    charts = []
    for pool, ratings in rated.items():  # ratings of groups that have never met cannot be compared
        kin = [
            ratings[one] for one in line if one in ratings and ratings[one].group == ratings[version_id].group
        ]
        charts += [figures.lineage(kin, site.pool_name(pool))] if len(kin) > 1 else []
    before = registry.version(row.parent_id) if row.parent_id else None
    sizes = [sum(map(len, one.code.files.values())) for one in (own, before) if one]
    changes = difference(before, own) if before and max(sizes) <= MOST_SOURCE_BYTES else None
    return site.page(
        "version",
        f"/version/{version_id}",
        own.name,
        stored=row,
        row=version_row(registry, version_id),
        version=own,
        ratings={pool: ratings[version_id] for pool, ratings in rated.items()},
        charts=charts,
        children={
            one: registry.name(one) for one, other in registry.rows.items() if other.parent_id == version_id
        },
        constants=constants_table("Constant", dict(own.declared), dict(own.constants)),
        changes=changes,
        most_lines=MOST_DIFF_LINES,
        losses=site.registries.losses(found.losses.get(version_id, []), LISTED),
        faults=site.registries.matches(found.version_faults.get(version_id, [])),
    )


def source(site: Site, code_id: int) -> Page:
    """A page of its own, so that a report holds it once however many versions share it."""
    code, room = store.load_code(site.connection, code_id)[0], MOST_SOURCE_BYTES
    files: dict[str, list[str] | int] = {}
    for name, content in sorted(code.files.items(), key=lambda file: file[0] != code.entry):
        if b"\0" in content or len(content) > room:
            files[name] = len(content)
        else:
            files[name], room = content.decode("utf-8-sig", "replace").splitlines(), room - len(content)
    return site.page(
        "source",
        f"/source/{code_id}",
        f"Source of {code.entry or 'a program'}",
        False,
        files=files,
        code=code,
    )


def matches(site: Site, query: Mapping[str, str]) -> Page:
    games = list(dict.fromkeys(pool.game for pool in site.pools.values()))
    asked = {name: query.get(name, "").strip() for name in ("game", "version", "show", "against", "run")}
    asked |= {"game": asked["game"] or next(iter(games), ""), "show": asked["show"] or "latest"}
    lists, problem = [], ""
    try:
        if not re.fullmatch("[0-9]{0,18}", asked["run"]):
            raise InputError("a run is given by its number")
        run_id = int(asked["run"]) if asked["run"] else None
        for game in [asked["game"]] if site.live and games else games:
            wanted = asked["version"], asked["show"], asked["against"], run_id
            lists.append(finder.find(site.registries, game, *wanted, MATCHES_FOUND, SEARCH_DEPTH))
    except InputError as error:
        problem = str(error)
    if site.embedded:
        lists.insert(
            0, finder.MatchList(title="Replays", matches=site.registries.matches(list(site.embedded)))
        )
    registry = site.registries[asked["game"]] if asked["game"] in games else None
    names = [registry.name(one) for one in reversed(registry.rows)] if registry else []
    context = {"games": games, "asked": asked, "names": names, "lists": lists, "problem": problem}
    return site.page("matches", "/matches", "Matches", False, **context)


LISTS: dict[str, Callable[[Site], Page]] = {"/": overview, "/runs": runs, "/versions": versions}
ITEMS: dict[str, Callable[[Site, int], Page]] = {
    "pool": leaderboard,
    "run": run,
    "version": version,
    "source": source,
}
