"""The same bot, but it sleeps, so that a match between two of them takes a minute."""

import time

from sim import Constant, Record

CONSTANTS = {"x0": Constant(0.5, 0.0, 1.0)}


def act(view: Record, memory: Record, constants: Record, action: Record) -> None:
    time.sleep(30)
