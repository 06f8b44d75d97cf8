"""How CodeBall's code is compiled, and sets of bodies as bit masks."""

from typing import Any

from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.extending import intrinsic, lower_builtin, models, register_model

_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

# Left unsaid, `forceinline` is inherited from the first caller, and the whole program becomes one function.
public = njit(**_OPTIONS, forceinline=False)
# Only compiled code may call these two kinds. Leaving out the way in from Python halves the compile time.
inner = njit(**_OPTIONS, no_cpython_wrapper=True, forceinline=False)
inlined = njit(**_OPTIONS, no_cpython_wrapper=True, forceinline=True)


class _Members(types.SimpleIteratorType):
    def __init__(self) -> None:
        super().__init__("members", types.int64)


@register_model(_Members)
class _MembersModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, ir.IntType(64).as_pointer())


@intrinsic
def members(_: Any, mask: Any) -> Any:
    """Iterates over the positions of a mask's set bits, lowest first."""

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return cgutils.alloca_once_value(builder, args[0])

    return _Members()(types.int64), lower


@lower_builtin("iternext", _Members)
@iternext_impl(RefType.UNTRACKED)
def _next_member(context: Any, builder: Any, signature: Any, args: Any, result: Any) -> None:
    rest = builder.load(args[0])
    result.set_valid(builder.icmp_unsigned("!=", rest, rest.type(0)))
    result.yield_(builder.cttz(rest, cgutils.false_bit))
    builder.store(builder.and_(rest, builder.sub(rest, rest.type(1))), args[0])
