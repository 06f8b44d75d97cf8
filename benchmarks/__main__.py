"""`scripts/bench [NAME...]`: measures, and prints a Markdown table with the ratio to each peer."""

import argparse
import importlib
import pkgutil
import shutil
import subprocess
import tempfile
from pathlib import Path

import benchmarks
from benchmarks import Row

YARDSTICK = Path(__file__).resolve().parents[2] / "shared" / "bench" / "yardstick.c"
RECORDED_YARDSTICK = 380


def yardstick() -> float | None:
    """This machine's speed on a fixed piece of C, by which the peers' recorded figures are scaled."""
    if not (YARDSTICK.exists() and shutil.which("cc")):
        return None
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["cc", "-O2", YARDSTICK, "-lm", "-o", f"{folder}/yardstick"], check=True)
        return float(subprocess.check_output([f"{folder}/yardstick"]))


def figure(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"


def line(row: Row, scale: float) -> str:
    target = peer = ratio = ""
    if row.target is not None:
        met = row.measured <= row.target if row.lower_is_better else row.measured >= row.target
        target = figure(row.target) + ("" if met else " **missed**")
    if row.peer_figure is not None:
        theirs = row.peer_figure * (scale ** (-1 if row.lower_is_better else 1) if row.recorded else 1)
        peer = f"{row.peer}: {figure(theirs)}"
        ratio = figure(theirs / row.measured if row.lower_is_better else row.measured / theirs) + "x"
        ratio += " against a recorded baseline" if row.recorded else ""
    return f"| {row.work} | {figure(row.measured)} {row.unit} | {target} | {peer} | {ratio} | {row.note} |"


def main() -> None:
    names = [module.name for module in pkgutil.iter_modules(benchmarks.__path__) if module.name[0] != "_"]
    parser = argparse.ArgumentParser(prog="scripts/bench")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(names)}; all by default")
    chosen = parser.parse_args().names or names
    if unknown := set(chosen) - set(names):
        parser.error(f"no benchmark {', '.join(unknown)}; there are {', '.join(names)}")
    speed = yardstick()
    print(f"Yardstick: {speed or 'not available, so recorded peers are not scaled'}\n")
    print("| Work | Measured | Target | Peer | Ratio | Note |\n|---|---|---|---|---|---|")
    for name in chosen:
        for row in importlib.import_module(f"benchmarks.{name}").rows():
            print(line(row, speed / RECORDED_YARDSTICK if speed else 1), flush=True)


main()
