"""What a driver and a worker must agree on."""

import importlib.metadata
from dataclasses import dataclass
from pathlib import Path

from farm.code.cache import fingerprint
from farm.code.neighbours import SIM

LEASE_SECONDS = 6.0
RENEW_SECONDS = 1.5


@dataclass(frozen=True)
class Greeting:
    host: str
    release: str


def release() -> str:
    """The package's version, and a hash of all our code that a worker could keep loaded between runs."""
    sources = [*SIM.rglob("*.py"), *Path(__file__).parents[1].rglob("*.py")]
    return f"{importlib.metadata.version('selfplay-farm')}+{fingerprint(sources)[:8]}"
