"""The wait states after an MFMA, from the "dependency resolution" tables in the manuals of CDNA 1 to 4.

An MFMA takes a number of *passes*. It reads its accumulator and writes its result late, and nothing waits for that.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from wavefit.audit.hazards.distances import ANY, Hazard
from wavefit.audit.isa import Isa
from wavefit.audit.operations import Operation, Pipe
from wavefit.audit.registers import VECTORS

_SHAPE = re.compile(r"_([fi]\d\d)_(\d+)x\d+x(\d+)(?:_\d+b)?_?(\w+)")
_SMALL_FORMAT = re.compile(r"\b(?:cbsz|blgp):[2-4]")


class _Mfma(NamedTuple):
    passes: int
    double: bool
    xdl: bool  # it runs on the matrix core proper; from CDNA 3 on, single precision does not
    accumulator: int
    factors: int


@lru_cache(maxsize=1 << 14)
def _mfma(isa: Isa, instruction: Operation) -> _Mfma:
    shape = _SHAPE.search(instruction.name)
    result, size, depth, source = (shape[1], int(shape[2]), int(shape[3]), shape[4]) if shape else ("", 32, 1, "")
    passes = size // 2
    if result == "f64":
        passes = 4 if size == 4 else 16 if isa.cdna >= 4 else 8
    elif source == "f8f6f4":
        passes //= 2 if len(_SMALL_FORMAT.findall(instruction.text)) == 2 else 1
    elif isa.cdna >= 3 and (depth > 4 or source == "xf32"):
        passes //= 2
    where = 0 if instruction.name.startswith("v_smfmac") else 3
    factors = 0
    for index, registers in enumerate(instruction.operands):
        factors |= registers if index not in (0, where) else 0
    xdl = result != "f64" and (isa.cdna < 3 or source != "f32")
    return _Mfma(passes, result == "f64", xdl, instruction.operand(where) & VECTORS, factors)


def _opens(isa: Isa, first: Operation) -> tuple[int, int] | None:
    if not first.matrix:
        return None
    mfma = _mfma(isa, first)
    return first.writes | mfma.accumulator, 19 if mfma.double else mfma.passes + 4


def _needs(isa: Isa, first: Operation, second: Operation) -> int:
    mfma, result = _mfma(isa, first), first.writes
    if second.matrix:
        later = _mfma(isa, second)
        if result & later.factors:
            return 4 if isa.cdna == 1 else _until_written(isa, mfma)
        return _until_accumulated(isa, mfma, later, result == later.accumulator) if result & later.accumulator else 0
    if result & second.reads:
        if mfma.double and second.pipe is not Pipe.VALU:
            return 9 if mfma.passes == 4 else 18
        return _until_written(isa, mfma)
    if result & second.writes:
        return mfma.passes - 1 if isa.cdna == 1 else min(_until_written(isa, mfma), 11 if mfma.double else 20)
    if mfma.accumulator & second.writes and mfma.xdl:
        return mfma.passes - (3 if isa.cdna == 1 else 1)
    return 0


def _until_written(isa: Isa, mfma: _Mfma) -> int:
    if mfma.double:
        return 6 if mfma.passes == 4 else mfma.passes + 3
    if isa.cdna == 1 or not mfma.xdl:
        return mfma.passes + 2
    return mfma.passes + (4 if isa.cdna >= 4 and mfma.passes > 2 else 3)


def _until_accumulated(isa: Isa, mfma: _Mfma, later: _Mfma, same_registers: bool) -> int:
    if same_registers:  # the result is forwarded
        if mfma.double:
            return 4 if mfma.passes == 4 and later.double else 0
        return 2 if mfma.passes == 2 and isa.cdna >= 3 else 0
    if isa.cdna == 1:
        return 2
    if later.xdl and not mfma.xdl:
        return 0
    if mfma.double:
        return 4 if mfma.passes == 4 else mfma.passes + 1
    if isa.cdna == 2:
        return mfma.passes + later.double
    return mfma.passes + mfma.xdl + (mfma.xdl and isa.cdna >= 4 and (later.xdl or mfma.passes > 2))


def _opens_double(isa: Isa, first: Operation) -> tuple[int, int] | None:
    return (ANY, 2) if first.matrix and _mfma(isa, first).double else None


def _shares_double_unit(isa: Isa, first: Operation, second: Operation) -> int:
    return 2 if second.name in ("v_fma_f64", "v_fmac_f64") else 0


MFMA_HAZARDS = (Hazard(_opens, _needs), Hazard(_opens_double, _shares_double_unit))
