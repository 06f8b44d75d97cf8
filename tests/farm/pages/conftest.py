import shutil
from pathlib import Path

import pytest

from farm import Farm

MARKUP = '</template></script><img src=x onerror="document.title=\'taken\'"><a href="#x">x</a>'
BOT = """
def act(view, memory, constants, action):
    action.stride = 1
    assert view.distance < 2.8, {!r}
"""


@pytest.fixture(scope="session")
def markup():
    """Text that does harm wherever it is not kept as text."""
    return MARKUP


@pytest.fixture(scope="session")
def history(tmp_path_factory):
    """A folder whose database has a run of each kind, and markup in every place that a user can write to."""
    folder = tmp_path_factory.mktemp("history")
    shutil.copytree(Path(__file__).parents[1] / "toy", folder, dirs_exist_ok=True)
    bot = BOT.format(MARKUP)
    with Farm(folder / "farm.db", folder, quiet=True) as farm:
        for name, source in (("first", bot.replace("= 1", "= 0.9")), ("second", bot)):
            (folder / "mine.py").write_text(source)
            farm.add("race", "mine.py", name=name, note=MARKUP)
        usual = {"workers": 0, "seed": 1}
        farm.tournament("race", "slow", "even", "fast", "first", "second", games=400, **usual)
        farm.compare("race", "fast", "even", **usual)
        farm.sweep("race", "even", "pace=0:1:4", "noise=1,2", games=400, **usual)
        farm.tune("race", "even", "pace", "noise", games=400, **usual)
        farm.ablate("race", "even", games=200, **usual)
        names = ["rock", "scissors", MARKUP.replace('"', "")]
        games = [(names[at % 3], names[(at + 1) % 3]) for at in range(60)]
        text = "".join(
            f'[White "{a}"]\n[Black "{b}"]\n[Round "{at}"]\n[Result "1-0"]\n\n1-0\n\n'
            for at, (a, b) in enumerate(games)
        )
        (folder / "hands.pgn").write_text(text)
        farm.import_("hands", "hands.pgn")
    return folder


@pytest.fixture
def past(history, tmp_path):
    """A farm on a copy of that history."""
    shutil.copytree(history, tmp_path, dirs_exist_ok=True)
    with Farm(folder=tmp_path, quiet=True) as farm:
        yield farm


@pytest.fixture(scope="session")
def crowd(tmp_path_factory):
    """The address of a server with long names that are all alike, groups that never met, and a kept winner."""
    folder = tmp_path_factory.mktemp("crowd")
    shutil.copytree(Path(__file__).parents[1] / "toy", folder, dirs_exist_ok=True)
    with Farm(folder / "farm.db", folder, quiet=True) as farm:
        names = [f"alphabeta_with_killer_moves_and_quiescence_search_v{number:02}" for number in range(30)]
        for number, name in enumerate(names):
            farm.add("race", f"even:pace={(number + 0.5) / 30}", name=name)
        usual = {"workers": 0, "seed": 1}
        farm.tournament("race", *names, games=900, **usual)
        farm.add("race", "even", label="best")
        farm.sweep(
            "race", "best", "pace=0:1:12", "noise=0.5,2", games=900, keep="swift", label="best", **usual
        )
        farm.tune("race", "even", "pace", "noise", "unused", games=400, **usual)
        farm.compare("race", ["fast", "slow"], "even", **usual)
        farm.tournament("race4", "slow", "even:vice=1,often=0.5", options={"turns": 5}, games=60, **usual)
        farm.climb("race4", "slow", "pace", games=3000, keep="climber", **usual)
        yield farm.serve(0).url
