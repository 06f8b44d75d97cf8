"""The warm node of `farm up`: at most one for each user of a machine, found through a file."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import psutil
from filelock import FileLock

from farm.cluster import safe_ray
from farm.cluster.node import Keeper, NodeSettings
from farm.system.machine import state_folder, write_atomically
from farm.system.processes import identity, is_alive


@dataclass(frozen=True)
class WarmNode:
    keeper: str  # its keeper process's identity
    pid: int
    address: str  # of its head
    host: str
    cores: int
    token_file: str


def _file() -> Path:
    return state_folder() / "up.json"


def lock() -> FileLock:
    return FileLock(f"{_file()}.lock")


def find() -> WarmNode | None:
    node = WarmNode(**json.loads(_file().read_text())) if _file().exists() else None
    return node if node and is_alive(node.keeper) else None


def start(settings: NodeSettings, token_file: str) -> WarmNode:
    safe_ray.use_token(token_file)
    keeper = Keeper(settings)
    try:
        pid = keeper.process.pid
        node = WarmNode(identity(pid), pid, keeper.address(), settings.host, settings.cores, token_file)
    except BaseException:
        keeper.close()
        raise
    write_atomically(_file(), json.dumps(asdict(node)).encode())
    return node


def stop(node: WarmNode) -> None:
    keeper = psutil.Process(node.pid)
    keeper.terminate()
    while is_alive(node.keeper):
        psutil.wait_procs([keeper], timeout=0.05)
    _file().unlink()
