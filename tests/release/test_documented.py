"""What the manual of release 0.1.0 shows of the API, `sim` and `farm.toml` still works."""

import importlib
import io
import json
import shlex
import sqlite3
import urllib.request
from contextlib import closing
from pathlib import Path

import pytest

from farm import Farm, FarmError, InputError, Interrupted
from farm.local import Local
from sim import Constant

NAMES = {
    "sim": "Constant record RNG EVERYONE OVER",
    "sim.rng": "bits below uniform",
    "sim.intrinsics": "copy_record",
    "sim.canvas": "Canvas",
    "sim.wire": "Conversation Wire",
    "sim.results": "Fault Status",
    "sim.pacman": """move speed_up switch beats counter survey CHART NOWHERE DEAD PELLET SUPER_PELLET UNSEEN
        LEFT RIGHT UP DOWN WAIT MOVE SPEED SWITCH""",
    "sim.pacman.drawing": "place draw_route",
    "sim.castle.board": """can_rotate try_rotation rotate mark_walkable can_enter is_enemy_gate owner loot cell_at
        X Y OFFSETS CURSOR IS_ROAD IS_ANCHOR SPAWNS GATES DOORSTEPS TURNED picture BOARD ME NEUTRAL WALL
        SMALL_GATE MAIN_GATE PASS CLOCKWISE ANTICLOCKWISE STAY UP RIGHT DOWN LEFT""",
    "sim.castle.paths": "find_gates lay_trail follow_trail REACH TRAIL",
    "sim.codeball.rules": "BALL",
    "sim.codeball.arena": "nearest",
    "sim.codeball.forecast": "FORECAST load leave_out keep advance branch wake body_now",
}
BOT = """
import numpy as np
from numba import njit

from sim import RNG, Constant, record
from sim.intrinsics import copy_record
from sim.rng import below, bits, uniform

CONSTANTS = {
    "decay": Constant(0.9, 0.5, 1.0, help="What a point is worth a step later"),
    "depth": Constant(8, 1, 20, cost=True),
    "flee": Constant(True),
}
PLAN = record(bid=np.int64)
MEMORY = record(rng=RNG, seen=(np.uint8, 600), plan=PLAN, kept=PLAN)
BOUNDS_CHECKS = False


@njit
def act(view, memory, constants, action):
    memory.seen[below(memory.rng, 600)] = constants.flee
    memory.plan.bid = int(uniform(memory.rng) * constants.depth) + np.int64(bits(memory.rng) & 1)
    copy_record(memory.kept, memory.plan)
    action.bid = memory.kept.bid
"""
DRAWING = """
def backdrop(size, canvas):
    canvas.grid([[0, 1] * size], ["floor", None])


def draw(state, canvas):
    canvas.pace(8, "bid", 0.01)
    canvas.once(backdrop, 3)
    canvas.bearing(1, lambda point: point)
    with canvas.piece("leader", (state.points[0], 0)), canvas.layer("shapes", on=True):
        canvas.circle((0, 0), 0.4, 0, opacity=0.5, width=2)
        canvas.sphere((0, 1), 0.4, "gold")
        canvas.polygon([(0, 0), (1, 0), (1, 1)], "wall")
    with canvas.only_for(0), canvas.lasting(2):
        canvas.line([(0, 0), (1, 1)], "faint")
    with canvas.hidden_from(1):
        canvas.arrow([(0, 0), (2, 1)], "ink")
    canvas.text((0, 2), f"lead {canvas.view(0).lead}", 0.5, "ink")
    if state.turn:
        canvas.note(f"bid {canvas.actions[0].bid} on {canvas.before.points[0]}", 0)
        canvas.event("a roll", 1)
"""
OTHER_TOOLS = """
[games.psy]
protocol = "psyleague"
seats = 2
command = "sh referee.sh %SEED% %DIR%/%ALL_PLAYERS%.exe"
build = "gcc %SRC%.c -o %DIR%/%NAME%.exe"
dir_bots = "bots"
games = 4

[games.arena]
protocol = "cgarena"
seats = [2, 3, 4]
command = "sh referee.sh {SEED} {PLAYERS}"
build = "gcc -x c {DIR}/source.txt -o {DIR}/a"
run = "./{DIR}/a"
presets = { quick = { turn_ms = 10 } }

[games.brutal]
protocol = "brutaltester"
command = "sh brutal.sh"
files = ["brutal.sh"]
build = "gcc {source} -o {binary}"
seed_argument = "-seed {SEED}"
log_argument = ""
timeout = 60

[games.installed]
module = "sim.pacman.game"
"""


@pytest.fixture
def farm(contest):
    with Farm(db="other.db", folder=contest, quiet=True) as opened:
        yield opened


@pytest.mark.parametrize("module", NAMES)
def test_sim_has_its_documented_names(module):
    found = importlib.import_module(module)
    assert [name for name in NAMES[module].split() if not hasattr(found, name)] == []


def test_a_result_has_figures_text_json_a_frame_and_a_figure(farm):
    standings = farm.tournament("dice", "steady", "timid", "moody", games=600, seed=1, workers=0)
    assert standings.ratings[0].version == "moody"
    assert list(standings.frame[["version", "elo"]]["version"]) == ["moody", "steady", "timid"]
    assert "95% interval" in str(standings)
    assert standings.to_json().keys() >= {"games", "ratings", "head_to_head", "seats"}
    assert standings.figure.to_dict() == standings.figures[0].to_dict()
    assert "steady" in standings._repr_html_()

    sliced = farm.ratings("dice", where="total>=20", split="total", of="steady", means=True).to_json()
    assert sliced["slices"] and sliced["means"]
    assert len(farm.matches("dice", "steady", "losses").frame) > 0
    with closing(sqlite3.connect("other.db")) as connection:
        query = """
            select names.name, count(*), avg(seats.score), count(*) filter (where seats.status <> 'ok')
            from seats
            join matches on matches.id = seats.match_id
            join rounds on rounds.id = matches.round_id
            join names on names.version_id = seats.version_id
            where names.game = 'dice' and rounds.purpose <> 'selection'
            group by names.name"""
        rows = connection.execute(query).fetchall()
    assert [(name, games, faults) for name, games, _, faults in rows] == [
        (name, 400, 0) for name in ("moody", "steady", "timid")
    ]


