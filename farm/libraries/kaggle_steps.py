"""Two ways to step a Kaggle environment: by its own methods, and without their overhead.

Its `step` rebuilds and checks its schemas every time, which takes far longer than most games' rules.
"""

import copy
from typing import Any

import jsonschema
from kaggle_environments.errors import DeadlineExceeded
from kaggle_environments.utils import Struct, default_schema, structify

ATOMS = frozenset({type(None), bool, int, float, str})
FAILED = ("ERROR", "INVALID", "TIMEOUT")
MOST_REMEMBERED = 10_000  # actions whose check is kept


def copied(value: Any) -> Any:
    """Kaggle's `structify`: lists are copied, and dictionaries become `Struct`s with their keys as attributes."""
    if isinstance(value, list):
        if ATOMS.issuperset(map(type, value)):
            return value[:]
        return [one if type(one) in ATOMS else copied(one) for one in value]
    if isinstance(value, dict):
        entries = dict(value)
        for key, one in entries.items():
            if type(one) not in ATOMS:
                entries[key] = copied(one)
        if "items" in entries:
            del entries["items"]
        struct = dict.__new__(Struct)
        dict.update(struct, entries)
        object.__setattr__(struct, "__dict__", entries)
        return struct
    return value


def _unshared(value: Any) -> Any:
    """As `copied`, but tuples, arrays and other objects are copied too."""
    if isinstance(value, list):
        if ATOMS.issuperset(map(type, value)):
            return value[:]
        return [one if type(one) in ATOMS else _unshared(one) for one in value]
    if isinstance(value, dict):
        entries = {key: one if type(one) in ATOMS else _unshared(one) for key, one in value.items()}
        struct = dict.__new__(Struct)
        dict.update(struct, entries)
        object.__setattr__(struct, "__dict__", entries)
        return struct
    return copy.deepcopy(value)


class OwnSteps:
    def __init__(self, blank: Any) -> None:
        self.blank = blank  # an environment whose interpreter has not run

    def reset(self, env: Any) -> None:
        env.reset(len(self.blank.state))

    def observe(self, env: Any, seat: int) -> Any:
        return structify(copy.deepcopy(env._Environment__get_shared_state(seat)["observation"]))

    def step(self, env: Any, actions: list[Any], logs: list[dict]) -> None:
        env.step(actions, logs)


class QuickSteps(OwnSteps):
    """Calls the interpreter with the very states that the environment's own methods would give it."""

    def __init__(self, blank: Any) -> None:
        super().__init__(blank)
        schema = blank._Environment__state_schema.properties
        self._seat_schemas = [getattr(blank, f"__state_schema_{seat}") for seat in range(len(blank.state))]
        self._action_schema, self._statuses = schema.action, schema.status.enum
        self._observation_schema = schema.observation.properties
        self._validator = jsonschema.validators.validator_for(schema.action)(schema.action)
        self._checked: dict[tuple, tuple[bool, Any]] = {}
        self._arguments = blank.interpreter.__code__.co_argcount
        self._changes = _changes(self._observation_schema)

    def reset(self, env: Any) -> None:
        env.state = copied(self.blank.state)
        env.steps = [env.state]
        for agent in env.state:
            agent.status = "INACTIVE"
        state = self._interpret(env, env.state, [])
        env.state = copied(list(map(default_schema, self._seat_schemas, _unshared(state))))
        env.steps = [env.state]
        env.logs.append([])
        if env.done:
            for agent, first in zip(env.state, self.blank.state, strict=True):
                agent.status = first.status

    def observe(self, env: Any, seat: int) -> Any:
        return _unshared(_seen(env.state[0]["observation"], env.state[seat]["observation"], self._changes))

    def step(self, env: Any, actions: list[Any], logs: list[dict]) -> None:
        state = []
        for agent, action in zip(env.state, actions, strict=True):
            agent = {**agent, "action": None}
            if isinstance(action, BaseException):
                agent["status"] = "TIMEOUT" if isinstance(action, DeadlineExceeded) else "ERROR"
            else:
                is_valid, action = self._check(action)
                agent["action" if is_valid else "status"] = action if is_valid else "INVALID"
            state.append(agent)
        env.state = self._interpret(env, state, logs)
        if env.state[0].observation.step >= env.configuration.episodeSteps - 1:
            for agent in env.state:
                if agent.status in ("ACTIVE", "INACTIVE"):
                    agent.status = "DONE"
        env.steps.append(env.state)
        env.logs.append(logs)

    def _check(self, action: Any) -> tuple[bool, Any]:
        """Whether it fits the schema, and the action with its defaults filled in."""
        key = (type(action), action) if type(action) in ATOMS else None
        if key in self._checked:
            return self._checked[key]
        action = default_schema(self._action_schema, action)
        found = self._validator.is_valid(action), action
        if key and len(self._checked) < MOST_REMEMBERED:
            self._checked[key] = found
        return found

    def _interpret(self, env: Any, state: list, logs: list[dict]) -> list:
        state = copied(env.interpreter(*(copied(state), env, logs)[: self._arguments]))
        state[0].observation.step = 0 if env.done else len(env.steps)
        for agent, log in zip(state, logs, strict=False):
            if (over := log.get("duration", 0) - env.configuration.actTimeout) > 0:
                agent.observation.remainingOverageTime -= over
        for agent in state:
            if agent.status not in self._statuses:
                agent.status = "INVALID"
            if agent.status in FAILED:
                agent.reward = None
        return state


def _changes(properties: dict) -> list[tuple[str, Any]]:
    """How a seat's observation differs from its part of the state: "hidden", "shared", or the changes within."""
    changes: list[tuple[str, Any]] = []
    for key, schema in properties.items():
        if not isinstance(schema, dict):
            continue
        if schema.get("hidden") is True or schema.get("shared") is True:
            changes.append((key, "hidden" if schema.get("hidden") is True else "shared"))
        elif isinstance(schema.get("properties"), dict) and (inner := _changes(schema["properties"])):
            changes.append((key, inner))
    return changes


def _seen(first: dict, own: dict, changes: list[tuple[str, Any]]) -> dict:
    seen = dict(own)
    for key, change in changes:
        if change == "hidden":
            seen.pop(key, None)
        else:
            seen[key] = first[key] if change == "shared" else _seen(first[key], own[key], change)
    return seen
