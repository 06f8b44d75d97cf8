import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

BOTS = Path(__file__).with_name("bots")


@pytest.fixture
def home(tmp_path, monkeypatch):
    """The working directory, with a space and a quote in its path, holding the test bots and referee."""
    folder = shutil.copytree(BOTS, tmp_path / "it's my contest")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def own_cache(monkeypatch):
    """An empty cache, also with a space in its path. Simulators would have to be compiled into it."""
    with tempfile.TemporaryDirectory(prefix="farm cache ") as folder:
        monkeypatch.setenv("FARM_CACHE", folder)
        yield Path(folder)


@pytest.fixture
def compiler():
    if not shutil.which("g++"):
        pytest.skip("g++ is not installed")


@pytest.fixture
def declare(home):
    """Writes farm.toml for one game. REFEREE in its command is the test referee."""

    def write(game="contest", **keys):
        lines = [f"{key} = {json.dumps(value)}" for key, value in keys.items() if key != "presets"]
        text = "\n".join([f"[games.{game}]", *lines, f"presets = {keys.get('presets', '{}')}"])
        Path("farm.toml").write_text(
            text.replace("REFEREE", f"{os.path.realpath(sys.executable)} -IS referee.py")
        )

    return write


@pytest.fixture
def ok(cli):
    """Runs a command that must succeed, in this process, and gives its JSON."""

    def run(*words):
        plays = words[0] in ("play", "tournament", "compare", "sweep", "tune") and "--workers" not in words
        outcome = cli(*words, "--json", *(["--workers", 0] if plays else []))
        assert outcome.code == 0, outcome.err
        return outcome.json

    return run
