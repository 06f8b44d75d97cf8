"""The sequential test beside Fishtest's, on the same synthetic rounds: games, errors, coverage and bias."""

from collections.abc import Iterator, Sequence

import numpy as np

from benchmarks import Row
from benchmarks._rounds import (
    Kind,
    bets_on,
    fishtest_verdicts,
    four_seats,
    pairs,
    pool_coverage,
    rare_routs,
    runs,
    sample_of,
)
from farm.stats.estimates import Scale
from farm.stats.sequential import Test

SEED = 1_000_000  # the purses and stakes were chosen on other random numbers
ROUT = 10_000  # Elo
SHARES = {
    0: 1.05,
    10: 1.05,
    50: 0.62,
    -50: 0.62,
    100: 0.37,
    -100: 0.37,
    200: 0.2,
    -200: 0.2,
    ROUT: 0.12,
    -ROUT: 0.12,
}
CLOSE_RUNS, CLEAR_RUNS, INTERVALS, POOLS = 10_000, 4000, 2000, 400
TRUE_ELOS = (-200, -50, -10, 0, 5, 10, 20, 50, 100, 200)


def games() -> Iterator[Row]:
    for elo, target in SHARES.items():
        count = CLOSE_RUNS if elo in (0, 10) else CLEAR_RUNS
        ours = np.array([2 * len(scores) for scores, _ in runs(Test(), pairs(elo), count, SEED)])
        theirs = np.array(
            [2 * len(scores) for scores, _ in runs(Test(), pairs(elo), count, SEED, fishtest_verdicts)]
        )
        share = ours.mean() / theirs.mean()
        error = (ours - share * theirs).std() / theirs.mean() / np.sqrt(count)
        case = {ROUT: "every game won", -ROUT: "every game lost"}.get(elo, f"a true {elo:+} Elo")
        note = f"{ours.mean():,.0f} games against {theirs.mean():,.0f}; standard error {error:.3f}"
        yield Row(
            f"Games to a verdict, {case}", share, "of its games", target, "Fishtest", 1, False, True, note
        )


def errors() -> Iterator[Row]:
    kinds = {
        "two independent games": pairs,
        "60% draws": lambda elo: pairs(elo, draws=0.6),
        "four seats": four_seats,
        "rare routs by NEW": lambda elo: rare_routs(elo, winner=0),
        "rare routs by OLD": lambda elo: rare_routs(elo, winner=1),
    }
    cases = [(name, Test(), kind) for name, kind in kinds.items()]
    others = (Test(-10, 0), Test(0, 30), Test(0, 200), Test(300, 350), Test(0, 30, 0.01), Test(0, 30, 0.25))
    cases += [("two independent games", test, pairs) for test in others]
    for name, test, kind in cases:
        accepted, rejected = (
            100 * np.mean([accepts == wrong for _, accepts in runs(test, kind(elo), CLOSE_RUNS, SEED)])
            for elo, wrong in ((test.elo0, True), (test.elo1, False))
        )
        work = f"Wrong verdicts, {name}, bounds {test.elo0:g} and {test.elo1:g}"
        note = f"{accepted:.1f}% at the lower bound, {rejected:.1f}% at the upper"
        yield Row(
            work, float(max(accepted, rejected)), "%", 100 * test.errors, lower_is_better=True, note=note
        )


def intervals(elo: float, kind: Kind) -> Row:
    stopped = [
        (bets_on(Test(), scores), sample_of(scores)) for scores, _ in runs(Test(), kind, INTERVALS, SEED)
    ]
    found = [bets.estimate(sample, Scale()) for bets, sample in stopped]
    elos = [one.elo for one in found]
    played = np.mean([Scale().elo(sample.mean) for _, sample in stopped])
    note = f"the estimate's mean is {np.mean(elos):+.1f}, its median {np.median(elos):+.1f}; as played, {played:+.1f}"
    covered = float(np.mean([one.low <= elo <= one.high for one in found]))
    return Row(f"Intervals that cover a true {elo:+} Elo", 100 * covered, "%", 94, note=note)


def ratings(name: str, elos: Sequence[float], parents: Sequence[int]) -> Row:
    corrected, plain = (100 * pool_coverage(elos, parents, POOLS, SEED, lucks) for lucks in (True, False))
    note = f"{plain:.0f}% with the stops' luck left in"
    return Row(f"Ratings that cover, {name}", corrected, "%", 93, note=note)


def rows() -> Iterator[Row]:
    yield from games()
    yield from errors()
    yield from (intervals(elo, pairs(elo)) for elo in TRUE_ELOS)
    yield ratings("two versions 100 Elo apart", [0, 100], [0])
    yield ratings("seven tested against one", [0, -200, -100, -50, 50, 100, 200, 300], [0] * 7)
    for step in (50, 100, 200):
        yield ratings(f"a lineage of 12 in steps of {step}", range(0, 12 * step, step), range(11))
