"""The contest's protocol. Each turn a bot reads two lines, and answers with a column.

MOVER DISCS_OF_SEAT_0 DISCS_OF_SEAT_1
the height of each column
"""

from sim import Record
from sim.results import Fault, Status
from sim.wire import Wire

FIRST_TURN_SECONDS, TURN_SECONDS = 1.0, 0.1


def read_view(view: Record, first: bool) -> None:
    """The bot's side, for `farm export --submit`."""
    view.mover, view.discs[0], view.discs[1] = map(int, input().split())
    view.heights[:] = [int(word) for word in input().split()]
    view.played = sum(view.heights)


def write_action(view: Record, action: Record) -> str:
    return str(action.column)


class Conversation:
    """The referee's side, with which a bot in any language can play."""

    TCP = False

    def __init__(self, wire: Wire) -> None:
        self.wire = wire
        self.seconds = FIRST_TURN_SECONDS

    def turn(self, view: Record, action: Record) -> None:
        heights = " ".join(map(str, view.heights))
        self.wire.send(f"{view.mover} {view.discs[0]} {view.discs[1]}\n{heights}\n", self.seconds)
        self.seconds = TURN_SECONDS
        answer = self.wire.line()
        try:
            action.column = int(answer)
        except (ValueError, OverflowError):
            raise Fault(Status.ILLEGAL, f"it answered {answer[:80]!r}, which is not a column") from None
