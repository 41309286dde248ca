"""The LDS whose size only the launch gives."""

import re
from functools import lru_cache

from wavefit.ir.attributes import definitions

_UNSIZED_LDS = re.compile(r'^\s*(@(?:[-\w.$]+|"[^"]*")) = external .*addrspace\(3\) global \[0 x ', re.M)


@lru_cache(maxsize=4)
def unsized_lds_arrays(ir: str) -> tuple[str, ...]:
    return tuple(_UNSIZED_LDS.findall(ir))


def takes_lds_at_launch(ir: str, name: str) -> bool:
    """Whether it has an LDS pointer for an argument, or an array without a size that it or a callee may use."""
    arrays = unsized_lds_arrays(ir)
    for defined, header in definitions(ir):
        arguments = ir[header.end() : ir.find("\n", header.end())]
        if defined == name and "amdgpu_kernel" in header[0] and "addrspace(3)" in arguments:
            return True
        if arrays and (defined == name or "amdgpu_kernel" not in header[0]):
            end = re.compile(r"^\s*}\s*$|\Z", re.M).search(ir, header.end())
            body = ir[header.start() : end.start() if end else None]
            if any(re.search(rf"{re.escape(array)}(?![-\w.$])", body) for array in arrays):
                return True
    return False


def may_add_rows(ir: str, name: str) -> bool:
    """Whether LDS can be added behind a kernel's own, with a row for each value of the first thread id.

    The runtime puts the LDS of a pointer argument there, and in a group of more dimensions threads share that id.
    """
    for defined, header in definitions(ir):
        if defined == name:
            rest = ir[header.end() : ir.find("\n", header.end())]
            required = re.search(r"!reqd_work_group_size (!\d+)", rest)
            is_flat = not required or re.search(rf"^\s*{required[1]} = !{{i32 \d+, i32 1, i32 1}}", ir, re.M)
            return bool(is_flat) and "addrspace(3)" not in rest
    return False
