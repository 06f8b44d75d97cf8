"""What a driver and a worker must agree on."""

import importlib.metadata
import socket
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from farm.code.cache import fingerprint
from farm.code.neighbours import SIM

LEASE_SECONDS = 6.0
RENEW_SECONDS = 1.5


@dataclass(frozen=True)
class Greeting:
    machine: str
    release: str


def release() -> str:
    """The package's version, and a hash of all our code that a worker could keep loaded between runs."""
    sources = [*SIM.rglob("*.py"), *Path(__file__).parents[1].rglob("*.py")]
    return f"{importlib.metadata.version('selfplay-farm')}+{fingerprint(sources)[:8]}"


@cache
def this_machine() -> str:
    """Machines that were cloned from one image may share a host name."""
    boot = Path("/proc/sys/kernel/random/boot_id")
    return f"{socket.gethostname()} {boot.read_text() if boot.exists() else ''}"
