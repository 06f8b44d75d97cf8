"""OpenSpiel's games."""

import zlib

import numpy as np
import pyspiel
import pytest
from open_spiel.python.algorithms.evaluate_bots import evaluate_bots

from farm.errors import InputError
from sim.results import Status

BOT = """
    import zlib
    def act(view, memory, constants):
        seen = view.observation_string() + str(view.seat)
        return view.legal_actions.pop(zlib.crc32(seen.encode()) % len(view.legal_actions))
"""


class SameBot(pyspiel.Bot):
    def __init__(self, seat):
        super().__init__()
        self.seat, self.turns = seat, 0

    def restart_at(self, state):
        pass

    def step(self, state):
        self.turns += 1
        seen, actions = state.observation_string(self.seat) + str(self.seat), state.legal_actions(self.seat)
        return actions[zlib.crc32(seen.encode()) % len(actions)]


@pytest.mark.parametrize(
    ("name", "seats", "parameters"),
    [
        ("breakthrough", 2, {"rows": 6}),
        ("leduc_poker", 3, {"players": 3}),  # chance, and hidden cards
        ("goofspiel", 2, {}),  # chance, and moves at once
    ],
)
def test_outcomes_equal_those_of_openspiels_own_loop(table, name, seats, parameters):
    options = {key: value for key, value in parameters.items() if key != "players"}
    results = table(f"openspiel:{name}", seats).play([BOT], range(1, 21), **options)
    for row, seed in enumerate(range(1, 21)):
        bots, state = (
            list(map(SameBot, range(seats))),
            pyspiel.load_game(name, parameters).new_initial_state(),
        )
        assert results.seats["score"][row].tolist() == evaluate_bots(state, bots, np.random.RandomState(seed))
        assert results.seats["turns"][row].tolist() == [bot.turns for bot in bots]
    assert name == "breakthrough" or len(set(results.digests)) > 10


def test_a_bot_gets_no_hidden_state_and_the_others_play_on_when_it_fails(table):
    head = "def act(view, memory, constants):\n    "
    peeker, sampler = head + "view.clone()", head + "return view.resample().legal_actions()[-1]"
    results = table("openspiel:kuhn_poker", 4).play([peeker, head + "return 7", sampler], 1)
    assert results.seats["status"].tolist() == [[Status.EXCEPTION, Status.ILLEGAL, Status.OK, Status.OK]]
    assert "hidden information" in results.causes[0][0]
    assert sorted(results.seats["rank"][0]) == [0, 1, 2, 2]


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("tiny_hanabi", "cooperative"),
        ("misere", "give it `parameters`"),
        ("go(seed=1)", "no parameter 'seed'"),
    ],
)
def test_what_cannot_be_played_is_refused_with_the_reason(table, name, reason):
    with pytest.raises(InputError, match=reason):
        table(f"openspiel:{name}")
