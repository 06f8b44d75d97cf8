"""What `farm export --submit` gives back, and the file that it writes."""

import hashlib
import re
from dataclasses import dataclass, field
from pathlib import Path

from farm.errors import InputError
from farm.output.result import Block, Result, per_turn

MOST_CHARACTERS = 100_000  # CodinGame's limit
SEAL = re.compile(r"# Written by `farm export --submit`, which replaces it unless it is edited: (\w+)\n")


@dataclass(frozen=True, kw_only=True)
class Submission(Result):
    version: str
    hash: str
    file: str
    characters: int
    matches: int = 0  # that it played for its check
    turns: int = 0
    identical: bool | None = None  # whether it played them as the farm's own bot does
    first_turn: float | None = None  # seconds: the slowest, with starting up
    first_turn_limit: float | None = None
    slowest_turn: float | None = None  # of the later ones
    turn_limit: float | None = None
    problems: list[str] = field(default_factory=list)

    @property
    def exit_code(self) -> int:
        return 1 if self.problems else 0

    def blocks(self) -> list[Block]:
        rows = {}
        if self.matches:
            played = f"{self.matches} match{'es' if self.matches > 1 else ''} ({self.turns:,} turns)"
            rows["play"] = (
                f"{'the same as' if self.identical else 'NOT the same as'} in the farm, over {played}"
            )
        times = {
            "first turn": (self.first_turn, self.first_turn_limit),
            "slowest turn": (self.slowest_turn, self.turn_limit),
        }
        for title, (seconds, limit) in times.items():
            if seconds and limit:
                rows[title] = f"{per_turn(seconds)} of {per_turn(limit)} ({seconds / limit:.0%})"
        rows["size"] = f"{self.characters:,} of {MOST_CHARACTERS:,} characters"
        verdict = ", but it is not fit to submit" if self.problems else ""
        lines = [
            f"Wrote {self.version} as {self.file}{verdict}.",
            *(f"  {title:13} {text}" for title, text in rows.items()),
        ]
        return ["\n".join(lines), *self.problems]


def sealed(text: str) -> str:
    return f"{text}\n# Written by `farm export --submit`, which replaces it unless it is edited: {_checksum(text)}\n"


def check_replaceable(path: Path) -> None:
    if not path.exists():
        return
    if path.is_dir():
        raise InputError(f"{path} is a folder, and a submission is one file, such as main.py")
    text = path.read_text("utf-8", errors="replace")
    seal = SEAL.search(text)
    if text and not (seal and sealed(text[: seal.start() - 1]) == text):
        whose = "has been edited since it was exported" if seal else "exists already"
        raise InputError(f"{path} {whose}; choose another name, or remove it")


def _checksum(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]
