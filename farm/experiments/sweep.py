"""A grid of values, each against the starting version or other opponents; the winner is confirmed."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from farm.experiments.base import Session
from farm.experiments.confirmation import Confirmed, Search
from farm.result import Block, Table
from farm.rounds import Rounds
from farm.seeds import Purpose
from farm.stats.halving import Halving, Step, elo_of
from farm.stats.surface import Fit
from farm.stats.tuning import LAG, run_ahead
from farm.versions import spell, spell_all
from sim.constants import Value

FEWEST_FOR_A_CURVE = 4  # values
CURVE_STEPS = 60
BAR_WIDTH = 24
SHOWN, SHOWN_LIVE = 100, 12


@dataclass(frozen=True)
class Point:
    """Its Elo is against the start, or against the opponents if there are any."""

    values: dict[str, Value]
    games: int
    elo: float | None  # None until it has played
    low: float | None
    high: float | None
    fitted: float  # with what its neighbours say of it; the winner is the highest
    is_start: bool


@dataclass(frozen=True)
class Curve:
    """The fitted Elo along one constant, with any others at their best."""

    constant: str
    values: list[float]
    elos: list[float]
    peak: float


@dataclass(frozen=True, kw_only=True)
class Swept(Confirmed):
    points: list[Point]  # in the grid's order
    curves: list[Curve]

    def findings(self) -> list[Block]:
        in_order = len(self.best) == 1 and len(self.points) <= SHOWN
        lines = [f"{curve.constant}: {_sketch(curve)}" for curve in self.curves]
        lines.append(
            "These games picked the winner, so they flatter it. Only the confirmation measures the gain."
        )
        return [self._table(self.points if in_order else self._leaders(SHOWN)), "\n".join(lines)]

    def standings(self) -> Sequence[Block]:
        return [self._table(self._leaders(SHOWN_LIVE))]

    def records(self) -> Sequence[dict]:
        return [
            {part: value for part, value in vars(point).items() if part != "values"} | point.values
            for point in self.points
        ]

    def _leaders(self, count: int) -> list[Point]:
        return sorted(self.points, key=lambda point: -point.fitted)[:count]

    def _table(self, points: list[Point]) -> Table:
        lowest, highest = min(point.fitted for point in points), max(point.fitted for point in points)

        def row(point: Point) -> list[str]:
            measured = (
                ["", ""]
                if point.elo is None
                else [f"{point.elo:+.1f}", f"{point.low:+.1f} to {point.high:+.1f}"]
            )
            bar = "#" * (
                1 + round((BAR_WIDTH - 1) * (point.fitted - lowest) / max(highest - lowest, BAR_WIDTH))
            )
            mark = "start" if point.is_start else "winner" if point.values == self.best else ""
            return [
                *map(spell, point.values.values()),
                f"{point.games:,}",
                *measured,
                f"{point.fitted:+.1f}",
                bar,
                mark,
            ]

        title = f"Elo against {', '.join(self.against) or self.start}"
        if len(points) < len(self.points):
            title += f" (the best {len(points)} of {len(self.points):,})"
        columns = [*points[0].values, "games", "Elo", "95% interval", "fitted", "", ""]
        return Table(title, columns, list(map(row, points)), "r" * (len(columns) - 2) + "ll")


def _sketch(curve: Curve) -> str:
    if curve.peak in (curve.values[0], curve.values[-1]):
        return f"the fitted curve is highest at the end of the sweep, {curve.peak:.4g}; try values beyond it if you can."
    return f"the fitted curve peaks near {curve.peak:.3g}."


@dataclass(kw_only=True)
class Sweep(Search[Swept]):
    kind = "sweep"
    conclusion = Swept

    constants: list[str]
    values: list[list[Value]]  # for each, in rising order
    rounds: int  # for the search

    def __post_init__(self) -> None:
        super().__post_init__()
        self._grid = [
            dict(zip(self.constants, values, strict=True)) for values in itertools.product(*self.values)
        ]
        self._versions = [self.start.but(point, trial=True) for point in self._grid]
        self._start = next(
            (index for index, version in enumerate(self._versions) if version is self.start), None
        )
        self._halving = Halving(
            list(map(len, self.values)), self.rounds, None if self.against else self._start
        )
        self._games = np.zeros(len(self._grid), np.int64)

    def announce(self) -> str:
        return f"sweeping {len(self._grid):,} values of {', '.join(self.constants)} in {self.start.name}, {self.plan()}"

    def search(self, session: Session) -> None:
        opponents = self.against or [self.start]
        versions = [*self._versions, *opponents]

        def deal(step: Step, numbers: np.ndarray) -> Rounds:
            points, indices = step.deal(numbers)
            line_ups = np.stack([points, len(self._grid) + indices % len(opponents)], axis=1)
            return session.dealer.deal(versions, line_ups, Purpose.SELECTION, indices)

        def launched() -> Iterator[Step]:
            for step in self._halving.steps():
                session.launch(step.rounds, partial(deal, step))
                yield step

        def finish(step: Step) -> None:
            played, (points, _) = session.take(step.rounds), step.deal(np.arange(step.rounds))
            self._halving.receive(points, np.where(played.valid, played.scores(), np.nan))
            np.add.at(self._games, points, np.diff(played.rounds.starts))

        run_ahead(launched(), finish, LAG)

    def best(self) -> dict[str, Value]:
        return self._grid[self._leader(self._halving.fit())]

    def conclude(self) -> Swept:
        fit = self._halving.fit()
        points = []
        for index, values in enumerate(self._grid):
            elo, low, high = self._halving.interval(index)
            points.append(
                Point(
                    values,
                    int(self._games[index]),
                    elo,
                    low,
                    high,
                    float(elo_of(fit.scores[index])),
                    index == self._start,
                )
            )
        axes = [axis for axis, values in enumerate(self.values) if len(values) >= FEWEST_FOR_A_CURVE]
        return Swept(**self.confirmed(), points=points, curves=[self._curve(fit, axis) for axis in axes])

    def _leader(self, fit: Fit) -> int:
        """The best of the challengers: the start needs no confirming, and stays if that one fails."""
        return int(np.where(np.arange(len(self._grid)) == self._start, -np.inf, fit.scores).argmax())

    def _curve(self, fit: Fit, axis: int) -> Curve:
        surface, name, values = self._halving.surface, self.constants[axis], self.values[axis]
        places = np.tile(surface.places[fit.scores.argmax()].astype(float), (CURVE_STEPS + 1, 1))
        places[:, axis] = np.linspace(0, len(values) - 1, CURVE_STEPS + 1)
        elos, log = elo_of(surface.curve(fit, places)), self.start.declared[name].log
        between = np.interp(places[:, axis], range(len(values)), np.log(values) if log else values)
        along = [float(f"{value:.6g}") for value in (np.exp(between) if log else between)]
        return Curve(name, along, elos.round(2).tolist(), along[elos.argmax()])
