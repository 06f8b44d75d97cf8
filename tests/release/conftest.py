"""These tests use only what the manual of release 0.1.0 documents, so a change to one is a broken promise."""

import json
import lzma
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import uuid
from contextlib import closing
from pathlib import Path

import pytest

HERE = Path(__file__).parent
# Each table comes after those that it refers to.
TABLES = "farm_schema code files pools runs versions names rounds matches seats causes logs".split()


@pytest.fixture(autouse=True)
def contest(tmp_path, monkeypatch):
    """The working directory: a copy of the folder in which the stored database was made."""
    monkeypatch.chdir(shutil.copytree(HERE / "contest", tmp_path / "contest"))
    monkeypatch.delenv("FARM_DB", raising=False)
    with tempfile.TemporaryDirectory(dir="/tmp") as state:  # short, for Ray's sockets
        monkeypatch.setenv("FARM_STATE", state)
        yield Path.cwd()


@pytest.fixture
def command():
    def run(*words):
        return subprocess.run([sys.executable, "-P", "-m", "farm", *words], capture_output=True, text=True)

    return run


@pytest.fixture(scope="session")
def expected():
    """What release 0.1.0 made of the stored database."""
    return json.loads((HERE / "stored/expected.json").read_text())


def unpack(path):
    path.write_bytes(lzma.decompress((HERE / "stored/sqlite.db.xz").read_bytes()))
    return path


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    """Queries the database as release 0.1.0 left it. No farm opens this copy."""
    with closing(sqlite3.connect(unpack(tmp_path_factory.mktemp("release") / "farm.db"))) as connection:
        yield lambda query, *parameters: connection.execute(query, parameters).fetchall()


@pytest.fixture
def sqlite(tmp_path):
    return str(unpack(tmp_path / "old.db"))


@pytest.fixture
def postgres(original):
    """The same rows, in the tables that release 0.1.0 makes on PostgreSQL."""
    if not (server := os.environ.get("FARM_TEST_POSTGRES")):
        pytest.skip("FARM_TEST_POSTGRES names no PostgreSQL server")
    import psycopg
    from sqlalchemy import make_url

    name = f"test_{uuid.uuid4().hex}"
    url = make_url(server).set(database=name).render_as_string(hide_password=False)
    with psycopg.connect(server, autocommit=True) as admin:
        admin.execute(f"create database {name}")
        with psycopg.connect(url) as connection:
            connection.execute((HERE / "stored/postgres.sql").read_text())
            for table in TABLES:
                columns = ", ".join(f'"{column[1]}"' for column in original(f"pragma table_info({table})"))
                with connection.cursor().copy(f"copy {table} ({columns}) from stdin") as copy:
                    for row in original(f"select * from {table}"):
                        copy.write_row(row)
            for table in ("code", "pools", "runs", "versions"):
                connection.execute(f"select setval('{table}_id_seq', max(id)) from {table}")
        yield url
        admin.execute(f"drop database {name} with (force)")


@pytest.fixture(params=["sqlite", "postgres"])
def database(request):
    return request.getfixturevalue(request.param)
