"""Writing out the waits of fences, for MIR that plain llc resumes.

LLVM drops the wait of a fence that opens a loop if nothing is in flight on the first trip (llvm-project's pull
request 220357). It never drops a wait that stands in the MIR, and such a wait costs nothing where none was needed.
"""

import re
from collections.abc import Callable

from wavefit.toolchain.repairs.mir_text import MirText
from wavefit.toolchain.repairs.narrow_fences import fence_text, lowered_fences

_FENCE = re.compile(r"^( +)ATOMIC_FENCE ([4-7]), (\d+)\b", re.M)
_NOTE = " ; the wait of the fence below"
_ADDED_WAIT = re.compile(rf"^ +S_WAIT(?:CNT(?:_VSCNT)?|_[A-Z]+CNT) (?:undef \$sgpr_null, )?\d+{_NOTE}\n", re.M)


def with_fence_waits(mir: str, lower: Callable[[str], str]) -> str:
    """`mir` is repaired MIR, and `lower` is as for `with_narrow_fences`."""
    text = MirText.of(without_fence_waits(mir))
    functions = {name: _with_waits(text.head, name, function, lower) for name, function in text.functions.items()}
    return str(MirText(text.head, functions))


def without_fence_waits(mir: str) -> str:
    """A wait changes no value, so what is proved without these holds with them."""
    return _ADDED_WAIT.sub("", mir)


def _with_waits(ir: str, name: str, function: str, lower: Callable[[str], str]) -> str:
    if not (kinds := sorted({(ordering, scope) for _, ordering, scope in _FENCE.findall(function)})):
        return function
    lowerings = dict(
        zip(kinds, lowered_fences(ir, name, [fence_text(ir, *kind) for kind in kinds], lower), strict=True)
    )

    def with_wait(fence: re.Match[str]) -> str:
        soft = dict.fromkeys(line for line in lowerings[fence[2], fence[3]] if "_soft " in line)
        return "".join(f"{fence[1]}{line.replace('_soft ', ' ')}{_NOTE}\n" for line in soft) + fence[0]

    return _FENCE.sub(with_wait, function)
