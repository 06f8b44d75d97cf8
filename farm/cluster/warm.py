"""The warm node of `farm up`: at most one for each user of a machine, found through a file."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import psutil
from filelock import FileLock
from pydantic import TypeAdapter

from farm.cluster import safe_ray
from farm.cluster.node import Keeper, NodeSettings, keeps_warm_node
from farm.errors import FarmError
from farm.system.machine import state_folder, write_atomically
from farm.system.processes import identity, is_alive_here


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


class Damaged(FarmError):
    pass


def find() -> WarmNode | None:
    try:
        node = TypeAdapter(WarmNode).validate_json(_file().read_bytes()) if _file().exists() else None
        return node if node and is_alive_here(node.keeper) else None
    except (ValueError, OverflowError):
        raise Damaged(f"{_file()} is damaged, so the warm workers cannot be found; run `farm down`") from None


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


def stop() -> None:
    """Ends the warm node. Its keeper is known by its folder, so a damaged file does not hide it."""
    for folder in state_folder().glob("[0-9]*"):
        with suppress(psutil.Error, ValueError):
            keeper = psutil.Process(int(folder.name))
            if keeps_warm_node(keeper):
                known = identity(keeper.pid)
                keeper.terminate()
                while is_alive_here(known):
                    psutil.wait_procs([keeper], timeout=0.05)
    _file().unlink(missing_ok=True)
