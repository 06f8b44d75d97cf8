"""What a game in plain Python is, and a bot for one. Views and actions are ordinary objects.

A **game** is a module that defines `SEATS` and a class `Game`, made as `Game(options, seed)` for each match,
with the methods of `Match`. The class may also define:

    forfeit(seat)    hears that a seat is out by a fault; needed with more than two seats
    facts()          a dictionary: a number is a fact of the match, and a list of SEATS numbers one of each seat
    draw(canvas)     draws a replay's frame; see `sim.canvas`

The module may define `OPTIONS`, `PRESETS`, `SEEDS`, `TIMEOUT` and `MAX_TURNS`, as in `sim.contract`, and a
`Conversation` in place of `JsonLines`.

A seat that is out by a fault ranks last, and its action is None from then on. The match ends as soon as fewer
than two seats are in.

A **bot** is a module that defines `act(view, memory, constants)`, which returns its action.
"""

import json
from collections.abc import Collection
from typing import Any, Protocol

from sim.results import Fault, Status
from sim.wire import Wire

METHODS = ("movers", "view", "legal", "step", "score")


class Match(Protocol):
    def movers(self) -> Collection[int]:
        """The seats that move now: one, several at once, or none when the match is over."""

    def view(self, seat: int) -> Any:
        """What the seat may see. The bot gets a copy."""

    def legal(self, seat: int, action: Any) -> bool:
        """Whether the rules allow it. An action that makes this raise is not allowed."""

    def step(self, actions: dict[int, Any]) -> None:
        """Applies the movers' actions, given by seat."""

    def score(self, seat: int) -> float:
        """Higher is better; equal scores share a rank."""


class JsonLines:
    """The protocol for programs, unless the game has its own: a view is a line of JSON, and so is an action."""

    TCP = False

    def __init__(self, wire: Wire) -> None:
        self.wire = wire

    def turn(self, view: Any) -> Any:
        self.wire.send(json.dumps(view, default=_as_json) + "\n", 1e6)  # only the match's allowance holds
        answer = self.wire.line()
        try:
            return json.loads(answer)
        except (ValueError, RecursionError):
            raise Fault(Status.ILLEGAL, f"it answered {answer[:80]!r}, which is not JSON") from None


def _as_json(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    if hasattr(value, "_name_"):  # a member of an Enum
        return value.name
    if isinstance(value, Collection):
        return list(value)
    return {name: getattr(value, name) for name in getattr(value, "__slots__", ()) or vars(value)}
