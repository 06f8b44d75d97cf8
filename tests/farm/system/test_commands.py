import subprocess

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from farm.errors import InputError
from farm.programs.protocols import for_seats
from farm.system.commands import Command

SAME_WORDS = [
    "printf %s {X}",
    "true && printf %s {X}",
    'true; printf %s "{X}"',
    "printf %s '{X}' | cat",
    "A=1 printf %s ''{X}\"\"",
]


@pytest.mark.parametrize("text", SAME_WORDS)
@settings(max_examples=15)
@given(value=st.text("a '\"$`\\;&*(){}X%\n"))
@example(value="$(echo run) `echo run`; echo run")
@example(value="{X}")
def test_a_value_arrives_as_it_is(text, value):
    assert subprocess.check_output(Command(text).arguments({"{X}": value})).decode() == value


def test_a_plain_command_needs_no_shell():
    command = Command("""java -jar "my ref.jar" -d seed={SEED} 'a;b' c\\ d""")
    assert command.arguments({"{SEED}": "-5"}) == [
        "java",
        "-jar",
        "my ref.jar",
        "-d",
        "seed=-5",
        "a;b",
        "c d",
    ]


def test_only_a_placeholder_outside_quotes_can_be_a_mistake():
    Command("awk '{print}' ${HOME} {depth}").check(["{depth}"])
    with pytest.raises(InputError, match="did you mean '{depth}'"):
        Command("./bot {dept}").check(["{depth}"])


@pytest.mark.parametrize("text", ["", "  ", "./bot 'open", "./bot \\"])
def test_a_broken_command_is_refused(text):
    with pytest.raises(InputError):
        Command(text)


@pytest.mark.parametrize(
    ("text", "seats", "words"),
    [
        ("run %DIR%/%ALL_PLAYERS%.exe", 3, "run %DIR%/%P1%.exe %DIR%/%P2%.exe %DIR%/%P3%.exe"),
        ("ref {SEED} {PLAYERS} -v", 2, "ref {SEED} {P1} {P2} -v"),
        ("ref -p1 {P1} -p2 {P2} -p3 {P3} -p4 {P4} -p9", 3, "ref -p1 {P1} -p2 {P2} -p3 {P3} -p9"),
    ],
)
def test_a_command_is_fitted_to_the_seats(text, seats, words):
    assert for_seats(text, seats).words == words.split()
