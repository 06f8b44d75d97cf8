import os
import resource
import signal
import stat
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from farm import InputError
from farm.system import machine

GB = 1 << 30


@pytest.fixture
def cgroups(tmp_path, monkeypatch):
    """Lays out the cgroups of a machine of eight cores and 64 GB."""
    monkeypatch.setattr(machine, "CGROUPS", tmp_path)
    monkeypatch.setattr(machine, "MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr("os.sched_getaffinity", lambda _: set(range(8)), raising=False)
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(total=64 * GB))
    monkeypatch.delenv("FARM_MEMORY_MB", raising=False)

    def lay_out(files):
        for name, text in {"membership": "4:memory:/job\n1:cpu,cpuacct:/\n0::/user/job", **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")

    return lay_out


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({"cpu.max": "max 100000"}, 8),
        ({"cpu.max": "250000 100000"}, 3),
        ({"cpu/cpu.cfs_quota_us": "100000", "cpu/cpu.cfs_period_us": "100000"}, 1),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 8),
    ],
)
def test_workers_default_to_the_cores_that_may_really_be_used(cgroups, files, cores):
    cgroups(files)
    assert machine.usable_cores() == cores


@pytest.mark.parametrize(
    ("files", "allowance"),
    [
        ({"user/job/memory.max": "max"}, 4 * GB),
        ({"user/job/memory.max": "max", "user/memory.max": 10 * GB}, GB),
        ({"memory/job/memory.limit_in_bytes": 20 * GB, "memory/memory.limit_in_bytes": 2**63 - 4096}, 2 * GB),
        ({"memory.max": 2 * GB}, 768 << 20),
        ({"memory.max": 640 << 20}, 512 << 20),
    ],
)
def test_bots_share_the_memory_that_may_really_be_used(cgroups, files, allowance):
    cgroups(files)
    assert machine.memory_allowance() == allowance


@pytest.mark.parametrize("text", ["2G", "0", "-1", "9" * 5000])
def test_a_bad_memory_setting_is_named(monkeypatch, text):
    monkeypatch.setenv("FARM_MEMORY_MB", text)
    with pytest.raises(InputError, match="FARM_MEMORY_MB"):
        machine.memory_allowance()


def test_the_cache_is_private(monkeypatch, tmp_path):
    monkeypatch.setenv("FARM_CACHE", str(tmp_path / "new/cache"))
    assert stat.S_IMODE(machine.cache_folder("code").parent.stat().st_mode) == 0o700


@contextmanager
def files_up_to(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
        signal.signal(signal.SIGXFSZ, handler)


def test_a_report_that_does_not_fit_leaves_the_last_one_whole(farm):
    farm.report()
    before = Path("report.html").read_bytes()
    with pytest.raises(InputError, match="cannot write report.html"), files_up_to(1000):
        farm.report()
    assert (os.listdir(), Path("report.html").read_bytes()) == (["report.html"], before)


def test_a_file_that_is_replaced_keeps_its_links_and_its_mode(tmp_path):
    real, link = tmp_path / "real.html", tmp_path / "link.html"
    real.touch(0o640)
    link.symlink_to(real)
    machine.write_for_user(link, b"new")
    assert (link.is_symlink(), real.read_bytes(), stat.S_IMODE(real.stat().st_mode)) == (True, b"new", 0o640)
