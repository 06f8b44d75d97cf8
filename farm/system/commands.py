"""Commands with placeholders. A value only ever becomes part of an argument; it is never read as shell."""

import os
import re
import shlex
import shutil
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cache
from pathlib import Path

from farm.errors import InputError, unknown

SHELL = "/bin/sh"
PLACEHOLDER = re.compile(r"(?<!\$)\{[^\W\d]\w*\}|%[A-Z]\w*%")
PLAIN = re.compile(r"[\w./+-]+", re.ASCII)  # means the same to a shell, quoted or not
QUOTED = r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\""""
WORD = re.compile(rf"""(?:[^\s'"\\;&|<>()]|{QUOTED})+""", re.DOTALL)
PIECE = re.compile(rf"""{QUOTED}|[^'"\\]+""", re.DOTALL)
SHELL_SYNTAX = re.compile(r"[;&|<>()$`*?\[\n]|(?:^|\s)[~#]|^\w+=|^(?:exec|exit|\.|:)(?:\s|$)")
PARAMETER_FORMS = {"'": "'\"${%d}\"'", '"': "${%d}", "": '"${%d}"'}  # by the quote that it stands in


class Command:
    """Split into words once. If the text itself is shell, a shell runs it, with the values as parameters."""

    def __init__(self, text: str, what: str = "a command") -> None:
        self.text, self.what = text.strip(), what
        try:
            self.words = shlex.split(self.text)
        except ValueError as error:
            raise InputError(f"{what}: {str(error).lower()} in {self.text}") from None
        if not self.words or "\0" in text:
            raise InputError(f"{what} must name a program to run")
        self._pieces = PIECE.findall(self.text)
        self._bare = "".join("_" if piece[0] in "'\"\\" else piece for piece in self._pieces)
        expands = any(re.search(r"[$`]", piece) for piece in self._pieces if piece[0] == '"')
        self.needs_shell = expands or bool(SHELL_SYNTAX.search(self._bare))
        self.placeholders = set(PLACEHOLDER.findall(self.text))

    def check(self, known: Collection[str]) -> None:
        """Refuses a placeholder that would stay unfilled. Braces in quotes may be another language's."""
        for name in PLACEHOLDER.findall(self._bare):
            if name not in known:
                raise InputError(f"{self.what} has {unknown('placeholder', name, known)}")

    def check_program(self, folder: Path, mend: str) -> None:
        """Refuses a command whose program is not to be found from that folder."""
        program = self.words[0]
        if self.needs_shell or PLACEHOLDER.search(program):
            return
        if "/" in program and (folder / program).is_file():
            with (folder / program).open("rb") as file:
                if re.fullmatch(rb"#!.*\r\n", file.readline(256)):
                    raise InputError(f"{self.what}: {program} has Windows line endings; save it with LF")
        if not shutil.which(folder / program if "/" in program else program):
            if "/" in program and (folder / program).is_file():
                raise InputError(f"{self.what}: {program} is not executable; run `chmod +x` on it")
            nearby = (folder / program).is_file()
            raise InputError(
                f"{self.what}: there is no program {program}; {f'write ./{program}' if nearby else mend}"
            )

    def arguments(self, values: Mapping[str, str]) -> list[str]:
        """What to execute, with the placeholders filled."""
        if not self.needs_shell:
            return [
                PLACEHOLDER.sub(lambda found: values.get(found[0], found[0]), word) for word in self.words
            ]
        parameters: list[str] = []

        def fill(piece: str) -> str:
            def stand_in(found: re.Match) -> str:
                value = values.get(found[0])
                if value is None or PLAIN.fullmatch(value):
                    return value or found[0]
                parameters.append(value)
                return PARAMETER_FORMS.get(piece[0], PARAMETER_FORMS[""]) % len(parameters)

            return PLACEHOLDER.sub(stand_in, piece)

        return [SHELL, "-c", "".join(map(fill, self._pieces)), "sh", *parameters]

    def operands(self) -> Iterator[tuple[str, str]]:
        """Each word without its quotes, after the word or operator that comes before it."""
        before, end = "", 0
        for found in WORD.finditer(self.text):
            word = _unquoted(found[0])
            yield self.text[end : found.start()].strip() or before, word
            before, end = word, found.end()

    def with_words(self, change: Callable[[str], str]) -> "Command":
        """The command with some of its words changed. The others keep their spelling."""

        def changed(found: re.Match) -> str:
            word = _unquoted(found[0])
            return found[0] if change(word) == word else shlex.quote(change(word))

        return Command(WORD.sub(changed, self.text), self.what)


@cache
def parsed(text: str, what: str = "a command") -> Command:
    return Command(text, what)


def as_argument(name: str) -> str:
    """A relative path that no program takes for an option."""
    return os.path.join(".", name) if name.startswith(("-", "@")) else name


def _unquoted(word: str) -> str:
    return "".join(shlex.split(word))
