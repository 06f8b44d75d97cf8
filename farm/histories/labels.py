"""How a file names versions and pools, so that another database can tell which they are."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from db.records import StoredPool, StoredVersion
from farm.model.frozen import NAME_ONLY
from farm.model.games import constants_from_json, defaults
from farm.model.versions import Version, changes, spell_all
from sim.constants import SWITCH_WORDS, Value, read_value, taking

KEY_DIGITS = 16
POOL = re.compile(r"(.+)@(\S+)(?: ([^(].*?))?(?: \(default (.*)\))?")
FORMULA_STARTS = tuple("=+-@\t\r'")


class Player(NamedTuple):
    """`key` is # and the start of the version's hash, or empty in a file that has only names."""

    name: str
    key: str = ""

    @classmethod
    def of(cls, name: str, row: StoredVersion) -> "Player":
        """A stored version. One that came without its code keeps the key that it came with."""
        return cls(name, row.revision if row.revision.startswith("#") else f"#{row.hash[:KEY_DIGITS]}")

    @property
    def stand_in(self) -> Version:
        """The version that holds its matches while its code is not here."""
        return Version(NAME_ONLY, {}, {}, self.key or f"name {self.name}", self.name)


@dataclass(frozen=True)
class PoolLabel:
    """Such as `pacman@1 pacs=1 (default pacs=0)`: the game, its rules and its options."""

    game: str
    rules: str
    options: Mapping[str, Value]
    defaults: Mapping[str, Value]

    @classmethod
    def of(cls, row: StoredPool) -> "PoolLabel":
        return cls(row.game, row.rules, row.options, defaults(constants_from_json(row.definition["options"])))

    @classmethod
    def parse(cls, text: str) -> "PoolLabel":
        if not (found := POOL.fullmatch(text)):
            raise ValueError(text)
        options = _values(found[3])
        return cls(found[1], found[2], options, options if found[4] is None else _values(found[4]))

    def __str__(self) -> str:
        usual = f"(default {spell_all(self.defaults)})" if changes(self.defaults, self.options) else ""
        return " ".join(filter(None, [f"{self.game}@{self.rules}", spell_all(self.options), usual]))


def _values(text: str | None) -> dict[str, Value]:
    def typed(word: str) -> Value:
        value = SWITCH_WORDS[word] if word in ("on", "off") else read_value(word)
        return taking([value]).default if isinstance(value, str) else value

    pairs = (part.split("=") for part in text.split(",")) if text else ()
    return {name: typed(word) for name, word in pairs}


def guarded(text: str) -> str:
    """Text that a spreadsheet will not run as a formula. `unguarded` gives it back exactly."""
    return f"'{text}" if text.startswith(FORMULA_STARTS) else text


def unguarded(text: str) -> str:
    return text[1:] if text[:1] == "'" and text[1:].startswith(FORMULA_STARTS) else text
