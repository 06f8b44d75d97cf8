from pathlib import Path

import pytest

from benchmarks._coins import screen

BROKEN = "def act(view, memory, constants, action):\n    raise ValueError('broken')\n"


def test_each_candidate_is_tested_on_the_same_seeds_and_dropped_when_decided(toy, farm, cli, sql):
    outcome = cli("compare", "race", "fast", "slow", "even", "--seed", 1, "--workers", 0, "--json")
    fast, slow = outcome.json["candidates"]
    assert (outcome.code, fast["verdict"], slow["verdict"]) == (0, "better", "not better")
    assert outcome.json["games"] == fast["games"] + slow["games"]
    assert sql("select count(distinct seed) from rounds") == [(max(fast["games"], slow["games"]) / 2,)]
    for candidate in (fast, slow):
        alone = farm.compare("race", candidate["version"], "even", seed=1, workers=0)
        assert candidate["games"] == pytest.approx(alone.games, rel=0.05)
    assert "not better" in str(farm.run(1))


def test_olds_games_against_opponents_are_played_once_for_all(toy, farm):
    found = farm.compare(
        "race", ["fast", "slow", "even:pace=0.1"], "even", against="even:pace=0.4", seed=1, workers=0
    )
    own = [one.games / 2 for one in found.candidates]
    assert found.games == sum(own) + max(own)
    assert list(found.frame["verdict"]) == ["better", "not better", "not better"]


def test_the_label_goes_to_the_strongest_once_it_is_confirmed(toy, farm, sql):
    found = farm.compare("race", ["even", "fast:pace=0.9", "fast"], "slow", label="best", seed=1, workers=0)
    assert (found.winner, found.kept_as) == ("fast:pace=0.9", ["best"])
    assert farm.show("race", "best").constants["pace"] == 0.9
    assert sql("select seed from rounds group by seed having count(distinct purpose) > 1") == []
    assert found.candidates[1].confirmation.low == found.candidates[1].low > 0


def test_a_label_follows_a_single_comparison_only_if_it_is_better(toy, farm):
    assert farm.compare("race", "fast", "slow", label="best", seed=1, workers=0).kept_as == ["best"]
    assert farm.compare("race", "slow", "best", label="best", seed=1, workers=0).kept_as == []
    assert farm.show("race", "best").hash == farm.show("race", "fast").hash


def test_a_broken_candidate_is_not_better_but_a_broken_old_ends_the_run(toy, cli):
    Path("broken.py").write_text(BROKEN)
    outcome = cli("compare", "race", "broken.py", "slow", "even", "--seed", 1, "--workers", 0)
    assert (outcome.code, "broken" in outcome.out) == (1, True)
    outcome = cli("compare", "race", "fast", "slow", "broken.py", "--label", "best", "--workers", 0)
    assert (outcome.code, "failed in every game" in outcome.err) == (4, True)
    assert cli("show", "race", "best").code == 2


def test_useless_candidates_often_pass_once_and_seldom_take_the_label():
    runs = [screen([0] * 10, seed, bounds=[0, 150], errors=0.2, label="best") for seed in range(25)]
    passed = [run for run in runs if any(one.test.verdict == "better" for one in run.candidates)]
    assert len(passed) > 12
    assert sum(run.winner is not None for run in runs) <= 3
    assert all((run.exit_code == 0) == (run.winner is not None) for run in runs)
    assert any("though it passed once" in str(run) for run in passed)
