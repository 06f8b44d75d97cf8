"""A game that a class in plain Python plays."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from farm.code.cache import Unit, build
from farm.code.neighbours import freeze_python
from farm.code.plain import PlainUnit, defines_act
from farm.games.imported_bots import describe_imported
from farm.model.batch import Terms
from farm.model.config import Config
from farm.model.frozen import Code
from farm.model.games import Described, Game, Say, Source
from farm.model.versions import Version
from farm.programs.freezing import freeze_source, is_program
from farm.programs.program import Program

if TYPE_CHECKING:
    from farm.arena.plain import PlainArena


@dataclass(frozen=True, eq=False, kw_only=True)
class PlainGame(Game):
    is_playable = True

    @classmethod
    def of(cls, name: str, config: Config, code: Code) -> Self:
        declared = config[name]
        unit = PlainUnit(code, folder=os.path.dirname(declared.path or ""))
        [built] = build([unit], compiled=False)
        found, code = built.declared, built.completing(code)
        return cls(
            name,
            code.hash[:12],
            (found.seats,),
            found.seeds,
            declared.timeout or found.timeout,
            found.options,
            {**found.presets, **declared.presets},
            code,
            startup=declared.startup,
        )

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"plain": True}

    def freeze_bot(self, path: Path, config: Config) -> Code:
        if path.suffix.lower() != ".py" or (is_program(path, self.name, config) and not defines_act(path)):
            return freeze_source(path, self.name, config)
        return freeze_python(path)

    def describe_bots(
        self, bots: Sequence[Source], config: Config, say: Say, to_play: bool
    ) -> list[Described]:
        return describe_imported(self, bots, to_play)

    def blank_bot(self) -> bytes:
        """What `farm new bot` writes if the game declares no starter."""
        return b"def act(view, memory, constants):\n    return None  # the action\n"

    def unit_of(self, bot: Source) -> Unit:
        return PlainUnit(bot=bot.code, folder=bot.folder or "")

    def check_playable(self, versions: Sequence[Version], folder: Path, say: Say) -> None:
        for version in versions:
            if isinstance(version.code, Program):
                version.code.check_runnable(version.name, version.constants, say)

    def open_arena(self, terms: Terms, beacon: np.ndarray | None = None) -> "PlainArena":
        from farm.arena.plain import OwnRules, PlainArena

        return PlainArena(self, OwnRules(self), terms, beacon)
