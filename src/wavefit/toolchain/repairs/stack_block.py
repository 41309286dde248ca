"""Keeping a function's stack objects at the distances that its code already relies on.

Before the split, LLVM packs the objects into one block, and may then address one object from another's address. MIR
lists each object's place in the block, but not that the block is in use. A resumed llc lays the objects out afresh, in
the same order but from wherever the frame starts, so their padding changes and such accesses miss. Aligning the first
object as strictly as the whole block makes the fresh layout equal the old one.
"""

import re

from wavefit.errors import UnsupportedError

_STACK = re.compile(r"^stack: *\n(?: .*\n)+", re.M)
_OBJECT = re.compile(r"^ +- .*\n(?:    .*\n)*", re.M)


def with_stable_stack(function: str) -> str:
    stack = _STACK.search(function) if "local-offset:" in function else None
    if not stack:
        return function
    objects = [entry for entry in _OBJECT.finditer(function, *stack.span()) if "local-offset:" in entry[0]]
    if len(objects) < 2:
        return function
    end = 0
    for entry in objects:
        offset = end + -end % _alignment(entry[0])
        if offset != _field(entry[0], "local-offset"):
            raise UnsupportedError("a resumed llc would move the stack objects of a function against each other")
        end = offset + _field(entry[0], "size")
    first, strictest = objects[0], max(_alignment(entry[0]) for entry in objects)
    aligned = re.sub(r"(?<=[ ,]alignment:)( +)\d+", rf"\g<1>{strictest}", first[0])
    return function[: first.start()] + aligned + function[first.end() :]


def _alignment(entry: str) -> int:
    return _field(entry, "alignment") or 1


def _field(entry: str, key: str) -> int:
    found = re.search(rf"[ ,]{key}: +(-?\d+)", entry)
    return int(found[1]) if found else 0
