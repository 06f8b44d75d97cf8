"""Tunings: many constants at once, then a confirmation."""

import math
import os
import time
from collections.abc import Sequence
from dataclasses import asdict
from typing import Unpack

import numpy as np

from farm.api.search import Plan
from farm.api.workspace import Workspace
from farm.catalogue import Spec
from farm.errors import InputError, unknown
from farm.experiments.tune import TUNERS, Tune, Tuning
from farm.ranges import Asked, Range, range_of, read_parameter_lines, tuning_range, words
from farm.seeds import Purpose
from farm.settings import Settings

USUAL_GAMES, USUAL_GAMES_A_CONSTANT = 20_000, 1000
FEWEST_DUELS, FEWEST_DUELS_A_CONSTANT = 16, 4
MOST_CONSTANTS = 500
BUILDING_SHARE = 0.2  # of the time, for a bot that is built for each set of values
TIMED_ROUNDS = 2


def tune(
    farm: Workspace,
    game: str,
    version: Spec,
    *constants: Asked,
    games: int | None = None,
    ranges: str | os.PathLike | None = None,
    method: str = "duel",
    margin: bool = True,
    against: Spec | Sequence[Spec] | None = None,
    keep: str | None = None,
    label: str | None = None,
    confirm_preset: str | None = None,
    confirm_games: int | None = None,
    **settings: Unpack[Settings],
) -> Tuning:
    """Tunes `"decay"`, `"decay=0.8:1"` or `{"decay": (0.8, 1)}`; by default all that have a range and are not costs.

    `ranges` is a file of Fishtest or OpenBench parameter lines.
    """
    if method not in TUNERS:
        raise unknown("tuning method", method, TUNERS)
    asked = words(constants, ":")
    plan = Plan(farm, game, version, against, keep, label, confirm_preset, settings)
    listed = (
        {one.name: one for one in read_parameter_lines(plan.start, farm.folder / ranges)}
        if ranges is not None
        else {}
    )
    named = [
        listed[name] if text is None and name in listed else tuning_range(plan.start, name, text)
        for name, text in asked.items()
    ]
    chosen = list((listed | {one.name: one for one in named}).values()) or _tunable(plan)
    plan.check_free(one.name for one in chosen)
    if len(chosen) > MOST_CONSTANTS:
        raise InputError(
            f"{len(chosen):,} constants are too many to tune at once; name up to {MOST_CONSTANTS}"
        )
    fewest = max(FEWEST_DUELS, FEWEST_DUELS_A_CONSTANT * len(chosen))
    usual, what = (
        max(USUAL_GAMES, USUAL_GAMES_A_CONSTANT * len(chosen)),
        f"{len(chosen)} constant{'s' * (len(chosen) > 1)}",
    )
    stay = _stay(plan)
    if plan.setup.budget and stay > 1:
        plan.setup.budget *= 1 - BUILDING_SHARE
    searching, fields = plan.divide(games, confirm_games, usual, fewest * plan.games_a_duel, what)
    duels = math.ceil(searching / plan.games_a_duel)
    stay = max(1, min(stay, duels // (2 * fewest)))  # too few points would tell nothing, however cheaply
    return plan.setup.run(
        Tune(**fields, ranges=list(map(asdict, chosen)), duels=duels, tuner=method, margin=margin, stay=stay)
    )


def _tunable(plan: Plan) -> list[Range]:
    declared = plan.start.declared
    names = [
        name
        for name, one in declared.items()
        if one.low is not None and not one.cost and name not in plan.fixed_by_preset
    ]
    if not names:
        mend = f"name one with a range, as in {next(iter(declared))}=LOW:HIGH" if declared else "declare some"
        raise InputError(f"{plan.start.name} has no constant that has a range and is not a cost; {mend}")
    return [range_of(plan.start, name) for name in sorted(names)]


def _stay(plan: Plan) -> int:
    """The duels that pay for building a pair of points. A power of two, so that the clock seldom changes it."""
    building = 2 * plan.setup.build_seconds(plan.start)
    if not building:
        return 1
    line_up = [plan.start, *(plan.against or [plan.start])[:1]]
    with plan.setup.scratch() as session:
        for _ in range(TIMED_ROUNDS):  # the first also starts the workers
            started = time.monotonic()
            session.launch(
                1, lambda numbers: session.dealer.deal(line_up, np.arange(2), Purpose.SELECTION, numbers)
            )
            session.take(1)
    duel = (time.monotonic() - started) * plan.games_a_duel / plan.games_a_round
    return 2 ** max(0, math.ceil(math.log2(building * (1 / BUILDING_SHARE - 1) / duel)))
