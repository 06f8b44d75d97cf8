"""Sweeps: a grid of values, then a confirmation."""

import math
from collections.abc import Sequence
from typing import Unpack

from farm.api.search import Plan
from farm.api.workspace import Workspace
from farm.catalogue import Spec
from farm.errors import InputError
from farm.experiments.sweep import Sweep, Swept
from farm.ranges import MOST_POINTS, Asked, sweep_values, words
from farm.settings import Settings

USUAL_GAMES, USUAL_GAMES_A_POINT = 8000, 200
FEWEST_ROUNDS_A_POINT = 4
MOST_CONSTANTS = 12


def sweep(
    farm: Workspace,
    game: str,
    version: Spec,
    *grid: Asked,
    games: int | None = None,
    against: Spec | Sequence[Spec] | None = None,
    keep: str | None = None,
    label: str | None = None,
    confirm_preset: str | None = None,
    confirm_games: int | None = None,
    **settings: Unpack[Settings],
) -> Swept:
    """Tries every combination of some values: `"depth=4,6,8"`, `"decay=0.5:1:6"` or `{"depth": [4, 6, 8]}`."""
    asked = words(grid, ",")
    if not 1 <= len(asked) <= MOST_CONSTANTS:
        raise InputError(
            f"a sweep takes from 1 to {MOST_CONSTANTS} constants, each as name=A,B,C or name=LOW:HIGH:COUNT; `farm tune` takes more"
        )
    plan = Plan(farm, game, version, against, keep, label, confirm_preset, settings)
    values = {name: sweep_values(plan.start, name, text) for name, text in asked.items()}
    plan.check_free(values)
    points = math.prod(map(len, values.values()))
    if points > MOST_POINTS:
        raise InputError(
            f"the grid has {points:,} points, and the limit is {MOST_POINTS:,}; use fewer values, or `farm tune`"
        )
    if all(listed == [plan.start.constants[name]] for name, listed in values.items()):
        raise InputError(f"those are the values that {plan.start.name} has already; list others to try")
    least = points * FEWEST_ROUNDS_A_POINT * plan.games_a_round
    searching, fields = plan.divide(
        games,
        confirm_games,
        max(USUAL_GAMES, points * USUAL_GAMES_A_POINT),
        least,
        f"a grid of {points:,} points",
    )
    rounds = math.ceil(searching / plan.games_a_round)
    return plan.setup.run(
        Sweep(**fields, constants=list(values), values=list(values.values()), rounds=rounds)
    )
