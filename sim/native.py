"""Compiles an entry point to machine code that another process can load.

numba's own disk cache watches only the file of the function that it caches, and so goes stale. Here the
caller keeps the bytes, under a key that covers every source involved.
"""

import ctypes
import itertools
import pickle
import secrets
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numba
from llvmlite.binding import address_of_symbol
from numba.core import serialize
from numba.core.bytecode import FunctionIdentity
from numba.core.callconv import CPUCallConv
from numba.core.ccallback import CFunc
from numba.core.compiler_lock import global_compiler_lock
from numba.core.environment import Environment
from numba.core.lowering import Lower
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

from sim.entries import SIGNATURE
from sim.loop import NP_RANDOM, PY_RANDOM

ENTRY = ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_int64] * 4)
GENERATOR_SYMBOLS = {"numba_get_np_random_state": NP_RANDOM, "numba_get_py_random_state": PY_RANDOM}


@dataclass(frozen=True)
class Native:
    address: int
    symbols: frozenset[str]  # what it calls outside itself
    saved: bytes  # for `load`; empty if the code points into this process, as at a global array over 1 MB
    keep_alive: Any

    @property
    def draws(self) -> int:
        return sum(bit for symbol, bit in GENERATOR_SYMBOLS.items() if symbol in self.symbols)


@contextmanager
def _checking_bounds() -> Iterator[None]:
    """Turns bounds checks on, and makes a failed one, or a division by zero, say at which line."""
    lower, raise_, places = Lower.lower_inst, CPUCallConv.return_user_exc, []

    def lower_inst(self: Any, instruction: Any) -> None:
        places.append(instruction.loc)
        try:
            lower(self, instruction)
        finally:
            places.pop()

    def return_user_exc(
        self: Any, builder: Any, exc: Any, exc_args: Any = None, *rest: Any, **named: Any
    ) -> None:
        if places and exc in (IndexError, ZeroDivisionError) and exc_args and isinstance(exc_args[0], str):
            exc_args = (f"{exc_args[0]}, at {Path(places[-1].filename).name}:{places[-1].line}",)
        raise_(self, builder, exc, exc_args, *rest, **named)

    changes = [(numba.config, "BOUNDSCHECK", True), (Lower, "lower_inst", lower_inst)]
    with ExitStack() as undo:
        for owner, name, value in [*changes, (CPUCallConv, "return_user_exc", return_user_exc)]:
            undo.callback(setattr, owner, name, getattr(owner, name))
            setattr(owner, name, value)
        yield


@global_compiler_lock
def build(entry: Callable[..., int], bounds_checks: bool = False) -> Native:
    """Compiles an entry, and with it whatever it calls that this process has not compiled yet."""
    # Symbols are told apart by this counter. Code from two processes that shared a name would be merged on
    # loading, and one bot would run another's function.
    FunctionIdentity._unique_ids = itertools.count(secrets.randbits(60))
    with _checking_bounds() if bounds_checks else nullcontext():
        compiler = CFunc(entry, (SIGNATURE.args, SIGNATURE.return_type), {}, {})
        result = compiler._compiler.compile(SIGNATURE.args, SIGNATURE.return_type)
    library, name = result.library, result.fndesc.llvm_cfunc_wrapper_name
    address = library.get_pointer_to_function(name)
    module = library._final_module
    outside = [value.name for value in (*module.functions, *module.global_variables) if value.is_declaration]
    symbols = frozenset(symbol for symbol in outside if not symbol.startswith("llvm."))
    saved = b""
    if not library.has_dynamic_globals:
        environments = {found.env_name: found.consts for found in result._find_referenced_environments()}
        parts = (library.serialize_using_object_code(), name, symbols, environments, result.reload_init)
        saved = serialize.dumps(parts)
    return Native(address, symbols, saved, result)


@global_compiler_lock
def load(saved: bytes) -> Native:
    code, name, symbols, constants, initialisers = pickle.loads(saved)
    context = cpu_target.target_context
    for initialise in initialisers:
        initialise()
    # Waking the rest of numba takes a good part of a second, so it is done only for code that needs it.
    if any(symbol.startswith("NRT_") for symbol in symbols):
        rtsys.initialize(context)
    codegen = context.codegen()
    if not all(_is_defined(symbol, codegen) for symbol in symbols):
        context.refresh()
    library = codegen.unserialize_library(code)
    address = library.get_pointer_to_function(name)
    environments = []
    for environment_name, consts in constants.items():
        environments.append(Environment({}))
        environments[-1].consts[:] = consts
        codegen.set_env(environment_name, environments[-1])
    return Native(address, symbols, saved, (library, environments))


def _is_defined(symbol: str, codegen: Any) -> bool:
    return bool(address_of_symbol(symbol) or codegen._engine.is_symbol_defined(symbol))


@global_compiler_lock
def wake() -> None:
    """Does the part of loading that is the same for all code, so that forked children need not."""
    rtsys.initialize(cpu_target.target_context)
