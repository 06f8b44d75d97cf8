"""`scripts/setup`, with stand-ins for Pythons that note what they are asked to do."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

PYTHON = """#!/bin/bash
case "$2" in
  *assert*) {supported} && echo {name} ;;
  *sys.executable*) echo "$0" ;;
  venv) rm -rf "$4"; mkdir -p "$4/bin"; cp "$0" "$4/bin/python"; cp "$0" "$4/bin/pip" ;;
  pip) echo {name} >>installs; {installs} ;;
esac
"""


@pytest.fixture
def setup():
    Path("scripts").mkdir()
    Path("bin").mkdir()
    shutil.copy(Path(__file__).parents[2] / "scripts/setup", "scripts")
    Path("pyproject.toml").touch()
    Path("requirements.txt").touch()
    for name, supported, installs in [
        ("python3", "false", "false"),
        ("python3.14", "true", "false"),
        ("other", "true", "true"),
    ]:
        Path("bin", name).write_text(PYTHON.format(name=name, supported=supported, installs=installs))
        Path("bin", name).chmod(0o755)

    def run(python=""):
        variables = {"PATH": f"{Path('bin').absolute()}:{os.environ['PATH']}", "PYTHON": python}
        return subprocess.run(
            ["scripts/setup", "requirements.txt"], env=variables, capture_output=True, text=True
        )

    return run


def test_a_supported_python_is_picked_and_another_is_honoured_after_a_failed_try(setup):
    assert [setup().returncode, setup("other").returncode, setup().returncode] == [1, 0, 0]
    assert Path("installs").read_text().split() == ["python3.14", "other"]


def test_a_named_python_that_the_pins_do_not_support_is_refused(setup):
    refused = setup("python3")
    assert (refused.returncode, "which python3 is not" in refused.stderr) == (2, True)
    assert not Path(".venv").exists()
