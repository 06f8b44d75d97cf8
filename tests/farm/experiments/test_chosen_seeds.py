"""Maps that a user picks."""

from pathlib import Path

import pytest

from farm import InputError
from farm.experiments.chosen_seeds import read_seeds
from farm.model.games import Game

GAME = Game("g", "1", (2,), (-(2**63), 2**63 - 1), 1.0)
SEEDS = [5, -7, 2**63 - 1]


@pytest.mark.parametrize(
    "text",
    [
        "5\n-7\n{}\n5\n",
        "\ufeffWorst maps of 3 May,,\r\n\r\nSeed\r\n5,,\r\n# a maze\r\n-7\r\n{}",
        "[5, -7, {}]",
        'match;Seed;version\n1;5.0;"a;b"\n1;5;c\n2;-7;a\n;;\n3;{};a',
        '"5";"\N{MINUS SIGN}7"\tseed={}',
    ],
)
def test_a_file_as_people_save_it(text):
    Path("5.txt").write_text(text.format(SEEDS[2]))
    assert read_seeds("5.txt", Path(), GAME) == SEEDS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("5\nsix", "line 2: 'six' is not a seed"),
        ("1.200", "'1.200' is not a seed"),
        ("1.23457E+15", "is not a seed"),
        ('"1,200"', "no marks for thousands"),
        ("seed\nNaN\n5", "line 2: 'NaN' is not a seed"),
        ("seed\n1 200", "no marks for thousands"),
        ("seed\n", "not 0"),
        (str(2**63), "is not a seed of g"),
    ],
)
def test_a_bad_file_is_named(text, message):
    Path("seeds").write_text(text)
    with pytest.raises(InputError, match=message):
        read_seeds("seeds", Path(), GAME)


@pytest.mark.parametrize(("game", "games"), [("race", 18), ("race4", None)])
def test_every_line_up_plays_each_chosen_seed_and_none_is_rated(toy, farm, ok, game, games):
    found = ok("tournament", game, "slow", "even", "fast", "--seeds", "5,7,11")
    by_seed = farm.results(game).groupby(["seed", "version"]).size()
    assert by_seed.index.levels[0].tolist() == [5, 7, 11] and len(by_seed) == 9 and by_seed.nunique() == 1
    assert found["games"] == farm.run(1).planned_games == (games or found["games"])
    assert farm.ratings(game).games == 0
    with pytest.raises(InputError, match="leave out `games`"):
        farm.tournament(game, seeds=[5], games=10, workers=0)


@pytest.mark.parametrize(("against", "games"), [([], 2), (["--against", "fast"], 4)])
def test_the_seeds_of_the_worst_losses_are_played_in_a_comparison(toy, farm, cli, against, games):
    farm.tournament("race", "slow", "even", games=40, seed=1, workers=0)
    listed = cli("matches", "race", "slow", "--losses", "--limit", 7, "--seeds", "worst.txt", "--json").json
    seeds = list(dict.fromkeys(one["seed"] for one in listed["matches"]))
    found = cli(
        "compare", "race", "slow", "even", "--seeds", "worst.txt", *against, "--workers", 0, "--json"
    ).json
    assert (found["fixed"], found["games"]) == (True, games * len(seeds))
    assert farm.results("race", run=2).seed.unique().tolist() == seeds
    assert farm.ratings("race").games == 40
    assert "holds more than seeds" in cli("matches", "race", "--seeds", "runner.py").err
