"""The errors that a user is meant to read."""

import difflib
from collections.abc import Iterable
from contextvars import ContextVar

OTHER_FLAGS = {"duration": "--for", "options": "--option", "players": "--player", "constants": "--constant"}

on_command_line = ContextVar("on_command_line", default=False)


class FarmError(Exception):
    """Something failed. The message names the cause."""

    exit_code = 4


class InputError(FarmError):
    """A mistake in the input. The message names the cause and the mend."""

    exit_code = 2


class Setback(FarmError):
    """The machine or the cluster failed. The run is sound, and can be resumed."""


class Interrupted(FarmError):
    """A run was stopped before its end. The message says how to resume it."""

    exit_code = 130


def unknown(what: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among those known, with the nearest that is."""
    by_folded = {other.casefold(): other for other in known}
    if nearest := difflib.get_close_matches(name.casefold(), by_folded, n=1):
        return InputError(f"no {what} {name!r}; did you mean {by_folded[nearest[0]]!r}?")
    listed = ", ".join(list(by_folded.values())[:12]) + (", ..." if len(by_folded) > 12 else "")
    return InputError(f"no {what} {name!r}; " + (f"choose from {listed}" if listed else "there are none"))


def argument(name: str) -> str:
    """An argument of the Python API, as whoever made this call knows it."""
    if not on_command_line.get():
        return f"`{name}`"
    return OTHER_FLAGS.get(name, f"--{name.replace('_', '-')}")
