"""`scripts/conform GAME FILE...`: exits 1 on any mismatch, and 2 on a file that it cannot read."""

import argparse
import importlib
import pkgutil
import sys
from pathlib import Path

import conformance

SHOWN = 10


def report(path: Path, check: conformance.Check) -> bool:
    mismatches = 0
    try:
        while True:
            mismatch = next(check)
            mismatches += 1
            if mismatches <= SHOWN:
                print(f"{path.name}: {mismatch}")
    except StopIteration as end:
        print(f"{path.name}: {end.value} cases, {mismatches} mismatches")
        return end.value > 0 and mismatches == 0


def main() -> int:
    games = [module.name for module in pkgutil.iter_modules(conformance.__path__) if module.name[0] != "_"]
    parser = argparse.ArgumentParser(prog="scripts/conform", description=conformance.__doc__.splitlines()[0])
    parser.add_argument("game", choices=games)
    parser.add_argument("files", nargs="+", type=Path)
    arguments = parser.parse_args()
    game = importlib.import_module(f"conformance.{arguments.game}")
    passed = True
    for path in arguments.files:
        try:
            passed &= report(path, game.check(path))
        except (OSError, EOFError, ValueError) as error:
            parser.error(f"{path}: {error}")
    return 0 if passed else 1


sys.exit(main())
