"""Tunings: many constants at once, then a confirmation."""

import math
import os
import time
from typing import Unpack

import numpy as np

from farm.catalogue.catalogue import Spec
from farm.errors import InputError, unknown
from farm.experiments.ranges import Asked, Range, range_of, read_parameter_lines, tuning_range, words
from farm.experiments.tune import TUNERS, Tune, Tuning
from farm.model.rounds import Rounds
from farm.model.seeds import Purpose
from farm.runner.budget import Plan, SearchSettings
from farm.runner.workspace import Workspace

TOURNAMENTS = 20  # the default budget, unless there are more constants than that
FEWEST_DUELS, FEWEST_DUELS_A_CONSTANT = 16, 4
MOST_CONSTANTS = 500
BUILDING_SHARE = 0.2  # of the time, for a bot that is built for each set of values


def tune(
    farm: Workspace,
    game: str,
    version: Spec,
    *constants: Asked,
    ranges: str | os.PathLike | None = None,
    method: str = "duel",
    margin: bool = True,
    **settings: Unpack[SearchSettings],
) -> Tuning:
    """Tunes `"decay"`, `"decay=0.8:1"` or `{"decay": (0.8, 1)}`; by default all with a range, but no costs.

    `ranges` is a file of Fishtest or OpenBench parameter lines. The settings are those of `sweep`.
    """
    if method not in TUNERS:
        raise unknown("tuning method", method, TUNERS)
    asked = words(constants, ":")
    plan = Plan(farm, game, version, settings)
    listed = [] if ranges is None else read_parameter_lines(plan.start, farm.folder / ranges)
    by_name = {one.name: one for one in listed}
    for name, text in asked.items():
        if text is not None or name not in by_name:
            by_name[name] = tuning_range(plan.start, name, text)
    plan.check_free(by_name)
    chosen = list(by_name.values()) or _tunable(plan)
    what = f"{len(chosen):,} constant{'s' * (len(chosen) > 1)}"
    if len(chosen) > MOST_CONSTANTS:
        raise InputError(f"{what} are too many to tune at once; name up to {MOST_CONSTANTS}")
    fewest, stay = max(FEWEST_DUELS, FEWEST_DUELS_A_CONSTANT * len(chosen)), _stay(plan)
    if plan.setup.budget and stay > 1:
        plan.setup.budget *= 1 - BUILDING_SHARE
    division = plan.divide(max(TOURNAMENTS, len(chosen)), fewest * plan.games_a_duel, what)
    duels = math.ceil(division.searching / plan.games_a_duel)
    stay = max(1, min(stay, duels // (2 * fewest)))  # too few points would tell nothing, however cheaply
    return plan.run(Tune, division, ranges=chosen, duels=duels, tuner=method, margin=margin, stay=stay)


def _tunable(plan: Plan) -> list[Range]:
    declared = plan.start.declared
    ranged = {name for name, one in declared.items() if one.low is not None and one.kind is not bool}
    if names := sorted(name for name in ranged - plan.fixed_by_preset if not declared[name].cost):
        return [range_of(plan.start, name) for name in names]
    mend = "name one, with a range if it has none: name=LOW:HIGH" if declared else "declare some"
    raise InputError(f"{plan.start.name} has no constant that has a range and is not a cost; {mend}")


def _stay(plan: Plan) -> int:
    """The duels that pay for building a pair of points; a power of two, so that noise seldom changes it."""
    building = 2 * plan.start.code.build_seconds(plan.start.constants)
    if not building:
        return 1
    with plan.setup.scratch() as session:

        def deal(numbers: np.ndarray) -> Rounds:
            return session.dealer.deal(plan.line_up, np.arange(2), Purpose.SELECTION, numbers)

        for _ in ("to start the workers", "to time"):
            started = time.monotonic()
            session.launch(1, deal)
            session.take(1)
        duel = (time.monotonic() - started) * plan.games_a_duel / plan.games_a_round
    return 2 ** max(0, math.ceil(math.log2(building * (1 / BUILDING_SHARE - 1) / duel)))
