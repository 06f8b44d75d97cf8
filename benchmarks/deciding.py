"""The sequential test beside Fishtest's, on the same synthetic rounds: games, errors, coverage and bias."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from benchmarks import Row
from benchmarks._coins import screen
from benchmarks._rounds import (
    Kind,
    bets_on,
    fishtest_verdicts,
    four_seats,
    our_verdicts,
    pairs,
    pool_coverage,
    rare_routs,
    runs,
    sample_of,
    wealth,
    wrong_shares,
)
from db.database import MEMORY
from farm import Farm
from farm.experiments.compare import Comparison
from farm.experiments.trial import Verdict
from farm.output.elo import spell_gap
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
CLOSE_RUNS = 4000
CLEAR_RUNS = 2000
REAL_RUNS = 300
FIELD_RUNS = 500
LABEL_RUNS = 200
INTERVALS = 2000
POOLS = 200
TRUE_ELOS = (-200, -50, -10, -1, 0, 1, 5, 10, 12, 20, 30, 50, 100, 200)
KINDS: dict[str, Callable[[float], Kind]] = {
    "two independent games": pairs,
    "60% draws": lambda elo: pairs(elo, draws=0.6),
    "four seats": four_seats,
    "rare routs by NEW": lambda elo: rare_routs(elo, winner=0),
    "rare routs by OLD": lambda elo: rare_routs(elo, winner=1),
}
REAL_PAIRS = (
    ("pacman", "routes:decay=0.95", "routes", 4000),
    ("pacman", "routes-tuned", "routes", 4000),
    ("pacman", "routes:flee=off", "routes", 4000),
    ("pacman", "greedy", "routes", 2000),
    ("castle", "hunter", "field", 3000),
    ("castle", "field-swept", "field", 3000),
    ("codeball", "v16", "keeper", 100),
)


def share(work: str, kind: Kind, count: int, target: float | None = None, games_a_round: float = 2) -> Row:
    ours, theirs = (
        games_a_round * np.array([len(scores) for scores, _ in runs(Test(), kind, count, SEED, verdicts)])
        for verdicts in (our_verdicts, fishtest_verdicts)
    )
    ratio = ours.mean() / theirs.mean()
    error = (ours - ratio * theirs).std() / theirs.mean() / np.sqrt(count)
    note = f"{ours.mean():,.0f} games against {theirs.mean():,.0f}; standard error {error:.3f}"
    return Row(f"Games to a verdict, {work}", ratio, "of its games", target, "Fishtest", 1, False, True, note)


def games() -> Iterator[Row]:
    for elo, target in SHARES.items():
        case = {ROUT: "every game won", -ROUT: "every game lost"}.get(elo, f"a true {elo:+} Elo")
        yield share(case, pairs(elo), CLOSE_RUNS if elo in (0, 10) else CLEAR_RUNS, target)


def real_games() -> Iterator[Row]:
    """Each pair plays a fixed number of games. Both tests then draw their rounds from those."""
    with Farm(MEMORY, quiet=True) as farm:
        for game, new, old, count in REAL_PAIRS:
            found = farm.compare(game, new, old, games=count, fixed=True, seed=SEED, workers=0)
            assert isinstance(found, Comparison)
            kind = Kind(np.array(found.scores), np.array(found.counts) / found.rounds)
            work = f"{game}, `{new}` against `{old}` ({spell_gap(found.elo, 0)} Elo in {found.games:,} games)"
            yield share(work, kind, REAL_RUNS, games_a_round=found.games / found.rounds)


def errors() -> Iterator[Row]:
    cases = [(name, Test(), kind) for name, kind in KINDS.items()]
    others = (Test(-10, 0), Test(0, 30), Test(0, 200), Test(300, 350), Test(0, 30, 0.01), Test(0, 30, 0.25))
    cases += [("two independent games", test, pairs) for test in others]
    for name, test, kind in cases:
        shares = wrong_shares(test, kind(test.elo0), kind(test.elo1), CLEAR_RUNS, SEED)
        accepted, rejected = (100 * share for share in shares)
        work = f"Wrong verdicts, {name}, bounds {test.elo0:g} and {test.elo1:g}"
        note = f"{accepted:.2f}% at the lower bound, {rejected:.2f}% at the upper"
        yield Row(
            work, float(max(accepted, rejected)), "%", 100 * test.errors, lower_is_better=True, note=note
        )


def field_errors() -> Row:
    def wrong(elo: float, verdict: Verdict) -> float:
        found = (screen([elo], SEED + run, field=(-150, 0), bounds=[0, 50]) for run in range(FIELD_RUNS))
        return 100 * float(np.mean([one.verdict == verdict for one in found]))

    accepted, rejected = wrong(0, Verdict.BETTER), wrong(50, Verdict.NOT_BETTER)
    note = f"{accepted:.1f}% at the lower bound, {rejected:.1f}% at the upper"
    work = "Wrong verdicts, against two opponents, bounds 0 and 50"
    return Row(work, max(accepted, rejected), "%", 5, lower_is_better=True, note=note)


def labels() -> Iterator[Row]:
    useless = [screen([0] * 20, SEED + run, bounds=[0, 30], label="best") for run in range(LABEL_RUNS)]
    passed = np.mean([any(one.test.verdict == Verdict.BETTER for one in run.candidates) for run in useless])
    moved = 100 * float(np.mean([run.winner is not None for run in useless]))
    note = f"one of them passed its first test in {passed:.0%} of {LABEL_RUNS} runs; bounds 0 and 30"
    yield Row(
        "The label moves, 20 useless candidates", moved, "% of runs", 5, lower_is_better=True, note=note
    )
    winners = [screen([-100, 50, 100, 200], SEED + run, label="best").winner for run in range(LABEL_RUNS)]
    yield Row(
        "The label goes to the best of -100, +50, +100 and +200",
        100 * winners.count("3") / LABEL_RUNS,
        "% of runs",
    )


def intervals(elo: float, kind: Kind, name: str = "") -> Row:
    stopped = [scores for scores, _ in runs(Test(), kind, INTERVALS, SEED)]
    found = [bets_on(Test(), scores).final_estimate(sample_of(scores), Scale()) for scores in stopped]
    elos = [one.elo for one in found]
    played = np.mean([Scale().elo(scores.mean()) for scores in stopped])
    always = np.mean([wealth(Test(), scores, Scale().score(elo)).max() < Test().bound for scores in stopped])
    note = (
        f"every progress line covers in {always:.1%}; the estimate's mean is {np.mean(elos):+.1f} "
        f"({played:+.1f} as played), its median {np.median(elos):+.1f}"
    )
    covered = float(np.mean([one.low <= elo <= one.high for one in found]))
    return Row(f"Intervals that cover a true {elo:+} Elo{name}", 100 * covered, "%", 94, note=note)


def ratings(name: str, elos: Sequence[float], parents: Sequence[int]) -> Row:
    corrected, plain = (100 * pool_coverage(elos, parents, POOLS, SEED, lucks) for lucks in (True, False))
    note = f"{plain:.0f}% with the stops' luck left in"
    return Row(f"Ratings that cover, {name}", corrected, "%", 93, note=note)


def rows() -> Iterator[Row]:
    yield from games()
    yield from real_games()
    yield from errors()
    yield field_errors()
    yield from labels()
    yield from (intervals(elo, pairs(elo)) for elo in TRUE_ELOS)
    for name in ("60% draws", "four seats", "rare routs by NEW"):
        yield from (intervals(elo, KINDS[name](elo), f", {name}") for elo in (0, 30))
    yield ratings("two versions 100 Elo apart", [0, 100], [0])
    yield ratings("seven tested against one", [0, -200, -100, -50, 50, 100, 200, 300], [0] * 7)
    for step in (50, 100, 200):
        yield ratings(f"a lineage of 12 in steps of {step}", range(0, 12 * step, step), range(11))
