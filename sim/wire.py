"""How a simulator speaks to a bot that is another process.

A game that has an official protocol defines a class `Conversation`. It only turns views into text and text
into actions; the farm starts the process, holds the clock and supplies the `Wire`.
"""

from typing import ClassVar, Protocol

from sim.records import Record


class Wire(Protocol):
    token: str  # what the bot was given as `{token}`
    spent: float  # seconds charged to the bot so far in this match

    def send(self, text: str, seconds: float) -> None:
        """Sends text, and gives the bot that long for all the lines that are read before the next `send`."""

    def line(self) -> str:
        """The bot's next line, without its ending. Raises `sim.results.Fault` if none comes in time.

        Lines read before the first `send`, such as a greeting, fall under the allowance for start-up.
        """


class Conversation(Protocol):
    """One seat's side of one match."""

    TCP: ClassVar[bool]  # the bot connects to a loopback port; otherwise it uses stdin and stdout

    def __init__(self, wire: Wire) -> None: ...

    def turn(self, view: Record, action: Record) -> None:
        """Sends the view and fills the action from the answer. Raises `Fault` on an answer it cannot take."""
