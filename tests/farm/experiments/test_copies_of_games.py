"""A few games played again and again are not certainty, and a rout is still a rout."""

from pathlib import Path

import pytest

pytestmark = pytest.mark.usefixtures("own_cache")

# The bot that says 1 wins on every map, by a score that tells the map.
REFEREE = """map=$((MAP)); echo "{\\"ranks\\": [$($3), $($2)], \\"scores\\": [$((SCORE)), 0]}" """


@pytest.fixture
def contest(declare):
    def write(the_map, score="map + 10"):
        Path("ref.sh").write_text(REFEREE.replace("MAP", the_map).replace("SCORE", score))
        declare(protocol="cgarena", command="sh ref.sh {SEED} {PLAYERS}")
        Path("new.sh").write_text("echo 1")
        Path("old.sh").write_text("echo 0")

    return write


def compare(cli):
    return cli("compare", "contest", "new.sh", "old.sh", "--seed", 1, "--workers", 0, "--json").json


def test_one_game_is_one_game(contest, cli):
    contest("0")
    found = compare(cli)
    assert (found["verdict"], found["rounds"]) == ("inconclusive", 32) and "very same" in found["reason"]


def test_three_maps_are_three_maps(contest, cli, ok):
    contest("$1 % 3")
    found = compare(cli)
    assert found["verdict"] == "inconclusive" and "only 3 rounds differ" in found["reason"]
    rated = ok("ratings", "contest")
    assert f"{found['games'] - 6} games were copies" in rated["notes"][0]
    assert rated["ratings"][0]["low"] < 0


@pytest.mark.parametrize(("the_map", "score"), [("$1 % 1000", "map + 10"), ("$1", "1")])
def test_a_rout_is_a_rout(contest, cli, ok, the_map, score):
    contest(the_map, score)
    assert compare(cli)["verdict"] == "better"
    assert not any("copies" in note for note in ok("ratings", "contest")["notes"])


def test_scores_that_say_only_who_won_are_not_taken_for_two_maps(declare, ok):
    Path("ref.sh").write_text("[ $(($2 % 3)) = 0 ] && echo 100 0 || echo 0 100")
    declare(protocol="brutaltester", command="sh ref.sh {P1} {SEED} {P2}", log_argument="")
    Path("a.sh").write_text("a")
    Path("b.sh").write_text("b")
    notes = ok("tournament", "contest", "a.sh", "b.sh", "--games", 40, "--seed", 1)["notes"]
    assert not any("copies" in note for note in notes)
