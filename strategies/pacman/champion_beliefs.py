"""Weighs the guesses about the enemies against what is seen, and from them the chance of each pellet."""

import numpy as np

from sim import Constant, Record, jit, record, trailing_zeros
from sim.pacman import DEAD, FAR, MAX_CELLS, MAX_PACS, NOWHERE, PELLET, SUPER_PELLET, UNSEEN

from .champion_lanes import TRAIL, TRAIL_WORDS, add, cell_of, has, standing_on, wipe
from .champion_tracks import advance, pin
from .doubts import doubt_corridors, doubt_track

# What is left of a guess's weight when it is contradicted. Never nothing: it may have stood for others.
WOULD_BE_SEEN, CROSSED_A_PELLET, WRONG_TIMERS, EACH_STEP_ASTRAY = 1e-4, 0.01, 0.2, 0.03
ASTRAY = np.maximum(EACH_STEP_ASTRAY ** np.arange(FAR), 1e-20)
LEAST_COUNTED = 0.005  # a lighter guess's trail is not worth reading

BELIEF_CONSTANTS = {
    "read_trails": Constant(True, help="Expect no pellets where an enemy has probably been"),
    "trail_trust": Constant(0.9739, 0.5, 0.999, help="Chance that a pellet on the trail is gone"),
    "read_gaps": Constant(True, help="Favour the guesses that explain missing pellets"),
    "unexplained": Constant(0.03, 0.003, 0.5, log=True, help="Chance that one is missing though none does"),
    "read_score": Constant(True, help="Favour the guesses that explain the enemy's score"),
    "score_noise": Constant(0.5, 0.05, 4.0, log=True, help="Variance of a turn's score about the guesses"),
    "absence_doubt": Constant(0.5126, 0.0, 0.95, help="Doubt cast on a corridor whose mouth is found empty"),
    "staleness": Constant(0.002, 0.0002, 0.02, log=True, help="Doubt cast on any hidden pellet, each turn"),
}

BELIEFS = record(
    worth=(np.float32, MAX_CELLS),  # expected points
    weight=(np.float32, MAX_CELLS),  # the chance of a pellet, leaving out the trails of enemies still hidden
    chance=(np.float32, MAX_CELLS),  # with them
    crossed=(np.float32, MAX_CELLS),  # the chance that one enemy has been there
    points=(np.uint8, MAX_CELLS),
    empty=(np.uint8, MAX_CELLS),
    present=TRAIL,  # the pellets in sight
    gap_count=np.int64,
    gaps=(np.int64, MAX_CELLS),  # the cells found this turn to have been emptied by an enemy
    gap_shares=(np.float32, (MAX_CELLS, MAX_PACS)),  # the chance that each enemy has been on each
    total=np.int64,
    their_score=np.int64,
)


@jit
def clear_cell(beliefs: Record, cell: int) -> None:
    beliefs.empty[cell], beliefs.weight[cell] = True, 0


@jit
def begin(memory: Record, view: Record) -> None:
    beliefs = memory.beliefs
    for cell in range(view.maze.cells):
        beliefs.weight[cell], beliefs.points[cell] = 1, max(PELLET, view.pellets[cell])
        beliefs.total += beliefs.points[cell]
    beliefs.total -= 2 * view.pacs
    for number in range(view.pacs):
        me, track = view.mine[number], memory.tracks.of[number]
        start = np.int64(memory.chart.mirror[me.cell])
        track.type = me.type
        pin(track, standing_on(start), me.speed, me.cooldown)
        clear_cell(beliefs, start)
        clear_cell(beliefs, me.cell)


@jit
def read_pellets(beliefs: Record, view: Record) -> None:
    beliefs.gap_count = 0
    wipe(beliefs.present)
    for cell in range(view.maze.cells):
        if view.pellets[cell] > 0:
            add(beliefs.present, cell)
        elif (view.pellets[cell] == 0 or beliefs.points[cell] == SUPER_PELLET) and not beliefs.empty[cell]:
            beliefs.gaps[beliefs.gap_count] = cell
            beliefs.gap_count += 1


@jit
def normalise(guesses: Record) -> None:
    total = 0.0
    for index in range(guesses.count):
        total += guesses.all[index].weight
    for index in range(guesses.count):
        guesses.all[index].weight /= total


