"""Each case is run compiled and translated, and must leave the same memory and give the same answer."""

import math

import numba
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numba import njit

from farm.submit import records, runtime
from farm.submit.bundle import Bundle
from farm.submit.inference import typed
from farm.submit.source import Uncarriable
from farm.submit.statements import Translator
from sim import RNG, copy_record, jit, members, record, rng
from sim.records import blank

UNIT = record(x=np.int16, y=np.float32, path=(np.uint8, 3))
MEMORY = record(
    grid=(np.int16, (3, 4)),
    row=(np.float32, 6),
    units=(UNIT, 3),
    one=UNIT,
    flag=np.bool_,
    key=np.int64,
    rng=RNG,
)
STEPS = np.array([[0, 1], [1, 0], [0, -1]], np.int8)
NOISE = np.random.default_rng(1).integers(0, 1000, 5000)  # long enough to be packed


@jit
def tenth(number, times=1):
    return number * np.float32(0.1) * times


@jit
def pair(number):
    return number * 1000, number / 3


@jit
def numbers(memory, n):
    unit = memory.one
    unit.x, unit.y, memory.flag = n * 999, n / 7, n
    unit.path[1] = n * 7
    unit.path[rng.below(memory.rng, 3)] -= 3
    memory.key = (n * 6364136223846793005 + 1442695040888963407) ^ 1 << (n & 63)
    wrapped = unit.path[0] - unit.path[1], ~unit.path[1], ~memory.flag, memory.key >> 33, -n // 3, -n % 3
    rounded = unit.y * unit.y, tenth(unit.y), tenth(n / 7, times=3), (n / 7) ** 5, math.sqrt(abs(unit.y))
    return wrapped, rounded, (1 / (n - n), n // (n - n), math.log(n - n), NOISE[n % 5000])


@jit
def structures(memory, n):
    tail = memory.row[2:]
    tail[1] = n / 3
    tail[2:][0] = 8
    memory.one.x = n
    memory.units[1] = memory.one
    memory.one.x += 1
    memory.units[2].x, memory.units[2].y = pair(n)
    copy_record(memory.units[0], memory.units[2])
    memory.units[0].x = memory.units[0].y = n / 3
    for bit in members(n & 7):
        memory.grid[bit, STEPS[bit, 1]] += n
    return len(tail), memory.grid.shape


@njit
def with_numpy(memory, n):
    counts = np.zeros(4, np.int8)
    counts[1] = n
    memory.grid[:, 2] = n
    memory.row[:] = n / 9
    found = []
    for count in counts:
        found.append(count * 2)
    return memory.row.sum(), np.argmax(counts), found.pop(1)


@njit
def keeps_a_column(memory, n):
    column = memory.grid[:, 1]
    column[0] = n


def translated(function):
    bundle, scope = Bundle(), {}
    name = Translator(bundle, False).name_of(typed(function, [numba.from_dtype(MEMORY), numba.int64]))
    kind = records.class_of(bundle, MEMORY)
    exec(bundle.text(), scope)
    return scope[name], scope[kind]


@pytest.mark.parametrize("function", [numbers, structures, with_numpy])
def test_a_translation_computes_what_the_compiled_function_does(function):
    plain, new_memory = translated(function)

    @settings(max_examples=60)
    @given(st.integers(-(10**9), 10**9))
    def agrees(n):
        memory, objects = blank(MEMORY), new_memory()
        with np.errstate(all="ignore"):
            assert plain(objects, n) == function(memory, n)
        assert runtime.to_numpy(blank(MEMORY), objects).tobytes() == memory.tobytes()

    agrees()


def test_a_view_that_lists_cannot_share_is_refused_at_its_line():
    with pytest.raises(Uncarriable, match="keeps a column") as refusal:
        translated(keeps_a_column)
    assert refusal.value.place.line == keeps_a_column.py_func.__code__.co_firstlineno + 2
