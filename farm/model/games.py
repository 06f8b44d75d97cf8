"""Games as they are played, and pools: the matches that may be rated together."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from typing import Any

from farm.errors import InputError, unknown
from farm.model.config import STARTUP
from farm.model.frozen import Code, digest
from sim.constants import Constant, Value


def resolve(
    declared: Mapping[str, Constant], given: Mapping[str, Value | str], what: str
) -> dict[str, Value]:
    """The given values, checked and typed. `what` is the word for one of them in a message."""
    resolved = {}
    for name, value in given.items():
        if name not in declared:
            raise unknown(what, name, declared)
        try:
            resolved[name] = declared[name].parse(value)
        except ValueError as error:
            raise InputError(f"{what} {name}: {error}") from None
    return resolved


def defaults(declared: Mapping[str, Constant]) -> dict[str, Value]:
    return {name: constant.default for name, constant in declared.items()}


def constants_to_json(declared: Mapping[str, Constant]) -> dict[str, Any]:
    return {name: asdict(constant) for name, constant in declared.items()}


def constants_from_json(stored: Mapping[str, Any]) -> dict[str, Constant]:
    return {name: Constant(**parts) for name, parts in stored.items()}


@dataclass(frozen=True, eq=False)
class Game:
    name: str
    rules: str  # a shipped game's declared number, or a hash
    seats: tuple[int, ...]  # if several, the seed picks
    seeds: tuple[int, int]  # the lowest and the highest
    timeout: float
    options: Mapping[str, Constant] = field(default_factory=dict)
    presets: Mapping[str, Mapping[str, Value]] = field(default_factory=dict)
    module: str | None = None  # a shipped simulator
    code: Code | None = None  # a user's simulator, or a referee's files
    referee: Mapping[str, Any] | None = None  # how to run the referee, if the game is another process
    paired: bool = True  # whether the seed reaches the game, so that a round's matches share their luck
    startup: float = STARTUP

    @classmethod
    def from_json(cls, stored: Mapping[str, Any], code: Code | None) -> "Game":
        typed = {"seats": tuple(stored["seats"]), "seeds": tuple(stored["seeds"]), "code": code}
        return cls(**{**stored, **typed, "options": constants_from_json(stored["options"])})

    def to_json(self) -> dict[str, Any]:
        """All but the code, which is stored by itself."""
        plain = {part.name: getattr(self, part.name) for part in fields(self) if part.name != "code"}
        return plain | {"options": constants_to_json(self.options)}

    @property
    def simulator(self) -> str | Code | None:
        return None if self.referee else self.module or self.code

    @property
    def is_playable(self) -> bool:
        """False for a game that is known only from imported matches."""
        return bool(self.referee or self.simulator)

    def pool(self, preset: str | None = None, options: Mapping[str, Value | str] | None = None) -> "Pool":
        """The pool under a preset and further options.

        A name in a preset that is not one of the game's options sets that constant for every seat.
        """
        if preset is not None and preset not in self.presets:
            raise unknown("preset", preset, self.presets)
        named = {name: value for values in self.presets.values() for name, value in values.items()}
        declared = {name: Constant(value) for name, value in named.items()} | dict(self.options)
        given = {**(self.presets[preset] if preset else {}), **(options or {})}
        return Pool(self, defaults(self.options) | resolve(declared, given, "option"))


@dataclass(frozen=True, eq=False)
class Pool:
    game: Game
    options: Mapping[str, Value]

    @cached_property
    def hash(self) -> str:
        return digest(self.game.name, self.game.rules, self.options)

    @cached_property
    def changed(self) -> dict[str, Value]:
        """The options that are not at their defaults."""
        usual = defaults(self.game.options)
        return {name: value for name, value in self.options.items() if usual.get(name) != value}

    def constants_of(self, own: Mapping[str, Value]) -> Mapping[str, Value]:
        """A version's constants as they are played, with any that the preset sets for every seat."""
        if len(self.options) == len(self.game.options):
            return own
        shared = {name.lower(): self.options[name] for name in self.options.keys() - self.game.options.keys()}
        return {name: type(value)(shared.get(name.lower(), value)) for name, value in own.items()}
