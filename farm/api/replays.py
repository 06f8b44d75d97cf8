"""Finding matches, watching them, and playing one again with other versions."""

import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from db import matches as queries
from farm.api.lookup import stored_name
from farm.catalogue.catalogue import Spec
from farm.code.neighbours import freeze_python
from farm.errors import FarmError, InputError
from farm.experiments.chosen_seeds import write_seeds
from farm.experiments.play import Play
from farm.replay.finder import MatchList, MatchRow, Registries, Show, find
from farm.replay.request import ReplayRequest
from farm.replay.watching import Replay, watch
from farm.runner.settings import Settings, check
from farm.runner.setup import Setup
from farm.runner.workspace import Workspace
from farm.system import fresh_process
from farm.system.machine import write_for_user

PAGES, LOGS = (".html", ".htm"), (".log", ".json", ".txt")


def matches(
    farm: Workspace,
    game: str,
    version: Spec | None,
    show: Show,
    against: Spec | None,
    run: int | None,
    limit: int,
    seeds: str | os.PathLike | None,
) -> MatchList:
    own, other = (stored_name(farm, game, spec) if spec else None for spec in (version, against))
    with farm.database_to_read.read() as connection:
        found = find(Registries(connection), game, own, show, other, run, limit)
    hints = [f"To watch one: farm replay {one.match}" for one in found.matches[:1]]
    if seeds is not None:
        listed = [one.seed for one in found.matches if one.seed is not None]
        count = write_seeds(listed, farm.folder / os.path.expanduser(seeds))
        command = shlex.join(["farm", "tournament", game, "VERSION...", "--seeds", os.fspath(seeds)])
        hints.append(f"Wrote {count:,} seeds. To play them: {command}")
    return replace(found, notes=found.notes + hints)


def replay(
    farm: Workspace,
    match: int,
    path: str | os.PathLike | None,
    seats: Mapping[int, Spec] | None,
    drawing: str | os.PathLike | None,
    timeout: float | None,
) -> Replay:
    check({"timeout": timeout})
    request, row = _load(farm, match)
    referee = request.pool.game.has_referee
    target = check_target(farm, path, LOGS if referee else PAGES) if path is not None else None
    if drawing is not None and not (farm.folder / drawing).is_file():
        raise InputError(f"there is no file {drawing}")
    if seats:
        match = _rematch(farm, request, seats, timeout)
        request, row = _load(farm, match)
    if referee:
        from farm.replay.viewer import view

        log = view(request.stored.logs.get(0), row.game, farm.config, row.seed, match, target)
        return Replay.of(row, path=os.fspath(log))
    from farm.pages.markup import document
    from farm.pages.replays import Filmed

    code = freeze_python(farm.folder / drawing) if drawing else None
    has_viewer = request.pool.game.has_viewer and not drawing
    request = replace(request, drawing=code, timeout=timeout or request.timeout, wants_page=has_viewer)
    found, seen = watch(request, row, farm.folder)
    page = seen if has_viewer else document([Filmed(row, found, seen).page()])
    return replace(found, path=write_page(farm, path or f"replay-{match}.html", page))


def _load(farm: Workspace, match: int) -> tuple[ReplayRequest, MatchRow]:
    with farm.database_to_read.read() as connection:
        return ReplayRequest.load(connection, match), Registries(connection).matches([match])[0]


def _rematch(
    farm: Workspace, request: ReplayRequest, seats: Mapping[int, Spec], timeout: float | None
) -> int:
    request.check_playable()
    assert request.seed is not None
    if absent := seats.keys() - range(len(request.versions)):
        raise InputError(
            f"match {request.match} has no seat {absent.pop()}; its seats are 0 to {len(request.versions) - 1}"
        )
    settings: Settings = {"timeout": timeout or request.timeout}
    setup = Setup(farm, request.pool, settings, watched=True)
    seated = setup.catalogue.resolve([seats.get(seat, one) for seat, one in enumerate(request.versions)])
    played = setup.run(Play(pool=request.pool, games=1, versions=seated, game_seed=request.seed))
    with farm.database.read() as connection:
        return queries.of_run(connection, played.run, 0, 1)[0].match_id


def rematch_apart(farm: Workspace, match: int, seats: Mapping[int, str]) -> int:
    """The same from a process of its own, for a server, which must neither import a bot nor fork."""
    try:
        return fresh_process.call(f"{__name__}:_rematch_there", farm.location, farm.folder, match, seats)
    except fresh_process.Died as death:
        raise FarmError(f"the match {death}") from None


def _rematch_there(location: str, folder: Path, match: int, seats: Mapping[int, str]) -> int:
    with Workspace(location, folder, quiet=True) as farm:
        return _rematch(farm, _load(farm, match)[0], seats, None)


def check_target(farm: Workspace, path: str | os.PathLike, endings: Sequence[str] = PAGES) -> Path:
    """Only a page or a log is ever overwritten, so that a slip cannot cost a bot or the database."""
    target = farm.folder / os.path.expanduser(path)
    if target.suffix.lower() not in endings or (target.exists() and not target.is_file()):
        raise InputError(f"{path} must be a file whose name ends in {endings[0]}")
    if not target.parent.is_dir():
        raise InputError(f"there is no folder {os.path.dirname(path)}")
    return target


def write_page(farm: Workspace, path: str | os.PathLike, text: str) -> str:
    target = check_target(farm, path)
    try:
        write_for_user(target, text.encode(errors="replace"))
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    return os.fspath(target)
