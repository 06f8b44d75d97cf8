"""Makes the files of `stored/` with release 0.1.0, which is commit ee5e612.

    RELEASE/.venv/bin/python -P tests/release/make.py

They are a record of that release. Never make them with a later one, or to get a test to pass.
"""

import importlib.metadata
import io
import json
import lzma
import os
import platform
import runpy
import shlex
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from alembic.migration import MigrationContext
from alembic.operations import Operations

import db

HERE = Path(__file__).resolve().parent
RELEASE = Path(db.__file__).parents[1]
FARM = [sys.executable, "-P", "-m", "farm"]

NAMING = """
add dice gambler.c --name gambler --note "a program"
add dice gambler.c:BID=4 --name careful --label best
add dice steady.py:bid=8 --name rash
retire dice rash
add pacman corner.c --name corner
add auction bidder.sh --name low
add auction --name high --cmd "sh bidder.sh {bid}" --constant bid=5:0:9
import legacy psyleague.games
"""
FINISHED = """
tournament dice steady timid moody moody:tantrums=0.3 gambler --games 100
tournament dice steady timid --preset long --games 8
compare dice steady timid --bounds 0,150
compare dice careful gambler --against steady --fixed --games 16
sweep dice timid bid=2,4,5 --games 160 --keep swept
tune dice timid bid whim --games 240 --keep tuned
ablate dice steady --games 24
league dice --games 40
play dice gambler moody --game-seed 7
tournament auction low high --games 16
tournament pacman champion routes greedy random corner --games 20
tournament castle champion field greedy random --games 12
tournament codeball champion chaser --games 2 --option ticks=600
"""
UNFINISHED = [
    (signal.SIGINT, "tournament dice moody steady gambler --games 120"),
    (signal.SIGKILL, "tournament dice moody timid --games 80"),
    (signal.SIGINT, "compare dice moody:bid=4 moody:bid=0 --bounds 0,50"),
    (signal.SIGKILL, "sweep dice moody bid=0,2,4 --games 120"),
    (signal.SIGINT, "tune dice moody:bid=0 bid --games 200"),
    (signal.SIGKILL, "tune dice moody:bid=0 bid --method spsa --games 200"),
    (signal.SIGINT, "ablate dice moody --games 60"),
    (signal.SIGINT, "league dice --games 300"),
]
FAILED = "tournament dice moody:tantrums=1 steady --games 12"


def farm(line, codes=(0,)):
    print("farm", line, flush=True)
    done = subprocess.run([*FARM, *shlex.split(line)], capture_output=True, text=True)
    assert done.returncode in codes, done.stderr
    return done.stdout


def sql(query):
    with closing(sqlite3.connect("farm.db", timeout=60)) as connection, connection:
        return connection.execute(query).fetchall()


def playing(line):
    """Each run has its number as its seed."""
    [(runs,)] = sql("select count(*) from runs")
    return f"{line} --workers 0 --seed {runs + 1}", runs + 1


def interrupt(line, how):
    line, run = playing(line)
    print("farm", line, flush=True)
    with subprocess.Popen([*FARM, *shlex.split(line)], env=os.environ | {"DAWDLE": "0.1"}) as process:
        while not sql(f"select 1 from runs where id = {run} and games > 0"):
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(how)
    assert sql(f"select state from runs where id = {run}") != [("finished",)]
    return run


def postgres_schema():
    text = io.StringIO()
    context = MigrationContext.configure(
        dialect_name="postgresql",
        opts={"as_sql": True, "output_buffer": text, "version_table": "farm_schema"},
    )
    context._version.create(context.connection)
    with Operations.context(context):
        runpy.run_path(str(RELEASE / "db/migrations/versions/0001_first_schema.py"))["upgrade"]()
    return "\n".join(line.rstrip() for line in text.getvalue().strip().splitlines()) + "\n"


def forget_this_machine():
    sql("update runs set driver = 'rented' || substr(driver, instr(driver, ' '))")
    # A run on another host is dead once it has long been silent, which must hold whatever a test's clock says.
    sql("update runs set updated = '2020-01-01 00:00:00.000000' where state = 'running'")
    for table, column in (("causes", "cause"), ("runs", "conclusion"), ("runs", "error")):  # tracebacks
        sql(f"update {table} set {column} = replace({column}, '{RELEASE}/', '')")


def pack():
    sql("vacuum")
    content = Path("farm.db").read_bytes()
    for private in (RELEASE, Path.home(), Path.cwd()):
        assert f"{private}/".encode() not in content, private
    (HERE / "stored/sqlite.db.xz").write_bytes(lzma.compress(content))


def make():
    for line in NAMING.strip().splitlines():
        farm(line)
    for line in FINISHED.strip().splitlines():
        farm(playing(line)[0], codes=(0, 1, 3))
    farm(playing(FAILED)[0], codes=(4,))
    unfinished = [interrupt(line, how) for how, line in UNFINISHED]
    forget_this_machine()
    pack()

    ratings = {game: json.loads(farm(f"ratings {game} --json"))["ratings"] for game in ("dice", "legacy")}
    resumed = {}
    for run in unfinished[:-1]:  # a league does not repeat
        conclusion = json.loads(farm(f"resume {run} --workers 0 --json", codes=(0, 1, 3)))
        lines = farm(f"results dice --run {run} --format jsonl").splitlines()
        matches = [json.loads(line) for line in lines]
        resumed[run] = {
            "conclusion": {key: conclusion[key] for key in ("games", "verdict", "keep") if key in conclusion},
            "seeds": sum(match["seed"] for match in matches),
            "scores": " ".join("{:.0f}:{:.0f}".format(*match["scores"]) for match in matches),
        }
    expected = {"machine": platform.machine(), "ratings": ratings, "resumed": resumed}
    (HERE / "stored/expected.json").write_text(json.dumps(expected, indent=1) + "\n")
    (HERE / "stored/postgres.sql").write_text(postgres_schema())


if __name__ == "__main__":
    assert importlib.metadata.version("selfplay-farm") == "0.1.0"
    (HERE / "stored").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(shutil.copytree(HERE / "contest", Path(folder, "contest")))
        make()
