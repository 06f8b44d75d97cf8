"""Record types as classes with slots, and their arrays as lists."""

from collections.abc import Collection, Iterator

import numpy as np

from farm.submit.bundle import Bundle, Section, layout, record_name
from farm.submit.source import Outer

ZEROS = {"b": "False", "i": "0", "u": "0", "f": "0.0", "U": "''"}
INDICES = "ijklmn"


def blank(bundle: Bundle, kind: np.dtype, shape: Collection[object] = (), avoid: Collection[str] = ()) -> str:
    """An expression for a zeroed number or record, or for an array of them."""
    sizes = [*shape, *kind.shape]
    if kind.base.names:
        text = f"{class_of(bundle, kind.base, avoid)}()"
    else:
        text = ZEROS[kind.base.kind]
        text = f"[{text}] * {sizes.pop()}" if sizes else text
    for size in reversed(sizes):
        text = f"[{text} for _ in range({size})]"
    return text


def class_of(bundle: Bundle, kind: np.dtype, avoid: Collection[str] = ()) -> str:
    def write(name: str) -> str:
        fields = [f"        self.{field} = {blank(bundle, kind[field])}" for field in kind.names or ()]
        return "\n".join(
            [f"class {name}:", f"    __slots__ = {kind.names}", "", "    def __init__(self):", *fields]
        )

    wanted = (record_name(kind) or "RECORD").title().replace("_", "")
    return bundle.define(("class", layout(kind)), Outer(kind, wanted, {}), Section.SUPPORT, write, avoid)


def copier(bundle: Bundle, kind: np.dtype, avoid: Collection[str] = ()) -> str:
    """The function `(target, source)` that copies the fields of this type."""

    def write(name: str) -> str:
        lines = [line for field in kind.names or () for line in _copy(bundle, kind[field], field)]
        return "\n    ".join([f"def {name}(target, source):", *lines])

    wanted = f"copy_{(record_name(kind) or 'record').lower()}"
    return bundle.define(("copy", layout(kind)), Outer(kind, wanted, {}), Section.SUPPORT, write, avoid)


def _copy(bundle: Bundle, kind: np.dtype, path: str) -> Iterator[str]:
    loops = kind.shape if kind.base.names else kind.shape[:-1]
    for depth, size in enumerate(loops):
        yield "    " * depth + f"for {INDICES[depth]} in range({size}):"
        path += f"[{INDICES[depth]}]"
    indent = "    " * len(loops)
    if kind.base.names:
        yield f"{indent}{copier(bundle, kind.base)}(target.{path}, source.{path})"
    else:
        yield f"{indent}target.{path}{'[:]' if kind.shape else ''} = source.{path}"
