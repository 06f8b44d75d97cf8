"""Takes any legal action."""

import random


def act(view, memory, constants):
    return random.choice(view.legal_actions)
