"""Every command, call and page on a tiny and a huge input, with the game `idle`: only the farm takes time."""

import time
from collections.abc import Callable, Iterator

from sqlalchemy import delete

from benchmarks import Row
from benchmarks._browser import CHROMIUM, chromium
from benchmarks._commands import farm as command
from benchmarks._commands import scratch
from benchmarks.pages import load_seconds, served
from db.schema import summaries
from farm import Farm

VERSIONS, MATCHES = 500, 10_000_000
LOOKING: dict[str, Callable[[Farm], object]] = {
    "runs": lambda farm: farm.runs(),
    "runs 1": lambda farm: farm.run(1),
    "versions idle": lambda farm: farm.versions("idle"),
    "show idle one": lambda farm: farm.show("idle", "one"),
    "diff idle one other": lambda farm: farm.diff("idle", "one", "other"),
    "export idle other out": lambda farm: farm.export("idle", "other", "out2"),
    "add idle one:x2=0 --name new": lambda farm: farm.add("idle", "one:x3=0", "newer"),
    "ratings idle": lambda farm: farm.ratings("idle"),
    "matches idle one --losses": lambda farm: farm.matches("idle", "one", "losses"),
    "replay 1": lambda farm: farm.replay(2),
    "play idle one other": lambda farm: farm.play("idle", "one", "other"),
    "report": lambda farm: farm.report(),
}
PLAYING: dict[str, Callable[[Farm, str, int], object]] = {
    "compare idle {0}:x0=0 {0} --fixed": lambda farm, bot, games: farm.compare(
        "idle", f"{bot}:x0=0", bot, games=games, fixed=True
    ),
    "sweep idle {0} x0=0:1:8": lambda farm, bot, games: farm.sweep("idle", bot, "x0=0:1:8", games=games),
    "tune idle {0}": lambda farm, bot, games: farm.tune("idle", bot, games=games),
    "ablate idle wide.py": lambda farm, bot, games: farm.ablate("idle", "wide.py", games=games),
}
PAGES = [
    "/",
    "/pool/1",
    "/runs",
    "/run/1",
    "/run/4",
    "/run/6",
    "/run/8",
    "/run/10",
    "/versions",
    "/version/1",
    "/matches",
    "/matches?version=one&show=losses",
]
MINUTE_LONG = [
    "tournament idle slow.py slow.py:x0=0 --games 4",
    "compare idle slow.py:x0=0 slow.py --fixed --games 4",
]


def rows() -> Iterator[Row]:
    many = ["one", *(f"one:x1={number / 1000}" for number in range(1, VERSIONS))]
    tiny = dict(timings(["one", "other"], 100, "one", 400))
    for work, seconds in timings(many, MATCHES, "wide.py", 100_000):
        target = 1 if work == "`runs`" else None
        yield Row(
            f"{work}, huge", seconds, "s", target, lower_is_better=True, note=f"tiny: {tiny[work]:.2f} s"
        )
    with scratch():
        for line in MINUTE_LONG:
            seconds = command(*line.split(), "--workers", 2).seconds
            work = f"`{line.split()[0]}`, four matches of a minute on two workers"
            yield Row(work, seconds, "s", lower_is_better=True)


def timings(versions: list[str], matches: int, bot: str, games: int) -> Iterator[tuple[str, float]]:
    """What looks does so on a database of one tournament; what plays, plays `games` after `farm up`."""
    with scratch(), Farm(quiet=True) as farm:
        command("play", "idle", "one", "wide.py", "--db", "other.db")  # compiles
        command("up")
        try:
            yield "`tournament`", command("tournament", "idle", *versions, "--games", matches).seconds
            for line, call in LOOKING.items():
                work = line.replace(" idle", "").partition(" --")[0]
                yield f"`{work}`", command(*line.split()).seconds
                with farm.database.write() as connection:
                    connection.execute(delete(summaries))
                yield f"`{work}` in Python", timed(call, farm)
            yield "`report` again", command("report").seconds
            for line, play in PLAYING.items():
                work = line.split()[0]
                yield f"`{work}`", command(*line.format(bot).split(), "--games", games).seconds
                yield f"`{work}` in Python", timed(play, farm, bot, games)
            yield "`results`", command("results", "idle", "--run", 4).seconds
            yield "`results` in Python", timed(farm.results, "idle", 4)
            yield from page_timings()
        finally:
            command("down")


def page_timings() -> Iterator[tuple[str, float]]:
    if CHROMIUM:
        command("report")  # brings the summaries up to date
        with chromium() as browser, served() as base:
            for path in PAGES:
                yield f"The page {path}", load_seconds(browser, base + path)


def timed(call: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - started
