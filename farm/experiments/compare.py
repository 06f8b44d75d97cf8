"""Is NEW stronger than OLD? A sequential test, or a fixed number of games."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from farm.experiments.base import UNLIMITED, Experiment, OutOfTime, Session
from farm.experiments.matchup import Tally, deal_duels, rounds_a_duel
from farm.model.seeds import Purpose
from farm.model.versions import Version, spell_all
from farm.output.conclusion import Conclusion
from farm.output.result import Block, per_turn
from farm.stats.estimates import PAIR_SCORES, Estimate, detectable
from farm.stats.sequential import Test

BETTER, NOT_BETTER, INCONCLUSIVE = "better", "not better", "inconclusive"
EXIT_CODES = {BETTER: 0, NOT_BETTER: 1, INCONCLUSIVE: 3}
ENOUGH_COPIES = 32  # duels
FIRST_LOOKS = 16
TRACE_POINTS = 400
LONGEST_TAKE = 1024  # duels


@dataclass(frozen=True)
class Side:
    version: str
    cpu_per_turn: float | None  # seconds
    faults: int


@dataclass(frozen=True, kw_only=True)
class Comparison(Conclusion):
    verdict: str
    reason: str
    elo: float
    low: float
    high: float
    los: float
    llr: float
    llr_bound: float
    bounds: list[float]  # logistic Elo
    errors: float
    fixed: bool
    finished: bool
    setting: str  # the game and any options
    new: Side
    old: Side
    against: list[str]
    rounds: int  # or with opponents, seeds
    scores: list[float]  # each score that a round can have, and in `counts` how many had it
    counts: list[int]
    trace_games: list[int] = field(default_factory=list)
    trace_llr: list[float] = field(default_factory=list)

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]

    def headline(self) -> str:
        figures = f"{self.elo:+z.1f} Elo ({self.low:+z.1f} to {self.high:+z.1f})"
        return (
            f"{self.verdict}: {figures}"
            if self.finished
            else f"LLR {self.llr:+z.2f} of ±{self.llr_bound:.2f}, {figures}"
        )

    def standings(self) -> Sequence[Block]:
        return [self.headline()]

    def blocks(self) -> list[Block]:
        against = f", each against {', '.join(self.against)}" if self.against else ""
        sides = (self.new, self.old)
        lines = {
            "Elo": f"{self.elo:+z.1f} (95%: {self.low:+z.1f} to {self.high:+z.1f}), "
            f"likelihood of superiority {self.los:.1%}",
            "Games": f"{self.games:,} on {self.rounds:,} seeds; {self._counts()}",
            "Test": f"{'fixed size' if self.fixed else 'sequential'}, LLR {self.llr:+z.2f} of ±{self.llr_bound:.2f}, "
            f"bounds {self.bounds[0]:g} and {self.bounds[1]:g} logistic Elo, {100 * self.errors:g}% errors",
            "Faults": " against ".join(str(side.faults) for side in sides),
            "CPU": " against ".join(per_turn(side.cpu_per_turn) for side in sides) + " a turn"
            if self.new.cpu_per_turn
            else "",
        }
        title = f"{self.new.version} vs {self.old.version} at {self.setting}{against}"
        return [
            self.reason,
            "\n".join([title, *(f"{name + ':':8}{text}" for name, text in lines.items() if text)]),
        ]

    def _counts(self) -> str:
        if self.scores == list(PAIR_SCORES) and not self.against:
            return f"pairs worth 0 to 2 points: {self.counts}"
        signs = np.sign(np.array(self.scores) - 0.5)
        behind, level, ahead = (int(np.array(self.counts)[signs == sign].sum()) for sign in (-1, 0, 1))
        return f"ahead on {ahead:,}, level on {level:,}, behind on {behind:,}"


@dataclass(kw_only=True)
class Compare(Experiment[Comparison]):
    kind = "compare"
    conclusion = Comparison

    new: Version
    old: Version
    against: list[Version]
    bounds: list[float]
    errors: float
    fixed: bool = False
    margin: bool = False  # the score margin may reject early
    remarks: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._test = Test(self.bounds[0], self.bounds[1], self.errors)
        self._tally = Tally(len(self.against))
        self._llr = 0.0
        self._games = 0
        self._finished = self._rejected_on_margin = False
        self._trace: list[tuple[int, float]] = [(0, 0.0)]

    def announce(self) -> str:
        pair, factor = f"{self.new.name} against {self.old.name}", rounds_a_duel(self.against) ** 2
        if not self.fixed:
            games = factor * self._test.typical_games()
            return (
                f"{pair}, telling {self.bounds[1]:+g} Elo from {self.bounds[0]:+g}. "
                f"A close call takes about {games:,.0f} games; a clear one, far fewer."
            )
        if self.games >= UNLIMITED:
            return f"{pair}."
        return f"{pair}, {self.games:,} games. It can tell a gain of about {detectable(self.games / factor):.0f} Elo."

    def expected_games(self) -> float:
        """Until the ratio reaches a bound, drifting as it has so far or else wandering as in a close call."""
        if self.fixed:
            return self.games
        bound, stands = self._test.bound, min(abs(self._llr), self._test.bound)
        wandering = (
            (1 - (stands / bound) ** 2) * self._test.typical_games() * rounds_a_duel(self.against) ** 2
        )
        return min(
            self.games, self._games + min(wandering, self._games * (bound - stands) / max(stands, 1e-9))
        )

    def play(self, session: Session) -> None:
        each = rounds_a_duel(self.against)
        left, sides = -(-session.dealer.rounds_for(self.games) // each), [self.new, self.old]
        session.launch(
            left * each,
            lambda numbers: deal_duels(
                session.dealer, sides, self.against, 0 * numbers, numbers, Purpose.RATING
            ),
        )
        try:
            while left and (self.fixed or not self._is_decided()):
                count = min(left, self._next_look())
                played = session.take(count * each)
                left, self._games = left - count, self._games + played.rounds.matches
                self._tally.add(played)
                self._look()
        except OutOfTime:
            self._finished = True
            raise
        self._finished = True

    def conclude(self) -> Comparison:
        tally = self._tally
        found = tally.estimate(wary=tally.scale.is_lopsided)
        if not self.fixed and tally.duels and not tally.is_copies and not self._is_blind():
            found = self._test.estimate(tally.sample, tally.scale, self._llr)
        verdict, reason = self._verdict(found)
        counts = dict(sorted((dict.fromkeys(PAIR_SCORES, 0) | tally.counts).items()))
        new, old = (
            Side(one.name, effort.cpu_per_turn, effort.faults)
            for one, effort in zip((self.new, self.old), tally.efforts, strict=True)
        )
        games, llrs = zip(*self._trace, (self._games, self._llr), strict=True)
        return Comparison(
            verdict=verdict,
            reason=reason,
            **vars(found),
            llr=0.0 if tally.is_copies else self._llr,
            llr_bound=self._test.bound,
            bounds=self.bounds,
            errors=self.errors,
            fixed=self.fixed,
            finished=self._finished,
            setting=f"{self.pool.game.name} {spell_all(self.pool.changed)}".strip(),
            new=new,
            old=old,
            against=[version.name for version in self.against],
            rounds=tally.duels,
            scores=list(counts),
            counts=list(counts.values()),
            trace_games=list(games),
            trace_llr=[round(llr, 3) for llr in llrs],
            notes=[*self.remarks, *self._caveats()],
        )

    def _next_look(self) -> int:
        """Looks are sparse far from a bound, and come after every duel near one."""
        tally = self._tally
        most = max(FIRST_LOOKS, tally.duels // 8)
        return min(
            most, LONGEST_TAKE if self.fixed else self._test.patience(tally.sample, tally.scale, self._llr)
        )

    def _look(self) -> None:
        tally = self._tally
        self._llr = self._test.llr(tally.sample, tally.scale) if tally.duels else 0.0
        if self.margin and not self.fixed and self._llr < self._test.bound:
            self._rejected_on_margin = self._test.margin_llr(tally.moments, tally.scale) <= -self._test.bound
        if self._games - self._trace[-1][0] >= self._games / TRACE_POINTS:
            self._trace.append((self._games, self._llr))
        if len(self._trace) > TRACE_POINTS:
            self._trace = self._trace[::2]

    def _is_decided(self) -> bool:
        only_copies = self._tally.is_copies and self._tally.duels >= ENOUGH_COPIES * max(1, len(self.against))
        return abs(self._llr) >= self._test.bound or self._rejected_on_margin or only_copies

    def _is_blind(self) -> bool:
        """Lopsided opponents can show a gain, but not that there is none."""
        return self._tally.scale.is_lopsided and self._llr < self._test.bound

    def _verdict(self, found: Estimate) -> tuple[str, str]:
        new, old, (elo0, elo1) = self.new.name, self.old.name, self.bounds
        if self._tally.is_copies:
            return INCONCLUSIVE, (
                "Inconclusive: every seed gave the very same round, move for move. The game ignores its seed and the "
                "bots are deterministic, so more games say no more than one, and nothing is claimed."
            )
        bound = self._test.bound
        better, worse = (
            (found.low > elo0, found.high < elo1) if self.fixed else (self._llr >= bound, self._llr <= -bound)
        )
        if better and self._finished:
            return (
                BETTER,
                f"Better: {new} is stronger than {old}."
                if elo0 >= 0
                else f"Better: {new} is no more than {-elo0:g} Elo weaker than {old}, if at all.",
            )
        if self._finished and not self.fixed and self._is_blind() and found.high >= elo1:
            return (
                INCONCLUSIVE,
                "Inconclusive: these opponents cannot tell the two apart. Choose closer ones.",
            )
        if worse and self._finished:
            return NOT_BETTER, f"Not better: {new} " + (
                f"is weaker than {old}." if found.high < 0 else f"does not gain {elo1:g} Elo on {old}."
            )
        if self._rejected_on_margin:
            return (
                NOT_BETTER,
                f"Not better: by the margins of its scores, {new} does not gain {elo1:g} Elo on {old}.",
            )
        if not self._finished:
            return INCONCLUSIVE, "No verdict yet."
        return (
            INCONCLUSIVE,
            f"Inconclusive: {self._games:,} games could not tell {elo1:+g} Elo from {elo0:+g}. Give it more.",
        )

    def _caveats(self) -> list[str]:
        tally, notes = self._tally, []
        if tally.duels and not tally.is_copies and tally.sample.unusual == 0:
            notes.append(
                "All rounds scored alike, so the interval is only a bound on outcomes that were not seen."
            )
        if tally.scale.is_lopsided:
            notes.append(
                f"Both score about {tally.scale.level:.0%} against these opponents, who so tell them apart poorly."
            )
        if not self.pool.game.paired:
            notes.append(
                "The seed does not reach this game, so the matches of a round do not share their luck."
            )
        return notes
