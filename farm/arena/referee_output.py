"""Reads a match's result from what a referee prints, whatever else it prints around it."""

import contextlib
import json
import math
import re
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from farm.system.facts import Facts, Told, merged, note, typed

JSON_START = re.compile(r'\{\s*"|\[\s*\{')
MOST_FALSE_STARTS = 1000
MOST_LOG_BYTES = 32 << 20
LEADING_SCORES = re.compile(r"^[ \t]*((?:[-+]?\d{1,18}(?:[ \t\r]+|$))+)(.*)$", re.MULTILINE | re.ASCII)


class Unreadable(Exception):
    """The referee gave no result. The message says what is wrong with what it gave."""


@dataclass
class RefereeResult:
    ranks: list[int]  # by seat: how many seats are ahead
    scores: list[float]
    failed: list[bool]
    of_match: Facts = field(default_factory=dict)
    by_seat: list[Facts] = field(default_factory=list)
    remarks: dict[int, str] = field(default_factory=dict)  # a seat's stderr, or what the referee said of it

    def __post_init__(self) -> None:
        self.by_seat = self.by_seat or [{} for _ in self.ranks]

    @classmethod
    def by_rank(cls, places: Sequence[float], failed: list[bool]) -> "RefereeResult":
        """With no scores given, a seat's score is the number of seats that it outranks."""
        behind = [float(sum(other > place for other in places)) for place in places]
        return cls([sum(other < place for other in places) for place in places], behind, failed)

    @classmethod
    def by_score(cls, scores: Sequence[float], failed: list[bool]) -> "RefereeResult":
        return cls(
            [sum(other > score for other in scores) for score in scores], list(map(float, scores)), failed
        )

    @property
    def facts(self) -> Facts:
        return merged(self.of_match, self.by_seat)


def read_json(output: str, seats: int) -> RefereeResult:
    """psyleague's and cgarena's form: the last JSON object with `ranks`, or the last list of such objects."""
    found = None
    for value in _json_values(output):
        games = value if isinstance(value, list) else [value]
        if all(isinstance(game, dict) and "ranks" in game for game in games):
            found = games
    if not found:
        raise Unreadable('printed no JSON object with "ranks"')
    results = [read_game(game, seats) for game in found]
    return results[0] if len(results) == 1 else _as_one(results)


def read_game(game: dict[str, Any], seats: int) -> RefereeResult:
    errors = _numbers(game, "errors", seats) if game.get("errors") else [0.0] * seats
    result = RefereeResult.by_rank(_numbers(game, "ranks", seats), list(map(bool, errors)))
    with contextlib.suppress(Unreadable):
        result.scores = _numbers(game, "scores", seats)
    for facts, told in zip(
        [result.of_match, *result.by_seat],
        [game.get("test_data"), *_listed(game.get("player_data"))],
        strict=False,
    ):
        for name, value in told.items() if isinstance(told, dict) else ():
            note(facts, name, value)
    attributes = [one for one in _listed(game.get("attributes")) if isinstance(one, dict) and "name" in one]
    # Of a name's values, the one for no particular turn is kept, or else the last turn's.
    for one in sorted(
        attributes, key=lambda one: one["turn"] if isinstance(one.get("turn"), int) else math.inf
    ):
        seat = typed(one.get("player"))
        if seat is None or (isinstance(seat, int) and 0 <= seat < seats):
            note(result.of_match if seat is None else result.by_seat[seat], one["name"], one.get("value"))
    return result


def read_scores(output: str, log: str, seats: int) -> RefereeResult:
    """cg-brutaltester's form: a score for each seat on stdout, negative for a failure, and a JSON log."""
    logged = next((value for value in _json_values(log) if isinstance(value, dict)), {})
    lines = LEADING_SCORES.findall(output)
    # A line of scores alone is surer than one that merely starts with a number, as "2 warnings" does.
    alone = [int(word) for numbers, rest in lines if not rest for word in numbers.split()]
    scores = alone if len(alone) >= seats else [int(word) for numbers, _ in lines for word in numbers.split()]
    if len(scores) < seats:
        scores = [score for _, score in _by_seat(logged.get("scores"), seats) if isinstance(score, int)]
    if len(scores) < seats:
        why = f": {str(logged['failCause'])[:1000]}" if logged.get("failCause") else ""
        raise Unreadable(f"did not print {seats} scores{why}")
    result = RefereeResult.by_score(scores[:seats], [score < 0 for score in scores[:seats]])
    for seat, chunks in _by_seat(logged.get("errors"), seats):
        result.remarks[seat] = "\n".join(
            chunk.rstrip() for chunk in _listed(chunks) if isinstance(chunk, str)
        )
        Told(result.of_match, result.by_seat[seat]).hear(result.remarks[seat])
    for tip in _listed(logged.get("tooltips")):  # where CodinGame's engine says why it put a player out
        tip = next(_json_values(tip), None) if isinstance(tip, str) else tip
        for seat in result.remarks:
            if isinstance(tip, dict) and tip.get("event") == seat and result.failed[seat]:
                result.remarks[seat] += f"\n{tip.get('text', '')}"
    return result


def _json_values(text: str) -> Iterator[Any]:
    decoder, place, false_starts = json.JSONDecoder(strict=False), 0, 0
    while (start := JSON_START.search(text, place)) and false_starts < MOST_FALSE_STARTS:
        try:
            value, place = decoder.raw_decode(text, start.start())
            yield value
        except (ValueError, RecursionError):
            place, false_starts = start.start() + 1, false_starts + 1


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _by_seat(table: Any, seats: int) -> list[tuple[int, Any]]:
    return [
        (seat, table[str(seat)]) for seat in range(seats) if isinstance(table, dict) and str(seat) in table
    ]


def _numbers(game: dict[str, Any], key: str, seats: int) -> list[float]:
    values = [typed(value) for value in _listed(game.get(key))]
    if len(values) != seats or not all(isinstance(one, int | float) and abs(one) < 1e300 for one in values):
        raise Unreadable(f'gave "{key}": {json.dumps(game.get(key)):.100}, which is not {seats} numbers')
    return list(map(float, values))


def _as_one(results: Sequence[RefereeResult]) -> RefereeResult:
    """Games of one seating are not independent, so they make one match, ranked by the sum of their places."""

    def mean(told: Sequence[Facts]) -> Facts:
        facts = {}
        for name in dict.fromkeys(name for one in told for name in one):
            values = [one[name] for one in told if name in one]
            varies = len(set(values)) > 1 and all(isinstance(value, int | float) for value in values)
            facts[name] = sum(values) / len(values) if varies and name != "seed" else values[0]
        return facts

    seats = range(len(results[0].ranks))
    ahead = [
        sum(one.ranks[seat] - sum(r > one.ranks[seat] for r in one.ranks) for one in results)
        for seat in seats
    ]
    whole = RefereeResult.by_rank(ahead, [any(one.failed[seat] for one in results) for seat in seats])
    whole.scores = [sum(one.scores[seat] for one in results) for seat in seats]
    whole.of_match = mean([one.of_match for one in results]) | {"games": len(results)}
    whole.by_seat = [mean([one.by_seat[seat] for one in results]) for seat in seats]
    return whole


def pack(log: bytes) -> bytes:
    return zlib.compress(log, 1)
