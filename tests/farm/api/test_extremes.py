"""Inputs far beyond the usual get a message or a result, never a traceback."""

from pathlib import Path

import pytest

from farm import InputError
from farm.system.facts import as_json, note


@pytest.mark.parametrize(
    ("line", "message"),
    [("files=" + "[" * 5000 + "]" * 5000, "nested too deeply"), ("games=" + "9" * 5000, "4300 digits")],
    ids=["deep", "long"],
)
def test_an_extreme_farm_toml(farm, line, message):
    Path("farm.toml").write_text(f"[games.g]\n{line}")
    with pytest.raises(InputError, match=f"farm.toml.*{message}"):
        farm.games()


@pytest.mark.parametrize("value", ["1+" * 100_000 + "1", "-" * 100_000 + "1"], ids=["long", "deep"])
def test_an_extreme_expression_in_a_bot(toy, farm, value):
    Path("deep.py").write_text(f"x = {value}")
    with pytest.raises(InputError, match="deep.py has an expression that is too long"):
        farm.add("race", "deep.py")


def test_extreme_facts_can_be_stored():
    facts = {}
    note(facts, "\ud800", "a\ud800")
    note(facts, "huge", 10**400)
    assert as_json(facts) == '{"?":"a?","huge":"1' + "0" * 199 + '"}'
