"""What this machine offers, and where the farm keeps its own files on it."""

import gc
import math
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs
import psutil

CGROUPS = Path("/sys/fs/cgroup")


def cache_folder(*parts: str) -> Path:
    """A folder for what can be made again, such as compiled code. `FARM_CACHE` moves it."""
    root = Path(os.environ.get("FARM_CACHE") or platformdirs.user_cache_dir("selfplay-farm")).absolute()
    if not os.access(next(folder for folder in (root, *root.parents) if folder.exists()), os.W_OK):
        root = state_folder() / "cache"  # a service account often has no home that it can write to
    folder = root.joinpath(*parts)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def state_folder() -> Path:
    """A private folder for sockets, locks and the token, short enough for a socket. `FARM_STATE` moves it."""
    folder = Path(os.environ.get("FARM_STATE") or f"/tmp/selfplay-farm-{os.getuid()}").absolute()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if folder.lstat().st_uid != os.getuid():
        raise PermissionError(f"{folder} belongs to another user; set FARM_STATE to a folder of your own")
    return folder


def write_atomically(path: Path, content: bytes, mode: int = 0o600) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=".", delete=False) as file:
        file.write(content)
    os.chmod(file.name, mode)
    os.replace(file.name, path)


def usable_cores(physical: bool = False) -> int:
    """The cores that this process may really use, given its affinity and its cgroup's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if physical:
        cores = min(cores, psutil.cpu_count(logical=False) or cores)
    return max(1, min([cores, *map(math.ceil, _quotas())]))


def _quotas() -> list[float]:
    """The CPU quotas, in cores, of this process's cgroups and their ancestors; versions 2 and 1."""
    membership = Path("/proc/self/cgroup")
    lines = membership.read_text().splitlines() if membership.exists() else []
    groups = {Path(line.split(":", 2)[2].lstrip("/")) for line in lines}
    quotas = []
    for group in {ancestor for own in groups for ancestor in (own, *own.parents)}:
        for files in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            paths = [CGROUPS / ("cpu" if len(files) == 2 else "") / group / name for name in files]
            if paths[0].exists():
                quota, period = " ".join(path.read_text() for path in paths).split()
                if quota not in ("max", "-1"):
                    quotas.append(int(quota) / int(period))
    return quotas


def memory_allowance() -> int:
    """The bytes that the bots of one match may hold. `FARM_MEMORY_MB` sets it."""
    if megabytes := os.environ.get("FARM_MEMORY_MB"):
        return int(megabytes) << 20
    share = int(0.8 * psutil.virtual_memory().total / usable_cores())
    return min(max(share, 768 << 20), 4 << 30)


@contextmanager
def rare_collections() -> Iterator[None]:
    """For reading many matches: searching their short-lived tuples for cycles takes a fifth of the time."""
    thresholds = gc.get_threshold()
    gc.set_threshold(1_000_000)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
