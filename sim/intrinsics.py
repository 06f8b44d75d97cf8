"""The few machine-level operations that numba does not offer. Of these, `copy_record` is for bots too.

Addresses are plain integers, which is what lets one compiled loop serve every game and bot.
"""

import time
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, type_callable

from sim.native import cgutils, generator_states, unsafe_jit
from sim.records import Record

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
    """The addresses of numba's states for `np.random` and `random` in this thread."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        words = [builder.ptrtoint(state, WORD) for state in generator_states(context, builder)]
        return context.make_tuple(builder, signature.return_type, words)

    return types.UniTuple(types.int64, 2)(), lower


@unsafe_jit
def cpu_nanoseconds(timespec: np.ndarray) -> int:
    """This thread's CPU time. `timespec` is scratch space for two integers."""
    _clock_gettime(THREAD_CLOCK, timespec.ctypes.data)
    seconds, nanoseconds = timespec[0], timespec[1]
    return seconds * 1_000_000_000 + nanoseconds


def copy_record(target: Record, source: Record) -> None:
    """`target = source` for two records of one type. numba's own assignment goes a byte at a time."""
    if target.dtype != source.dtype:
        raise TypeError("copy_record takes two records of one type")
    for name in target.dtype.names:
        target[name] = source[name]


@type_callable(copy_record)
def _type_copy_record(_: Any) -> Any:
    return lambda target, source: (
        types.void if isinstance(target, types.Record) and target == source else None
    )


@lower_builtin(copy_record, types.Record, types.Record)
def _lower_copy_record(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    cgutils.raw_memmove(builder, *args, WORD(signature.args[0].size), 1)
    return context.get_dummy_value()
