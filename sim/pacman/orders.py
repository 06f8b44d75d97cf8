"""Types and orders, for compiled and plain-Python bots alike."""

from sim import jit
from sim.pacman.terms import MOVE, SPEED, SWITCH
from sim.records import Record


@jit
def counter(kind: int) -> int:
    """The type that beats this one."""
    return (kind + 1) % 3


@jit
def beats(kind: int, other: int) -> bool:
    """Whether one living type beats another."""
    return kind - other == 1 or other - kind == 2


@jit
def move(order: Record, maze: Record, cell: int) -> None:
    order.kind, order.x, order.y = MOVE, maze.x[cell], maze.y[cell]


@jit
def speed_up(order: Record) -> None:
    order.kind = SPEED


@jit
def switch(order: Record, kind: int) -> None:
    order.kind, order.type = SWITCH, kind
