import json

import pytest

from sim.codeball.protocol import Conversation, game_message
from sim.codeball.rules import ACTION, VIEW
from sim.records import blank
from sim.results import Fault, Status

GREETING = ["json", "0" * 16]
FIELDS = {
    "x": "x",
    "y": "y",
    "z": "z",
    "vx": "velocity_x",
    "vy": "velocity_y",
    "vz": "velocity_z",
    "radius": "radius",
}
ROBOT_FIELDS = (
    FIELDS | {"nitro": "nitro_amount", "touch": "touch"} | {f"n{a}": f"touch_normal_{a}" for a in "xyz"}
)


class FakeWire:
    token = "0" * 16

    def __init__(self, lines, spent=0.0):
        self.lines, self.spent, self.sent, self.allowed = list(lines), spent, "", []

    def send(self, text, seconds):
        self.sent += text
        self.allowed.append(seconds)

    def line(self):
        return self.lines.pop(0)


def view_of(player=1, team_size=2, ticks=7200):
    view = blank(VIEW)
    view.player, view.team_size, view.ticks = player, team_size, ticks
    return view


def answer(*lines, player=1, spent=0.0):
    wire, action = FakeWire([*GREETING, *lines], spent), blank(ACTION)
    Conversation(wire).turn(view_of(player), action)
    return action, wire


def typed(text):
    """Parsed so that 1 and 1.0 differ, with the keys' order kept."""
    return json.loads(text, parse_int=lambda digits: f"int {digits}", object_pairs_hook=list)


def test_the_messages_are_the_official_ones(shared):
    rules, *games = map(json.loads, (shared / "games/codeball/wire_sample.jsonl").read_text().splitlines())
    wire = FakeWire(GREETING + ["{}|", "<end>"] * len(games))
    conversation, view = Conversation(wire), view_of()
    for game in games:
        game["robots"].sort(key=lambda robot: robot["id"])  # the official order is a shuffle
        view.tick = game["current_tick"]
        for field, key in FIELDS.items():
            view.ball[field] = game["ball"][key]
        for field, key in ROBOT_FIELDS.items():
            view.robots[field][:4] = [robot[key] or 0 for robot in game["robots"]]
        conversation.turn(view, blank(ACTION))
    expected = [typed(json.dumps(message)) for message in (rules | {"seed": 0}, *games)]
    assert list(map(typed, wire.sent.splitlines())) == expected and not wire.lines


def test_the_second_player_keeps_its_ids_and_sees_mirrored_packs():
    view = view_of(player=2, team_size=3)
    view.has_nitro, view.score, view.packs[2], view.robots["x"][0] = True, 5, 17, 9.5
    message = game_message(view)
    assert [(p["id"], p["me"], p["score"]) for p in message["players"]] == [(1, False, 0), (2, True, 5)]
    assert [(r["id"], r["player_id"], r["x"]) for r in message["robots"] if r["is_teammate"]][0] == (
        4,
        2,
        9.5,
    )
    packs = [(p["id"], p["x"], p["z"], p["respawn_ticks"]) for p in message["nitro_packs"]]
    assert packs == [(7, -20, 30, None), (8, -20, -30, None), (9, 20, 30, None), (10, 20, -30, 17)]


def test_an_answer_fills_the_action_and_its_drawing_is_skipped():
    order = {"target_velocity_x": 1, "target_velocity_y": 2.5, "target_velocity_z": -3e1, "jump_speed": 15}
    line = json.dumps({"4": order | {"use_nitro": True}}) + '|[{"Text":"a|b"},'
    action, wire = answer(line, "]", "<end>\r", player=2)
    assert action.robots.tolist()[:2] == [(0, 0, 0, 0, False), (1, 2.5, -30, 15, True)] and not wire.lines


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "not JSON"),
        ("[" * 100_000, "not JSON"),
        ("[1]|", "object of objects"),
        ('{"3":{}}|', "its robots are 1, 2"),
        ('{"1":{"jump_speed":NaN}}|', "jump_speed of robot 1"),
        ('{"1":{"jump_speed":1' + "0" * 400 + "}}|", "not a finite number"),
        ('{"1":{"target_velocity_x":"3"}}|', "target_velocity_x"),
        ('{"2":{"use_nitro":"yes"}}|', "use_nitro of robot 2"),
    ],
    ids=range(8),
)
def test_a_bad_answer_is_a_fault_that_names_the_cause(line, cause):
    with pytest.raises(Fault, match=cause) as raised:
        answer(line, "<end>")
    assert raised.value.status == Status.ILLEGAL


def test_a_wrong_greeting_is_a_fault():
    with pytest.raises(Fault, match="must be 'json'"):
        Conversation(FakeWire(["hello"])).turn(view_of(), blank(ACTION))


def test_the_contests_time_limits():
    """20 s for a tick; for 7200 ticks, 20 ms each and 20 s more."""
    assert answer("{}|", "<end>")[1].allowed == [20]
    assert answer("{}|", "<end>", spent=160)[1].allowed == [4]
    with pytest.raises(Fault) as raised:
        answer("{}|", "<end>", spent=164)
    assert raised.value.status == Status.TIMEOUT
