"""The CodeBall referee's exact ticks, on the workload on which the peer was measured."""

import time
from collections.abc import Iterator
from math import cos, hypot, pi, sin

import numpy as np
from numba import njit

from benchmarks import Row
from sim import RNG, Record, rng
from sim.codeball import game
from sim.codeball.rules import BALL, GROUND_SPEED, JUMP_SPEED
from sim.constants import layout, pack
from sim.records import blank

EPISODES, EPISODE_TICKS, ORDER_TICKS = 1500, 300, 10
FORMATS = {2: (62_300, 250_000), 3: (41_600, 170_000)}  # team size: the peer's ticks a second, and the target


@njit
def episode(state: Record, actions: np.ndarray, dice: Record) -> int:
    """From kickoff to a goal, each robot running at the ball or anywhere, at times jumping or on nitro."""
    bodies, size = state.world.now.bodies, state.team_size
    while state.tick < EPISODE_TICKS and not state.pause:
        for i in range(2 * size if state.tick % ORDER_TICKS == 0 else 0):
            angle = 2 * pi * rng.uniform(dice)
            x, z = cos(angle), sin(angle)
            if rng.uniform(dice) < 0.5:
                x, z = bodies[BALL].x - bodies[i].x, bodies[BALL].z - bodies[i].z
            order, scale = actions[i // size].robots[i % size], GROUND_SPEED / hypot(x, z)
            order.tx, order.tz = x * scale, z * scale * (1 if i < size else -1)
            order.jump = JUMP_SPEED if rng.uniform(dice) < 0.1 else 0.0
            order.use_nitro = rng.uniform(dice) < 0.2
        game.step(state, actions)
    return state.tick


def ticks_per_second(team_size: int, episodes: int) -> float:
    options = pack(layout(game.OPTIONS), {"team_size": team_size, "nitro": True, "ticks": EPISODE_TICKS})[0]
    actions, dice = np.zeros(game.SEATS, game.ACTION), blank(RNG)
    ticks, seconds = 0, 0.0
    for seed in range(episodes):
        state = blank(game.STATE)
        game.start(state, options, seed)
        began = time.process_time()
        ticks += episode(state, actions, dice)
        seconds += time.process_time() - began
    return ticks / seconds


def rows() -> Iterator[Row]:
    ticks_per_second(2, 1)
    for size, (peer, target) in FORMATS.items():
        work, rate = f"CodeBall exact ticks, {size} v {size}", ticks_per_second(size, EPISODES)
        yield Row(work, rate, "/s", target, "ud1's C++", peer, recorded=True)
