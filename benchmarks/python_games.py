"""Games in plain Python and from libraries, beside a bare loop that plays the same bots on one core.

A bare loop copies no view, checks no action, keeps no clock and shares one random generator. The two sides take
turns in short slices, and each is measured in CPU time.
"""

import random
import runpy
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from benchmarks import Row
from benchmarks._commands import scratch
from farm import Farm
from farm.libraries.base import STARTERS
from farm.local import Local

SLICES, SLICE_SECONDS = 6, 0.4
ANY_ACTION, ROLLOUTS, ANY_MOVE = (STARTERS / f"{name}.py" for name in ("any_action", "rollouts", "any_move"))
PLANNER = """
from math import dist

def act(view, memory, constants):
    (x, y), piles = view["me"], [(pile[:2], pile[2]) for pile in view["piles"]] or [((0, 0), 0)]
    _, (to_x, to_y) = max(
        ((gold + more) / (1 + dist((x, y), first) + dist(first, second)), first)
        for first, gold in piles for second, more in piles if second != first or len(piles) == 1
    )
    return "E" if to_x > x else "W" if to_x < x else "S" if to_y > y else "N"
"""


def bot(path: Path) -> tuple[Callable, Any]:
    names = runpy.run_path(str(path))
    constants = {name: one.default for name, one in names.get("CONSTANTS", {}).items()}
    return names["act"], SimpleNamespace(**constants)


def bare_class(paths: Sequence[Path]) -> Callable[[int], object]:
    names, bots = runpy.run_path("mine/game.py"), list(map(bot, paths))
    options = SimpleNamespace(**{name: one.default for name, one in names["OPTIONS"].items()})

    def play(seed: int) -> object:
        random.seed(seed)
        game = names["Game"](options, seed)
        while movers := game.movers():
            game.step({seat: bots[seat][0](game.view(seat), None, bots[seat][1]) for seat in movers})
        return game.score(0), game.score(1)

    return play


def bare_kaggle(name: str, paths: Sequence[Path]) -> Callable[[int], object]:
    from farm.libraries.kaggle import kaggle

    env = kaggle.make(name)
    return lambda seed: env.run(list(map(str, paths)))


def bare_openspiel(name: str, paths: Sequence[Path]) -> Callable[[int], object]:
    import pyspiel

    game, bots = pyspiel.load_game(name), list(map(bot, paths))
    view = SimpleNamespace(sees_all=True)

    def play(seed: int) -> object:
        state = game.new_initial_state()
        view.clone = state.clone
        while not state.is_terminal():
            if state.is_chance_node():
                outcomes, chances = zip(*state.chance_outcomes(), strict=True)
                state.apply_action(random.choices(outcomes, chances)[0])
            else:
                view.seat, view.legal_actions = state.current_player(), state.legal_actions()
                act, constants = bots[view.seat]
                state.apply_action(act(view, None, constants))
        return state.returns()

    return play


def bare_pettingzoo(name: str, paths: Sequence[Path]) -> Callable[[int], object]:
    import pettingzoo

    env, (act, constants), view = (
        pettingzoo.make("aec", name.replace(".", "/")),
        bot(paths[0]),
        SimpleNamespace(),
    )

    def play(seed: int) -> None:
        env.reset(seed=seed)
        for _ in env.agent_iter():
            observation, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
            else:
                view.legal_actions = np.flatnonzero(observation["action_mask"]).tolist()
                env.step(act(view, None, constants))

    return play


def rates(ours: Callable[[range], object], bare: Callable[[int], object]) -> list[float]:
    """Games a CPU second of each."""
    sides = [ours, lambda seeds: list(map(bare, seeds))]
    games, seconds = [0, 0], [0.0, 0.0]
    for play in sides:
        play(range(1, 2))
    for _ in range(SLICES):
        for side, play in enumerate(sides):
            count = max(2, int(SLICE_SECONDS * games[side] / seconds[side])) if games[side] else 4
            before = time.process_time()
            play(range(1 + games[side], 1 + games[side] + count))
            seconds[side] += time.process_time() - before
            games[side] += count
    return [count / spent for count, spent in zip(games, seconds, strict=True)]


def row(work: str, game: str, paths: Sequence[Path], bare: Callable[[int], object]) -> Row:
    ours, theirs = rates(partial(Local(game).play, list(map(str, paths))), bare)
    extra = f"{1e6 / ours - 1e6 / theirs:,.0f} µs more a game" if ours < theirs else ""
    return Row(work, ours, "games a CPU second", 0.9 * theirs, "bare loop", theirs, note=extra)


def rows() -> Iterator[Row]:
    with scratch(), Farm(quiet=True) as farm:
        farm.new_game("mine", python=True)
        Path("mine/planner.py").write_text(PLANNER)  # it weighs each pair of piles
        for name in ("planner", "prospector", "scavenger"):
            paths = [Path(f"mine/{name}.py")] * 2
            yield row(f"The plain-Python starter, `{name}`", "mine", paths, bare_class(paths))
        for library, name, paths, bare in (
            ("kaggle", "connectx", [STARTERS / "connectx.py"] * 2, bare_kaggle),
            ("kaggle", "hungry_geese", [STARTERS / "hungry_geese.py"] * 4, bare_kaggle),
            ("openspiel", "breakthrough", [ROLLOUTS] * 2, bare_openspiel),
            ("openspiel", "breakthrough", [ANY_ACTION] * 2, bare_openspiel),
            ("openspiel", "gin_rummy", [ANY_ACTION] * 2, bare_openspiel),
            ("openspiel", "leduc_poker", [ANY_ACTION] * 2, bare_openspiel),
            ("pettingzoo", "classic.connect_four_v3", [ANY_MOVE] * 2, bare_pettingzoo),
            ("pettingzoo", "classic.texas_holdem_v4", [ANY_MOVE] * 2, bare_pettingzoo),
        ):
            Path("farm.toml").write_text(f'[games.theirs]\nlibrary = "{library}:{name}"\n')
            who = "`rollouts`" if paths[0] == ROLLOUTS else "`starter`" if library == "kaggle" else "`random`"
            yield row(f"`{library}:{name}`, {who}", "theirs", paths, bare(name, paths))
