from itertools import combinations

import numpy as np
import plotly.graph_objects as go
from hypothesis import given
from hypothesis import strategies as st

from farm.experiments.sweep import Point, Swept
from farm.pages.charts import GOLD, Axis
from farm.pages.figures import figures
from farm.pages.rivalry import cycles, heat_map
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


def test_a_sweep_marks_a_winner_off_the_slice_on_a_log_axis_that_wide_intervals_do_not_flatten():
    def point(rate, depth):
        values, elo = {"rate": rate, "depth": depth}, -10.0 - 5 * depth
        if (rate, depth) == (0.01, 1):
            return Point(values, 0, None, None, None, 0, True)
        if (rate, depth) == (0.1, 2):
            return Point(values, 400, -2, -30, 25, -1, False)
        return (
            Point(values, 2, -1200, -1200, 1200, elo, False)
            if rate < 0.001
            else Point(values, 90, elo, -70, 40, elo, False)
        )

    points = [point(rate, depth) for rate in (0.00001, 0.0001, 0.001, 0.01, 0.1) for depth in (1, 2)]
    best = {"rate": 0.1, "depth": 2}
    swept = Swept(
        start="a", against=[], best=best, changed=best, winner="b", finished=True, points=points, curves=[]
    )
    heat, by_rate, by_depth = figures(swept)
    assert heat.framed == {(1, 4)} and "off this slice, at rate=0.1, depth=2" in by_rate.caption
    for plot, place in ((by_rate, 0.1), (by_depth, 2)):
        assert [(dot.x, dot.y) for dot in plot.dots if dot.colour == GOLD] == [(place, -2)]
        assert -100 < plot.y.low < plot.y.high < 100
    axis = swept.figures[1].layout.xaxis
    assert axis.type == "log" and axis.ticktext == ("0.00001", "0.0001", "0.001", "0.01", "0.1")


@given(st.lists(st.floats(-1e9, 1e9).map(lambda value: round(value, 9)), min_size=1))
def test_an_axis_holds_its_values_and_its_labels_differ(values):
    axis = Axis.around("", values)
    assert not any(map(axis.beyond, values)) and 2 <= len(axis.ticks) <= 7
    assert len({tick.label for tick in axis.ticks}) == len(axis.ticks)


def test_a_page_shows_the_top_of_a_large_heat_map_and_any_cycle():
    shown = heat_map(table(70, lambda a, b: (20, 980) if (a, b) == (66, 68) else (980, 20))).cut(10)
    assert (
        shown.rows == [f"v{at}" for at in (*range(10), 66, 67, 68)] and "13 by 13 of its 70" in shown.caption
    )
    assert sorted(shown.cells[row][column].value for row, column in shown.framed) == [98, 98, 98]


def test_a_figure_shows_in_a_notebook_that_has_nothing_of_plotlys_and_shows_what_was_changed(past):
    figure = past.run(2).figure
    shown = figure._repr_mimebundle_()
    assert isinstance(figure, go.Figure) and shown["application/vnd.plotly.v1+json"]["data"]
    assert "<polyline" in shown["text/html"] and "<script" not in shown["text/html"]
    assert "My own title" in figure.update_layout(title="My own title")._repr_mimebundle_()["text/html"]


def test_a_notebook_gets_tables_and_charts_with_text_as_text(past):
    assert past.run(2)._repr_html_().count('class="chart"') == 2
    shown = past.versions("race")._repr_html_()
    assert "<table>" in shown and "&lt;img" in shown and "<img" not in shown
