"""What a pac of `routes` does about the enemies that it can see."""

from sim import Constant, Record, jit
from sim.pacman import DEAD, NOWHERE, beats, counter, speed_up, switch

from .routes_search import add_around

FIGHT_CONSTANTS = {
    "flee": Constant(True, help="Run from a nearby enemy that beats this pac"),
    "flee_radius": Constant(3, 1, 8, help="Steps within which such an enemy is a threat"),
    "flee_fast_radius": Constant(1, 0, 3, help="Further steps if it is fast"),
    "flee_penalty": Constant(20.0, 1.0, 60.0, log=True, help="Penalty for the threat's own cell"),
    "keep_fleeing": Constant(True, help="Do not turn back when the pursuer is lost from sight"),
    "flee_turns": Constant(3, 1, 8, help="Turns for which that holds"),
    "flee_back_penalty": Constant(10.0, 0.5, 40.0, log=True, help="Penalty for turning back then"),
    "counter_switch": Constant(True, help="With the ability ready, SWITCH to beat a threat"),
    "switch_radius": Constant(3, 1, 8, help="Steps within which it switches"),
    "chase": Constant(True, help="Chase an enemy that this pac beats"),
    "chase_radius": Constant(3, 1, 8, help="Steps within which it gives chase"),
    "chase_pull": Constant(1.0, 0.05, 5.0, log=True, help="Points for each step towards the prey"),
    "pounce": Constant(True, help="Prefer a route through the cell of such an enemy"),
    "pounce_bonus": Constant(3.0, 0.0, 12.0, help="Bonus for that cell"),
    "prey_cooldown": Constant(1, 0, 6, help="The least cooldown at which an enemy counts as prey"),
    "speed": Constant(True, help="Use SPEED as soon as it is ready"),
    "run_first": Constant(True, help="Skip SPEED while fleeing"),
    "hold_ground": Constant(True, help="Do not give way to an enemy that blocks this pac"),
    "patience": Constant(6, 1, 20, help="Collisions in a row after which it may, on the toss of a coin"),
    "hold_speed": Constant(True, help="After repeated collisions, let the enemy stop for SPEED first"),
    "hold_after": Constant(2, 1, 6, help="Collisions in a row after which SPEED is held back"),
    "hold_turns": Constant(3, 1, 10, help="Turns for which it is held back at most"),
}


@jit
def find_threat(chart: Record, constants: Record, view: Record, me: Record) -> int:
    """The number of the nearest enemy that this pac must fear, or NOWHERE."""
    threat, least = NOWHERE, constants.flee_radius + 1
    for number in range(view.pacs):
        enemy = view.theirs[number]
        if enemy.cell != NOWHERE and enemy.type != DEAD and beats(enemy.type, me.type):
            distance = chart.distance[me.cell, enemy.cell] - constants.flee_fast_radius * (enemy.speed > 0)
            if distance < least:
                threat, least = number, distance
    return threat


@jit
def use_ability(
    chart: Record, constants: Record, view: Record, me: Record, pac: Record, order: Record
) -> None:
    """Notes whether the pac is fleeing, and gives it an ability order if one is called for."""
    threat = find_threat(chart, constants, view, me)
    pac.fleeing = max(pac.fleeing - 1, 0)
    if threat != NOWHERE and constants.flee:
        pac.fleeing = 1 + (constants.flee_turns if constants.keep_fleeing else 0)
    if me.cooldown > 0:
        pac.held = 0
        return
    if threat != NOWHERE and constants.counter_switch:
        enemy = view.theirs[threat]
        if chart.distance[me.cell, enemy.cell] <= constants.switch_radius:
            switch(order, counter(enemy.type))
            pac.fleeing = 0
            return
    if constants.hold_speed and pac.collisions >= constants.hold_after and pac.held < constants.hold_turns:
        pac.held += 1
    elif constants.speed and not (constants.run_first and pac.fleeing):
        speed_up(order)


@jit
def mind_enemies(errand: Record, chart: Record, constants: Record, view: Record, me: Record) -> None:
    """Marks threats and prey on the errand."""
    nearest_prey = constants.chase_radius + 1
    for number in range(view.pacs):
        enemy = view.theirs[number]
        if enemy.cell == NOWHERE or enemy.type == DEAD:
            continue
        distance = chart.distance[me.cell, enemy.cell]
        if beats(enemy.type, me.type) and constants.flee:
            radius = constants.flee_radius + constants.flee_fast_radius * (enemy.speed > 0)
            if distance <= radius:
                add_around(errand, chart, view.maze.cells, enemy.cell, radius, -constants.flee_penalty)
        elif beats(me.type, enemy.type) and enemy.cooldown >= constants.prey_cooldown:
            errand.gain[enemy.cell] += constants.pounce_bonus * constants.pounce
            if constants.chase and distance < nearest_prey:
                errand.target, errand.pull, nearest_prey = enemy.cell, constants.chase_pull, distance
