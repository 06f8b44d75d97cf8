"""Tries a few actions, plays each out at random, and takes the best. Where it cannot look ahead, it takes any.

A view has `seat`, `legal_actions`, `observation_string()`, `information_state_string()` and their tensors.
"""

import random

from sim import Constant

CONSTANTS = {
    "playouts": Constant(8, 1, 1000, cost=True, help="Random games a turn"),
    "depth": Constant(60, 1, 1000, cost=True, help="Moves in each"),
}


def act(view, memory, constants):
    actions = random.sample(view.legal_actions, min(len(view.legal_actions), constants.playouts))
    if not view.sees_all or len(actions) == 1 or view.clone().is_simultaneous_node():
        return actions[0]
    tries = range(constants.playouts // len(actions))
    return max(actions, key=lambda action: sum(play_out(view, action, constants.depth) for _ in tries))


def play_out(view, action, depth):
    state = view.clone()
    state.apply_action(action)
    for _ in range(depth):
        if state.is_terminal() or state.is_simultaneous_node():
            break
        if state.is_chance_node():
            outcomes, chances = zip(*state.chance_outcomes(), strict=True)
            state.apply_action(random.choices(outcomes, chances)[0])
        else:
            state.apply_action(random.choice(state.legal_actions()))
    return state.player_return(view.seat) if state.is_terminal() else 0
