"""Every command on a tiny and a huge input, with the game `idle`, so that only the farm takes time."""

from collections.abc import Iterator

from benchmarks import Row
from benchmarks._commands import farm, scratch

VERSIONS, MATCHES = 500, 10_000_000
LOOKING = [
    "runs",
    "runs 1",
    "versions idle",
    "show idle one",
    "diff idle one other",
    "export idle other out",
    "add idle one:x2=0 --name new",
    "ratings idle",
    "matches idle one --losses",
    "replay 1",
    "play idle one other",
    "report",
]
PLAYING = [
    "compare idle {0}:x0=0 {0} --fixed",
    "sweep idle {0} x0=0:1:8",
    "tune idle {0}",
    "ablate idle wide.py",
]


def rows() -> Iterator[Row]:
    many = ["one", *(f"one:x1={number / 1000}" for number in range(1, VERSIONS))]
    tiny = dict(timings(["one", "other"], 100, "one", 400))
    for work, seconds in timings(many, MATCHES, "wide.py", 100_000):
        target = 1 if work == "runs" else None
        yield Row(
            f"`{work}`, huge", seconds, "s", target, lower_is_better=True, note=f"tiny: {tiny[work]:.2f} s"
        )


def timings(versions: list[str], matches: int, bot: str, games: int) -> Iterator[tuple[str, float]]:
    """Commands that look do so on a database of one tournament; those that play, play `games` after `farm up`."""
    with scratch():
        farm("play", "idle", "one", "wide.py", "--db", "other.db")  # compiles
        farm("up")
        try:
            yield "tournament", farm("tournament", "idle", *versions, "--games", matches).seconds
            for command in LOOKING:
                yield command.replace(" idle", "").partition(" --")[0], farm(*command.split()).seconds
            for command in PLAYING:
                yield command.split()[0], farm(*command.format(bot).split(), "--games", games).seconds
            yield "results", farm("results", "idle", "--run", 3).seconds
        finally:
            farm("down")
