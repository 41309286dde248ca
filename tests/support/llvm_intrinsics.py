"""Prints the AMDGPU intrinsics of an LLVM library as JSON, each with whether LLVM says that it may touch memory.

It runs as a program of its own, since two LLVMs cannot share a process.
"""

import ctypes
import json
import re
import sys
from itertools import count, takewhile
from pathlib import Path

POINTER, SIZE, NUMBER = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_uint
PREFIX, EARLY_NAME = b"llvm.amdgcn.", b"llvm.amdgcn.alignbyte"
FUNCTION = 0xFFFFFFFF


def from_the_name_table(data):
    """Triton exports no C API, but has all names side by side. Their effects are not known."""
    start = data.index(b"\0" + EARLY_NAME + b"\0" + PREFIX)
    names = re.findall(rb"llvm\.amdgcn\.[\w.]+(?=\0)", data[start - 1000 : start + 100_000])
    return dict.fromkeys(name.decode() for name in names)


def from_the_c_api(llvm):
    def function(name, result, *arguments):
        return ctypes.CFUNCTYPE(result, *arguments)((name, llvm))

    def name_of(number):
        return function("LLVMIntrinsicGetName", ctypes.c_char_p, NUMBER, POINTER)(number, ctypes.byref(SIZE()))

    def attribute(declaration, name):
        kind = function("LLVMGetEnumAttributeKindForName", NUMBER, ctypes.c_char_p, SIZE)(name, len(name))
        return function("LLVMGetEnumAttributeAtIndex", POINTER, POINTER, NUMBER, NUMBER)(declaration, FUNCTION, kind)

    def touches_memory(number):
        """None for an overload that takes neither vector, since newer LLVMs then give it no attributes at all."""
        overloads = 8 * function("LLVMIntrinsicIsOverloaded", ctypes.c_int, NUMBER)(number)
        declare = function("LLVMGetIntrinsicDeclaration", POINTER, POINTER, NUMBER, POINTER, SIZE)
        for vector in vectors:
            if attribute(declaration := declare(module, number, (POINTER * 8)(*[vector] * 8), overloads), b"nounwind"):
                effects = attribute(declaration, b"memory")
                return not effects or function("LLVMGetEnumAttributeValue", ctypes.c_uint64, POINTER)(effects) != 0
        return None

    context = function("LLVMContextCreate", POINTER)()
    module = function("LLVMModuleCreateWithNameInContext", POINTER, ctypes.c_char_p, POINTER)(b"", context)
    scalars = (function(f"LLVM{name}TypeInContext", POINTER, POINTER)(context) for name in ("Int32", "Float"))
    vectors = [function("LLVMVectorType", POINTER, POINTER, NUMBER)(scalar, 4) for scalar in scalars]
    first = function("LLVMLookupIntrinsicID", NUMBER, ctypes.c_char_p, SIZE)(EARLY_NAME, len(EARLY_NAME))
    ways = (takewhile(lambda number: name_of(number).startswith(PREFIX), count(first, step)) for step in (-1, 1))
    return {name_of(number).decode(): touches_memory(number) for way in ways for number in way}


if __name__ == "__main__":
    path = Path(sys.argv[1])
    found = from_the_name_table(path.read_bytes()) if "triton" in path.name else from_the_c_api(ctypes.CDLL(str(path)))
    print(json.dumps(found))
