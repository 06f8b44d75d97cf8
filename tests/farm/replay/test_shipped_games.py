"""What the shipped games draw, against the facts of the match."""

import math
import re

import numpy as np
import pytest


def of_kind(frame, kind, **more):
    return [shape for shape in frame if shape["kind"] == kind and more.items() <= shape.items()]


def events_by_seat(film, seats):
    return np.bincount([seat for _, _, seat in film["events"]], minlength=seats).tolist()


@pytest.mark.parametrize("game", ["pacman", "castle", "codeball"])
def test_it_plays_out_as_stored_and_no_drawing_fails(watched, game):
    assert watched[game][1].notes == []


def test_pacman_hides_an_enemy_exactly_where_the_fog_is_and_routes_start_at_their_pacs(watched, film_of):
    facts, replay = watched["pacman"]
    film, hidden, followed = film_of(replay), [], []
    assert len(film["frames"]) == facts["turns"] + 1
    for shapes in film["frames"]:
        pacs = {int(piece["colour"]): piece for piece in of_kind(shapes, "piece")}
        for index, pac in pacs.items():
            [fog] = of_kind(shapes, "grid", only_for=1 - index % 2)
            (x, y, _), (width, _, *cells) = map(round, pac["numbers"][-3:]), map(round, fog["numbers"][9:])
            hidden.append(pac["hidden_from"] == [1 - index % 2])
            assert hidden[-1] == cells[y * width + x]
        own = [pac["numbers"][-3:] for index, pac in pacs.items() if index % 2 == 0]
        followed += [route["numbers"][:3] in own for route in of_kind(shapes, "arrow", seat=0)]
    assert set(hidden) == {True, False} and np.mean(followed) > 0.7  # the rest go through a tunnel


def test_castle_marks_every_raid_at_a_gate_and_frames_the_tiles_that_turned(watched, film_of):
    facts, replay = watched["castle"]
    film, turned = film_of(replay), 0
    assert events_by_seat(film, 4) == facts["raids"]
    boards = [
        np.round(of_kind(shapes, "grid")[0]["numbers"][11:]).reshape(17, 17) for shapes in film["frames"]
    ]
    for before, after, shapes in zip(boards, boards[1:], film["frames"][1:], strict=False):
        assert all(
            {0, 16} & set(np.round(one["numbers"][:2])) for one in of_kind(shapes, "text", layer="Raids")
        )
        if (before != after).any():
            x, y = (round(edge + 0.5) for edge in of_kind(shapes, "polygon")[0]["numbers"][:2])
            points = np.reshape(of_kind(shapes, "arrow")[0]["numbers"], (-1, 3))
            clockwise = np.cross(points[1] - points[0], points[2] - points[1])[2] > 0
            square = np.s_[y : y + 2, x : x + 2]
            assert (np.rot90(before[square], -1 if clockwise else 1) == after[square]).all()
            turned += 1
    assert turned > 1000


def test_codeball_marks_every_goal_with_the_ball_in_it(watched, film_of):
    facts, replay = watched["codeball"]
    film = film_of(replay)
    assert film["solid"] and events_by_seat(film, 2) == facts["goals"] != [0, 0]
    for at, text, seat in film["events"]:
        assert ball_in(film["frames"][at])[2] * (1 - 2 * seat) > 40
        robot = int(re.search(rf"chaser \(seat {seat}\)'s robot (\d) scores", text)[1])
        touches = [
            number
            for shapes in film["frames"][:at]
            for number, one in enumerate(of_kind(shapes, "sphere", colour=seat, opacity=1))
            if math.dist(one["numbers"][:3], ball_in(shapes)) < 3.4
        ]
        assert touches[-1] == robot


def ball_in(shapes):
    [ball] = [one for one in of_kind(shapes, "sphere") if one["numbers"][3] == 2]
    return ball["numbers"][:3]


def test_pacman_says_whose_pac_ate_whose_and_where_the_last_points_came_from(watched, film_of):
    facts, replay = watched["rout"]
    film = film_of(replay)
    *meals, (last, windfall, _) = film["events"]
    assert facts["deaths"] == [len(meals), 0] and last == facts["turns"]
    for at, text, _ in meals:
        found = re.fullmatch(r"routes-tuned's pac (\d) \((\w+)\) eats greedy's pac (\d) \((\w+)\)", text)
        assert found.group(2, 4) in [("paper", "rock"), ("scissors", "paper"), ("rock", "scissors")]
        assert of_kind(film["frames"][at], "note", colour=0, text=f"{found[3]}  eaten")
        [hunter] = of_kind(film["frames"][at], "piece", colour=str(2 * int(found[1]) + 1))
        graves = [
            np.mean(np.reshape(one["numbers"], (2, 3)), axis=0)
            for one in of_kind(film["frames"][at], "line", colour=0)
        ]
        assert min(math.dist(hunter["numbers"][-3:], grave) for grave in graves) <= 1
    left = int(of_kind(film["frames"][-1], "note")[0]["text"].split()[0])
    assert (
        left > 0
        and windfall == f"routes-tuned is the only side left, and takes the {left} points in the maze"
    )


def test_pacman_hides_the_pellets_under_the_fog(watched, film_of):
    for shapes in film_of(watched["pacman"][1])["frames"]:
        [fog] = of_kind(shapes, "grid", only_for=0)
        width, _, *cells = map(round, fog["numbers"][9:])
        for pellet in of_kind(shapes, "circle", colour="#f0a81c"):
            x, y = map(round, pellet["numbers"][:2])
            assert (0 in pellet["hidden_from"]) == cells[y * width + x]
