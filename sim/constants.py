"""Declared values: a bot's constants and a game's options."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

Value: TypeAlias = bool | int | float | str

SWITCH_WORDS = {"on": True, "true": True, "yes": True, "1": True}
SWITCH_WORDS |= {"off": False, "false": False, "no": False, "0": False}
NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?", re.ASCII)
# It needs no quoting in a version's name, a command or a string of any language.
WORD = re.compile(r"\w[\w.+-]{0,39}", re.ASCII)
MOST_CHOICES = 100


@dataclass(frozen=True)
class Constant:
    """A value that is run-time data, so that changing it compiles nothing.

    It is a switch if the default is a bool, an integer if the default and the range are, and otherwise a
    float. `log` makes sweeps and tunings step by ratios. `cost` marks one that buys thinking time. With
    `choices`, it is one of those words or numbers.
    """

    default: Value
    low: float | None = None
    high: float | None = None
    help: str = ""
    log: bool = False
    cost: bool = False
    choices: Sequence[Value] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "choices", _checked(self.choices))
        if self.choices and (self.low is not None or self.high is not None or self.log):
            raise ValueError("a constant has choices or a range, not both")
        if isinstance(self.default, str) and not self.choices:
            raise ValueError(
                f"a constant's default must be a number, not {self.default!r}; "
                f"for a word, add choices=({self.default!r}, ...)"
            )
        for part in () if self.choices else ("default", "low", "high"):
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
        if self.choices:
            return type(self.choices[0])
        if isinstance(self.default, bool):
            return bool
        return float if any(isinstance(x, float) for x in (self.default, self.low, self.high)) else int

    def parse(self, given: Value) -> Value:
        """The value in this constant's type. The ValueError says what is wrong with it."""
        if self.choices:
            return self._chosen(given)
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

    def _chosen(self, given: Value) -> Value:
        text = str(given).strip()
        for choice in self.choices:
            if isinstance(choice, str):
                if choice.lower() == text.lower() or SWITCH_WORDS.get(choice.lower(), ...) is given:
                    return choice
            elif NUMBER.fullmatch(text) and float(text) == choice:
                return choice
        raise ValueError(f"{text} is not one of {', '.join(map(str, self.choices))}")


def _checked(given: Sequence[Value]) -> tuple[Value, ...]:
    """Choices as a tuple of one type."""
    if isinstance(given, str | set | frozenset):
        raise ValueError('write choices as a tuple or a list, such as ("calm", "bold")')
    choices = [one.item() if isinstance(one, np.generic) else one for one in given]
    if len(choices) > MOST_CHOICES:
        raise ValueError(f"a constant has at most {MOST_CHOICES} choices")
    if all(type(one) is str for one in choices):
        for word in map(str, choices):
            if not WORD.fullmatch(word) or NUMBER.fullmatch(word):
                raise ValueError(
                    f"{word!r} cannot be a choice: use a word of up to 40 letters, digits and _.+-"
                )
    elif all(type(one) in (int, float) and abs(float(one)) < 2**53 for one in choices):
        kind = float if float in map(type, choices) else int
        choices = [kind(float(one) + 0.0) for one in choices]
    else:
        raise ValueError("a constant's choices must be all words or all finite numbers")
    if len({str(one).lower() for one in choices}) < len(choices):
        raise ValueError("a choice is listed twice")
    return tuple(choices)


def read_value(text: str) -> Value:
    """A number if the text spells one, and otherwise the text."""
    if not NUMBER.fullmatch(text):
        return text
    return int(text) if text.lstrip("+-").isdigit() else float(text)


def taking(values: Sequence[Value]) -> Constant:
    """A constant of which nothing is known but these values. The last is its default."""
    words = {value.lower(): value for value in values if isinstance(value, str)}
    return Constant(values[-1], choices=list(words.values()) if isinstance(values[-1], str) else ())


def layout(declared: Mapping[str, Constant]) -> np.dtype:
    """The record type through which compiled code reads these constants."""
    fields = [
        (name, np.array(constant.choices).dtype if constant.kind is str else np.dtype(constant.kind))
        for name, constant in declared.items()
    ]
    return np.dtype(fields or [("nothing", np.dtype(np.uint8))], align=True)


def pack(dtype: np.dtype, values: Mapping[str, Value]) -> np.ndarray:
    """The values as an array of one record of a `layout`."""
    return np.array([tuple(values.get(name, 0) for name in dtype.names or ())], dtype)
