from itertools import combinations

import numpy as np

from farm.pages.rivalry import cycles
from farm.ratings.standings import Pairing, Rating, Standings


def table(count, tally):
    ratings = [Rating(f"v{at}", 0, 0, 0, 0, 0, 0, []) for at in range(count)]
    pairs = [(a, b, *tally(a, b)) for a, b in combinations(range(count), 2)]
    return Standings(
        ratings=ratings, head_to_head=[Pairing(f"v{a}", f"v{b}", won, 0, lost) for a, b, won, lost in pairs]
    )


def test_a_cycle_is_found_among_versions_that_are_otherwise_in_order():
    assert cycles(table(6, lambda a, b: (80, 20))) == []
    assert cycles(table(6, lambda a, b: (20, 80) if (a, b) == (2, 4) else (80, 20))) == [(2, 3, 4)]
    assert cycles(table(6, lambda a, b: (47, 53) if (a, b) == (2, 4) else (80, 20))) == []


def test_equal_versions_seldom_show_a_cycle():
    random = np.random.default_rng(1)
    shown = [bool(cycles(table(40, lambda *_: random.multinomial(200, [0.5, 0.5])))) for _ in range(100)]
    assert sum(shown) <= 10


def test_each_experiments_figure_shows_its_own_numbers(past):
    standings, compared, swept, tuned, ablated = (past.run(run).conclusion for run in range(1, 6))
    board, heat = (figure.data[0] for figure in standings.figures)
    assert list(board.x) == [one.elo for one in standings.ratings]
    first = standings.head_to_head[0]
    assert heat.z[0][1] == round(
        100 * (first.wins + first.draws / 2) / (first.wins + first.draws + first.losses), 1
    )
    assert compared.figure.data[0].y[-1] == round(compared.llr, 3)
    assert [shape.y0 for shape in compared.figure.layout.shapes] == [compared.llr_bound, -compared.llr_bound]
    assert np.max(swept.figure.data[0].z) == round(max(point.fitted for point in swept.points), 1)
    assert [list(trace.y) for trace in tuned.figure.data] == [one.history for one in tuned.constants]
    assert list(ablated.figure.data[0].x) == [one.elo for one in ablated.switches]
    assert past.run(2).figure == compared.figure and past.runs().figure is None


def test_a_notebook_gets_tables_with_text_as_text(past):
    shown = past.versions("race")._repr_html_()
    assert "<table>" in shown and "&lt;img" in shown and "<img" not in shown
