"""Sets held as the bits of a 64-bit word. Each helper is an instruction or two when compiled, and plain Python too."""

from collections.abc import Callable, Iterator
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from sim.native import RefType, cgutils, iternext_impl

_WORD = 2**64 - 1


def bit_count(word: Any) -> int:
    """How many bits are set."""
    return (int(word) & _WORD).bit_count()


def leading_zeros(word: Any) -> int:
    """The clear bits above the highest set one; 64 if none is set."""
    return 64 - (int(word) & _WORD).bit_length()


def trailing_zeros(word: Any) -> int:
    """The position of the lowest set bit; 64 if none is set."""
    return next(members(word), 64)


def members(word: Any) -> Iterator[int]:
    """The positions of the set bits, lowest first."""
    rest = int(word) & _WORD
    while rest:
        yield (rest & -rest).bit_length() - 1
        rest &= rest - 1


class _Members(types.SimpleIteratorType):
    def __init__(self) -> None:
        super().__init__("members", types.int64)


@register_model(_Members)
class _MembersModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, ir.IntType(64).as_pointer())


@lower_builtin("iternext", _Members)
@iternext_impl(RefType.UNTRACKED)
def _next_member(context: Any, builder: Any, signature: Any, args: Any, result: Any) -> None:
    rest = builder.load(args[0])
    result.set_valid(builder.icmp_unsigned("!=", rest, rest.type(0)))
    result.yield_(builder.cttz(rest, cgutils.false_bit))
    builder.store(builder.and_(rest, builder.sub(rest, rest.type(1))), args[0])


def _compile_as(helper: Callable, result: Any, emit: Callable[[Any, Any], Any]) -> None:
    @type_callable(helper)
    def type_it(_: Any) -> Any:
        return lambda word: result if isinstance(word, types.Integer | types.Boolean) else None

    @lower_builtin(helper, types.Any)
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return emit(builder, context.cast(builder, args[0], signature.args[0], types.int64))


_compile_as(bit_count, types.int64, lambda builder, word: builder.ctpop(word))
_compile_as(leading_zeros, types.int64, lambda builder, word: builder.ctlz(word, cgutils.false_bit))
_compile_as(trailing_zeros, types.int64, lambda builder, word: builder.cttz(word, cgutils.false_bit))
_compile_as(members, _Members(), cgutils.alloca_once_value)
