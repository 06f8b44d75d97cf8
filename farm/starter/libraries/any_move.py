"""Takes any legal action, with a taste for those in the middle of the list if `centre` is above 0.

A view has `observation`, `reward` and `info` as `env.last()` gives them, and `legal_actions` and `action_space`.
"""

import random

from sim import Constant

CONSTANTS = {"centre": Constant(0.0, 0.0, 1.0, help="The chance of taking the middle action")}


def act(view, memory, constants):
    actions = view.legal_actions
    return actions[len(actions) // 2] if random.random() < constants.centre else random.choice(actions)
