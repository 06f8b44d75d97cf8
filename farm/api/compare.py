"""Comparisons and ablations."""

import itertools
import math
import time
from collections.abc import Sequence
from functools import partial
from typing import Unpack

import numpy as np

from farm.catalogue.catalogue import Spec
from farm.errors import InputError, argument, unknown
from farm.experiments.ablate import Ablate, Ablation
from farm.experiments.base import Session
from farm.experiments.compare import Compare, Comparison
from farm.experiments.matchup import Tally
from farm.model.rounds import Rounds
from farm.model.seeds import Purpose
from farm.model.versions import Version, spell
from farm.output.result import per_turn
from farm.runner.settings import Settings
from farm.runner.setup import Setup
from farm.runner.workspace import Workspace
from farm.stats.sequential import Test

WIDEST_BOUND = 1000
MOST_ERRORS = 0.25
PATIENCE = 15  # times the typical length of a close call: the default limit on games
GAMES_A_SWITCH = 2  # times those of the game's tournament
EQUALISING_STEPS, EQUALISING_SECONDS, CLOSE_ENOUGH, TOO_FAR = 7, 1.5, 0.02, 0.1


def compare(
    farm: Workspace,
    game: str,
    new: Spec,
    old: Spec,
    bounds: Sequence[float] = (0, 10),
    games: int | None = None,
    fixed: bool = False,
    against: Spec | Sequence[Spec] | None = None,
    errors: float = 0.05,
    margin: bool = False,
    equal_cpu: str | None = None,
    **settings: Unpack[Settings],
) -> Comparison:
    """Whether `new` is stronger than `old`. `against` is by default the game's standing field; `[]` is head to head."""
    if len(bounds) != 2 or not -WIDEST_BOUND <= bounds[0] < bounds[1] <= WIDEST_BOUND:
        raise InputError(
            f"{argument('bounds')} takes two Elo figures within ±{WIDEST_BOUND}, the lower first, such as 0,10"
        )
    if not 0 < errors <= MOST_ERRORS:
        raise InputError(f"{argument('errors')} is a share above 0 and at most {MOST_ERRORS}, such as 0.05")
    if fixed and margin:
        raise InputError(
            f"{argument('margin')} ends a test early, so it cannot be used with {argument('fixed')}"
        )
    setup = Setup(farm, game, settings)
    one, other, *opponents = setup.catalogue.resolve([new, old, *setup.opponents(against, standing=True)])
    longest = PATIENCE * Test(bounds[0], bounds[1], errors).typical_games() * (4 if opponents else 1)
    games = setup.games(
        games, setup.usual_games if fixed else max(1000, int(float(f"{min(longest, 1e9):.1g}")))
    )
    remarks: list[str] = []
    if equal_cpu is not None:
        one, remarks = _equalise(setup, one, other, equal_cpu)
    if one.hash == other.hash:
        remarks.append(f"{new} and {old} have the same source and constants.")
    return setup.run(
        Compare(
            pool=setup.pool,
            games=games,
            new=one,
            old=other,
            against=opponents,
            bounds=[float(bound) for bound in bounds],
            errors=errors,
            fixed=fixed,
            margin=margin,
            remarks=remarks,
        )
    )


def _equalise(setup: Setup, new: Version, old: Version, name: str) -> tuple[Version, list[str]]:
    """Sets one of the new version's constants so that its turns cost as much as the old one's."""
    if name not in new.declared:
        raise unknown("constant", name, new.declared)
    constant = new.declared[name]
    if constant.kind is bool or not constant.cost:
        raise InputError(
            f"{argument('equal_cpu')} needs a number that is declared with cost=True, and {name} is not"
        )
    setup.farm.progress.say(f"Timing turns, to set {name} so that both use the same CPU time.")
    tried: dict[float, float] = {}  # value -> the logarithm of new's time over old's
    value = float(new.constants[name])
    with setup.scratch() as session:
        while (
            value not in tried
            and len(tried) < EQUALISING_STEPS
            and min(map(abs, tried.values()), default=1) > CLOSE_ENOUGH
        ):
            ours, theirs = _time_turns(session, new.but({name: value}), old)
            tried[value] = math.log(ours / theirs)
            value = min(max(_next_value(tried), constant.low or 0), constant.high or 2**52)
            value = (
                float(round(value))
                if constant.kind is int
                else float(f"{value:.3g}")
                if value not in (constant.low, constant.high)
                else value
            )
    best = min(tried, key=lambda value: abs(tried[value]))
    [equal] = setup.catalogue.resolve([new.but({name: best})])
    chosen, ratio = spell(equal.constants[name]), math.exp(tried[best])
    remark = f"For equal CPU time, {name} was set to {chosen} (about {per_turn(theirs)} a turn)."
    if abs(tried[best]) > TOO_FAR:
        remark = (
            f"No value of {name} was found to give equal CPU time. The nearest, {chosen}, takes {ratio:.0%}."
        )
    return equal, [remark]


def _time_turns(session: Session, new: Version, old: Version) -> tuple[float, float]:
    def deal(first: int, numbers: np.ndarray) -> Rounds:
        return session.dealer.deal([new, old], np.arange(2), Purpose.SELECTION, first + numbers)

    tally, started, count = Tally(), None, max(2, session.workers)
    while started is None or time.monotonic() - started < EQUALISING_SECONDS:
        session.launch(count, partial(deal, tally.duels))
        tally.add(session.take(count))
        started, count = started or time.monotonic(), min(2 * count, 4096)
    ours, theirs = (effort.cpu_per_turn for effort in tally.efforts)
    if not (ours and theirs):
        raise InputError(
            f"{argument('equal_cpu')} needs each bot's CPU time, which this game's referee does not report"
        )
    return ours, theirs


def _next_value(tried: dict[float, float]) -> float:
    """Where a line reaches equal time: between two trials either side of it, or else through the nearest."""
    for (low, low_gap), (high, high_gap) in itertools.pairwise(sorted(tried.items())):
        if low_gap * high_gap < 0:
            return low + (high - low) * min(max(low_gap / (low_gap - high_gap), 0.15), 0.85)
    (value, gap), *others = sorted(tried.items(), key=lambda item: abs(item[1]))
    value, slope = max(value, 1e-9) if value else 1.0, 1.0
    if others and others[0][0] > 0 and others[0][0] != value:
        slope = min(max(abs((others[0][1] - gap) / math.log(others[0][0] / value)), 0.1), 20)
    if tried[max(tried)] < tried[min(tried)]:  # a threshold for pruning costs less as it rises
        slope = -slope
    return value * math.exp(min(max(-gap / slope, -5), 5))


def ablate(
    farm: Workspace,
    game: str,
    version: Spec,
    *switches: str,
    games: int | None = None,
    against: Spec | Sequence[Spec] | None = None,
    **settings: Unpack[Settings],
) -> Ablation:
    """What each switch is worth; by default all of them."""
    setup = Setup(farm, game, settings)
    found, *opponents = setup.catalogue.resolve([version, *setup.opponents(against)])
    declared = [name for name, constant in found.declared.items() if constant.kind is bool]
    if not declared:
        raise InputError(f'{found.name} has no switches; declare one as "name": Constant(True)')
    for name in set(switches) - set(declared):
        raise unknown("switch", name, declared)
    chosen = list(dict.fromkeys(switches or declared))
    games = setup.games(games, len(chosen) * GAMES_A_SWITCH * setup.usual_games)
    return setup.run(Ablate(pool=setup.pool, games=games, version=found, switches=chosen, against=opponents))
