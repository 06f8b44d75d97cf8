"""Replays reference data on the simulators that tournaments use.

Each game has a module here with `check(path)`, which yields one line for each mismatch and returns the
number of cases that it compared.
"""

import gzip
import json
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any, TypeAlias

Check: TypeAlias = Generator[str, None, int]


class UnknownKind(ValueError):
    """The file's name is not that of any kind of reference data for the game."""


def cases(path: Path) -> Iterator[Any]:
    """The objects of a JSON Lines file, gzipped or not."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as lines:
        yield from (json.loads(line) for line in lines if line.strip())
