"""Numbers in users' files, where a point or a comma may mark decimals or thousands."""

import re
from collections.abc import Sequence

EITHER = re.compile(r"^[ \t]*[-+\N{MINUS SIGN}]?[1-9]\d{0,2}([.,])\d{3}[ \t]*$", re.MULTILINE)
DECIMAL = {
    mark: re.compile(rf"[{mark}](?:\d\d?|\d{{4,}})(?!\d)|(?<![\d.,])(?:0?|\d{{4,}})[{mark}]\d")
    for mark in ".,"
}


class Marks:
    """Hears the numbers of one file. `1.200` is a decimal only if another, such as `0.5`, shows that the point is."""

    def __init__(self) -> None:
        self._decimal: set[str] = set()
        self._doubtful: dict[str, tuple[int, str]] = {}

    def hear(self, texts: Sequence[str], lines: Sequence[int]) -> None:
        joined = "\n".join(texts)
        unsettled = {mark for mark in DECIMAL.keys() - self._decimal if mark in joined}
        self._decimal |= {mark for mark in unsettled if DECIMAL[mark].search(joined)}
        for text, line in zip(texts, lines, strict=True) if unsettled - self._decimal else ():
            if found := EITHER.match(text):
                self._doubtful.setdefault(found[1], (line, text.strip()))

    def doubt(self) -> tuple[int, str] | None:
        """Once all are heard: the line of a number that could mean two things, and what to say of it."""
        for mark, (line, text) in self._doubtful.items():
            if mark not in self._decimal:
                whole, decimal = text.replace(mark, ""), text.replace(mark, ".")
                return line, (
                    f"{text} is ambiguous, since it could mark thousands or decimals; write {whole} or {decimal}0"
                )
        return None
