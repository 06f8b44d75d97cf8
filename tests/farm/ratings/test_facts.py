import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from farm import InputError
from farm.ratings.facts import MOST_SLICES, slices


@pytest.fixture
def league(farm):
    """`a` wins on maps of size under 20 and loses on the others. The winner has 10 gold, and the loser 2."""
    lines = []
    for number in range(400):
        size, players = number // 10, ["a", "b"][:: 1 if number % 2 else -1]
        ranks = [int((name == "a") != (size < 20)) for name in players]
        facts = {"size": size, "map": "maze" if size < 10 else "open"} | ({"fog": True} if size < 5 else {})
        by_seat = [{"gold": 2 if rank else 10, "mood": "fine"} for rank in ranks]
        lines.append(
            json.dumps({"players": players, "ranks": ranks, "test_data": facts, "player_data": by_seat})
        )
    Path("games").write_text("\n".join(lines))
    farm.import_("g", "games")
    return farm


def test_conditions_choose_the_matches(league):
    wanted = {"size<20": 200, "size = 5:9": 50, "size=1,39": 20, "map!=maze": 300, "fog=on": 50, "fog!=on": 0}
    assert {text: league.ratings("g", where=text).games for text in wanted} == wanted
    found = league.ratings("g", where=["size>=20", "map=open", "seats=2"])
    assert (found.games, found.ratings[0].version) == (200, "b")
    assert league.ratings("g", where="gold<5", of="a").head_to_head[0].wins == 200


def test_a_split_shows_where_a_version_loses(league, cli):
    found = league.ratings("g", split=["size", "fog", "seat"], of="a", anchors={"b": 0})
    assert [(one.values, one.games, one.scores["a"]) for one in found.slices] == [
        ("0 to 9", 100, 1),
        ("10 to 19", 100, 1),
        ("20 to 29", 100, 0),
        ("30 to 39", 100, 0),
        ("1", 50, 1),
        ("unknown", 350, pytest.approx(3 / 7)),
        ("0", 200, 0.5),
        ("1", 200, 0.5),
    ]
    assert "Elo by map" in cli("ratings", "g", "--split", "map").out
    assert cli("ratings", "g", "--split", "map", "--json").json["slices"][0]["games"] == 100


def test_means_are_of_each_versions_own_seat(league):
    assert league.ratings("g", where="size<25", means=True).means == {"gold": {"a": 8.4, "b": 3.6}}


def test_mistakes_are_explained(league):
    mends = {"sise>1": "did you mean 'size'", "size": "write a fact", "size>big": "is a number"}
    for text, mend in (mends | {"map>a": "is text", "gold>1": "`of` VERSION"}).items():
        with pytest.raises(InputError, match=mend):
            league.ratings("g", where=text)


@given(st.lists(st.none() | st.integers(0, 30), min_size=1), st.booleans())
def test_slices_take_each_match_once(values, as_text):
    column = (
        np.array([one and str(one) or None for one in values], object) if as_text else np.array(values, float)
    )
    masks = [mask for _, mask in slices(column)]
    assert (np.sum(masks, axis=0) == 1).all() and all(map(np.any, masks)) and len(masks) <= MOST_SLICES + 1
