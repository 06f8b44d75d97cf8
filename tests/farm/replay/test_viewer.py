"""The viewer, in a browser."""

from pathlib import Path

import pytest

from benchmarks._browser import DRAWN

NOISY = """
def act(view, memory, constants, action):
    action.stride = 9
    assert view.turn < 2, "out of breath"

def explain(view, memory, constants, action, canvas):
    with canvas.layer("plans"):
        canvas.arrow([(0, 0), (view.turn + 1, 1)])
    assert view.turn < 1, "and so on " * 400
"""
IN_VIEW = """(selector) => [...document.querySelectorAll(selector)].map((part) => {
  const { left, top, right, bottom, height } = part.getBoundingClientRect();
  return height > 0 && left >= 0 && top >= 0 && right <= innerWidth && bottom <= innerHeight;
})"""
SCENE_POINT = "(point) => document.querySelector('.viewer').viewer.painter.project(point)"


@pytest.fixture
def viewer(new_page, watched):
    def show(replay, *size):
        page = new_page(*size)
        page.goto(Path((watched[replay][1] if isinstance(replay, str) else replay).path).as_uri())
        page.wait_for_function(DRAWN)
        return page

    return show


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def picture(page):
    return page.evaluate("document.querySelector('[data-part=scene]').toDataURL()")


def frame(page):
    return int(page.input_value("[data-part=scrub]"))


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


def test_a_seats_eyes_see_none_of_its_rivals_notes(viewer):
    page = viewer("pacman")
    press(page, "PageDown", "2")
    own_notes = page.locator(".notes li:has-text('route worth')").all_inner_texts()
    press(page, "f")
    without_the_rivals = picture(page)
    press(page, "f", "f", "2")
    assert page.locator(".notes li:has-text('route worth')").count() > len(own_notes) > 0
    press(page, "f")
    assert picture(page) == without_the_rivals
    assert page.locator(".notes li:has-text('route worth')").all_inner_texts() == own_notes


def test_the_address_holds_the_turn_the_fog_and_the_layers(viewer):
    page = viewer("pacman")
    press(page, "Shift+ArrowRight", "ArrowRight", "1", "f", "f")
    page.wait_for_url("**/*#turn=11&fog=1&off=0")
    before = picture(page)
    page.reload()
    page.wait_for_function(DRAWN)
    assert frame(page) == 11 and picture(page) == before
    page.evaluate("location.hash = 'turn=99999&fog=7&off=%'")
    page.wait_for_function("() => document.querySelector('.viewer').viewer.position > 11")
    assert not page.locator("[aria-pressed=true], .layers input:not(:checked)").count()


def test_every_event_is_listed_by_name_and_the_keyboard_reaches_its_buttons(viewer, watched, film_of):
    page, events = viewer("castle"), film_of(watched["castle"][1])["events"]
    texts = page.locator(".events li").all_text_contents()
    assert len(events) > 5 and texts == [f"{text}turn {at:,}" for at, text, _ in events]
    assert all(text.startswith(f"field (seat {seat}) raids ") for _, text, seat in events if seat < 3)
    page.focus("[aria-label='Next event']")
    press(page, "Enter", "Space", "Enter", "Shift+Tab", "Enter")
    assert frame(page) == events[1][0] and not page.locator(".playing").count()
    page.locator(".events button").last.click()
    assert frame(page) == events[-1][0]


def test_zoom_goes_to_the_pointer_and_the_view_pans_and_pinches(viewer):
    page = viewer("pacman")
    box = page.locator("[data-part=scene]").bounding_box()
    x, y, scale = page.evaluate(SCENE_POINT, [3, 2, 0])
    page.mouse.move(round(box["x"] + x), round(box["y"] + y))
    page.mouse.wheel(0, -100)
    page.wait_for_selector(".moved")
    *place, larger = page.evaluate(SCENE_POINT, [3, 2, 0])
    assert larger > 1.1 * scale and place == pytest.approx([x, y], abs=1)
    page.mouse.down()
    page.mouse.move(round(box["x"] + x) + 70, round(box["y"] + y) + 20)
    page.mouse.up()
    assert page.evaluate(SCENE_POINT, [3, 2, 0])[:2] == pytest.approx([x + 70, y + 20], abs=1)

    phone = viewer("pacman", 390, 700)
    box, scale = phone.locator("[data-part=scene]").bounding_box(), phone.evaluate(SCENE_POINT, [0, 0, 0])[2]
    touch = phone.context.new_cdp_session(phone)
    for kind, reach in (("touchStart", 40), ("touchMove", 60), ("touchMove", 80)):
        fingers = [{"x": 195 + way * reach, "y": box["y"] + 100, "id": way + 1} for way in (-1, 1)]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert phone.evaluate(SCENE_POINT, [0, 0, 0])[2] == pytest.approx(2 * scale, rel=0.01)


@pytest.mark.parametrize("size", [(390, 660), (750, 340)])
def test_on_a_phone_the_scores_the_turn_and_the_controls_are_in_view_with_the_board(viewer, size):
    for game in ("pacman", "castle"):
        page = viewer(game, *size)
        assert all(page.evaluate(IN_VIEW, ".result, .name, .score, .stage, .controls button, .track, output"))
        assert (
            min(page.locator("[data-part=scene]").bounding_box()[side] for side in ("width", "height")) > 230
        )


def test_a_leader_that_faults_is_shown_to_lose_and_its_long_notice_moves_no_control(viewer, farm, toy):
    Path("noisy.py").write_text(NOISY)
    farm.add("race", "noisy.py")
    replay = farm.replay(farm.play("race", "noisy", "slow", preset="long", workers=0).match)
    page = viewer(replay, 900, 520)
    assert replay.seats[0].score > replay.seats[1].score and len(replay.notes[0]) > 4000
    assert page.inner_text(".result") == "slow wins: noisy faulted at turn 2 (exception)."
    assert all(page.evaluate(IN_VIEW, ".controls, .stage"))
    assert not page.locator(".faulted").count()
    press(page, "]")
    assert frame(page) == 2 and page.locator(".faulted .name").all_inner_texts() == ["noisy"]
    assert "noisy faults (exception): AssertionError: out of breath" in page.inner_text(".events")
    press(page, "Home")
    with_plans = picture(page)
    assert page.locator(".fields").bounding_box()["width"] > 250 and "distances" in page.inner_text(".fields")
    page.uncheck("text=Notes of noisy")
    assert picture(page) != with_plans and page.is_disabled("label:has-text('plans') input")
