"""What the shipped games draw, against the facts of the match; and the viewer, in a browser."""

from pathlib import Path

import numpy as np
import pytest

from benchmarks._browser import CHROMIUM, DRAWN, chromium
from farm import Farm

MATCHES = {
    "pacman": (["routes", "greedy"], {"pacs": 3}),
    "castle": (["field", "field", "field", "random"], {}),
    "codeball": (["chaser"], {"ticks": 900}),
}


@pytest.fixture(scope="module")
def watched(tmp_path_factory):
    folder = tmp_path_factory.mktemp("watched")
    with Farm(folder / "farm.db", folder, quiet=True) as farm:
        played = {
            game: farm.play(game, *bots, game_seed=11, options=options, workers=0)
            for game, (bots, options) in MATCHES.items()
        }
        return {game: (one.facts, farm.replay(one.match)) for game, one in played.items()}


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("chromium is not on PATH")
    with chromium() as opened:
        yield opened


@pytest.fixture
def viewer(browser, watched):
    problems = []
    with browser.new_page() as page:
        page.on("pageerror", problems.append)
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("request", lambda request: request.url.startswith("file:") or problems.append(request.url))

        def show(game):
            page.goto(Path(watched[game][1].path).as_uri())
            page.wait_for_function(DRAWN)
            return page

        yield show
    assert not problems


def of_kind(frame, kind, **more):
    return [shape for shape in frame if shape["kind"] == kind and more.items() <= shape.items()]


def events_by_seat(film, seats):
    return np.bincount([seat for _, _, seat in film["events"]], minlength=seats).tolist()


def picture(page):
    return page.evaluate("document.querySelector('[data-part=scene]').toDataURL()")


def frame(page):
    return int(page.input_value("[data-part=scrub]"))


@pytest.mark.parametrize("game", MATCHES)
def test_it_plays_out_as_stored_and_no_drawing_fails(watched, game):
    assert watched[game][1].notes == []


def test_pacman_hides_an_enemy_exactly_where_the_fog_is_and_routes_start_at_their_pacs(watched, film_of):
    facts, replay = watched["pacman"]
    film, hidden, followed = film_of(replay), [], []
    assert len(film["frames"]) == facts["turns"] + 1 and events_by_seat(film, 2)[::-1] >= facts["deaths"]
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
    for at, _, seat in film["events"]:
        [ball] = [one for one in of_kind(film["frames"][at], "sphere") if one["numbers"][3] == 2]
        assert ball["numbers"][2] * (1 - 2 * seat) > 40


def test_the_keyboard_plays_pauses_steps_and_sets_the_speed(viewer, watched):
    page, last = viewer("castle"), watched["castle"][1].frames - 1
    for key, expected in [
        ("ArrowRight", 1),
        ("Shift+ArrowRight", 11),
        ("ArrowLeft", 10),
        ("PageDown", 410),
        ("End", last),
    ]:
        page.keyboard.press(key)
        assert frame(page) == expected
    assert page.locator(".score").all_inner_texts() == [
        f"{seat.score:g}" for seat in watched["castle"][1].seats
    ]
    for key in ("Home", "ArrowUp", "ArrowUp", "Space"):
        page.keyboard.press(key)
    page.wait_for_function("() => document.querySelector('[data-part=scrub]').value > 8")
    page.keyboard.press("Space")
    paused = frame(page)
    page.wait_for_timeout(150)
    assert frame(page) == paused and page.input_value("[data-part=speed]") == "4"
    page.click("[data-part=scrub]")
    assert abs(frame(page) - last / 2) < last / 100


def test_fog_notes_and_the_theme_change_the_picture(viewer):
    page, pictures = viewer("pacman"), []
    for key in ("PageDown", "f", "f", "f", "1"):
        page.keyboard.press(key)
        pictures.append(picture(page))
    page.click("#theme")
    assert pictures[0] == pictures[3] and len({*pictures, picture(page)}) == 5


def test_the_hall_turns_under_the_mouse_and_a_key_jumps_to_a_goal(viewer, watched, film_of):
    page = viewer("codeball")
    page.keyboard.press("]")
    assert frame(page) == film_of(watched["codeball"][1])["events"][0][0]
    before = picture(page)
    page.mouse.move(400, 300)
    page.mouse.down()
    page.mouse.move(500, 330)
    page.mouse.up()
    assert picture(page) != before
    page.keyboard.press("r")
    assert picture(page) == before


def test_a_notebook_gets_the_viewer(viewer, watched):
    page = viewer("pacman")
    page.goto("about:blank")
    page.set_content(watched["pacman"][1]._repr_html_())
    page.frame_locator("iframe").locator("[data-ready]").wait_for()
