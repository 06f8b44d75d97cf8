"""Plays a request on its simulator in this process, in front of a camera."""

from collections.abc import Mapping
from contextlib import redirect_stderr, redirect_stdout
from types import ModuleType
from typing import Any

import numpy as np
from numba.extending import is_jitted

from farm.arena.simulator import SimulatorArena
from farm.code.complaints import as_written
from farm.code.loader import Loader
from farm.errors import InputError
from farm.replay.camera import Camera, Draw, Explain, copy_of
from farm.replay.request import Replayed, ReplayRequest
from sim import table
from sim.bots import Compiled, Guest, Visit
from sim.canvas import Canvas
from sim.constants import Value
from sim.native import ENTRY
from sim.records import Record, record
from sim.results import Results


class ReplayArena(SimulatorArena):
    def film(self, request: ReplayRequest, results: Results) -> Replayed:
        players, explainers = [], {}
        for seat, version in enumerate(request.versions):
            constants = request.pool.constants_of(version.constants)
            bot = self._bot_in_seat(request, seat)
            if isinstance(bot, Compiled):
                if explain := _hook(Loader(version.code).fresh(), "explain"):
                    explainers[seat] = self._explainer(seat, bot, constants, explain)
            elif version.code.in_process:
                bot = plain = _Plain(bot)
                if any(b"explain" in text for text in version.code.files.values()):
                    explainers[seat] = plain.explain
            players.append(table.Player(bot, constants))
        camera = Camera(self.table, ENTRY(self.table.native.address), self._drawing(request), explainers)
        seating = np.arange(len(players))[None]
        with self.table.watching(camera.watch), redirect_stdout(camera), redirect_stderr(camera):
            self.table.play(request.pool.options, players, np.array([request.seed]), seating, results)
        for causes in results.causes.values():
            causes.update({seat: as_written(cause) for seat, cause in causes.items()})
        film = camera.finish(results.seats["score"][0].tolist())
        return Replayed(results, film, len(camera.film.frames), camera.warnings)

    def _bot_in_seat(self, request: ReplayRequest, seat: int) -> Compiled | Guest:
        code = request.versions[seat].code
        if not code.in_process:
            from farm.arena.recorded import recorded

            return recorded(request.stored.logs[0])[seat]
        self.prepare([(code, {})])
        return self._bots[code.hash]

    def _drawing(self, request: ReplayRequest) -> Draw | None:
        if request.drawing is None:
            return _hook(self.module, "draw")
        try:
            return Loader(request.drawing).fresh().draw
        except Exception as error:
            cause = as_written(table.explain(error))
            raise InputError(f"{request.drawing.entry} must define draw(state, canvas): {cause}") from None

    def _explainer(self, seat: int, bot: Compiled, values: Mapping[str, Value], explain: Any) -> Explain:
        constants = np.zeros(1, record(**{name: type(value) for name, value in values.items()}))[0]
        for name, value in values.items():
            constants[name] = value

        def explainer(view: Record, action: Record, canvas: Canvas) -> None:
            memory = copy_of(self.table.memories[seat][: bot.memory.itemsize].view(bot.memory))
            explain(view, memory[0], constants, action, canvas)

        return explainer


def _hook(module: ModuleType, name: str) -> Any:
    """A compiled function of that name is something else, such as drawing a card."""
    found = getattr(module, name, None)
    return None if is_jitted(found) else found


class _Plain:
    """Seats a plain-Python bot, and keeps hold of its visit, which has its module and its memory."""

    def __init__(self, guest: Guest) -> None:
        self.guest = guest
        self.visit: Any = None

    def sit(self, seat: int, seed: int, constants: Mapping[str, Value]) -> Visit:
        self.visit = self.guest.sit(seat, seed, constants)
        return self.visit

    def explain(self, view: Record, action: Record, canvas: Canvas) -> None:
        if self.visit and hasattr(self.visit.bot, "explain"):
            self.visit.bot.explain(view, self.visit.memory, self.visit.constants, action, canvas)
