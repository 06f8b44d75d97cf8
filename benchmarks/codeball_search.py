"""CodeBall's search in real self-play: its speed, and the smart simulator's error against the referee."""

import tempfile
from collections.abc import Iterator

import numpy as np

from benchmarks import Row
from farm.local import Local
from sim import Record
from sim.codeball import forecast as smart
from sim.codeball import game, referee
from sim.codeball.rules import BALL, BODIES, ORDER, VIEW
from sim.entries import Hook
from sim.records import blank
from strategies.codeball.search import MEMORY
from strategies.codeball.trials import COUNTS

SEEDS = [9001, 9002]
TICKS = 1950  # the peer was measured over two matches of this length
HORIZON = 100  # ticks
PEER, TARGET = 122_000, 250_000


def local(preset: str, ticks: int) -> Local:
    return Local("codeball", preset, {"ticks": ticks}, folder=tempfile.gettempdir())


def speed_rows() -> Iterator[Row]:
    """The time is all of the bot's, where the peer's is that of its plan search alone."""
    table = local("contest", TICKS)
    totals, seconds = dict.fromkeys(COUNTS.names or (), 0), 0.0
    for seed in SEEDS:
        seconds += table.play(["final", "final"], [seed]).seats["cpu"].sum()
        for memory in table.table.memories:
            counts = memory[: MEMORY.itemsize].view(MEMORY)["futures"]["counts"]
            totals = {name: total + int(counts[name].sum()) for name, total in totals.items()}
    tried = totals["trajectories"]
    note = (
        f"{totals['woke_ball'] / tried:.0%} wake the ball, {totals['discarded'] / tried:.0%} are discarded; "
        f"{totals['steps'] / tried:.0f} steps each"
    )
    work = "CodeBall trajectories, `final` in 3 v 3 self-play"
    yield Row(work, tried / seconds, "/s", TARGET, "TonyK's C++", PEER, recorded=True, note=note)
    results = table.play(["champion", "champion"], SEEDS[:1])
    per_tick = 1000 * results.seats["cpu"].max() / TICKS
    yield Row("CodeBall `champion` at the `contest` preset", per_tick, "ms a tick", 20, lower_is_better=True)


def recorded_play(table: Local, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """A match of `final`: the first player's views, and all orders as that player would see them, by tick."""
    views, orders = [], []

    def watch(hook: Hook, seat: int) -> None:
        if hook == Hook.OBSERVE and seat == 0:
            views.append(table.table.views[0].tobytes())
        elif hook == Hook.STEP:
            orders.append(table.table.actions["robots"].reshape(-1).copy())
            orders[-1]["tz"][len(orders[-1]) // 2 :] *= -1

    with table.table.watching(watch):
        table.play(["final", "final"], [seed])
    return np.frombuffer(bytearray(b"".join(views)), VIEW), np.array(orders, ORDER)


def forecast_errors(view: Record, orders: np.ndarray, ticks: int) -> np.ndarray:
    """How far apart each body ends in a 3 v 3 forecast and by the referee, given one row of orders a step."""
    forecast, world = blank(smart.FORECAST), blank(referee.WORLD)
    smart.load(forecast, view, ticks)
    referee.set_up(world, view.team_size, view.has_nitro)
    world.now, world.packs = forecast.now, view.packs
    ours, theirs = forecast.now.bodies, world.now.bodies
    for row in orders:
        for robot, order in enumerate(row):
            referee.command(ours[robot], order, 1.0)
            referee.command(theirs[robot], order, 1.0)
        smart.advance(forecast)
        for _ in range(ticks):
            referee.tick(world)
    return np.sqrt(sum((ours[axis] - theirs[axis]) ** 2 for axis in "xyz"))


def errors_in_play(table: Local, seed: int, ticks: int) -> np.ndarray:
    """`forecast_errors` over the horizon, from every twentieth tick of a match, outside its pauses."""
    views, orders = recorded_play(table, seed)
    goals = views["score"] + views["opponent_score"]
    return np.array(
        [
            forecast_errors(views[tick], orders[tick : tick + HORIZON : ticks], ticks)
            for tick in range(0, len(views) - HORIZON, 20)
            if goals[max(tick - game.PAUSE_TICKS, 0)] == goals[tick + HORIZON]
        ]
    ).reshape(-1, BODIES)


def error_rows() -> Iterator[Row]:
    table = local("quick", 6000)
    for ticks in (1, 2):
        errors = np.concatenate([errors_in_play(table, seed, ticks) for seed in SEEDS])
        ball, robots = errors[:, BALL], errors[:, :BALL]
        note = (
            f"99th percentile {np.percentile(ball, 99):.2g}; robots {np.median(robots):.2g} and "
            f"{np.percentile(robots, 99):.2g}; {len(ball)} forecasts"
        )
        work = f"CodeBall forecast's median error of the ball after {HORIZON} ticks, {ticks} a step"
        yield Row(work, float(np.median(ball)), "units", 0.01, lower_is_better=True, note=note)


def rows() -> Iterator[Row]:
    yield from speed_rows()
    yield from error_rows()
