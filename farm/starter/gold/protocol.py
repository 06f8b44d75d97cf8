"""The contest's protocol. Each turn a bot reads the lines below, and answers with `DX DY`.

TURNS_LEFT
X Y GOLD, for its own miner and then for the rival
the gold on each row of the field
"""

from sim import Record
from sim.results import Fault, Status
from sim.wire import Wire

FIRST_TURN_SECONDS, TURN_SECONDS = 1.0, 0.05


def read_view(view: Record, first: bool) -> None:
    """The bot's side, for `farm export --submit`."""
    view.turns_left = int(input())
    for miner in (view.me, view.rival):
        x, y, gold = input().split()
        miner.x, miner.y, miner.gold = int(x), int(y), float(gold)
    for row in view.field:
        row[:] = [int(word) for word in input().split()]


def write_action(view: Record, action: Record) -> str:
    return f"{action.dx} {action.dy}"


class Conversation:
    """The referee's side, with which a bot in any language can play."""

    TCP = False

    def __init__(self, wire: Wire) -> None:
        self.wire = wire
        self.seconds = FIRST_TURN_SECONDS

    def turn(self, view: Record, action: Record) -> None:
        miners = [f"{miner.x} {miner.y} {miner.gold}" for miner in (view.me, view.rival)]
        rows = [" ".join(map(str, row)) for row in view.field]
        self.wire.send("\n".join([str(view.turns_left), *miners, *rows, ""]), self.seconds)
        self.seconds = TURN_SECONDS
        answer = self.wire.line()
        try:
            action.dx, action.dy = map(int, answer.split())
        except (ValueError, OverflowError):
            raise Fault(Status.ILLEGAL, f"it answered {answer[:80]!r}; expected DX DY") from None