def test_comparing_sweeping_and_tuning(farm):
    here = {"seed": 1, "workers": 0}
    fixed = farm.compare("dice", "steady:bid=4", "timid", games=200, fixed=True, options={"turns": 9}, **here)
    assert fixed.low < fixed.elo < fixed.high
    assert fixed.to_json().keys() >= {"verdict", "games", "elo", "low", "high", "los", "llr"}
    assert farm.compare("dice", "steady", "timid", duration="1m", **here).to_json()["verdict"] == "better"

    swept = farm.sweep("dice", "timid", "whim=0.1:1:3", {"bid": [2, 5]}, games=2000, **here)
    tuned = farm.tune("dice", "timid", "bid", {"whim": (0.05, 1)}, keep="v2", games=2000, **here)
    for found in (swept.to_json(), tuned.to_json()):
        assert found.keys() >= {"best", "keep", "elo", "low", "high", "games"}
        assert found["keep"]
    assert "bid" in str(farm.diff("dice", "timid", "v2"))
    assert "chase" in str(farm.ablate("dice", "steady", games=100, **here))


def test_a_starter_is_copied(farm):
    farm.new_bot("dice", "new/mine.py")
    assert "def act(" in Path("new/mine.py").read_text()


def test_errors(farm):
    assert issubclass(InputError, FarmError) and issubclass(Interrupted, FarmError)
    with pytest.raises(InputError, match="bidd"):
        farm.compare("dice", "steady:bidd=1", "timid", workers=0)


def test_results_go_out_and_come_in(farm):
    run = farm.tournament("dice", "steady", "timid", games=10, seed=1, workers=0).run
    columns = """run round match seed seat seats version hash score rank status cpu_seconds turns purpose paired
        repeatable pool digest total misses"""
    assert set(farm.results("dice", run=run).columns) >= set(columns.split())
    for form in ("csv", "jsonl", "pgn"):
        out = io.StringIO()
        farm.write_results("dice", out, form)
        Path("history").write_text(out.getvalue())
        with Farm(db=f"{form}.db", quiet=True) as other:
            other.import_("dice", "history")
            assert other.ratings("dice").games == 10


def test_pages_and_replays(farm):
    farm.compare("dice", "steady", "moody", games=10, fixed=True, seed=1, workers=0)
    farm.report("today.html", losses=1)
    assert "steady" in Path("today.html").read_text()
    Path("drawing.py").write_text(DRAWING)
    replay = farm.replay(1, drawing="drawing.py")
    assert replay._repr_html_() and not replay.notes
    server = farm.serve()
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(server.url) as page:
            assert "steady" in page.read().decode()
    finally:
        server.close()


def test_a_bot_written_with_sim_plays_locally_as_it_did():
    Path("bot.py").write_text(BOT)
    results = Local("dice").play(["bot.py:depth=9,flee=off", "steady"], seeds=range(100))
    assert results.seats["score"].sum(axis=0).tolist() == [1046, 1317]


def test_a_shipped_game_plays_locally():
    results = Local("pacman").play(["routes", "greedy"], seeds=range(20))
    routes, greedy = results.seats["score"].mean(axis=0)
    assert routes > greedy > 0


def test_a_bot_by_its_command(farm):
    farm.add("auction", name="deep", cmd="sh bidder.sh {depth}", constants={"depth": Constant(4, 1, 30)})
    farm.add("auction", "bidder.sh", name="low")
    assert (
        farm.compare("auction", "deep:depth=30", "deep", games=4, fixed=True, against=[], workers=0).elo > 0
    )


@pytest.mark.parametrize("game", ["psy", "arena", "brutal"])
def test_the_tables_for_other_tools_referees(farm, game):
    Path("farm.toml").write_text(OTHER_TOOLS)
    Path("brutal.sh").write_text('[ "$1 $3 $5" = "-p1 -p2 -seed" ] && "$2" && "$4"\n')
    for name, bid in (("meek", 1), ("bold", 50)):
        Path(f"{name}.c").write_text(f'#include <stdio.h>\nint main(void) {{ puts("{bid}"); }}\n')
        farm.add(game, f"{name}.c")
    played = farm.play(game, "meek", "bold", workers=0)
    seats = farm.results(game, run=played.run)
    assert list(seats["rank"]) == [1, 0]
    assert list(seats["status"]) == ["ok", "ok"]


def test_the_command_line_and_its_exit_codes(command):
    for line, code in [
        ("add dice steady.py --name v1 --label best --note 'first try'", 0),
        ("compare dice timid best --bounds=-10,0 --errors 0.1 --seed 1 --workers 0", 1),
        ("compare dice v1:whim=0.21 v1 --games 4 --preset nervous --timeout 9 --seed 1 --workers 0", 3),
        ("tournament dice --option turns=0", 2),
    ]:
        done = command(*shlex.split(line))
        assert done.returncode == code, (line, done.stderr)
    standings = json.loads(command("tournament", "dice", "--json", "--seed", "1", "--workers", "0").stdout)
    assert standings["games"] == 40
    assert {one["version"] for one in standings["ratings"]} >= {"timid", "moody"}
