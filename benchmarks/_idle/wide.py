"""The same bot with 200 constants and 20 switches."""

from sim import Constant

from .bot import act

__all__ = ["act"]

CONSTANTS = {f"x{number}": Constant(0.5, 0.0, 1.0) for number in range(200)}
CONSTANTS |= {f"switch{number}": Constant(True) for number in range(20)}
