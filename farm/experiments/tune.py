"""Many constants at once: a tuner proposes batches of trials, and the winner is confirmed."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from farm.experiments.base import Session
from farm.experiments.confirmation import Confirmed, Search
from farm.experiments.matchup import deal_duels, rounds_a_duel
from farm.experiments.ranges import Range
from farm.model.rounds import Played, Rounds
from farm.model.seeds import Purpose
from farm.model.versions import Version, spell
from farm.output.result import Block, TextTable
from farm.stats.duel import Duel
from farm.stats.first_duel import FirstDuel
from farm.stats.margins import Margins, Misleading
from farm.stats.spsa import Spsa
from farm.stats.tuning import Space, Trials, Tuner, run_ahead
from sim.constants import Value
from sim.results import Status

TUNERS: dict[str, type[Tuner]] = {"duel": Duel, "spsa": Spsa}
FIRST_TUNERS = TUNERS | {"duel": FirstDuel}
CONVINCING_ODDS = 20  # a constant that does nothing reaches these in at most one run of twenty
NEAR_A_BOUND = 0.96  # as a position: within a fiftieth of the range, since an average never quite arrives
LONGEST_HISTORY = 100
SHOWN_LIVE = 12
LIKELIEST = 3
MISLED = 0.95  # the chance from which it is said that points misled
ROUT = np.finfo(float).max


def space_of(ranges: Sequence[Range]) -> Space:
    parts = ("start", "low", "high", "log", "whole")
    return Space(*(np.array([getattr(one, part) for one in ranges]) for part in parts))


@dataclass(frozen=True)
class Tuned:
    name: str
    start: Value
    best: Value
    low: Value
    high: Value
    mattered: bool  # whether the results clearly depended on it
    share: float  # of the gain that the tuner expects
    bound: str  # "low" or "high" if it ended there
    history: list[float]  # its best value at each of the tuning's `history_games`


@dataclass(frozen=True, kw_only=True)
class Tuning(Confirmed):
    method: str
    margin: bool
    constants: list[Tuned]  # those that mattered first
    history_games: list[int]
    misled: list[str] = field(default_factory=list)  # constants on which points and wins disagreed

    def findings(self) -> list[Block]:
        lines = [self._effects()]
        if self.misled:
            lines.append(f"Points and wins disagreed on {', '.join(self.misled)}, so wins decided.")
        if bounded := [f"{one.name} ({one.bound})" for one in self.constants if one.bound]:
            lines.append(f"Ended at a bound: {', '.join(bounded)}.")
        if cramped := [one.name for one in self.constants if one.bound and one.mattered]:
            lines.append(f"A wider range may gain more for {', '.join(cramped)}.")
        return [self._table(self.constants), "\n".join(lines)]

    def standings(self) -> Sequence[Block]:
        return [self._table(self.constants[:SHOWN_LIVE])]

    def records(self) -> Sequence[Tuned]:
        return self.constants

    def _effects(self) -> str:
        if mattered := [one.name for one in self.constants if one.mattered]:
            return f"Mattered: {', '.join(mattered)}."
        if not self.shows_a_difference:
            return "No constant had a clear effect."
        likeliest = [one.name for one in self.constants if one.name in self.changed][:LIKELIEST]
        line = "The changes matter together, but the search was too short to tell which of them do."
        return f"{line} Likeliest: {', '.join(likeliest)}." if self.keep else line

    def _table(self, constants: list[Tuned]) -> TextTable:
        rows = [
            [
                one.name,
                spell(one.start),
                spell(one.best),
                f"{spell(one.low)}:{spell(one.high)}",
                "yes" if one.mattered else "",
                f"{one.share:.0%}" if one.mattered else "",
                one.bound,
            ]
            for one in constants
        ]
        return TextTable(
            "", ["constant", "start", "tuned", "range", "mattered", "share of gain", "at bound"], rows
        )


@dataclass(kw_only=True)
class Tune(Search[Tuning]):
    kind = "tune"
    conclusion = Tuning

    ranges: list[Range]
    duels: int  # for the search
    tuner: str = "duel"
    margin: bool = True
    stay: int = 1  # the least duels at one pair of points

    def __post_init__(self) -> None:
        super().__post_init__()
        self._space = space_of(self.ranges)
        self._tuner = self._new_tuner(0)
        self._misleading = Misleading(self._space)
        self._history = [(0, self._space.start)]

    def announce(self) -> str:
        count = len(self.ranges)
        return f"tuning {count} constant{'s' * (count > 1)} of {self.start.name}, {self.plan()}"

    def search(self, session: Session) -> None:
        tuner = self._tuner = self._new_tuner(session.seed)
        span, opponents = rounds_a_duel(self.against), max(1, len(self.against))
        margins = Margins(opponents)

        def deal(batch: Trials, sides: list[Version], first: int, numbers: np.ndarray) -> Rounds:
            trials = batch.trial_of(numbers // span)
            return deal_duels(session.dealer, sides, self.against, trials, first + numbers, Purpose.SELECTION)

        def launched() -> Iterator[Trials]:
            for batch in tuner.batches():
                first = (tuner.proposed - batch.rounds) * span
                session.launch(batch.rounds * span, partial(deal, batch, self._sides(batch), first))
                yield batch

        def finish(batch: Trials) -> None:
            played = session.take(batch.rounds * span)
            results, leads = self._outcomes(played)
            met = (tuner.received + np.arange(batch.rounds)) % opponents
            scores = margins.scores(results, leads, met) if self.margin else results
            corrections = self._misleading.corrections(batch, results, scores) if self.edition > 1 else None
            tuner.receive(batch, scores, corrections)
            games = self._history[-1][0] + played.rounds.matches
            self._history.append((games, self._space.values(tuner.best())))

        run_ahead(launched(), finish, tuner.lag)

    def best(self) -> dict[str, Value]:
        return self._typed(self._space.nearest(self._tuner.best()))

    def conclude(self) -> Tuning:
        confirmed, responses = self.confirmed(), self._tuner.responses
        positions = self._space.positions(np.array(list(confirmed["best"].values()), float))
        gains = np.maximum(0, responses.at(positions) - responses.at(self._tuner.origin))
        shares, mattered = gains / max(gains.sum(), 1e-9), responses.odds() >= CONVINCING_ODDS
        moments = np.unique(np.linspace(0, len(self._history) - 1, LONGEST_HISTORY).round().astype(int))
        games, values = zip(*(self._history[moment] for moment in moments), strict=True)
        lows, highs, paths = (
            self._typed(self._space.low),
            self._typed(self._space.high),
            np.transpose(values).tolist(),
        )
        constants = []
        for index in np.argsort(-shares, kind="stable").tolist():
            name, position = self.ranges[index].name, positions[index]
            ended = abs(position) >= NEAR_A_BOUND and self.start.declared[name].kind is not bool
            constants.append(
                Tuned(
                    name,
                    self.start.constants[name],
                    confirmed["best"][name],
                    lows[name],
                    highs[name],
                    bool(mattered[index]),
                    float(shares[index]),
                    ("high" if position > 0 else "low") if ended else "",
                    [float(f"{value:.5g}") for value in paths[index]],
                )
            )
        misled = self._misleading.chances() >= MISLED
        tuning = Tuning(
            **confirmed,
            method=self.tuner,
            margin=self.margin,
            constants=constants,
            history_games=list(games),
            misled=[one.name for one in itertools.compress(self.ranges, misled)],
        )
        if tuning.shows_a_difference and len(tuning.changed) == 1:  # the confirmation has tested it alone
            constants = [
                replace(one, mattered=one.mattered or one.name in tuning.changed) for one in constants
            ]
        return replace(tuning, constants=sorted(constants, key=lambda one: not one.mattered))

    def _new_tuner(self, seed: int) -> Tuner:
        tuners = TUNERS if self.edition > 1 else FIRST_TUNERS
        return tuners[self.tuner](self._space, self.duels, seed % 2**64, self.stay)

    def _typed(self, values: np.ndarray) -> dict[str, Value]:
        declared = self.start.declared
        return {
            one.name: declared[one.name].kind(one.tidy(value))
            for one, value in zip(self.ranges, values.tolist(), strict=True)
        }

    def _sides(self, batch: Trials) -> list[Version]:
        """Each trial's two points. A constant has just two values in a batch, so each is checked once."""
        lower, upper = (self.start.but(self._typed(end), trial=True) for end in batch.ends)
        trial, names = lower if lower.trial else upper, [one.name for one in self.ranges]
        ends = np.array([[end.constants[name] for name in names] for end in (lower, upper)], object)
        points = replace(batch, ends=ends).points.reshape(-1, len(names)).tolist()
        constants = ({**trial.constants, **dict(zip(names, point, strict=True))} for point in points)
        return [replace(trial, constants=one) for one in constants]

    def _outcomes(self, played: Played) -> tuple[np.ndarray, np.ndarray]:
        """Each duel's score and margin. A bot that fails loses whatever its points, so that is a rout."""
        scores, margins = np.where(played.valid, played.scores(), np.nan), played.margins()
        faults = played.by_round((played.results.seats["status"] != Status.OK).any(axis=1)) > 0
        if self.against:
            scores, margins = 0.5 + scores[::2] - scores[1::2], margins[::2] - margins[1::2]
            faults = faults[::2] | faults[1::2]
        return scores, np.where(faults | ~np.isfinite(margins), np.sign(scores - 0.5) * ROUT, margins)
