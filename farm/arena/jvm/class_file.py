"""Small changes to a compiled Java class. Its format is chapter 4 of the JVM specification."""

import struct
from collections.abc import Mapping

UTF8, INTEGER, LONG, DOUBLE, CLASS, METHOD, NAME_AND_TYPE = 1, 3, 5, 6, 7, 10, 12
SIZES = {INTEGER: 4, 4: 4, LONG: 8, DOUBLE: 8, CLASS: 2, 8: 2, 9: 4, METHOD: 4, 11: 4, NAME_AND_TYPE: 4}
SIZES |= {15: 3, 16: 2, 17: 4, 18: 4, 19: 2, 20: 2}
COUNT_AT, POOL_AT = 8, 10
SIPUSH, LDC_W, IF_ICMPGE = 0x11, 0x13, 0xA2


def redirected(data: bytes, calls: Mapping[str, str]) -> bytes:
    """`calls` maps `java/lang/Thread.sleep(J)V` to the likes of `java/lang/Other.name`, of the same type.

    Only the table of constants changes, so the code keeps its offsets.
    """
    starts, end = _constants(data)

    def pair(index: int) -> tuple[int, int]:
        return struct.unpack_from(">HH", data, starts[index] + 1)

    def text(index: int) -> str:
        start = starts[index] + 3
        return data[start : start + int.from_bytes(data[start - 2 : start])].decode("latin-1")

    changed = bytearray(data[:end])
    count = int.from_bytes(data[COUNT_AT:POOL_AT])
    for index, start in starts.items():
        if data[start] != METHOD:
            continue
        owner, member = pair(index)
        name, signature = pair(member)
        if target := calls.get(f"{text(pair(owner)[0])}.{text(name)}{text(signature)}"):
            for word in target.encode().split(b"."):
                changed += struct.pack(">BH", UTF8, len(word)) + word
            changed += struct.pack(">BH", CLASS, count)
            changed += struct.pack(">BHH", NAME_AND_TYPE, count + 1, signature)
            struct.pack_into(">HH", changed, start + 1, count + 2, count + 3)
            count += 4
    struct.pack_into(">H", changed, COUNT_AT, count)
    return bytes(changed) + data[end:]


def with_limit(data: bytes, old: int, new: int) -> bytes:
    """Makes the condition `x < old` read `x < new`, if the class has it just once. `old` is below 32,768."""
    _, end = _constants(data)
    count = int.from_bytes(data[COUNT_AT:POOL_AT])
    condition = struct.pack(">BHB", SIPUSH, old, IF_ICMPGE)
    if data.count(condition, end) != 1:
        return data
    constants = struct.pack(">H", count + 1) + data[POOL_AT:end] + struct.pack(">Bi", INTEGER, new)
    code = data[end:].replace(condition, struct.pack(">BHB", LDC_W, count, IF_ICMPGE))
    return data[:COUNT_AT] + constants + code


def _constants(data: bytes) -> tuple[dict[int, int], int]:
    """Where each constant starts, by its index, and where the last one ends."""
    starts = {}
    index = 1
    offset = POOL_AT
    while index < int.from_bytes(data[COUNT_AT:POOL_AT]):
        starts[index] = offset
        tag = data[offset]
        offset += 1 + (2 + int.from_bytes(data[offset + 1 : offset + 3]) if tag == UTF8 else SIZES[tag])
        index += 2 if tag in (LONG, DOUBLE) else 1
    return starts, offset
