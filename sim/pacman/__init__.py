"""Pac-Man, CodinGame's Spring Challenge 2020. What this package exports is what a bot is written with."""

from sim.pacman.chart import CHART, FAR, survey
from sim.pacman.orders import beats, counter, move, speed_up, switch
from sim.pacman.terms import (
    COOLDOWN,
    DEAD,
    DIRECTIONS,
    DOWN,
    LAST_TURN,
    LEFT,
    MAX_CELLS,
    MAX_PACS,
    MOVE,
    NOWHERE,
    PAPER,
    PELLET,
    RIGHT,
    ROCK,
    SCISSORS,
    SPEED,
    SPEED_TIMER,
    SUPER_PELLET,
    SUPER_PELLETS,
    SWITCH,
    UNSEEN,
    UP,
    WAIT,
)

REVISION = 1

__all__ = [
    *("CHART", "FAR", "survey", "beats", "counter", "move", "speed_up", "switch"),
    *("COOLDOWN", "LAST_TURN", "MAX_CELLS", "MAX_PACS", "SPEED_TIMER", "SUPER_PELLETS"),
    *("ROCK", "PAPER", "SCISSORS", "DEAD", "WAIT", "MOVE", "SPEED", "SWITCH"),
    *("LEFT", "RIGHT", "UP", "DOWN", "DIRECTIONS", "NOWHERE", "UNSEEN", "PELLET", "SUPER_PELLET"),
]
