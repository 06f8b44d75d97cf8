"""Records: the fixed-size structures that games, bots and the match loop share."""

from typing import Any, TypeAlias

import numpy as np

# One instance of a `record(...)` type, with its fields as attributes.
Record: TypeAlias = Any


class _Fields(np.void):  # type: ignore[misc]
    """Lets plain Python use fields as attributes, as compiled code does, even `size` or `round`."""

    def __getattribute__(self, name: str) -> Any:
        if name in _attribute(self, "dtype").fields:
            return self[name]
        return _attribute(self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value


_attribute = np.void.__getattribute__


def record(**fields: Any) -> np.dtype:
    """A record type. Each field is a numpy type, another record type, or `(type, shape)` for an array."""
    formats = {name: _typable(np.dtype(field)) for name, field in (fields or {"nothing": np.uint8}).items()}
    offsets, size = [], 0
    for field in formats.values():  # laid out here because numpy forgets a subclassed record's alignment
        offsets.append(size + -size % _alignment(field))
        size = offsets[-1] + field.itemsize
    size += -size % max(map(_alignment, formats.values()))
    spec = {"names": list(formats), "formats": list(formats.values()), "offsets": offsets, "itemsize": size}
    return np.dtype((_Fields, np.dtype(spec, align=True)), align=True)  # type: ignore[call-overload]


def _typable(field: np.dtype) -> np.dtype:
    """numba cannot type an array of bools inside a record, so it is kept as bytes."""
    return np.dtype((np.uint8, field.shape)) if field.shape and field.base == np.bool_ else field


def _alignment(dtype: np.dtype) -> int:
    fields = dtype.base.fields
    return max(_alignment(field[0]) for field in fields.values()) if fields else dtype.base.alignment


def blank(dtype: np.dtype) -> Record:
    """A zeroed record, usable from plain Python and from compiled code."""
    return np.zeros(1, dtype)[0]


# The state of a `sim.rng` generator. The match loop seeds the field `rng` of a bot's memory.
RNG = record(state=np.uint64)
