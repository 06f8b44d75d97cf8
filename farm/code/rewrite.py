"""Writes a version's constants into its Python source, as the defaults."""

import ast
import codecs
from collections.abc import Iterator, Mapping
from dataclasses import replace

from farm.code.frozen import Code
from sim.constants import Value


def with_defaults(code: Code, values: Mapping[str, Value]) -> Code:
    """Each default is changed where it is declared. One that is not spelt out in just one place is set at the end."""
    places: dict[str, list[tuple[str, ast.expr]]] = {name: [] for name in values}
    for path, content in code.files.items():
        if path.endswith(".py"):
            for name, default in _declarations(ast.parse(content)):
                places.get(name, []).append((path, default))
    edits = [(*found[0], values[name]) for name, found in places.items() if len(found) == 1]
    files = dict(code.files)
    for path, node, value in sorted(
        edits, key=lambda edit: (edit[1].lineno, edit[1].col_offset), reverse=True
    ):
        files[path] = _replace(files[path], node, repr(value).encode())
    rest = {name: values[name] for name, found in places.items() if len(found) != 1}
    return set_at_the_end(replace(code, files=files), rest) if rest else replace(code, files=files)


def set_at_the_end(code: Code, values: Mapping[str, Value]) -> Code:
    lines = ["", "", "import dataclasses as _dataclasses", ""]
    for name, value in values.items():
        lines.append(f'CONSTANTS["{name}"] = _dataclasses.replace(CONSTANTS["{name}"], default={value!r})')
    return replace(
        code, files={**code.files, code.entry: code.files[code.entry] + "\n".join([*lines, ""]).encode()}
    )


def _declarations(tree: ast.AST) -> Iterator[tuple[str, ast.expr]]:
    """Each `"name": Constant(default, ...)` and `name=Constant(default, ...)`, as the name and the default."""
    for node in ast.walk(tree):
        named: list[tuple[object, ast.expr]] = []
        if isinstance(node, ast.Dict):
            named = [
                (key.value, value)
                for key, value in zip(node.keys, node.values, strict=True)
                if isinstance(key, ast.Constant)
            ]
        elif isinstance(node, ast.keyword):
            named = [(node.arg, node.value)]
        for name, call in named:
            if isinstance(call, ast.Call) and ast.unparse(call.func).rpartition(".")[2] == "Constant":
                given = [
                    *call.args[:1],
                    *(keyword.value for keyword in call.keywords if keyword.arg == "default"),
                ]
                if given and not isinstance(given[0], ast.Starred):
                    yield str(name), given[0]


def _replace(content: bytes, node: ast.expr, text: bytes) -> bytes:
    mark = len(codecs.BOM_UTF8) if content.startswith(codecs.BOM_UTF8) else 0
    lines = content[mark:].splitlines(keepends=True)
    start = mark + sum(map(len, lines[: node.lineno - 1])) + node.col_offset
    stop = mark + sum(map(len, lines[: (node.end_lineno or 0) - 1])) + (node.end_col_offset or 0)
    return content[:start] + text + content[stop:]