@jit
def weigh_by_sight(memory: Record, view: Record, number: int) -> None:
    guesses, enemy, present = memory.tracks.of[number].guesses, view.theirs[number], memory.beliefs.present
    for index in range(guesses.count):
        guess = guesses.all[index]
        cell, crossed = cell_of(np.int64(guess.lane)), np.uint64(0)
        for word in range(TRAIL_WORDS):
            crossed |= guess.trail.words[word] & present.words[word]
            guess.trail.words[word] &= ~present.words[word]
        likelihood = CROSSED_A_PELLET if crossed else 1.0
        if enemy.cell != NOWHERE:
            likelihood *= ASTRAY[memory.chart.distance[enemy.cell, cell]]
            likelihood *= 1.0 if guess.cooldown == enemy.cooldown else WRONG_TIMERS
        elif view.pellets[cell] != UNSEEN and view.pellets[cell] != SUPER_PELLET:
            likelihood *= WOULD_BE_SEEN
        guess.weight *= likelihood
    normalise(guesses)


@jit
def sum_up(beliefs: Record, track: Record, number: int) -> None:
    """What this enemy's guesses say of the score and the gaps: the others' must explain the rest."""
    mean = square = 0.0
    for gap in range(beliefs.gap_count):
        beliefs.gap_shares[gap, number] = 0
    for index in range(track.guesses.count):
        guess = track.guesses.all[index]
        mean, square = mean + guess.weight * guess.ate, square + guess.weight * guess.ate * guess.ate
        for gap in range(beliefs.gap_count):
            beliefs.gap_shares[gap, number] += guess.weight * has(guess.trail, beliefs.gaps[gap])
    track.ate, track.ate_variance = mean, max(square - mean * mean, 0.0)


@jit
def surprise(beliefs: Record, pacs: int, gap: int, but: int) -> float:
    """The chance that a gap's pellet would still be there, for all that the enemies but one did."""
    chance = np.float64(beliefs.weight[beliefs.gaps[gap]])
    for number in range(pacs):
        chance *= max(1.0 - beliefs.gap_shares[gap, number], 0.0) if number != but else 1.0
    return chance


@jit
def weigh_by_gaps(beliefs: Record, constants: Record, guesses: Record, pacs: int, number: int) -> None:
    for gap in range(beliefs.gap_count):
        cell = beliefs.gaps[gap]
        otherwise = max(1 - surprise(beliefs, pacs, gap, number), constants.unexplained)
        if beliefs.points[cell] == PELLET:  # the gaps along a corridor are hardly separate evidence
            otherwise **= beliefs.gap_count**-0.7
        for index in range(guesses.count):
            guesses.all[index].weight *= 1.0 if has(guesses.all[index].trail, cell) else otherwise


@jit
def weigh_by_score(memory: Record, constants: Record, view: Record, number: int) -> None:
    owed, variance = np.float64(view.their_score - memory.beliefs.their_score), constants.score_noise
    for other in range(view.pacs):
        if other != number:
            owed -= memory.tracks.of[other].ate
            variance += memory.tracks.of[other].ate_variance
    guesses = memory.tracks.of[number].guesses
    for index in range(guesses.count):
        error = guesses.all[index].ate - owed
        misfit = 1 + error * error / (4 * variance)  # a bell with heavy tails, as in Student's t
        guesses.all[index].weight /= misfit * misfit


@jit
def apply_trails(beliefs: Record, guesses: Record, chances: np.ndarray, cells: int, trust: float) -> None:
    """Lowers each cell's chance by that of this enemy having crossed it."""
    counted = 1e-9
    for index in range(guesses.count):
        guess = guesses.all[index]
        if guess.weight > LEAST_COUNTED:
            counted += guess.weight
            for word in range(TRAIL_WORDS):
                bits = guess.trail.words[word]
                while bits:
                    beliefs.crossed[np.uint64(64 * word + trailing_zeros(bits))] += guess.weight
                    bits &= bits - np.uint64(1)
    scale = np.float32(trust / counted)
    for cell in range(cells):
        chances[cell] *= np.float32(1) - scale * beliefs.crossed[cell]
        beliefs.crossed[cell] = 0


@jit
def settle_sighting(memory: Record, constants: Record, view: Record, number: int) -> None:
    """An enemy is in sight: its likely trails go into the record, and one guess is left, or none if dead."""
    track, enemy, beliefs, chart = memory.tracks.of[number], view.theirs[number], memory.beliefs, memory.chart
    guesses, lane, best = track.guesses, standing_on(enemy.cell), np.float32(-1)
    for index in range(guesses.count):
        if guesses.all[index].weight > best:
            lane, best = np.int64(guesses.all[index].lane), guesses.all[index].weight
    trust = constants.trail_trust * constants.read_trails
    apply_trails(beliefs, guesses, beliefs.weight, view.maze.cells, trust)
    if cell_of(lane) != enemy.cell:
        doubt_track(beliefs, chart, cell_of(lane), enemy.cell, trust)
        lane = standing_on(enemy.cell)
    pin(track, lane, enemy.speed, enemy.cooldown)
    track.type, guesses.count = enemy.type, enemy.type != DEAD


