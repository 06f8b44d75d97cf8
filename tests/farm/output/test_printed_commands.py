"""Commands in messages, and the help."""

import re

import pytest

from farm import Farm, InputError
from farm.output.commands import TASKS, with_database


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (
            "To go on: farm resume 1\nThen `farm runs` lists it.",
            "To go on: farm resume 1 DB\nThen `farm runs DB` lists it.",
        ),
        ("name one: farm check g VERSION", "name one: farm check g VERSION DB"),
        ("as `farm results` writes one; write `farm decay 0:1`; run `farm down`", None),
        ("To see it again: farm play g a b --db old.db", None),
    ],
)
def test_only_commands_to_run_get_the_database(text, shown):
    assert with_database(text, " DB") == (shown or text)


def test_every_command_that_is_printed_finds_the_database(toy, cli):
    option = f" --db '{toy}/my league.db'"
    (toy / "history").write_text('{"players": ["a", "b"], "ranks": [0, 1]}\n')
    for words in (
        "play race slow even:vice=1 --workers 0",
        "runs 1",
        "runs 9",
        "matches race",
        "import other history",
        "new bot race new.py",
        "tournament race slow slow --workers 0",
    ):
        outcome = cli(*words.split(), "--db", "my league.db")
        commands = re.findall(r"\bfarm [a-z]+[^`\n]*", outcome.out + outcome.err)
        assert commands and all(one.endswith(option) for one in commands), (words, commands)
    with Farm("my league.db") as farm:
        assert option in farm.matches("race").to_json()["notes"][0]
        with pytest.raises(InputError, match=f"`farm runs{option}`"):
            farm.run(9)


def test_the_help_has_every_command_under_a_task(cli):
    text = cli("--help").out
    assert re.findall(r"^(\w.*):$", text, re.M) == ["Options", *TASKS]
