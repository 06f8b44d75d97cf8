"""Arenas play matches in this process: on a simulator, or through a referee."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from types import ModuleType
from typing import Protocol

import numpy as np

from farm.arena.guests import Host
from farm.code import builder
from farm.code.cache import Built, Unit, build
from farm.code.complaints import as_written
from farm.code.loader import Loader
from farm.model.batch import Entrant, Terms
from farm.model.frozen import Code
from farm.model.games import Game
from sim import native
from sim.bots import Compiled, Guest, PlainBot
from sim.constants import Value, layout
from sim.results import Results
from sim.table import Player, Table


class Arena(Protocol):
    def prepare(self, entrants: Sequence[Entrant], names: Sequence[str] = ()) -> None:
        """Builds and loads whatever the entrants need. No bot is charged for this time."""

    def play(
        self,
        options: Mapping[str, Value],
        entrants: Sequence[Entrant],
        seeds: np.ndarray,
        seating: np.ndarray,
        results: Results,
    ) -> None:
        """Fills in the results, keeping the beacon on the current match. A seat with a fault already sits out."""


def open_arena(game: Game, terms: Terms, beacon: np.ndarray | None = None) -> Arena:
    if game.referee:
        from farm.arena.referee import RefereeArena

        return RefereeArena(game, terms, beacon)
    return SimulatorArena(game, terms, beacon, terms.checked)


class SimulatorArena:
    def __init__(
        self, game: Game, terms: Terms, beacon: np.ndarray | None = None, checked: bool = False
    ) -> None:
        assert game.simulator is not None
        self.game, self.terms, self.checked = game, terms, checked
        units = [Unit(game.simulator, checked=checked), Unit()]
        of_game, of_loop = map(_load, units, build(units))
        self.module: ModuleType = builder.import_game(game.simulator)
        self.table = Table(self.module, of_game, of_loop, beacon)
        self._bots: dict[str, Compiled | Guest] = {}
        self._host = Host(game, self.module, terms, self.table.beacon)

    def prepare(self, entrants: Sequence[Entrant], names: Sequence[str] = ()) -> None:
        for code, constants in entrants:
            if code.recipe is not None:
                self._bots[code.hash] = self._host.guest(code, constants)
            elif code.hash not in self._bots:
                self._bots[code.hash] = self._bot(code)

    def play(
        self,
        options: Mapping[str, Value],
        entrants: Sequence[Entrant],
        seeds: np.ndarray,
        seating: np.ndarray,
        results: Results,
    ) -> None:
        players = [Player(self._bots[code.hash], constants) for code, constants in entrants]
        has_programs = any(code.recipe is not None for code, _ in entrants)
        with self._host.hosting(options, results) if has_programs else nullcontext():
            self.table.play(options, players, seeds, seating, results)
        for causes in results.causes.values():
            causes.update({seat: as_written(cause) for seat, cause in causes.items()})

    def _bot(self, code: Code) -> Compiled | Guest:
        unit = Unit(self.game.simulator, code, self.checked)
        [built] = build([unit])
        if not built.jitted:
            return PlainBot(Loader(code).fresh)
        return Compiled(_load(unit, built), built.declared["MEMORY"], layout(built.declared["CONSTANTS"]))


def _load(unit: Unit, built: Built) -> native.Native:
    return native.load(built.machine_code) if built.machine_code else builder.prepare(unit)[1]()
