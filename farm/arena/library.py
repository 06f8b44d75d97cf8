"""Matches of a library's game."""

from collections.abc import Mapping
from typing import Any

from farm.arena.generators import Generators, lent
from farm.arena.plain import PlainArena
from farm.arena.plain_bots import Bot, PythonBot
from farm.arena.submissions import SubmissionBot
from farm.libraries.base import Environment
from farm.model.frozen import Code
from farm.programs.submission import KaggleSubmission
from sim.constants import Value
from sim.contract import GAME_DEFAULTS


class LibraryRules:
    max_turns = GAME_DEFAULTS["MAX_TURNS"]
    copy: Any = None

    def __init__(self, environment: Environment) -> None:
        self._environment, self._generators = environment, Generators(environment.imports)
        self.take = self._generators.take if self._generators.are_used else None

    def start(self, options: Mapping[str, Value], seed: int, seats: int) -> Any:
        self._environment.ready(options, seats)
        self._generators.seed(seed)
        return self._environment.start(options, seed, seats)


class LibraryArena(PlainArena):
    def python_bot(self, code: Code) -> Bot:
        if isinstance(code, KaggleSubmission):
            with lent():
                return SubmissionBot(code)
        return PythonBot(code, frozenset({"random"}))  # a view draws from it, to seed what it hands out
