"""Bots as a table seats them: compiled ones, which the loop calls, and callback bots, reached through Python."""

import random
from collections import namedtuple
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import ModuleType, SimpleNamespace
from typing import Protocol

import numpy as np
from numpy.random import mtrand

from sim.constants import Value, layout
from sim.contract import of_bot
from sim.native import Native
from sim.records import RNG, Record, blank


@dataclass(frozen=True)
class Compiled:
    native: Native
    memory: np.dtype
    constants: np.dtype

    @classmethod
    def of(cls, bot: ModuleType, native: Native) -> "Compiled":
        return cls(native, of_bot(bot, "MEMORY"), layout(of_bot(bot, "CONSTANTS")))


def rng_offset(memory: np.dtype) -> int:
    """Where in a bot's memory its generator lies, or -1."""
    return (
        memory.fields["rng"][1] if memory.fields and "rng" in memory.fields and memory["rng"] == RNG else -1
    )


@dataclass
class SeatReport:
    """What a callback bot leaves with its match."""

    cpu: float | None = None  # seconds, if they were spent in another process
    facts: dict[str, Value | str] | None = None


class SeatedBot(Protocol):
    """One callback bot in one seat for one match. `act`, and `sit` before it, may raise `sim.results.Fault`."""

    def act(self, view: Record, action: Record) -> None: ...

    def leave(self) -> SeatReport: ...


class CallbackBot(Protocol):
    """A bot that the loop calls through Python: a plain-Python bot, or another process."""

    def sit(self, seat: int, seed: int, constants: Mapping[str, Value]) -> SeatedBot:
        """`seed` is the seat's own, not the game's."""


class PlainBot:
    """A bot without `@njit`. `fresh(seat)` imports its module anew, so that no global outlives a match."""

    def __init__(self, fresh: Callable[[int], ModuleType]) -> None:
        self.fresh = fresh
        self.tuple_type: type | None = None

    def sit(self, seat: int, seed: int, constants: Mapping[str, Value]) -> SeatedBot:
        self.tuple_type = self.tuple_type or namedtuple("Constants", constants)
        return _SeatedPlainBot(lambda: self.fresh(seat), seed, self.tuple_type(**constants))


class _Generators:
    """One party's `random` and `np.random`, which it holds in turn with the others."""

    holder: "_Generators"

    def __init__(self, seed: int) -> None:
        self._python = random.Random(seed).getstate()
        self._bits: np.random.BitGenerator = np.random.PCG64(seed)
        self._numpy = np.random.RandomState(self._bits).get_state(
            legacy=False
        )  # with any spare normal deviate

    def take(self) -> None:
        last, _Generators.holder = _Generators.holder, self
        if last is not self:
            last._python, last._bits = random.getstate(), mtrand.get_bit_generator()
            last._numpy = np.random.get_state(legacy=False)
            random.setstate(self._python)
            mtrand.set_bit_generator(self._bits)
            np.random.set_state(self._numpy)


_OWN = _Generators.holder = _Generators(0)  # the program that plays the match


class _SeatedPlainBot:
    def __init__(self, fresh: Callable[[], ModuleType], seed: int, constants: tuple) -> None:
        self.constants, self.generators = constants, _Generators(seed)
        self.generators.take()
        self.bot = fresh()
        self.memory = blank(self.bot.MEMORY) if hasattr(self.bot, "MEMORY") else SimpleNamespace()
        if rng_offset(of_bot(self.bot, "MEMORY")) >= 0:
            self.memory.rng.state = seed

    def act(self, view: Record, action: Record) -> None:
        self.generators.take()
        self.bot.act(view, self.memory, self.constants, action)

    def leave(self) -> SeatReport:
        _OWN.take()
        return SeatReport()
