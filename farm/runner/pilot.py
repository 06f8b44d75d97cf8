"""A *pilot*: a few games that are timed and not stored."""

import secrets
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from farm.experiments.base import UNLIMITED, OutOfTime, Session
from farm.experiments.matchup import Tally
from farm.model.games import Pool
from farm.model.rounds import Played
from farm.model.seeds import Purpose
from farm.model.versions import Version
from farm.runner.dispatcher import Dispatcher
from farm.runner.session import RunnerSession, SessionListener
from sim.results import Status

SLOW_SECONDS = 1.0  # a match that takes this long is timed well enough by the first few, start-up and all


@dataclass(frozen=True)
class Timing:
    seconds_per_game: float  # of one worker
    games: int  # that it rests on
    run: int | None = None  # if they were that stored run's
    had_faults: bool = False


class Pilot(SessionListener):
    """Each timing plays for about so many `seconds` after its first round, or if games are slow, just that round."""

    def __init__(self, pool: Pool, dispatcher: Dispatcher, seconds: float) -> None:
        self._pool = pool
        self._dispatcher = dispatcher
        self._seconds = seconds
        self._ends: float | None = None
        self._had_faults = False
        self._warm = (0.0, 0)  # core-seconds and matches, when the first round was back

    @property
    def workers(self) -> int:
        return self._dispatcher.fleet.size

    def time(self, play: Callable[[Session], None]) -> Timing:
        self._ends = None
        cold = self._totals()
        session = RunnerSession(self._pool, secrets.randbits(53), self._dispatcher, self)
        with suppress(OutOfTime):
            play(session)
        session.drop()
        seconds, matches = self._totals()
        # The first round also pays for loading the game and the bots, so it counts only if it is all there is.
        before = self._warm if self._ends is not None and matches > self._warm[1] else cold
        games = matches - before[1]
        return Timing(max(seconds - before[0], 1e-9) / max(games, 1), games, had_faults=self._had_faults)

    def time_line_up(self, line_up: Sequence[Version], tally: Tally | None = None) -> Timing:
        def play(session: Session) -> None:
            roles = np.arange(len(line_up))
            session.launch(
                UNLIMITED, lambda numbers: session.dealer.deal(line_up, roles, Purpose.SELECTION, numbers)
            )
            for played in session.stream(UNLIMITED):
                if tally:
                    tally.add(played)

        return self.time(play)

    def time_turns(self, new: Version, old: Version) -> list[float | None]:
        """The CPU seconds of a turn of each, if the game reports them."""
        tally = Tally()
        self.time_line_up([new, old], tally)
        return [effort.cpu_per_turn for effort in tally.efforts]

    def taken(self, played: Played, is_new: bool) -> None:
        self._had_faults |= bool((played.results.seats["status"] != Status.OK).any())
        if self._ends is None:
            self._warm = self._totals()
            is_slow = (self._dispatcher.seconds_per_match or 0) > SLOW_SECONDS
            self._ends = time.monotonic() + (0 if is_slow else self._seconds)

    def tick(self, between_takes: bool) -> None:
        if self._ends is not None and time.monotonic() >= self._ends:
            raise OutOfTime

    def _totals(self) -> tuple[float, int]:
        return self._dispatcher.core_seconds, self._dispatcher.matches_played
