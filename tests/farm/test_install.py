"""The package works outside the checkout. Its dependencies are borrowed from this environment."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from importlib.metadata import packages_distributions, version
from itertools import chain
from pathlib import Path

import grimp
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
PACKAGED = ["sim", "strategies", "db", "farm"]
WITHOUT_ROOTS_POWERS = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]


def run(*words):
    subprocess.run(list(map(str, words)), check=True, capture_output=True)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_a_read_only_install_plays_beside_the_users_own_sim_and_db(tmp_path, real, source):
    project, venv = tmp_path / "project", tmp_path / "venv"
    for name in PACKAGED:
        shutil.copytree(ROOT / name, project / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, project)
    if source == "wheel":
        run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, project)
        [wanted] = tmp_path.glob("*.whl")
    else:
        git = ["git", "-C", project, "-c", "user.name=t", "-c", "user.email=t@example.org"]
        for words in (["init"], ["add", "."], ["commit", "-m", "all"]):
            run(*git, *words)
        wanted = f"git+{project.as_uri()}"
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    [site] = venv.glob("lib/*/site-packages")
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    run(
        venv / "bin/python",
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
        "--ignore-installed",
        wanted,
    )
    shutil.rmtree(project)
    run("chmod", "-R", "a-w", venv)
    for name in ("sim.py", "db.py"):
        Path(name).write_text("raise SystemExit('the user\\'s own file was imported')")

    prefix = WITHOUT_ROOTS_POWERS if os.geteuid() == 0 else []
    outcome = real(
        "tournament",
        "pacman",
        "greedy",
        "random",
        "--games",
        20,
        "--json",
        program=[venv / "bin/farm"],
        prefix=prefix,
    )
    run("chmod", "-R", "u+w", venv)
    assert [one["version"] for one in outcome.json["ratings"]] == ["greedy", "random"]


def test_every_package_that_is_imported_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = chain(project["dependencies"], *project["optional-dependencies"].values())
    declared = {canonicalize_name(Requirement(one).name) for one in wanted}
    graph = grimp.build_graph(*PACKAGED, include_external_packages=True, cache_dir=None)
    imported = {name.partition(".")[0] for name in graph.modules} - {*PACKAGED, *sys.stdlib_module_names}
    providers = packages_distributions()
    undeclared = [name for name in imported if not declared & set(map(canonicalize_name, providers[name]))]
    assert "numba" in imported and not undeclared


def test_the_version_is_the_packages(cli):
    assert cli("--version").out == f"farm {version('selfplay-farm')}\n"
