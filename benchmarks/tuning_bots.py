"""Tuning a real bot of each shipped game from poor constants: our gain in half the games of SPSA.

Every result plays a strong version of the same bot, on seeds that no search saw. The start would be a poor judge:
CastleAttack results of equal strength beat it by anything from 200 to 1,100 Elo. Each SPSA has one setting for all
three bots.

`python -m benchmarks.tuning_bots` prints the strengths behind the rows.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np

from benchmarks import Row
from benchmarks._spsa import BATCH, spsa_path
from db.database import MEMORY
from farm import Farm
from farm.experiments.ranges import range_of
from farm.experiments.tuner_matches import space_of
from farm.local import Local
from farm.model.seatings import seatings
from farm.model.versions import Version
from farm.output.result import TextTable
from farm.stats.estimates import elo_of
from sim.constants import Value

REPEATS = 12
FIRST_SEED = 1_000_000
SEEDS_A_REPEAT = 100_000  # SPSA searches on the first half, and the second half judges
JUDGING = 1200  # games
CONFIRMING = 96  # games that `farm tune` must spend on its own verdict, which is not used


@dataclass(frozen=True)
class Case:
    game: str
    bot: str
    judge: str
    games: int  # SPSA's
    options: Mapping[str, Value] = field(default_factory=dict, hash=False)


CASES = (
    Case("pacman", "routes", "routes-tuned", 4000),
    Case("castle", "field:noise=0.35,rim=10,power=6,bar_reach=5", "field-swept", 3000),
    Case(
        "codeball",
        "chaser:behind=3,jump_within=6.5,keeper_range=32,lead=0.05",
        "chaser",
        1000,
        {"ticks": 900, "team_size": 2, "nitro": False},
    ),
)


class Bot:
    """A case's start, with the constants that `farm tune` takes by default."""

    def __init__(self, case: Case) -> None:
        self.local = Local(case.game, options=case.options)
        self.start, self.judge = self.local.catalogue.resolve([case.bot, case.judge])
        self.seatings = seatings(2, self.local.table.seats)
        self.names = [
            name
            for name, constant in sorted(self.start.declared.items())
            if constant.low is not None and constant.kind is not bool and not constant.cost
        ]
        self.space = space_of([range_of(self.start, name) for name in self.names])

    def at(self, values: np.ndarray) -> Version:
        return self.start.but(dict(zip(self.names, values.tolist(), strict=True)))

    def score(self, first: Version, second: Version, seeds: np.ndarray) -> float:
        """The share of opposing seats that the first outranks, over every seating."""
        scores = []
        for roles in self.seatings:
            ranks = self.local.play([(first, second)[role] for role in roles], seeds).seats["rank"]
            leads = np.sign(ranks[:, None, roles == 1] - ranks[:, roles == 0, None])
            scores.append((leads.mean() + 1) / 2)
        return float(np.mean(scores))


cached_bot = cache(Bot)


def spsa(c: float, r: float, averaged: bool, case: Case, repeat: int) -> Version:
    """Integers round up or down at random, as in Fishtest."""
    bot, rng = cached_bot(case), np.random.default_rng(repeat)
    space, rounds = bot.space, math.ceil(BATCH / len(bot.seatings))
    batch = rounds * len(bot.seatings)
    seeds = iter(_seeds(repeat)[: SEEDS_A_REPEAT // 2])

    def lead(first: np.ndarray, second: np.ndarray) -> float:
        values = space.values(np.stack([first, second]))
        values = np.where(space.whole, np.floor(values + rng.random(len(space))), values)
        score = bot.score(bot.at(values[0]), bot.at(values[1]), np.fromiter(seeds, np.int64, rounds))
        return (2 * score - 1) * batch

    path = spsa_path(lead, space.positions(space.start), case.games, c, r, rng, batch)
    return bot.at(space.nearest(path[len(path) // 3 :].mean(axis=0) if averaged else path[-1]))


def ours(share: float, case: Case, repeat: int) -> Version:
    with Farm(MEMORY, quiet=True) as farm:
        found = farm.tune(
            case.game,
            case.bot,
            games=round(share * case.games) + CONFIRMING,
            confirm_games=CONFIRMING,
            options=case.options,
            seed=2 * FIRST_SEED + repeat,
            workers=0,
        )
    return cached_bot(case).start.but(found.best)


PEERS: dict[str, Callable[[Case, int], Version]] = {
    "Fishtest's SPSA": partial(spsa, 0.45, 0.008, False),
    "averaged SPSA": partial(spsa, 0.3, 0.016, True),
}
TUNERS = PEERS | {"ours, half the games": partial(ours, 0.5), "ours, the same games": partial(ours, 1)}
TUNERS["none"] = lambda case, _: cached_bot(case).start


def _seeds(repeat: int) -> np.ndarray:
    return FIRST_SEED + SEEDS_A_REPEAT * repeat + np.arange(SEEDS_A_REPEAT)


@cache
def strength(tuner: str, case: Case, repeat: int) -> float:
    bot = cached_bot(case)
    seeds = _seeds(repeat)[-JUDGING // len(bot.seatings) :]
    return elo_of(bot.score(TUNERS[tuner](case, repeat), bot.judge, seeds))


def strengths(tuner: str, case: Case) -> np.ndarray:
    return np.array([strength(tuner, case, repeat) for repeat in range(REPEATS)])


def spelt(numbers: np.ndarray) -> str:
    """The mean and its standard error."""
    return f"{numbers.mean():+.0f} ± {numbers.std(ddof=1) / math.sqrt(len(numbers)):.0f}"


def rows() -> Iterator[Row]:
    for case in CASES:
        peer = max(PEERS, key=lambda name: strengths(name, case).mean())
        theirs, half = strengths(peer, case), strengths("ours, half the games", case)
        bot = case.bot.partition(":")[0]
        work = f"Tuning `{bot}` for {case.games // 2:,} games: lead over {peer} with {case.games:,}"
        note = (
            f"against `{case.judge}`, ours {spelt(half)} and theirs {spelt(theirs)}, over {REPEATS} repeats"
        )
        yield Row(work, half.mean() - theirs.mean(), "Elo", 0, note=note)


def table() -> TextTable:
    lines = [[tuner, *(spelt(strengths(tuner, case)) for case in CASES)] for tuner in TUNERS]
    columns = [f"{case.bot.partition(':')[0]}, {case.games:,} games" for case in CASES]
    return TextTable("Elo against the judge, with its standard error", ["tuner", *columns], lines)


if __name__ == "__main__":
    print(table(), *rows(), sep="\n\n")
