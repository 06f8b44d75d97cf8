"""An experiment's resolved arguments as JSON, and back: what a run needs to be resumed."""

import dataclasses
from collections.abc import Iterator
from typing import Any, get_args, get_origin

from sqlalchemy import Connection

from farm.catalogue import store
from farm.experiments.base import Experiment, experiment_class
from farm.model.games import Pool
from farm.model.versions import Version


def _fields(experiment: Experiment) -> dict[str, Any]:
    return {part.name: getattr(experiment, part.name) for part in dataclasses.fields(experiment) if part.init}


def versions_in(experiment: Experiment) -> list[Version]:
    def walk(value: Any) -> Iterator[Version]:
        if isinstance(value, Version):
            yield value
        elif isinstance(value, dict | list | tuple):
            for item in value.values() if isinstance(value, dict) else value:
                yield from walk(item)

    return list(walk(_fields(experiment)))


def save(connection: Connection, experiment: Experiment) -> dict[str, Any]:
    versions = versions_in(experiment)
    ids = dict(
        zip(versions, store.save_versions(connection, experiment.pool.game.name, versions), strict=True)
    )

    def encode(value: Any) -> Any:
        if isinstance(value, Version):
            return {"version_id": ids[value], "name": value.name}
        if isinstance(value, Pool):
            return {"pool_id": store.save_own_pool(connection, value)}
        if dataclasses.is_dataclass(value):
            return encode(vars(value))
        if isinstance(value, dict):
            return {key: encode(item) for key, item in value.items()}
        return [encode(item) for item in value] if isinstance(value, list | tuple) else value

    return encode(_fields(experiment))


def load(connection: Connection, kind: str, game: str, stored: dict[str, Any]) -> Experiment:
    registry = store.Registry(connection, game)

    def decode(value: Any) -> Any:
        if isinstance(value, dict) and value.keys() == {"version_id", "name"}:
            return dataclasses.replace(registry.version(value["version_id"]), label=value["name"])
        if isinstance(value, dict) and value.keys() == {"pool_id"}:
            return store.load_pool(connection, value["pool_id"])
        if isinstance(value, dict):
            return {key: decode(item) for key, item in value.items()}
        return [decode(item) for item in value] if isinstance(value, list) else value

    experiment = experiment_class(kind)
    types = {part.name: part.type for part in dataclasses.fields(experiment)}
    return experiment(**{name: _as_records(types[name], value) for name, value in decode(stored).items()})


def _as_records(kind: Any, value: Any) -> Any:
    """A record is stored as a plain dictionary, so only its field's type tells what it was."""
    if get_origin(kind) is list and isinstance(value, list):
        return [_as_records(get_args(kind)[0], item) for item in value]
    is_record = isinstance(kind, type) and dataclasses.is_dataclass(kind)
    return kind(**value) if is_record and isinstance(value, dict) else value
