"""Where each enemy may be: a weighted set of guesses, each a lane, two timers and the trail that led there.

It is a particle filter that branches instead of sampling. Guesses that meet are merged, and the heavier
one's trail stands for both, so the set stays small and yet covers every likely place.
"""

import numpy as np

from sim import Constant, Record, copy_record, jit, record
from sim.pacman import COOLDOWN, DIRECTIONS, MAX_PACS, NOWHERE, SPEED_TIMER

from .champion_lanes import MAX_LANES, TRAIL, add, cell_of, has, way_back, wipe

MAX_GUESSES = 512
READY, FAST, COOLING = range(3)
GAITS = 3

TRACK_CONSTANTS = {
    "track": Constant(True, help="Follow enemies out of sight"),
    "least_guess": Constant(0.001, 1e-5, 0.05, log=True, cost=True, help="Lighter guesses are dropped"),
    "they_speed": Constant(0.85, 0.3, 0.99, help="Chance that an enemy uses SPEED when it is ready"),
    "they_pause": Constant(
        0.03, 0.003, 0.2, log=True, help="Chance that it does not take a step that it could"
    ),
    "they_turn_back": Constant(0.02161, 0.01, 0.6, log=True, help="Its liking for the way that it came"),
    "they_wander": Constant(0.2043, 0.1, 6.0, log=True, help="Scent that every way has; more is less choosy"),
    "they_want_supers": Constant(True, help="Expect the nearest enemy to go for each super pellet"),
    "their_super_pull": Constant(2.51, 1.0, 60.0, log=True, help="Its liking for a step towards it"),
}

GUESS = record(
    trail=TRAIL,  # since the enemy was last seen
    weight=np.float32,
    ate=np.float32,  # points expected this turn
    lane=np.uint16,
    speed=np.int8,
    cooldown=np.int8,
)
GUESSES = record(count=np.int64, all=(GUESS, MAX_GUESSES))

TRACK = record(
    guesses=GUESSES,
    type=np.int64,  # when last seen
    goal=np.int64,  # the super pellet that it is after, or NOWHERE
    goal_distance=np.float64,
    ate=np.float64,  # this turn: the mean and the variance over its guesses
    ate_variance=np.float64,
)

TRACKS = record(
    of=(TRACK, MAX_PACS),
    midway=GUESSES,
    slots=(np.uint16, (MAX_LANES, GAITS)),  # where a guess of that kind was last put
    branch=GUESS,
    odds=(np.float32, DIRECTIONS),
)


@jit
def pin(track: Record, lane: int, speed: int, cooldown: int) -> None:
    """Leaves a single guess."""
    guess, track.guesses.count = track.guesses.all[0], 1
    guess.lane, guess.speed, guess.cooldown, guess.weight = lane, speed, cooldown, 1
    wipe(guess.trail)


@jit
def weigh_exits(memory: Record, constants: Record, goal: int, lane: int) -> None:
    """Fills `tracks.odds` with the chance that an enemy that moves takes each exit."""
    chart, odds, cell = memory.chart, memory.tracks.odds, cell_of(lane)
    total = np.float32(0)
    for way in range(chart.exit_count[cell]):
        onto = memory.lanes.onto[cell, way]
        appeal = np.float32(constants.they_wander) + memory.lanes.scent[onto]
        appeal *= appeal * appeal * np.float32(constants.they_turn_back if way == way_back(lane) else 1.0)
        if goal != NOWHERE and chart.distance[goal, onto >> 2] < chart.distance[goal, cell]:
            appeal *= np.float32(constants.their_super_pull)
        odds[way] = appeal
        total += appeal
    for way in range(DIRECTIONS):
        odds[way] /= total


@jit
def merge(tracks: Record, into: Record, guess: Record, weight: float) -> None:
    gait = READY if guess.cooldown == 0 else FAST if guess.speed > 0 else COOLING
    slot = np.int64(tracks.slots[guess.lane, gait])
    rival = into.all[slot]
    same_gait = (rival.cooldown == 0) == (gait == READY) and (rival.speed > 0) == (gait == FAST)
    if slot < into.count and rival.lane == guess.lane and same_gait:
        total = rival.weight + weight
        if weight > rival.weight:
            copy_record(rival, guess)
        rival.weight = total
    elif into.count < MAX_GUESSES:
        copy_record(into.all[into.count], guess)
        into.all[into.count].weight, tracks.slots[guess.lane, gait] = weight, into.count
        into.count += 1


@jit
def walk(memory: Record, constants: Record, goal: int, guess: Record, into: Record, weight: float) -> None:
    """Branches a guess over one step."""
    tracks, here = memory.tracks, cell_of(np.int64(guess.lane))
    least = constants.least_guess / 4
    if weight * constants.they_pause > least:
        merge(tracks, into, guess, weight * constants.they_pause)
    odds = tracks.odds
    weigh_exits(memory, constants, goal, np.int64(guess.lane))
    for way in range(memory.chart.exit_count[here]):
        if weight * odds[way] > least:
            copy_record(tracks.branch, guess)
            branch, cell = tracks.branch, np.int64(memory.chart.exits[here, way])
            branch.lane = memory.lanes.onto[here, way]
            if not has(guess.trail, cell):
                branch.ate += memory.beliefs.weight[cell] * memory.beliefs.points[cell]
                add(branch.trail, cell)
            merge(tracks, into, branch, weight * odds[way] * (1 - constants.they_pause))


@jit
def advance(memory: Record, constants: Record, track: Record) -> None:
    """Moves an enemy's guesses on by a turn. The heaviest always leaves a branch, so some are left."""
    tracks, guesses, midway = memory.tracks, track.guesses, memory.tracks.midway
    midway.count, heaviest = 0, np.float32(0)
    for index in range(guesses.count):
        heaviest = max(heaviest, guesses.all[index].weight)
    scale = max(1.0, 10 * constants.least_guess / heaviest)
    for index in range(guesses.count):
        guess = guesses.all[index]
        guess.ate, weight = 0, guess.weight * scale
        if weight < constants.least_guess:
            continue
        speeds = constants.they_speed * (guess.cooldown == 0)
        walk(memory, constants, track.goal, guess, midway, weight * (1 - speeds))
        if speeds:
            guess.speed, guess.cooldown = SPEED_TIMER, COOLDOWN
            merge(tracks, midway, guess, weight * speeds)
    guesses.count = 0
    for index in range(midway.count):
        guess = midway.all[index]
        hurries = 0 < guess.speed < SPEED_TIMER
        guess.speed, guess.cooldown = max(guess.speed - 1, 0), max(guess.cooldown - 1, 0)
        if hurries:
            walk(memory, constants, track.goal, guess, guesses, np.float64(guess.weight))
        else:
            merge(tracks, guesses, guess, np.float64(guess.weight))
