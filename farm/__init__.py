"""Self-play tournaments, sequential tests and tuning. `Farm` is the Python API."""

from typing import TYPE_CHECKING, Any

from farm.errors import FarmError, InputError, Interrupted

if TYPE_CHECKING:
    from farm.api.farm import Farm

__all__ = ["Farm", "FarmError", "InputError", "Interrupted"]


def __getattr__(name: str) -> Any:
    """Imports the API when it is first used, so that `farm --help` and the workers need not."""
    if name != "Farm":
        raise AttributeError(name)
    from farm.api.farm import Farm

    return Farm
