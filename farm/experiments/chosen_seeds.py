"""Seeds that a user picks: a list of them, or a file."""

import operator
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

from farm.errors import InputError, argument
from farm.model.games import Game

MOST_SEEDS = 1_000_000
MOST_BYTES = 32 << 20
NOTE = "These seeds were picked, so the result is of those maps alone, and does not count in ratings."
SEED = re.compile(r"(?:seed=)?([-+]?[0-9]{1,20})", re.IGNORECASE)
BETWEEN = re.compile(r"""[\s,;|"'\[\]]+""")
HEADING = re.compile(r"[^\W\d]")

Chosen: TypeAlias = str | os.PathLike | int | Iterable[int]


def read_seeds(given: Chosen, folder: Path, game: Game) -> list[int]:
    """Each once, in the order given."""
    where = argument("seeds")
    if isinstance(given, str | os.PathLike):
        path = folder / os.path.expanduser(given)
        if os.path.isfile(path) or not re.match(r"[\s\[]*(seed=)?[-+]?\d+\b(?![./_-]\D)", os.fspath(given)):
            seeds = seeds_in_file(path)
        else:
            seeds = _seeds_in(os.fspath(given), where)
    else:
        try:
            seeds = [operator.index(one) for one in (given if isinstance(given, Iterable) else [given])]
        except TypeError:
            raise InputError(f"{where} must be whole numbers") from None
    if not 1 <= len(seeds) <= MOST_SEEDS:
        raise InputError(f"{where} takes from 1 to {MOST_SEEDS:,} seeds, not {len(seeds):,}")
    lowest, highest = game.seeds
    if outside := [seed for seed in seeds if not lowest <= seed <= highest]:
        raise InputError(
            f"{where}: {outside[0]} is not a seed of {game.name}, whose seeds are {lowest} to {highest}"
        )
    return list(dict.fromkeys(seeds))


def seeds_in_file(path: Path) -> list[int]:
    """Headings above the first seed are skipped, and so is whatever follows a #."""
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{path} is over {MOST_BYTES >> 20} MB, too large for a list of seeds")
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8; save it as UTF-8") from None
    except OSError as error:
        raise InputError(f"cannot read the seeds in {path}: {error.strerror}") from None
    seeds: list[int] = []
    for number, line in enumerate(lines, 1):
        words = _words(line.partition("#")[0])
        if seeds or not words or SEED.fullmatch(words[0]) or not HEADING.match(words[0]):
            seeds += _seeds_in(line.partition("#")[0], f"{path}, line {number}")
        elif len(words) > 1 and "seed" in map(str.lower, words) and len(re.findall(r"[,;\t|] *\S", line)) > 0:
            raise InputError(f"{path}, line {number}: this is a table; keep only its column of seeds")
    return seeds


def spell_seeds(seeds: Iterable[int]) -> str:
    return "".join(f"{seed}\n" for seed in seeds)


def _words(text: str) -> list[str]:
    return list(filter(None, BETWEEN.split(text.replace("\N{MINUS SIGN}", "-"))))


def _seeds_in(text: str, where: str) -> list[int]:
    if grouped := re.search(r'"-?\d{1,3}([, ]\d{3})+"|\d[, ]0\d\d\b', text):
        raise InputError(f"{where}: {grouped[0]} seems to mark thousands; write each seed in plain digits")
    seeds = []
    for word in _words(text):
        if not (found := SEED.fullmatch(word)):
            raise InputError(f"{where}: {word[:40]!r} is not a seed; write whole numbers, such as 5,-7,11")
        seeds.append(int(found[1]))
    return seeds
