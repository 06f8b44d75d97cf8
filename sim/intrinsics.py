"""The few machine-level operations that numba does not offer. Of these, `copy_record` is for bots too.

Addresses are plain integers, which is what lets one compiled loop serve every game and bot.
"""

import time
from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.cpython.randomimpl import get_state_ptr
from numba.extending import intrinsic

WORD = ir.IntType(64)
THREAD_CLOCK = time.CLOCK_THREAD_CPUTIME_ID

_clock_gettime = types.ExternalFunction("clock_gettime", types.intc(types.intc, types.uintp))


@intrinsic
def record_at(_: Any, address: Any, dtype: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.inttoptr(args[0], context.get_value_type(signature.return_type))

    return dtype.dtype(types.int64, dtype), lower


@intrinsic
def array_at(_: Any, address: Any, count: Any, dtype: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        array = context.make_array(signature.return_type)(context, builder)
        size = WORD(context.get_abi_sizeof(context.get_data_type(dtype.dtype)))
        data = builder.inttoptr(args[0], array.data.type)
        context.populate_array(array, data=data, shape=[args[1]], strides=[size], itemsize=size, meminfo=None)
        return array._getvalue()

    return types.Array(dtype.dtype, 1, "C")(types.int64, types.int64, dtype), lower


@intrinsic
def call(_: Any, function: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """Calls the C function `int64 f(int64, int64, int64, int64)` at an address."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.call(
            builder.inttoptr(args[0], ir.FunctionType(WORD, [WORD] * 4).as_pointer()), args[1:]
        )

    return types.int64(*[types.int64] * 5), lower


@intrinsic
def clear(_: Any, address: Any, size: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> None:
        cgutils.memset(builder, builder.inttoptr(args[0], cgutils.voidptr_t), args[1], 0)

    return types.void(types.int64, types.int64), lower


@intrinsic
def copy(_: Any, target: Any, source: Any, size: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> None:
        target, source = (builder.inttoptr(address, cgutils.voidptr_t) for address in args[:2])
        cgutils.raw_memcpy(builder, target, source, args[2], 1)

    return types.void(types.int64, types.int64, types.int64), lower


@intrinsic
def twisters(_: Any) -> Any:
    """The addresses of numba's states for `np.random` and `random` in this thread, and the size of each."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        states = [get_state_ptr(context, builder, name) for name in ("np", "py")]
        size = WORD(context.get_abi_sizeof(states[0].type.pointee))
        words = [builder.ptrtoint(state, WORD) for state in states] + [size]
        return context.make_tuple(builder, signature.return_type, words)

    return types.UniTuple(types.int64, 3)(), lower


@njit(_nrt=False)
def cpu_nanoseconds(timespec: np.ndarray) -> int:
    """This thread's CPU time. `timespec` is scratch space for two integers."""
    _clock_gettime(THREAD_CLOCK, timespec.ctypes.data)
    seconds, nanoseconds = timespec[0], timespec[1]
    return seconds * 1_000_000_000 + nanoseconds


@intrinsic
def copy_record(_: Any, target: Any, source: Any) -> Any:
    """`target = source` for two records of one type. numba's own assignment goes a byte at a time."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> None:
        cgutils.raw_memmove(builder, *args, WORD(target.size), 1)

    return (types.void(target, source), lower) if target == source else None
