"""Facts that referees and bots tell about a match, and the `[PDATA] name = value` lines that carry them."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

MOST_FACTS = 200
LONGEST_TEXT = 200
LARGEST = 1e300
LINE = re.compile(
    r"^[ \t]*\[([PT])DATA(\+?)\](?:\[\d+\])?[ \t]*([^\s=]+)[ \t]*=[ \t]*(.*?)\s*?$", re.I | re.M
)
NUMBER = re.compile(r"[-+]?(?:(\d{1,18})|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)", re.ASCII)

Facts = dict[str, Any]


def typed(value: Any) -> Any:
    """A number if it reads as one, and otherwise short text. None stands for what JSON cannot hold."""
    if isinstance(value, str) and (number := NUMBER.fullmatch(value.strip())):
        value = int(value) if number[1] else float(value)
    if isinstance(value, int) and abs(value) > LARGEST:
        value = str(value)
    if isinstance(value, list | dict):  # in stored facts, a list means "by seat"
        value = json.dumps(value)
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return _short(value) if isinstance(value, str) else value


def _short(text: str) -> str:
    """JSON can spell half of a surrogate pair, which UTF-8 cannot hold."""
    return text[:LONGEST_TEXT].encode(errors="replace").decode()


def note(facts: Facts, name: Any, value: Any, summed: bool = False) -> None:
    name, value = _short(str(name)), typed(value)
    if summed and isinstance(value, int | float) and isinstance(facts.get(name), int | float):
        value = typed(facts[name] + value)
    if value is not None and (name in facts or len(facts) < MOST_FACTS):
        facts[name] = value


@dataclass
class Told:
    """What one program has told."""

    of_match: Facts = field(default_factory=dict)
    of_seat: Facts = field(default_factory=dict)

    def hear(self, lines: str) -> None:
        for kind, summed, name, value in LINE.findall(lines):
            note(self.of_seat if kind in "Pp" else self.of_match, name, value, bool(summed))


def merged(of_match: Mapping[str, Any], by_seat: Sequence[Mapping[str, Any]]) -> Facts:
    """As they are stored: a value for a fact of the match, and a list for a fact of the seats."""
    names = dict.fromkeys(name for facts in by_seat for name in facts)
    return {**of_match, **{name: [facts.get(name) for facts in by_seat] for name in names}}


def as_json(facts: Facts) -> str:
    return json.dumps(facts, separators=(",", ":"))
