"""Calls a function in a new process, which ends with this one. Users' code is imported only in such a one."""

import os
import pickle
import pkgutil
import subprocess
import tempfile
from collections.abc import Callable
from typing import Any

from farm.errors import FarmError
from farm.system.processes import die_with, ending, kill_tree, python_module

TAIL_BYTES = 1500
SAME_SETS = {"PYTHONHASHSEED": "0"}  # a set of strings then has one order in every process that plays


class Died(Exception):
    """The process gave no answer. The message says how it ended, and what it printed last."""


def call(function: str, *arguments: Any, started: Callable[[subprocess.Popen], object] = id) -> Any:
    """What `function`, written `module:name`, returns. A FarmError that it raises is raised here."""
    command, pipe = python_module(__name__), subprocess.PIPE
    with (
        tempfile.TemporaryFile() as output,
        subprocess.Popen(
            command,
            stdin=pipe,
            stdout=pipe,
            stderr=output,
            start_new_session=True,
            env=os.environ | SAME_SETS,
        ) as process,
    ):
        assert process.stdin and process.stdout
        started(process)
        try:
            pickle.dump((function, arguments), process.stdin)
            process.stdin.flush()  # and left open: the child ends if it closes
            answer = pickle.load(process.stdout)
        except (EOFError, BrokenPipeError):
            ended = ending(process.wait())
            output.seek(max(0, output.seek(0, os.SEEK_END) - TAIL_BYTES))
            raise Died(f"{ended}\n{output.read().decode(errors='replace')}".strip()) from None
        finally:
            if process.returncode is None:
                kill_tree(process.pid)
    if isinstance(answer, FarmError):
        raise answer
    return answer


def _answer() -> None:
    asked = os.fdopen(os.dup(0), "rb")
    answer = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    function, arguments = pickle.load(asked)
    die_with(asked.fileno())
    try:
        pickle.dump(pkgutil.resolve_name(function)(*arguments), answer)
    except FarmError as error:
        pickle.dump(error, answer)
    answer.flush()


if __name__ == "__main__":
    _answer()
