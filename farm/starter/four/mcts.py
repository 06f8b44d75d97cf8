"""Monte Carlo tree search with the UCT rule (Kocsis and Szepesvári, 2006).

Each playout walks down the tree, adds the children of the leaf that it reaches, plays on at random, and credits the
result to the nodes on its way. `exploration` starts too high, which a sweep shows.
"""

import math

import numpy as np
from numba import njit

from sim import EVERYONE, OVER, RNG, Constant, Record, copy_record, look_ahead, record, rng

from . import game

MOST_PLAYOUTS = 5000
CONSTANTS = {
    "exploration": Constant(4.0, 0.01, 16.0, log=True, help="The pull towards moves that were tried less"),
    "playouts": Constant(500, 10, MOST_PLAYOUTS, log=True, cost=True, help="Matches imagined in a turn"),
}

FUTURE, play_on = look_ahead(game)

ROOT = 0
NODE = record(
    parent=np.int64,
    seat=np.int64,  # who moved to get here
    column=np.int64,
    first_child=np.int64,  # the others follow it
    children=np.int64,
    visits=np.int64,
    reward=np.float64,  # summed, for `seat`
)
MEMORY = record(rng=RNG, future=FUTURE, size=np.int64, nodes=(NODE, 1 + game.COLUMNS * MOST_PLAYOUTS))


@njit
def play(future: Record, column: int) -> int:
    future.actions[future.state.mover].column = column
    return play_on(future)


@njit
def expand(memory: Record, index: int) -> None:
    state, node = memory.future.state, memory.nodes[index]
    node.first_child = memory.size
    for column in range(game.COLUMNS):
        if state.heights[column] < game.ROWS:
            child = memory.nodes[memory.size]
            child.parent, child.seat, child.column = index, state.mover, column
            child.children, child.visits, child.reward = 0, 0, 0.0
            memory.size += 1
    node.children = memory.size - node.first_child


@njit
def select(memory: Record, node: Record, exploration: float) -> int:
    """A child that has not been tried, or else the one with the highest upper bound."""
    chosen, best = node.first_child, -1.0
    log_visits = math.log(max(node.visits, 1))
    for index in range(node.first_child, node.first_child + node.children):
        child = memory.nodes[index]
        if child.visits == 0:
            return index
        bound = child.reward / child.visits + exploration * math.sqrt(log_visits / child.visits)
        if bound > best:
            chosen, best = index, bound
    return chosen


@njit
def play_out(view: Record, memory: Record, exploration: float) -> None:
    future, index, movers = memory.future, ROOT, EVERYONE
    copy_record(future.state, view)
    while movers != OVER and (index == ROOT or memory.nodes[index].visits):
        if not memory.nodes[index].children:
            expand(memory, index)
        index = select(memory, memory.nodes[index], exploration)
        movers = play(future, memory.nodes[index].column)
    while movers != OVER:
        column = rng.below(memory.rng, game.COLUMNS)
        if future.state.heights[column] < game.ROWS:
            movers = play(future, column)
    rewards = game.score(future.state, 0), game.score(future.state, 1)
    while index != ROOT:
        node = memory.nodes[index]
        node.visits += 1
        node.reward += rewards[node.seat]
        index = node.parent
    memory.nodes[ROOT].visits += 1


@njit
def act(view: Record, memory: Record, constants: Record, action: Record) -> None:
    root = memory.nodes[ROOT]
    memory.size, root.children, root.visits = 1, 0, 0
    for _ in range(constants.playouts):
        play_out(view, memory, constants.exploration)
    most = -1
    for index in range(root.first_child, root.first_child + root.children):
        if memory.nodes[index].visits > most:
            most, action.column = memory.nodes[index].visits, memory.nodes[index].column