@jit
def balance(beliefs: Record, view: Record) -> None:
    """Scales the odds of the hidden pellets until they add up to the points that are left."""
    remaining, odds = beliefs.total - view.my_score - view.their_score, np.float32(1)
    pellets = remaining - view.super_count * (SUPER_PELLET - PELLET)
    for _ in range(4):  # Newton's method
        total, slope = np.float32(0), np.float32(1e-3)
        for cell in range(view.maze.cells):
            prior = beliefs.chance[cell]
            beliefs.worth[cell] = odds * prior / (odds * prior + (np.float32(1) - prior))
        for cell in range(view.maze.cells):
            total += beliefs.worth[cell]
            slope += beliefs.worth[cell] * (np.float32(1) - beliefs.worth[cell])
        change = np.float32(min(abs(pellets - total) / slope, 3.0) + 1)
        odds = odds * change if pellets > total else odds / change
    for cell in range(view.maze.cells):
        beliefs.chance[cell] = beliefs.worth[cell]
        beliefs.worth[cell] *= beliefs.points[cell]


@jit
def estimate_pellets(memory: Record, constants: Record, view: Record) -> None:
    beliefs, kept = memory.beliefs, np.float32(1 - constants.staleness)
    for gap in range(beliefs.gap_count):
        clear_cell(beliefs, beliefs.gaps[gap])
    for cell in range(view.maze.cells):
        beliefs.weight[cell] = np.float32(1) if view.pellets[cell] > 0 else beliefs.weight[cell] * kept
        beliefs.chance[cell] = beliefs.weight[cell]
    for number in range(view.pacs * constants.read_trails):
        guesses = memory.tracks.of[number].guesses
        apply_trails(beliefs, guesses, beliefs.chance, view.maze.cells, constants.trail_trust)
    balance(beliefs, view)


@jit
def assign_goals(memory: Record, constants: Record, view: Record) -> None:
    """Each enemy is after the closest of the super pellets to which it is, on average, the nearest."""
    for number in range(view.pacs):
        memory.tracks.of[number].goal = NOWHERE
    for index in range(view.super_count * constants.they_want_supers):
        goal, nearest, least = view.supers[index], memory.tracks.of[0], np.inf
        for number in range(view.pacs):
            guesses, mean = memory.tracks.of[number].guesses, 0.0
            for which in range(guesses.count):
                guess = guesses.all[which]
                mean += guess.weight * memory.chart.distance[goal, cell_of(np.int64(guess.lane))]
            if guesses.count and mean < least:
                nearest, least = memory.tracks.of[number], mean
        if nearest.goal == NOWHERE or least < nearest.goal_distance:
            nearest.goal, nearest.goal_distance = goal, least


@jit
def update(memory: Record, constants: Record, view: Record) -> None:
    beliefs, tracks = memory.beliefs, memory.tracks.of
    read_pellets(beliefs, view)
    for number in range(view.pacs):
        if not constants.track and view.theirs[number].cell == NOWHERE:
            tracks[number].guesses.count = 0
        if view.turn > 1:
            advance(memory, constants, tracks[number])
        weigh_by_sight(memory, view, number)
        sum_up(beliefs, tracks[number], number)
    for number in range(view.pacs):
        if constants.read_gaps:
            weigh_by_gaps(beliefs, constants, tracks[number].guesses, view.pacs, number)
        if constants.read_score:
            weigh_by_score(memory, constants, view, number)
        normalise(tracks[number].guesses)
    for gap in range(beliefs.gap_count):
        doubt = constants.absence_doubt * surprise(beliefs, view.pacs, gap, view.pacs)
        doubt_corridors(beliefs, memory.chart, view, beliefs.gaps[gap], doubt)
    for number in range(view.pacs):
        if view.theirs[number].cell != NOWHERE and tracks[number].type != DEAD:
            settle_sighting(memory, constants, view, number)
    estimate_pellets(memory, constants, view)
    assign_goals(memory, constants, view)
    beliefs.their_score = view.their_score
