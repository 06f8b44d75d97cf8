"""Reads the results in a PGN file. Only the tags matter, and White is the first seat."""

import re
from collections.abc import Callable, Iterator
from typing import TextIO

from farm.histories.entries import BadLine, Entry

TAG = re.compile(r'\[\s*(\w+)\s*"(.*?)"\s*\]')
STARTS_AS_TAG = re.compile(r"\s*\[\s*(\w+\s*\"|\w*\s*$)")
NEEDED = ("white", "black", "result")
RANKS = {"1-0": (0, 1), "0-1": (1, 0), "1/2-1/2": (0, 0), "=-=": (0, 0), "½-½": (0, 0)}
UNFINISHED = "*"
LOSERS_STATUS = {"time forfeit": "timeout", "illegal move": "illegal", "abandoned": "crash"}
FARM_WORDS = 8


def read(file: TextIO, warn: Callable[[str], None]) -> Iterator[Entry]:
    unfinished = 0
    for line, tags in _games(file, warn):
        if missing := [name for name in NEEDED if name not in tags]:
            raise BadLine(line, f"the game that starts here has no {missing[0].title()} tag")
        if tags["result"].strip() == UNFINISHED and "farm" not in tags:
            unfinished += 1
        else:
            yield _entry(line, tags)
    if unfinished:
        warn(f"Skipped {unfinished:,} unfinished games, whose result is {UNFINISHED}.")


def _games(file: TextIO, warn: Callable[[str], None]) -> Iterator[tuple[int, dict[str, str]]]:
    """Each game's first line and tags. Moves, or failing those a tag that comes again, end a game's tags."""
    tags: dict[str, str] = {}
    first, games_have_moves = 0, False
    for number, line in enumerate(file, 1):
        if line.isspace():
            continue
        if found := TAG.findall(line) if line.lstrip(" \t\ufeff").startswith("[") else None:
            for name, value in found:
                if (name := name.lower()) in tags:
                    yield first, tags
                    tags = {}
                if not tags:
                    first = number
                tags[name] = value
        elif STARTS_AS_TAG.match(line):
            if any(map(str.strip, file)):
                raise BadLine(number, 'a tag must look like [White "name"]')
            first, tags, games_have_moves = first if tags else number, {"": ""}, True
        elif tags and not line.startswith(("%", ";")):
            yield first, tags
            tags, games_have_moves = {}, True
    if tags and (games_have_moves or not all(name in tags for name in NEEDED)):
        warn(f"Skipped the last game, from line {first}, which is cut short.")
    elif tags:
        yield first, tags


def _entry(line: int, tags: dict[str, str]) -> Entry:
    result = tags["result"].replace(" ", "")
    if result not in RANKS and result != UNFINISHED:
        raise BadLine(
            line, f"the game that starts here has the result {result!r}, not 1-0, 0-1, 1/2-1/2 or *"
        )
    ranks, seed = RANKS.get(result, (0, 0)), tags.get("seed", "").strip("? ")
    players = [tags[side].replace('\\"', '"').replace("\\\\", "\\") for side in ("white", "black")]
    if "farm" not in tags:
        fault = LOSERS_STATUS.get(tags.get("termination", "").lower())
        statuses = [fault if rank else None for rank in ranks]
        distinction = "\n".join(sorted(map(str.strip, tags.values())))
        return Entry(line, players, ranks, None, statuses, seed=seed, distinction=distinction)
    if len(words := tags["farm"].split()) != FARM_WORDS:
        raise BadLine(line, "the Farm tag of the game that starts here is not as `farm results` writes one")
    purpose, paired, repeatable, digest = words[:4]
    ours = tags.get("round"), purpose, paired, repeatable, tags.get("pool"), digest
    return Entry(line, players, ranks, None, words[6:], None, None, words[4:6], seed, None, "", *ours)
