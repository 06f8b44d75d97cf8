"""Runs: listing, stopping and resuming them, and backing them up."""

import os
import re
import time
from dataclasses import replace
from typing import Unpack

from sqlalchemy import Connection

from db import runs as queries
from db.copies import back_up
from db.database import NotOurs, StorageError
from db.runs import Kind, State
from farm.catalogue.listings import Done
from farm.errors import FarmError, InputError
from farm.experiments.base import experiment_class
from farm.output.conclusion import Conclusion
from farm.replay.finder import Registries
from farm.runner import arguments
from farm.runner.deletion import CANNOT_RESUME
from farm.runner.listing import RunDetails, RunList, RunRow, conclusion_of, find_run
from farm.runner.participants import participants, retitled
from farm.runner.recorder import driver_name, state_of
from farm.runner.settings import Settings
from farm.runner.setup import Setup
from farm.runner.workspace import Workspace

STOP_SECONDS = 30


def runs(farm: Workspace, game: str | None) -> RunList:
    with farm.database_to_read.read() as connection:
        registries, stored = Registries(connection), queries.all_arguments(connection, game)
        rows = []
        for row in queries.latest(connection, game):
            is_named = not re.fullmatch(r"\d+ versions", row.title)
            given = participants(registries[row.game], stored[row.id]) if is_named else []
            rows.append(replace(RunRow.of(row), title=retitled(row.title, given)))
    return RunList(runs=rows)


def run(farm: Workspace, run: int) -> RunDetails:
    with farm.database_to_read.read() as connection:
        row = find_run(connection, run)
        given = participants(Registries(connection)[row.game], row.arguments)
    return RunDetails(**vars(RunRow.of(row)), conclusion=conclusion_of(row), versions=given)


def stop(farm: Workspace, run: int) -> Done:
    with farm.database_to_read.write() as connection:
        if (state := state_of(find_run(connection, run, whole=False))) != State.RUNNING:
            return Done(message=f"Run {run} is not running: it is {state}.")
        queries.amend(connection, run, stop_asked=True)
    deadline = time.monotonic() + STOP_SECONDS
    while time.monotonic() < deadline:
        with farm.database.read() as connection:
            row = find_run(connection, run, whole=False)
        if state_of(row) != State.RUNNING:
            return Done(message=f"Run {run} stopped after {row.games:,} games. To go on: farm resume {run}")
        time.sleep(0.05)
    host, pid = str(row.driver).split()[:2]
    raise FarmError(f"run {run} was asked to stop and has not yet; its driver is process {pid} on {host}")


def resume(farm: Workspace, run: int | None, **settings: Unpack[Settings]) -> Conclusion:
    if fixed := [name for name in ("seed", "preset", "options") if settings.get(name) not in (None, {})]:
        raise InputError(f"a run keeps its own {fixed[0]}; leave that out")
    with farm.database_to_read.read() as connection:
        row = find_run(connection, _latest_unfinished(connection) if run is None else run)
        if row.kind == Kind.IMPORT:
            raise InputError(f"run {row.id} is an import, so there is nothing to resume")
        if row.state == State.FINISHED and (concluded := conclusion_of(row)):
            return concluded
        if (row.error or "").startswith(CANNOT_RESUME):
            raise InputError(f"run {row.id}: {row.error}")
        if row.method != experiment_class(row.kind).method:
            raise InputError(
                f"run {row.id} was begun by a release with another method for {row.kind}; start a new run"
            )
        experiment = arguments.load(connection, row.kind, row.game, row.arguments["experiment"])
    stored: Settings = {"timeout": settings.get("timeout") or row.arguments["timeout"]}
    setup = Setup(farm, experiment.pool, settings | stored)
    setup.budget = row.seconds + setup.budget if setup.budget else row.arguments["seconds"]
    game, versions = setup.game, arguments.versions_in(experiment)
    same_versions = [one.hash for one in setup.catalogue.resolve(versions)] == [one.hash for one in versions]
    if not same_versions or game.rules_here() != game.rules:
        raise InputError(
            f"run {row.id} was begun by a release in which {game.name} or its helpers differ; start a new run"
        )
    return setup.drive(experiment, row.id, driver_name())


def backup(farm: Workspace, file: str | os.PathLike) -> Done:
    target, database = farm.folder / os.path.expanduser(file), farm.database_to_read
    if database is not vars(farm).get("database"):
        raise InputError("there is no database here to back up")
    if not target.parent.is_dir():
        raise InputError(f"there is no folder {os.path.dirname(file)}")
    try:
        games = back_up(database, target)
    except NotOurs as error:
        raise InputError(str(error)) from None
    except OSError as error:
        raise FarmError(f"cannot write {file}: {error.strerror}") from None
    except StorageError as error:
        raise FarmError(str(error)) from None
    return Done(message=f"Wrote {file}, with {games:,} games.", files=[os.fspath(target)])


def _latest_unfinished(connection: Connection) -> int:
    states = {
        row.id: state_of(row)
        for row in queries.latest(connection)
        if row.state in (State.RUNNING, State.STOPPED)
    }
    if not states:
        raise InputError("there is no unfinished run to resume")
    return next((run for run, state in states.items() if state != State.RUNNING), next(iter(states)))
