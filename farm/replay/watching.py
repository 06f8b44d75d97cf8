"""A replay as its viewer gets it: checked against the stored match."""

import html
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from farm.errors import FarmError
from farm.output.result import Block, Result, TextTable
from farm.replay.finder import MatchRow, Seat
from farm.replay.request import ReplayRequest


@dataclass(frozen=True, kw_only=True)
class Replay(Result):
    match: int
    run: int
    game: str
    seed: int | None
    seats: list[Seat]  # as stored
    frames: int = 0
    differences: list[str] = field(default_factory=list)  # from the stored match
    path: str | None = None  # the page; for a game with a referee, its log

    @classmethod
    def of(cls, row: MatchRow, **found: Any) -> "Replay":
        return cls(match=row.match, run=row.run, game=row.game, seed=row.seed, seats=row.seats, **found)

    @property
    def exit_code(self) -> int:
        return FarmError.exit_code if self.differences else 0

    def blocks(self) -> list[Block]:
        rows = [[at, seat.version, seat.outcome, seat.rank + 1] for at, seat in enumerate(self.seats)]
        title = f"Match {self.match} of {self.game}, seed {self.seed}"
        checked = "It played out as stored. " if self.frames and not self.differences else ""
        return [
            TextTable(title, ["Seat", "Version", "Score", "Place"], rows, "rl"),
            f"{checked}Wrote {self.path}",
        ]

    def _repr_html_(self) -> str:
        """In a notebook, the viewer itself."""
        if not (self.frames and self.path and os.path.exists(self.path)):
            return super()._repr_html_()
        page = html.escape(Path(self.path).read_text("utf-8"))
        return f'<iframe sandbox="allow-requests" width="100%" height="680" srcdoc="{page}"></iframe>'

    def records(self) -> Sequence[Any]:
        return [{"seat": at, **asdict(seat)} for at, seat in enumerate(self.seats)]


def watch(request: ReplayRequest, row: MatchRow, folder: os.PathLike) -> tuple[Replay, str]:
    """Runs the match's stored code, in another process. Returns what was found, and the film."""
    from farm.replay.process import play_again

    request.check_replayable()
    replayed = play_again(request, folder)
    differences, notes = request.differences(replayed.results), []
    if differences:
        notes.append(
            f"This is not the stored match: {'; '.join(differences)}. "
            "A bot or the game may depend on the clock, a file or a library that has changed."
        )
    notes += [
        f"{seat.version} was stopped from outside ({seat.status}), so it sat this match out."
        for seat, opened in zip(row.seats, request.opening().seats[0], strict=True)
        if opened.status
    ]
    replay = Replay.of(row, frames=replayed.frames, differences=differences, notes=notes + replayed.warnings)
    return replay, replayed.film
