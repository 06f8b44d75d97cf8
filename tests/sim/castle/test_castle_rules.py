"""The rules, on worked examples and against a second, plain statement of them in board coordinates."""

import json
import random

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from farm.local import Local
from sim import OVER
from sim.castle import board, game
from sim.castle.board import ANTICLOCKWISE, CLOCKWISE, DOWN, LEFT, PASS, RIGHT, STAY, UP
from sim.constants import layout, pack
from sim.entries import Hook
from sim.records import blank

SEED_1 = """\
####g##GGG##g####
#002232323132311#
#032100323110201#
#212332001000333#
b133303200120023y
#203112223221010#
#003013023030313#
B220322001133100Y
B1133113.1331133Y
B223113322001200Y
#131212102132122#
#232300100033120#
b102203220121113y
#111222322011030#
#320233101223012#
#331013101010022#
####r##RRR##r####"""

DEFAULTS = {name: option.default for name, option in game.OPTIONS.items()}
MOVES = {UP: (0, -1), RIGHT: (1, 0), DOWN: (0, 1), LEFT: (-1, 0)}


def turned(x, y, turns, size=16):
    for _ in range(turns % 4):
        x, y = size - y, x
    return x, y


class Match:
    """The compiled game, driven and read in board coordinates."""

    def __init__(self, seed=1, **options):
        self.state = blank(game.STATE)
        self.actions = np.zeros(4, game.ACTION)
        self.movers = game.start(self.state, pack(layout(game.OPTIONS), DEFAULTS | options)[0], seed)

    def view(self, seat=0):
        view = blank(game.VIEW)
        game.observe(self.state, seat, view)
        return view

    def rows(self):
        return board.picture(self.view().board).split("\n")

    def soldiers(self, viewer=0):
        return [(cell % 17, cell // 17) for cell in self.view(viewer).soldiers.tolist()]

    def scores(self):
        return [game.score(self.state, seat) for seat in range(4)]

    def play(self, anchor=(0, 0), spin=PASS, step=STAY):
        seat = int(self.state.mover)
        x, y = turned(*anchor, -seat, size=15)
        self.actions[seat] = 17 * y + x, spin, step and (step - 1 - seat) % 4 + 1
        self.movers = game.step(self.state, self.actions)

    def skip(self, turns=3):
        for _ in range(turns):
            self.play()

    def arrange(self, soldier=None, scores=None):
        """Puts red's soldier anywhere, whatever tile is there, and sets the scores."""
        if soldier:
            game.place_soldier(self.state, 17 * soldier[1] + soldier[0])
        for viewer in range(4 if scores else 0):
            self.state.views[viewer].scores = np.roll(scores, -viewer)


class PlainRules:
    def __init__(self, rows, small_rate, main_rate, super_frame):
        self.cells = {(x, y): symbol for y, row in enumerate(rows) for x, symbol in enumerate(row)}
        self.soldiers = [turned(8, 16, seat) for seat in range(4)]
        self.scores, self.supers = [100] * 4, [False] * 4
        self.small_rate, self.main_rate, self.super_frame = small_rate, main_rate, super_frame

    def rotate(self, seat, x, y, spin):
        ring = [(x, y), (x + 1, y), (x + 1, y + 1), (x, y + 1)]
        if spin == PASS or not (1 <= x <= 14 and 1 <= y <= 14) or set(ring) & set(self.soldiers):
            return
        tiles = [self.cells[cell] for cell in ring]
        if str(seat) in tiles:
            for i, tile in enumerate(tiles):
                self.cells[ring[(i + (1 if spin == CLOCKWISE else -1)) % 4]] = tile

    def walk(self, seat, step, frame):
        (x, y), (right, down) = self.soldiers[seat], MOVES.get(step, (0, 0))
        symbol = self.cells.get((x + right, y + down), "#")
        victim = "rbgy".find(symbol.lower())
        if symbol == str(seat) or victim == seat:
            self.soldiers[seat] = x + right, y + down
        elif victim >= 0:
            points = self.scores[victim] * (self.main_rate if symbol.isupper() else self.small_rate) // 100
            points *= 2 if self.supers[seat] else 1
            self.scores[victim] -= points
            self.scores[seat] += points
            self.soldiers[seat], self.supers[seat] = turned(8, 16, seat), frame >= self.super_frame


def cursor_rows(match, x, y):
    return [row[x : x + 2] for row in match.rows()[y : y + 2]]


def test_seed_1_deals_the_documented_board():
    match = Match(1)
    assert match.rows() == SEED_1.split("\n")
    assert match.soldiers() == [(8, 16), (0, 8), (8, 0), (16, 8)]
    assert match.scores() == [100] * 4


@given(st.integers(0, 2**63 - 1))
def test_every_seat_sees_the_same_start(seed):
    match = Match(seed)
    assert len({board.picture(match.view(seat).board) for seat in range(4)}) == 1
    assert [board.picture(match.view().board).count(tile) for tile in "0123."] == [56, 56, 56, 56, 1]


@pytest.mark.parametrize(("spin", "after"), [(CLOCKWISE, ["13", "02"]), (ANTICLOCKWISE, ["20", "31"])])
def test_a_rotation_moves_all_four_tiles(spin, after):
    match = Match()
    assert cursor_rows(match, 7, 13) == ["32", "10"]
    match.play((7, 13), spin)
    assert cursor_rows(match, 7, 13) == after


@pytest.mark.parametrize("anchor", [(6, 13), (8, 15), (0, 3), (15, 6)])
def test_an_illegal_rotation_does_nothing_and_leaves_the_step(anchor):
    match = Match()
    match.play(anchor, CLOCKWISE, UP)
    assert match.rows() == SEED_1.split("\n")
    assert match.soldiers()[0] == (8, 15)
    assert match.state.tally.lost_rotations.tolist() == [1, 0, 0, 0]


@pytest.mark.parametrize(
    ("step", "cell"), [(UP, (8, 15)), (LEFT, (7, 16)), (RIGHT, (9, 16)), (DOWN, (8, 16))]
)
def test_first_steps(step, cell):
    match = Match()
    match.play(step=step)
    assert match.soldiers()[0] == cell


def test_a_soldier_blocks_rotations_for_everyone():
    match = Match()
    match.play(step=UP)
    for anchor in [(7, 14)] * 4 + [(8, 14)] * 4:
        match.play(anchor, CLOCKWISE)
        assert match.rows() == SEED_1.split("\n")


def test_the_step_is_taken_on_the_rotated_board():
    match = Match()
    match.play((8, 14), ANTICLOCKWISE)  # red, blue above red, blue: (8, 15) stays red
    match.skip()
    match.play((8, 14), ANTICLOCKWISE, UP)
    assert match.rows()[15][8] == "1"
    assert match.soldiers()[0] == (8, 16)


@pytest.mark.parametrize(
    ("doorstep", "held", "double", "taken"),
    [(12, 97, 0, 9), (8, 97, 0, 19), (12, 97, 1, 18), (7, 97, 1, 38), (4, 9, 0, 0), (4, 9, 1, 0)],
)
def test_raids(doorstep, held, double, taken):
    match = Match()
    match.arrange((1, doorstep), [100, held, 100, 200 - held])
    match.state.views[0].supers[0] = double
    match.play(step=LEFT)  # at (0, 8) blue's own soldier stands on the gate
    assert match.scores() == [100 + taken, held - taken, 100, 200 - held]
    assert match.soldiers()[0] == (8, 16)


@pytest.mark.parametrize(("frame", "second"), [(849, 9), (850, 18)])
def test_only_a_soldier_that_appears_from_frame_850_takes_double(frame, second):
    match = Match()
    match.state.frame = frame
    for _ in range(2):
        match.arrange((1, 12))
        match.play(step=LEFT)
        match.skip()
    assert match.scores()[0] == 100 + 10 + second


def test_seats_move_in_order_for_1000_frames():
    match = Match()
    for turn in range(4000):
        assert match.movers == 1 << turn % 4
        match.play()
    assert match.movers == OVER


@given(st.integers(-(2**31), 2**31 - 1), st.integers(-9, 9), st.integers(-(2**15), 2**15 - 1))
def test_nonsense_does_nothing(anchor, spin, step):
    match = Match()
    match.actions[0] = (
        anchor if not 0 <= anchor < 289 else anchor + 289,
        spin,
        step if not UP <= step <= LEFT else step + 4,
    )
    game.step(match.state, match.actions)
    assert match.rows() == SEED_1.split("\n")
    assert match.soldiers()[0] == (8, 16)


def assert_views_agree(match, rules):
    for viewer in range(4):
        view = match.view(viewer)
        assert view.scores.tolist() == np.roll(rules.scores, -viewer).tolist()
        assert view.supers.tolist() == np.roll(rules.supers, -viewer).tolist()
        assert [turned(*cell, viewer) for cell in match.soldiers(viewer)] == [
            rules.soldiers[(viewer + seat) % 4] for seat in range(4)
        ]
        colours = "".join(kind[viewer:] + kind[:viewer] for kind in ("0123", "rbgy", "RBGY"))
        seen = board.picture(view.board).translate(str.maketrans("0123rbgyRBGY", colours)).split("\n")
        assert {turned(x, y, viewer): seen[y][x] for y in range(17) for x in range(17)} == rules.cells
        kept = view.board.walkable.tolist()
        board.mark_walkable(view.board)
        assert view.board.walkable.tolist() == kept


def assert_plain_rules_agree(seed, options, moves):
    """Plays `moves(rules)`, in board coordinates, under both statements of the rules."""
    match = Match(seed, **options)
    rules = PlainRules(match.rows(), **DEFAULTS | options)
    for turn, (anchor, spin, step) in enumerate(moves(rules)):
        frame, seat = divmod(turn, 4)
        rules.rotate(seat, *anchor, spin)
        rules.walk(seat, step, frame)
        match.play(anchor, spin, step)
        if turn % 93 == 0:
            assert_views_agree(match, rules)
            rows = match.rows()
            assert sum(match.scores()) == 400 and min(match.scores()) >= 0
            assert ["".join(rows).count(tile) for tile in "0123"] == [56] * 4
            for owner, (x, y) in enumerate(match.soldiers()):
                assert rows[y][x].lower() in (str(owner), "rbgy"[owner])
    assert_views_agree(match, rules)
    return rules


@settings(max_examples=10, phases=[Phase.generate])  # shrinking a seed takes long and tells nothing
@given(st.integers(0, 2**53))
def test_random_moves_around_the_soldiers_follow_the_plain_rules(seed):
    def moves(rules):
        chance = random.Random(seed)
        for turn in range(1200):
            x, y = rules.soldiers[turn % 4]
            yield (
                (x + chance.randint(-3, 2), y + chance.randint(-3, 2)),
                chance.randrange(3),
                chance.randrange(5),
            )

    assert_plain_rules_agree(seed, {}, moves)


@pytest.mark.parametrize("options", [{}, {"small_rate": 3, "main_rate": 50, "super_frame": 400}])
def test_matches_between_bots_follow_the_plain_rules(options):
    local, played = Local("castle", options=options), []

    def note(hook, _):
        if hook == Hook.STEP:
            seat = len(played) % 4
            anchor, spin, step = local.table.actions[seat].item()
            played.append(
                (turned(anchor % 17, anchor // 17, seat, 15), spin, step and (step - 1 + seat) % 4 + 1)
            )

    with local.table.watching(note):
        results = local.play(["field", "field:bar_row=9", "field-bug", "hunter"], [7])
    rules = assert_plain_rules_agree(7, options, lambda _: played)
    assert results.seats["score"][0].tolist() == rules.scores
    facts = json.loads(results.facts[0])
    assert sum(facts["raided"]) == sum(facts["raids"]) > sum(facts["main_raids"]) > 10
    assert all(rules.supers)


def test_golden_matches():
    """If these change, so have the rules (raise RULES) or the bots."""
    results = Local("castle").play(["greedy", "greedy", "random", "greedy"], [1, 2, 3])
    assert game.RULES == 1
    assert results.seats["score"].tolist() == [[26, 54, 9, 311], [8, 124, 9, 259], [14, 9, 9, 368]]
