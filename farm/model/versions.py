"""A version: frozen code with all its constants, identified by content."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from farm.errors import InputError
from farm.model.frozen import Code, digest
from farm.model.games import resolve
from farm.system.git import Commit, Repository
from sim.constants import Constant, Value

SHORT_HASH = 8
NAME_AND_VALUE = "write name=value, with a point for decimals"
MOST_SPELT_OUT = 3  # changed constants in a name; with more, the name carries the hash instead


@dataclass(frozen=True)
class GitPlace:
    """Where in a repository's history some code was met."""

    repository: Repository
    commit: Commit  # the last that changed it
    edited_on: str = ""  # the branch, if it has edits that are not committed


@dataclass(frozen=True, eq=False)
class Version:
    code: Code
    declared: Mapping[str, Constant]
    constants: Mapping[str, Value]  # every declared constant, typed
    revision: str  # of the `sim` helpers that the code imports
    origin: str  # the name or file that it came from
    label: str = ""  # its name, if it has one
    parent: "Version | None" = None
    trial: bool = False  # a point of a sweep or a tuning: neither listed nor rated
    commit: str | None = None
    author: str | None = None  # if that is not whoever stores it
    place: GitPlace | None = None

    @cached_property
    def hash(self) -> str:
        return digest(self.code.hash, self.constants, self.revision)

    @property
    def name(self) -> str:
        """What to call it. Any command takes this name back."""
        if self.label:
            return self.label
        if self.parent and self.parent.code.hash == self.code.hash:
            return name_by_changes(
                self.parent.name, changes(self.parent.constants, self.constants), self.hash
            )
        return name_by_hash(self.origin, self.hash)

    def but(self, constants: Mapping[str, Value | str], trial: bool = False) -> "Version":
        """This version with other values of some constants, which are checked."""
        merged = {**self.constants, **resolve(self.declared, constants, "constant")}
        if merged == self.constants:
            return self
        parent = self.parent if self.trial else self
        origin = stem(self.label if self.label and "@" not in self.label else self.origin)
        return replace(
            self,
            constants=merged,
            origin=origin,
            label="",
            parent=parent,
            trial=trial,
            author=None,
            place=None,
        )

    def listed(self) -> "Version":
        """A trial point as a version in its own right, as a winner is for its confirmation."""
        return replace(self, trial=False)


def changes(before: Mapping[str, Value], after: Mapping[str, Value]) -> dict[str, Value]:
    return {name: value for name, value in after.items() if name not in before or before[name] != value}


def spell(value: Value) -> str:
    """A value as it is typed on the command line."""
    return ("on" if value else "off") if isinstance(value, bool) else str(value)


def spell_all(values: Mapping[str, Value], separator: str = ",") -> str:
    return separator.join(f"{name}={spell(value)}" for name, value in values.items())


def stem(name: str) -> str:
    return name.partition(":")[0].partition("@")[0]


def name_by_hash(origin: str, hash_: str) -> str:
    return f"{stem(origin)}@{hash_[:SHORT_HASH]}"


def name_by_changes(parent: str, changed: Mapping[str, Value], hash_: str) -> str:
    if ":" in parent or not 0 < len(changed) <= MOST_SPELT_OUT:
        return name_by_hash(parent, hash_)
    return f"{parent}:{spell_all(changed)}"


def assignments(texts: Iterable[str], form: str, split: Callable = str.partition) -> dict[str, str]:
    """Reads `name=value` words. `form` tells how to write one; `str.rpartition` lets a name hold a `=`."""
    values: dict[str, str] = {}
    for text in filter(str.strip, texts):
        name, equals, value = map(str.strip, split(text, "="))
        if not (name and equals and value):
            raise InputError(f"{text!r} does not set {form}")
        if values.setdefault(name, value) != value:
            raise InputError(f"{name} is set twice, to {values[name]} and to {value}")
    return values


def split_overrides(spec: str) -> tuple[str, dict[str, str]]:
    """`routes:decay=0.9,depth=12` as the name and the overrides."""
    base, colon, rest = spec.rpartition(":")
    if not colon or "/" in rest:
        return spec, {}
    base, earlier = split_overrides(base)
    return base, earlier | assignments(rest.split(","), f"a constant; {NAME_AND_VALUE}")
