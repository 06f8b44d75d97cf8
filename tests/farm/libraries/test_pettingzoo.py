"""PettingZoo's environments."""

import zlib

import numpy as np
import pettingzoo
import pytest

from farm.errors import InputError
from sim.results import Status

BOT = """
    import zlib
    def act(view, memory, constants):
        actions, number = view.legal_actions, zlib.crc32(view.observation["observation"].tobytes())
        view.observation["observation"][:] = view.observation["action_mask"][:] = 0
        return actions[number % len(actions)]
"""


def own_loop(name, seed):
    env = pettingzoo.make("aec", name.replace(".", "/"))
    env.reset(seed=seed)
    scores, turns = dict.fromkeys(env.possible_agents, 0), dict.fromkeys(env.possible_agents, 0)
    for agent in env.agent_iter():
        observation, reward, terminated, truncated, _ = env.last()
        scores[agent] += reward
        if terminated or truncated:
            env.step(None)
        else:
            turns[agent] += 1
            actions = np.flatnonzero(observation["action_mask"])
            env.step(actions[zlib.crc32(observation["observation"].tobytes()) % len(actions)])
    return list(scores.values()), list(turns.values())


@pytest.mark.parametrize("name", ["classic.connect_four_v3", "classic.texas_holdem_v4"])
def test_outcomes_equal_those_of_pettingzoos_own_loop(table, name):
    results = table(f"pettingzoo:{name}").play([BOT], range(1, 13))
    ours = list(zip(results.seats["score"].tolist(), results.seats["turns"].tolist(), strict=True))
    assert ours == [own_loop(name, seed) for seed in range(1, 13)]
    assert "connect" in name or len(set(results.digests)) == 12


def test_a_masked_action_is_a_fault_and_sampling_a_space_follows_the_seed(table):
    table, head = table("pettingzoo:classic.tictactoe_v3"), "def act(view, memory, constants):\n    return "
    sampler = head + "view.action_space.sample(view.observation['action_mask'])"
    assert table.play([head + "4"], 1).seats["status"].tolist() == [[Status.OK, Status.ILLEGAL]]
    first, again = table.play([sampler], [1, 2, 3]), table.play([sampler], [3, 2, 1])
    assert not first.causes and len(set(first.digests)) == 3
    assert first.digests.tolist() == again.digests.tolist()[::-1]


def test_a_cooperative_game_is_refused(table):
    with pytest.raises(InputError, match="cooperative"):
        table("pettingzoo:butterfly.pistonball_v6")
