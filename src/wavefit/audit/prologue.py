"""What a kernel has to begin with.

On gfx1250 a wave's first vector instruction must be a `v_nop`, and its first vector memory instruction must stand
outside any clause. AMD's tools agree on one sequence for this. Its earlier forms prefetched from an undefined address.
"""

import re
from collections.abc import Iterator
from itertools import takewhile

from wavefit.audit.faults import Fault
from wavefit.audit.routine import Routine

_PROLOGUE = ("s_mov_b64 s[64:65], 0", "v_nop", "global_prefetch_b8 v0, s[64:65] scope:SCOPE_SE")
_REPLAY_MODE = "hwreg(HW_REG_WAVE_MODE, 25, 1)"
_PRESENT = re.compile(r"s_mov_b64 s\[64:65\], 0\nv_nop\S*\nglobal_prefetch_b8 v0, (?:s\[64:65\]|\[s64, s65\])")
_SUPERSEDED = re.compile(r"global_(?:wb|prefetch_b8 v0, s\[0:1\]).*\nv_nop")


def missing_prologue(routine: Routine) -> Iterator[Fault]:
    if not routine.isa.co_executes or not routine.is_kernel:
        return
    start = int(_REPLAY_MODE in routine.code[0].text)
    if _PRESENT.match(_text(routine, start)):
        return
    superseded = [start, start + 1] if _SUPERSEDED.match(_text(routine, start)) else []
    position = start + len(superseded)
    settings = list(takewhile(lambda at: "s_setreg" in routine.code[at].name, range(position, len(routine.code))))
    moved = [at for at in settings if _REPLAY_MODE in routine.code[at].text]  # it has to be set before any request
    if position < len(routine.code):
        problem = f"runs before the prologue that {routine.isa.chip} requires"
        remedy = (*(routine.code[at].text for at in moved), *_PROLOGUE)
        yield Fault(routine, position, "prologue", problem, remedy, superseded=[*superseded, *moved])


def _text(routine: Routine, start: int) -> str:
    return "\n".join(each.text for each in routine.code[start : start + len(_PROLOGUE)])
