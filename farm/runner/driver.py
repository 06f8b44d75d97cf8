"""Drives one run from its claim to its conclusion, whatever ends it."""

import contextlib
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Generic

from db.database import StorageError
from db.runs import State
from farm.catalogue.catalogue import Catalogue
from farm.errors import FarmError, Interrupted, Setback
from farm.experiments.base import UNLIMITED, C, Experiment, OutOfTime
from farm.model.rounds import Played, Rounds
from farm.output.result import duration
from farm.runner.coincidences import Coincidences
from farm.runner.dispatcher import Dispatcher
from farm.runner.faults import Faults
from farm.runner.inquest import Inquest
from farm.runner.progress import Progress
from farm.runner.recorder import Recorder, groups
from farm.runner.session import RunnerSession, SessionListener
from farm.system import signals

WRITE_SECONDS = 0.5
MOST_UNWRITTEN = 20_000  # matches
LOOK_SECONDS = 1.0
LOOKING_SHARE = 0.005  # of the driver's time, for the findings so far
ESTIMATE_AFTER_SECONDS = 2.0


@dataclass
class _Unwritten:
    first_number: int
    pieces: list[Played] = field(default_factory=list)
    matches: int = 0


class Driver(SessionListener, Generic[C]):
    def __init__(
        self,
        experiment: Experiment[C],
        recorder: Recorder,
        progress: Progress,
        budget: float | None,
        database_option: str,
    ) -> None:
        self.experiment, self.recorder, self.progress, self.budget = experiment, recorder, progress, budget
        self.run = recorder.claim()
        self.stored_rounds = self.run.rounds if experiment.repeatable else 0
        self.games = 0 if experiment.repeatable else self.run.games
        self.resume_command = f"farm resume {self.run.id}{database_option}"
        self._faults = Faults(database_option)
        self._inquest = Inquest(self.run.seed, self._play_controls)
        self._coincidences = Coincidences()
        self._dispatcher: Dispatcher | None = None
        self._unwritten = _Unwritten(self.run.rounds)
        self._began: float | None = None  # when the first new match came back
        self._written = self._next_look = time.monotonic()
        self._estimated = False
        self._standings = self._headline = ""

    def drive(
        self, dispatch: Callable[[], contextlib.AbstractContextManager[Dispatcher]], catalogue: Catalogue
    ) -> C:
        try:
            with signals.deferred():
                self.experiment.attach(catalogue, self.games, self._faults.is_hopeless)
                self._play(dispatch)
                self._write()
                self._faults.check(self.experiment.ends_on_failure, at_the_end=True)
                conclusion = self.experiment.keep(self._conclusion(), catalogue)
                self._write(state=State.FINISHED, **self._findings(conclusion))
                return conclusion
        except (KeyboardInterrupt, Interrupted):
            self._write_at_the_end()
            conclusion = self._conclusion()
            if self.experiment.ends_when_stopped:
                conclusion = self.experiment.keep(conclusion, catalogue)
            caught_up = (
                self.games >= self.run.games
            )  # if not, the stored findings are of more games than these
            self._write_at_the_end(state=State.STOPPED, **(self._findings(conclusion) if caught_up else {}))
            kept = max(self.games, self.run.games)
            message = f"Stopped after {kept:,} games, which are kept. To go on: {self.resume_command}"
            if not self.experiment.ends_when_stopped:
                raise Interrupted(message) from None
            self.progress.say(message)
            return conclusion
        except (StorageError, Setback) as error:
            self._write_at_the_end(state=State.STOPPED, error=str(error))
            raise FarmError(
                f"{error}\nWhat was stored is kept. Once that is mended: {self.resume_command}"
            ) from error
        except BaseException as error:
            self._write_at_the_end(state=State.FAILED, error=str(error))
            raise

    def replay(self, rounds: Rounds, first_number: int) -> Played:
        return self.recorder.replay(rounds, first_number)

    def review(self, played: Played) -> Played:
        return self._inquest.review(self._coincidences.review(played))

    def taken(self, played: Played, is_new: bool) -> None:
        self.games += played.rounds.matches
        if is_new:
            self._unwritten.pieces.append(played)
            self._unwritten.matches += played.rounds.matches
        else:
            self._faults.add(played)

    def tick(self, between_takes: bool) -> None:
        if signals.heard() or self.recorder.stop_asked:
            raise Interrupted
        now = time.monotonic()
        if self._began is None and self._dispatcher and self._dispatcher.matches_played:
            self._began = now
        if now - self._written > WRITE_SECONDS or self._unwritten.matches > MOST_UNWRITTEN:
            self._write(**self._look())
            self._faults.check(self.experiment.ends_on_failure)
            self._show()
        if between_takes and self.budget and self.run.seconds + self._elapsed() > self.budget:
            raise OutOfTime

    def _play(self, dispatch: Callable[[], contextlib.AbstractContextManager[Dispatcher]]) -> None:
        try:
            with dispatch() as self._dispatcher, contextlib.suppress(OutOfTime):
                self.experiment.play(
                    RunnerSession(self.experiment.pool, self.run.seed, self._dispatcher, self)
                )
        finally:
            self.progress.end()

    def _play_controls(self, rounds: Rounds) -> Played:
        assert self._dispatcher
        return self._dispatcher.play_first(rounds, lambda: self.tick(between_takes=False))

    def _elapsed(self) -> float:
        return time.monotonic() - self._began if self._began else 0.0

    def _conclusion(self) -> C:
        found = self.experiment.conclude()
        game = self.experiment.pool.game
        notes = [*found.notes, *game.caveats(), *self._faults.notes()]
        return replace(
            found, run=self.run.id, games=self.games, unseen_faults=game.unseen_faults, notes=notes
        )

    @staticmethod
    def _findings(conclusion: C) -> dict[str, Any]:
        return {"conclusion": conclusion.to_json(), "headline": conclusion.headline()}

    def _look(self) -> dict[str, Any]:
        """The findings so far, for the display and the live pages, as often as they are cheap."""
        started = time.monotonic()
        if started < self._next_look or not self._unwritten.pieces:
            return {}
        is_first, cpu = not self._headline, time.thread_time()
        conclusion = self._conclusion()
        self._standings, self._headline = "\n".join(map(str, conclusion.standings())), conclusion.headline()
        findings = self._findings(conclusion)
        cost = 0 if is_first else time.thread_time() - cpu  # the first pays for imports
        self._next_look = started + max(LOOK_SECONDS, cost / LOOKING_SHARE)
        return findings

    def _write(self, patient: bool = True, **columns: Any) -> None:
        first, played = self._unwritten.first_number, list(groups(self._unwritten.pieces))
        core_seconds = self.run.core_seconds + (self._dispatcher.core_seconds if self._dispatcher else 0)
        self.recorder.write(
            first,
            played,
            patient,
            seconds=self.run.seconds + self._elapsed(),
            core_seconds=core_seconds,
            **columns,
        )
        self._unwritten, self._written = _Unwritten(first + sum(map(len, played))), time.monotonic()
        for piece in played:
            self._faults.add(piece)

    def _write_at_the_end(self, **columns: Any) -> None:
        with contextlib.suppress(StorageError, FarmError):  # the error that ended the run is the one to show
            self._write(patient=False, **columns)

    def _show(self) -> None:
        elapsed, dispatcher = self._elapsed(), self._dispatcher
        if dispatcher is None or elapsed < WRITE_SECONDS:
            return
        rate = dispatcher.matches_played / elapsed
        if elapsed < 10 * (dispatcher.seconds_per_match or 0) or elapsed < 2 * ESTIMATE_AFTER_SECONDS:
            rate = dispatcher.fleet.size / max(dispatcher.seconds_per_match or 0, 1e-6)  # too early to count
        expected = self.experiment.expected_games()
        planned = self.experiment.games if expected == self.experiment.games < UNLIMITED else None
        limits = [max(0, expected - self.games) / rate] if expected < UNLIMITED else []
        limits += [max(0, self.budget - self.run.seconds - elapsed)] if self.budget else []
        left = min(limits, default=None)
        if not self._estimated and left is not None and elapsed > ESTIMATE_AFTER_SECONDS:
            self._estimated = True
            self.progress.say(f"Expected to take about {duration(elapsed + left)}.")
        self.progress.show(self.games, planned, rate, left, self._standings, self._headline)
