"""Imports frozen code as a package of its own, so that two versions' `helpers.py` never meet."""

import builtins
import contextlib
import importlib
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import CodeType, ModuleType
from typing import Any

from numba.extending import is_jitted

from farm.code.neighbours import means_our_sim
from farm.model.frozen import Code

ENTRY = "__entry__"  # the main file's module name, when its own stem would not do


class Loader:
    """A finder and loader for one `Code`. Its modules' plain `import helpers` finds their own neighbour."""

    def __init__(self, code: Code) -> None:
        self.folder = code.unpack()
        self._code = code
        self._prefix = f"farm_code_{code.hash[:16]}_"
        self._paths = {_module_name(path): path for path in code.files if path.endswith(".py")}
        self._main = code.entry.removesuffix(".py")
        if "." in self._main or self._main == "__init__":
            self._main = ENTRY
        self._paths[self._main] = code.entry
        self._packages = {
            name.rsplit(".", cut)[0] for name in self._paths for cut in range(1, name.count(".") + 1)
        }
        self._bytecode: dict[str, CodeType] = {}
        self._dispatchers: dict[tuple[str, str], Any] = {}
        self._imported: dict[str, list[str]] = {}
        sys.meta_path.insert(0, self)

    def fresh(self, copy: int = 0) -> ModuleType:
        """Runs the main file anew. Copies share nothing but their compiled functions."""
        package = f"{self._prefix}{id(self):x}_{copy}"
        for name in self._imported.get(package, ()):
            sys.modules.pop(name, None)
        self._imported[package] = []
        with contextlib.chdir(self.folder):  # where the data files that it names were frozen
            return importlib.import_module(f"{package}.{self._main}")

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        package, _, inner = name.partition(".")
        if package not in self._imported or not (inner == "" or self._has(inner)):
            return None
        file = self._paths.get(inner)
        is_package = file is None or (file.endswith("__init__.py") and inner != ENTRY)
        spec = ModuleSpec(name, self, origin=str(self.folder / (file or inner)), is_package=is_package)  # type: ignore[arg-type]
        spec.has_location = file is not None
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        package, _, inner = module.__name__.partition(".")
        self._imported[package].append(module.__name__)
        if (path := self._paths.get(inner)) is None:
            return
        if path not in self._bytecode:
            self._bytecode[path] = compile(
                self._code.files[path], self.folder / path, "exec", dont_inherit=True
            )
        vars(module)["__builtins__"] = vars(builtins) | {"__import__": self._importer(package)}
        exec(self._bytecode[path], vars(module))
        for name, value in list(vars(module).items()):
            if is_jitted(value):
                setattr(module, name, self._dispatchers.setdefault((inner, name), value))

    def _has(self, name: str) -> bool:
        return name in self._paths or name in self._packages

    def _importer(self, package: str) -> Any:
        def import_(
            name: str, globals: Any = None, locals: Any = None, fromlist: Sequence[str] = (), level: int = 0
        ) -> ModuleType:
            top = name.partition(".")[0]
            if level or not self._has(top) or means_our_sim(name, fromlist, self.folder):
                return __import__(name, globals, locals, fromlist, level)
            module = __import__(f"{package}.{name}", globals, locals, fromlist)
            return module if fromlist else sys.modules[f"{package}.{top}"]

        return import_


def _module_name(path: str) -> str:
    return path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
