import signal

import numpy as np

from farm.stats.matchmaking import MOST_SHARE, choose


def test_games_go_to_the_top_but_no_version_takes_over():
    elo, error = np.linspace(0, -900, 20), np.append(300, np.full(19, 30.0))
    tables = choose(elo, error, error < 300, 2, 500, np.zeros(20), np.random.default_rng(0))
    shares = np.bincount(tables.ravel(), minlength=20) / 500
    assert shares.max() <= MOST_SHARE + 0.01
    assert shares[:5].sum() > 3 * shares[10:].sum()
    assert (tables[:, 0] != tables[:, 1]).all()


def test_newcomers_meet_rated_versions_though_those_have_had_their_share():
    error, played = np.array([5.0, 5, 300, 300]), np.array([1000.0, 1000, 0, 0])
    tables = choose(np.zeros(4), error, error < 300, 2, 100, played, np.random.default_rng(0))
    assert (tables.min(axis=1) < 2).all()
    assert (tables.max(axis=1) >= 2).all()


def test_a_league_takes_in_new_versions_and_lets_go_of_broken_and_retired_ones(toy, real, cli, games, sql):
    def played(name):
        return sql("select count(*) from seats join names using (version_id) where name = ?", name)[0][0]

    league = real.start("league", "race", "--workers", 0, "--json")
    real.wait_until(games)
    cli("add", "race", "even:pace=0.9", "--name", "newcomer")
    cli("add", "race", "even:vice=1", "--name", "broken")
    cli("retire", "race", "slow")
    assert any("broken was set aside" in line for line in league.stderr)
    real.wait_until(lambda: played("newcomer") > 200)
    league.send_signal(signal.SIGINT)
    outcome = real.finish(league)
    assert outcome.code == 0
    assert [one["version"] for one in outcome.json["ratings"]] == [
        "newcomer",
        "fast",
        "even",
        "slow",
        "broken",
    ]
    assert outcome.json["ratings"] == cli("ratings", "race", "--json").json["ratings"]

    before = games(), played("slow")
    assert cli("resume", 1, "--for", "0.3s", "--workers", 0).code == 0
    assert games() > before[0]
    assert played("slow") == before[1]
    assert sql("select count(*) - count(distinct seed) from rounds") == [(0,)]


def test_a_league_of_four_seats_keeps_to_its_budget(toy, farm):
    found = farm.league("race4", games=3600, workers=0)
    assert (found.games, found.ratings[0].version) == (3600, "fast")
