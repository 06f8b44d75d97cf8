"""Whom a referee's failures follow. Each bot says its strength, and the seed draws the winner at those odds."""

import json
from pathlib import Path

import pytest

pytestmark = pytest.mark.usefixtures("own_cache")

REFEREE = """\
a=$($2); b=$($3); luck=$(($1 / 7 % (a + b)))
if [ $luck -lt $a ]; then ranks=0,1 winner=$a loser=$b; else ranks=1,0 winner=$b loser=$a; fi
MISHAP
echo "{\\"ranks\\": [$ranks]}"
"""
WEAK, MIDDLING, STRONG = 10, 20, 30


@pytest.fixture
def contest(declare):
    def write(mishap):
        Path("ref.sh").write_text(REFEREE.replace("MISHAP", mishap))
        declare(protocol="cgarena", command="sh ref.sh {SEED} {PLAYERS}")
        for name, strength in (("weak", WEAK), ("middling", MIDDLING), ("strong", STRONG)):
            Path(f"{name}.sh").write_text(f"echo {strength}")

    return write


def play(cli, command, *words, games):
    return cli(command, "contest", *words, "--games", games, "--seed", 1, "--workers", 0, "--json")


def test_a_bot_whose_losses_break_the_referee_is_named_and_loses_them(contest, cli, ok):
    contest(f"[ $loser = {WEAK} ] && exit 1")
    outcome = play(cli, "compare", "weak.sh", "strong.sh", games=60)
    found = outcome.json
    assert found["verdict"] == "not better" and found["elo"] < -50
    assert found["new"]["faults"] > 10 and found["old"]["faults"] == 0
    assert any(note.startswith("weak@") and "breaks the referee" in note for note in found["notes"])
    assert ok("ratings", "contest")["ratings"][0]["version"].startswith("strong")


def test_a_referee_that_fails_on_some_maps_blames_nobody(contest, cli, sql):
    contest("[ $(($1 % 5)) = 0 ] && exit 1")
    found = play(cli, "compare", "strong.sh", "weak.sh", games=100).json
    assert found["elo"] > 100 and found["low"] > 0
    assert sql("select distinct status from seats order by 1") == [("ok",), ("referee",)]


def test_failures_that_follow_a_pair_give_no_verdict(contest, cli, sql):
    contest(f"[ $loser = {WEAK} ] && [ $winner != {WEAK} ] && exit 1")
    outcome = play(cli, "tournament", "weak.sh", "strong.sh", games=200)
    assert outcome.code == 4 and not outcome.out
    assert "weak@" in outcome.err and "strong@" in outcome.err and "one more version" in outcome.err
    assert sql("select count(*) from seats where status not in ('ok', 'referee')") == [(0,)]


def test_a_third_version_shows_whose_doing_it_is(contest, cli):
    contest(f"[ $loser = {WEAK} ] && [ $winner != {WEAK} ] && exit 1")
    found = play(cli, "tournament", "strong.sh", "middling.sh", "weak.sh", games=90).json
    faults = {row["version"].partition("@")[0]: row["faults"] for row in found["ratings"]}
    assert faults.pop("weak") > 10 and set(faults.values()) == {0}
    assert found["ratings"][-1]["version"].startswith("weak")


def test_a_referee_that_stops_working_stops_the_run_and_resume_plays_on(contest, cli, sql, tmp_path):
    count = tmp_path / "count"
    contest(f"echo >>{count}; [ $(wc -l <{count}) -gt 40 ] && [ ! -e {tmp_path}/mended ] && exit 1")
    outcome = play(cli, "tournament", "weak.sh", "strong.sh", games=60)
    assert outcome.code == 4 and "stopped working" in outcome.err and "farm resume 1" in outcome.err
    (tmp_path / "mended").touch()
    resumed = cli("resume", 1, "--workers", 0, "--json")
    assert json.loads(resumed.out)["games"] == 60
    assert sql("select status, count(*) from seats group by 1") == [("ok", 120)]
