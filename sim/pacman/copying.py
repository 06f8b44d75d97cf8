"""Copies a record in one move. numba's own assignment of a small record goes a byte at a time."""

from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


@intrinsic
def copy_record(_: Any, target: Any, source: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> None:
        cgutils.raw_memmove(builder, *args, context.get_constant(types.intp, target.size), 1)

    return (types.void(target, source), lower) if target == source else None
