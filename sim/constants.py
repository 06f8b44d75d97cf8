"""Declared numbers: a bot's constants and a game's options."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, TypeAlias

import numpy as np

Value: TypeAlias = bool | int | float

SWITCH_WORDS = {"on": True, "true": True, "yes": True, "1": True}
SWITCH_WORDS |= {"off": False, "false": False, "no": False, "0": False}


@dataclass(frozen=True)
class Constant:
    """A number that is run-time data, so that changing it compiles nothing.

    It is a switch if the default is a bool, an integer if the default and the range are, and otherwise a
    float. `log` makes sweeps and tunings step by ratios. `cost` marks one that buys thinking time.
    """

    default: Value
    low: float | None = None
    high: float | None = None
    help: str = ""
    log: bool = False
    cost: bool = False
    choices: ClassVar[tuple[Value, ...]] = ()

    def __post_init__(self) -> None:
        for part in ("default", "low", "high"):
            number = getattr(self, part)
            if isinstance(number, np.generic):
                object.__setattr__(self, part, number.item())
            elif not isinstance(number, int | float) and (number is not None or part == "default"):
                raise ValueError(f"a constant's {part} must be a number, not {number!r}")
        if (self.low is None) != (self.high is None):
            raise ValueError("a constant's range needs both ends")
        if self.low is not None and self.high is not None and not -math.inf < self.low < self.high < math.inf:
            raise ValueError(f"the range {self.low}:{self.high} is empty or not finite")
        if self.log and (self.low is None or self.low <= 0):
            raise ValueError("a log constant needs a range above zero")
        object.__setattr__(self, "default", self.parse(self.default))

    @property
    def kind(self) -> type:
        if isinstance(self.default, bool):
            return bool
        return float if any(isinstance(x, float) for x in (self.default, self.low, self.high)) else int

    def parse(self, given: Value | str) -> Value:
        """The value in this constant's type. The ValueError says what is wrong with it."""
        if self.kind is bool:
            word = str(given).strip().lower()
            if word not in SWITCH_WORDS:
                raise ValueError(f"{given} is neither on nor off")
            return SWITCH_WORDS[word]
        try:
            number = float(given)
        except ValueError:
            raise ValueError(f"{given!r} is not a number") from None
        if not math.isfinite(number):
            raise ValueError(f"{given} is not finite")
        if self.kind is int and not number.is_integer():
            raise ValueError(f"{given} is not a whole number")
        if self.kind is int and abs(number) >= 2**53:
            raise ValueError(f"{given} is too large: an integer must be below 2^53")
        if self.low is not None and self.high is not None and not self.low <= number <= self.high:
            raise ValueError(f"{given} is outside the range {self.low:g}:{self.high:g}")
        return self.kind(number + 0.0)  # adding zero turns -0.0 into 0.0, so that equal values hash alike


def layout(declared: Mapping[str, Constant]) -> np.dtype:
    """The record type through which compiled code reads these constants."""
    fields = [(name, constant.kind) for name, constant in declared.items()]
    return np.dtype(fields or [("nothing", np.uint8)], align=True)


def pack(dtype: np.dtype, values: Mapping[str, Value]) -> np.ndarray:
    """The values as an array of one record of a `layout`."""
    return np.array([tuple(values.get(name, 0) for name in dtype.names or ())], dtype)
