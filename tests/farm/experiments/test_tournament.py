from collections import Counter

import pytest

from farm import InputError

SEATED = "select match_id, seat, version_id from seats order by match_id, seat"
MET = """select seed, version_id from rounds join matches on round_id = rounds.id
    join seats on match_id = matches.id where seat = 0"""


def unused(count):
    return [f"even:unused={number}" for number in range(1, count + 1)]


@pytest.mark.parametrize("versions", [2, 3, 4, 5, 30])
def test_seats_and_neighbours_are_balanced_for_any_number_of_versions(toy, farm, sql, versions):
    found = farm.tournament("race4", *unused(versions), games=3600, workers=0, seed=1)
    seated = sql(SEATED)
    assert len(set(Counter((seat, version) for _, seat, version in seated).values())) == 1
    tables = [[version for _, _, version in seated[at : at + 4]] for at in range(0, len(seated), 4)]
    beside = [
        Counter(
            (table[seat], table[seat - gap])
            for table in tables
            for seat in range(4)
            if table[seat] != table[seat - gap]
        )
        for gap in (1, 2, 3)
    ]
    assert beside[0] == beside[1] == beside[2]
    assert all(one.low < 0 < one.high for one in found.ratings)
    assert [one.elo for one in found.ratings] == pytest.approx([0] * versions, abs=1e-6)
    assert found.ratings[0].places == pytest.approx([0.25] * 4)


@pytest.mark.parametrize(("versions", "meetings"), [(4, 1), (5, 2), (12, 1), (15, 2)])
def test_all_meet_the_same_seeds_and_no_more_often_than_that_takes(toy, farm, sql, versions, meetings):
    farm.tournament("race", *unused(versions), games=9000, workers=0, seed=1)
    met = Counter(sql(MET))
    assert set(met.values()) == {meetings}
    assert set(Counter(seed for seed, _ in met).values()) == {versions}


def test_a_gauntlet_never_repeats_a_seed(toy, farm, sql):
    farm.tournament("race", *unused(5), gauntlet="fast", games=600, workers=0, seed=1)
    assert len(set(sql(MET))) == 600


def test_repeating_a_version_seats_one_alone_against_three(toy, farm, sql):
    found = farm.tournament("race4", "fast", "slow", "slow", "slow", games=400, workers=0)
    assert (
        sorted(Counter((seat, version) for _, seat, version in sql(SEATED)).values()) == [100] * 4 + [300] * 4
    )
    assert found.ratings[0].places[0] > 0.5


def test_ties_share_a_rank(toy, farm, sql):
    (toy / "idle.py").write_text("def act(view, memory, constants, action):\n    pass\n")
    farm.tournament("race4", "idle.py", "fast", games=6, options={"luck": 0}, workers=0)
    assert sql("select rank, count(*) from seats group by rank") == [(0, 6), (1, 6), (2, 12)]


def test_a_gauntlet_seats_one_version_at_every_table(toy, cli):
    found = cli(
        "tournament", "race", "--gauntlet", "fast", "--anchor", "slow=1000", "--workers", 0, "--json"
    ).json
    assert {one["version"]: one["games"] for one in found["ratings"]} == {
        "fast": 200,
        "even": 100,
        "slow": 100,
    }
    assert {one["version"]: one["elo"] for one in found["ratings"]}["slow"] == pytest.approx(1000)


def test_versions_that_never_met_are_shown_as_groups(toy, cli):
    for pair in (["slow", "fast"], ["even", "even:sprint=on"]):
        cli("tournament", "race", *pair, "--workers", 0)
    assert sorted(one["group"] for one in cli("ratings", "race", "--json").json["ratings"]) == [0, 0, 1, 1]
    first, second, note = (part for part in cli("ratings", "race").out.split("\n\n") if "roup" in part)
    assert ("slow" in first) != ("slow" in second) and "Group 2 of 2, on a scale of its own" in second
    assert "no gap between groups is known" in note


def test_a_single_round_claims_nothing(toy, farm):
    found = farm.tournament("race", "slow", "even:pace=1,noise=10", games=1, workers=0, seed=1)
    assert found.games == 2
    assert all(-3000 < one.low < 0 < one.high < 3000 for one in found.ratings)
    assert "2W 0D 0L" in str(found)


def test_one_version_is_no_tournament(toy, farm):
    with pytest.raises(InputError, match="two different versions"):
        farm.tournament("race", "even", "runner.py", workers=0)
