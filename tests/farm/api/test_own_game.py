"""`farm new game`, and a game of one's own as it is edited."""

import tomllib
from pathlib import Path

import pytest

from farm import InputError, Interrupted
from farm.experiments.tournament import Tournament


def edit(old, new, path="mine/game.py"):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


def test_the_commands_that_it_suggests_work_at_once(cli):
    suggested = [line.split()[1:] for line in cli("new", "game", "mine").out.splitlines()[1:]]
    assert len(Path("mine/game.py").read_text().splitlines()) < 100
    tournament, sweep = (cli(*words, "--workers", 0, "--seed", 1, "--json").json for words in suggested[:2])
    assert {one["version"]: one["faults"] for one in tournament["ratings"]} == {
        "prospector": 0,
        "scavenger": 0,
    }
    assert sweep["keep"] and sweep["low"] > 20
    assert cli(*suggested[2], "--seed", 1).code == 0
    assert cli("replay", 1, "-o", "match.html").code == 0 and Path("match.html").exists()


def test_the_tree_search_of_the_turn_based_starter_is_best_with_some_exploration(farm):
    farm.new_game("four", turns=True)
    versions = [f"mcts:playouts=100,exploration={value}" for value in (0.01, 0.6, 16.0)]
    ratings = {
        one.version: one for one in farm.tournament("four", *versions, games=1500, seed=1, workers=0).ratings
    }
    greedy, peak, aimless = map(ratings.get, versions)
    assert peak.low > max(greedy.high, aimless.high)
    assert greedy.faults == peak.faults == aimless.faults == 0


def test_a_kept_bot_that_looks_ahead_outlasts_a_new_field_and_is_told_of_a_lost_one(farm):
    def scores():
        return [seat.score for seat in farm.play("four", "kept", "kept", game_seed=3, workers=0).seats]

    farm.new_game("four", turns=True)
    farm.add("four", "four/tactician.py", name="kept")
    before = scores()
    edit("STATE = record(", "STATE = record(clock=np.int8, ", "four/game.py")
    assert scores() == before
    edit("played", "count", "four/game.py")
    why = (
        r"(?s)kept is stranded.*tactician.py:\d+.*field played.*STATE has lost played.*farm retire four kept"
    )
    with pytest.raises(InputError, match=why):
        scores()


def test_farm_toml_is_added_to_and_not_harmed(farm):
    before = b"\xef\xbb\xbf# mine\r\n[games.pacman]\r\ngames = 10  # no newline"
    Path("farm.toml").write_bytes(before)
    farm.new_game("mine")
    after = Path("farm.toml").read_bytes()
    assert after.startswith(before) and after.count(b"\n") == after.count(b"\r\n")
    assert list(tomllib.loads(after.decode("utf-8-sig"))["games"]) == ["pacman", "mine"]


def test_nothing_is_written_if_anything_is_in_the_way(farm):
    Path("taken").mkdir()
    Path("taken/game.py").write_text("# precious")
    for name, cause in {"pacman": "already", "../up": "cannot name", "taken": "differs"}.items():
        with pytest.raises(InputError, match=cause):
            farm.new_game(name)
    assert [str(path) for path in sorted(Path().rglob("*"))] == ["taken", "taken/game.py"]
    Path("farm.toml").write_text("games = { pacman = { games = 10 } }")
    with pytest.raises(InputError, match="inline table"):
        farm.new_game("mine")


def test_editing_the_rules_starts_a_pool_and_leaves_a_run_its_own_game(farm, cli, sql, monkeypatch):
    farm.new_game("mine")
    whole = farm.tournament("mine", games=40, seed=1, workers=0)

    def interrupted(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises((Interrupted, KeyboardInterrupt)):
        patch.setattr(Tournament, "play", interrupted)
        farm.tournament("mine", games=40, seed=1, workers=0)
    edit("RICHEST = 9", "RICHEST = 99")
    assert "starts a new pool" in cli("tournament", "mine", "--games", 20, "--seed", 1, "--workers", 0).err
    assert farm.resume(2, workers=0).ratings == whole.ratings
    scores = [farm.results("mine", run)["score"].tolist() for run in (1, 2, 3)]
    assert scores[0] == scores[1] and scores[0][:40] != scores[2]
    assert farm.ratings("mine").games == 20
