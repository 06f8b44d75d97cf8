"""A plain-Python bot with a data file. With DAWDLE set it plays the same, slowly enough to be interrupted."""

import os
import random
import time
from pathlib import Path

from sim import Constant

CONSTANTS = {
    "bid": Constant(3, 0, 7),
    "moods": Constant(True),
    "tantrums": Constant(0.0, 0.0, 1.0, help="The share of matches in which it raises"),
}
MOODS = [int(word) for word in Path(__file__).with_name("moods.txt").read_text().split()]


def act(view, memory, constants, action):
    if view.turn == 0:
        time.sleep(float(os.environ.get("DAWDLE", 0)))
        memory.mood = random.choice(MOODS) if constants.moods else 0
        if random.random() < constants.tantrums:
            raise ValueError("a tantrum")
    action.bid = constants.bid + memory.mood


def explain(view, memory, constants, action, canvas):
    canvas.note(f"in mood {memory.mood}")
