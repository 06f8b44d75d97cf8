"""Types and orders, for compiled and plain-Python bots alike."""

from numba import njit

from sim.pacman.terms import MOVE, SPEED, SWITCH
from sim.records import Record


@njit
def counter(kind: int) -> int:
    """The type that beats this one."""
    return (kind + 1) % 3


@njit
def beats(kind: int, other: int) -> bool:
    """Whether one living type beats another."""
    return kind - other == 1 or other - kind == 2


@njit
def move(order: Record, maze: Record, cell: int) -> None:
    order.kind, order.x, order.y = MOVE, maze.x[cell], maze.y[cell]


@njit
def speed_up(order: Record) -> None:
    order.kind = SPEED


@njit
def switch(order: Record, kind: int) -> None:
    order.kind, order.type = SWITCH, kind
