"""Copies of views and actions, so that a plain-Python game and its bots share no object."""

import copy
import hashlib
import importlib
import io
import pickle
import re
import sys
from contextlib import suppress
from operator import attrgetter
from typing import Any

ATOMS = frozenset({type(None), bool, int, float, str, bytes})
PACKAGE = re.compile(rb"farm_code_\w+")  # what frozen code is imported as, which differs between processes


class Copier:
    """Copies objects for one party's code, which was imported as `package`.

    A bot that imports the game's file has classes of its own. An instance of the giver's class arrives as one of
    the receiver's, so that `isinstance`, and `==` on an Enum, work on both sides.
    """

    def __init__(self, package: str) -> None:
        self._package = package
        self._classes: dict[tuple[str, str], Any] = {}

    def copy(self, value: Any) -> Any:
        try:
            data = pickle.dumps(value, 5)
        except (pickle.PicklingError, AttributeError):  # it holds a lambda, or a class made in a function
            return copy.deepcopy(value)
        if b"farm_code_" not in data:
            return pickle.loads(data)
        unpickler = _Unpickler(io.BytesIO(data))
        unpickler.copier = self
        return unpickler.load()

    def own_class(self, module: str, name: str) -> Any:
        if (module, name) not in self._classes:
            own = self._own_modules(module.partition(".")[2]) if module.startswith("farm_code_") else []
            for candidate in [*own, module]:
                with suppress(AttributeError):
                    self._classes[module, name] = attrgetter(name)(importlib.import_module(candidate))
                    break
        return self._classes[module, name]

    def _own_modules(self, inner: str) -> list[str]:
        """Its modules of that name, though one side may have them in a folder."""
        names = [name for name in sys.modules if name.startswith(f"{self._package}.")]
        inners = {name: name.removeprefix(self._package) for name in names}
        return [
            name for name, own in inners.items() if own.endswith(f".{inner}") or f".{inner}".endswith(own)
        ]


class _Unpickler(pickle.Unpickler):
    copier: Copier

    def find_class(self, module: str, name: str) -> Any:
        return self.copier.own_class(module, name)


def digest_of(story: Any) -> int:
    """A hash of objects that is the same in every process; never 0."""
    stream = io.BytesIO()
    pickler = pickle.Pickler(stream, 3)
    pickler.fast = True  # by value, whichever objects happen to be the same one
    with suppress(Exception):  # at a cycle or a lambda, what came before it will do
        pickler.dump(story)
    data = stream.getvalue()
    if b"farm_code_" in data:
        data = PACKAGE.sub(b"", data)
    return int.from_bytes(hashlib.blake2b(data, digest_size=8).digest(), signed=True) | 1
